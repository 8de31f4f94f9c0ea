"""Columns of any type as numbers. Categories become indicators, and the rest is left out."""

import re
from collections import Counter
from contextlib import suppress
from numbers import Number
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from .._checks import Array, as_numbers, check_size
from .layout import Layout
from .stamps import Ints
from .table import note, some

Columns = dict[Any, nw.Series[Any]]

_MOST_CATEGORIES = 64
"""Enough for the weeks of a year. Each costs a regressor."""
_SAMPLE = 25  # values that tell numbers from text, despite a few such as n/a
_FLAGS = {"True": "1", "true": "1", "False": "0", "false": "0"}
_NUMBER = re.compile(r"\s*[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?\s*", re.I)


def is_numeric(column: nw.Series[Any]) -> bool:
    """Whether the column's type is one of numbers."""
    if column.implementation.is_pandas() and column.to_native().dtype.kind in "biufc":
        return True  # narwhals does not know sparse columns
    return column.dtype.is_numeric() or column.dtype == nw.Boolean


def first_value(column: nw.Series[Any]) -> Any:
    """The first that is not missing, if there is one."""
    return next(iter(_opening(column)), None)


def holds_numbers(column: nw.Series[Any]) -> bool:
    """Whether it opens with numbers, if only as objects or as the text that Dask makes of them."""
    if is_numeric(column):
        return True
    sample = _opening(column)
    numbers = [own for own in sample if isinstance(own, Number | str | np.bool_)]
    return 2 * sum(bool(_NUMBER.fullmatch(_label(own))) for own in numbers) > len(sample)


def _opening(column: nw.Series[Any]) -> list[Any]:
    """The first few values that are not missing."""
    known = head if len(head := column.head(_SAMPLE).drop_nulls()) else column.drop_nulls()
    return known.head(_SAMPLE).to_list()


def read_numbers(name: str, columns: Columns) -> Array:
    arrays = [_numbers(name, key, column) for key, column in columns.items()]
    return np.stack(arrays, axis=1, dtype=np.float64)


def choose(columns: Columns, series: Ints, layout: Layout, with_text: bool) -> Columns:
    """The columns that can be regressors. Their categories, and the others, go into `layout`.

    Plain text counts as categories only `with_text`.
    """
    for key, column in columns.items():
        if is_numeric(column):
            continue
        is_category, is_number = column.dtype in (nw.Categorical, nw.Enum), holds_numbers(column)
        if not (is_category or is_number or (with_text and isinstance(first_value(column), str))):
            is_text = isinstance(first_value(column), str)
            advice = "it holds text; as a column of categories it would be a regressor"
            layout.unused[str(key)] = advice if is_text else "it holds no numbers or categories"
            continue
        codes, labels = distinct(column)
        one_of_each = np.zeros(series.max() + 1, codes.dtype)
        one_of_each[series] = codes
        if (one_of_each[series] == codes).all():
            layout.unused[str(key)] = "it never changes within a series"
        elif not is_category and all(not own or _NUMBER.fullmatch(own) for own in labels):
            continue
        elif not (is_category or with_text):
            layout.unused[str(key)] = "it holds text among its numbers"
        elif len(labels) > min(_MOST_CATEGORIES, len(codes) // 2 + 1):
            layout.unused[str(key)] = f"its {len(labels):,} categories are too many to learn"
        else:
            counts = Counter[str]()
            for label, count in zip(labels, np.bincount(codes).tolist(), strict=True):
                counts[label] += count
            layout.categories[str(key)] = sorted(counts, key=lambda own: (-counts[own], own))
    return {key: column for key, column in columns.items() if str(key) not in layout.unused}


def encode(name: str, columns: Columns, categories: dict[str, list[str]]) -> Array:
    """Numbers as they are, and an indicator for each category but the commonest."""
    parts = []
    for key, column in columns.items():
        if (known := categories.get(str(key))) is None:
            parts.append(_numbers(name, key, column))
            continue
        check_size(f"the indicators of column {key!r}", len(column) * len(known))
        codes, labels = distinct(column)
        if unseen := sorted(set(labels) - set(known)):
            note(
                f"column {key!r} of {name} holds {some(map(repr, unseen), len(unseen))}, which "
                f"training did not show; taken as the commonest category, {known[0]!r}"
            )
        parts.append((np.array(labels)[:, None] == np.array(known[1:], str))[codes])
    return np.column_stack(parts).astype(np.float64, copy=False)


def _numbers(name: str, key: Any, column: nw.Series[Any]) -> Any:
    if not (has_numbers := is_numeric(column)) and holds_numbers(column):
        codes, labels = distinct(column)
        with suppress(ValueError):  # `as_numbers` names the fault
            return np.array([float(label or "nan") for label in labels])[codes]
    if column.implementation.is_pandas():
        native = column.to_native()
        plain = isinstance(native.dtype, np.dtype) and native.dtype != object
        array = native.to_numpy() if plain else native.astype(object).to_numpy(na_value=np.nan)
    else:
        array = (column.cast(nw.Float64) if has_numbers else column).to_numpy()
    return as_numbers(f"column {key!r} of {name}", array)


def distinct(column: nw.Series[Any]) -> tuple[Ints, list[str]]:
    """Each row's number among the labels, and those. A missing value has the label ""."""
    if column.implementation.is_pandas():
        codes, values = column.to_native().factorize()
        labels = [*map(_label, values), *[""] * int(codes.min() < 0)]
        return codes % len(labels), labels
    texts = column.cast(nw.String).fill_null("")
    codes = texts.rank("dense").to_numpy().astype(np.int64) - 1
    return codes, list(map(_label, texts.unique().sort().to_list()))


def _label(value: Any) -> str:
    """The same text for 1, 1.0 and True, whichever library held it."""
    text = str(value)
    return _FLAGS.get(text, text.removesuffix(".0"))
