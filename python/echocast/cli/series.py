"""A file as a long frame of ids, times and values."""

import re
import unicodedata
import warnings
from argparse import Namespace
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..frames.layout import ID, TARGET, TIME
from .columns import find, listed, mostly, named, refuse_empty
from .dates import looks_like_date
from .files import read_cells
from .numbers import decimal_mark, is_missing, looks_like_number, place, read_numbers
from .times import BY_ORDER, counts_rows, read_times, time_columns


@dataclass
class Series:
    """The series of a file."""

    frame: pd.DataFrame
    """`ds` and `y`, after `unique_id` if there are several series."""
    columns: list[str]
    """The file's columns that were read as values. If there are several, they are the ids."""


def read_series(options: Namespace) -> Series:
    table = read_cells(options)
    if not len(table):
        raise ValueError("it has no rows of data")
    table.columns = distinct([unicodedata.normalize("NFC", str(name)) for name in table.columns])
    owner = find(table, options.id) if options.id else named(table, ID)
    asked = list(dict.fromkeys(find(table, name) for name in options.column or ()))
    if options.time:
        clocks = [] if options.time == ["none"] else [find(table, name) for name in options.time]
    elif table.shape[1] == 1:
        clocks = []
    else:
        clocks = time_columns(table.drop(columns=[*asked, *filter(None, [owner])]))

    rest = table.drop(columns=[*clocks, *filter(None, [owner])])
    if clocks and rest.shape[1] > 1:
        rest = rest.drop(columns=[key for key in rest if counts_rows(rest[key])])
    target = named(rest, TARGET) if owner or named(table, TIME) else None
    columns = asked or (
        [target] if target else [key for key in rest if mostly(rest[key], looks_like_number)]
    )
    if not columns:
        raise ValueError(
            f"it has no column of numbers among {listed(table)}; pass --column or --delimiter"
        )
    if not (asked or target):
        _note_left_out(rest.drop(columns=columns))
    if not (clocks or options.time):
        _check_undated(rest, columns)
    if owner and len(columns) > 1:
        raise ValueError(
            f"a panel takes one column of values; pass --column, one of {listed(rest)}"
        )

    ids = _read_ids(table[owner]) if owner else None
    if clocks:
        times = read_times(table[clocks], options)
        _refuse_duplicates(table, clocks[0], times, ids)
    else:
        times = np.arange(1, len(table) + 1) if ids is None else ids.groupby(ids).cumcount() + 1
    mark = options.decimal or decimal_mark(rest)
    values = [read_numbers(table[name], options, mark) for name in columns]
    frame = pd.DataFrame({TIME: pd.Series(times).array, TARGET: values[0]})
    if ids is not None:
        frame.insert(0, ID, ids.array)
    elif len(columns) > 1:
        parts = [frame.assign(**{TARGET: column}) for column in values]
        frame = pd.concat(parts, ignore_index=True)
        numbers = np.repeat(np.arange(len(columns)), len(table))
        frame.insert(0, ID, pd.Categorical.from_codes(numbers, columns))
    return Series(frame, columns)


def _note_left_out(table: pd.DataFrame) -> None:
    """Names the columns that may have been meant as values. Those of plain text were not."""
    for key, cells in table.items():
        texts = [text for text in map(str, cells.dropna().unique()[:1000]) if not is_missing(text)]
        named_but_empty = not texts and not key.startswith("column ")
        if named_but_empty or any(map(looks_like_number, texts)):
            warnings.warn(f"left out column {key!r}, which has too few numbers", stacklevel=1)


def _check_undated(table: pd.DataFrame, columns: list[str]) -> None:
    """Dates that were not found must not pass for a file without any."""
    if len(columns) > 2 and all(map(looks_like_date, columns)):
        raise ValueError(
            f"its dates run along the header; save it with a row for each date, or {BY_ORDER}"
        )
    for key in table.columns.drop(columns, errors="ignore"):
        if mostly(
            table[key], lambda cell: re.search(r"\d\d", cell) and not looks_like_number(cell)
        ):
            warnings.warn(
                f"took the rows in order; if column {key!r} holds the dates, "
                "pass --time and --date-format",
                stacklevel=1,
            )
            return


def distinct(names: list[str]) -> list[str]:
    repeats = pd.Index(names).duplicated()
    return [f"{name} ({i + 1})" if repeats[i] else name for i, name in enumerate(names)]


def _read_ids(cells: pd.Series) -> pd.Series:
    refuse_empty(cells, "fill in the series that it belongs to")
    if pd.api.types.is_numeric_dtype(cells):
        return cells
    rows, names = cells.factorize()
    plain = (unicodedata.normalize("NFC", str(name)).replace("\xa0", " ") for name in names)
    texts = np.array(list(plain), dtype=object)
    spellings: dict[str, str] = {}
    for text in texts:
        if (first := spellings.setdefault(text.casefold(), text)) != text:
            warnings.warn(f"took {first!r} and {text!r} as two series", stacklevel=1)
            break
    # Series keep the order of the file.
    return pd.Series(pd.Categorical(texts[rows], pd.unique(texts)), cells.index)


def _refuse_duplicates(table: pd.DataFrame, name: str, times: Any, ids: pd.Series | None) -> None:
    keys = pd.DataFrame({TIME: pd.Series(times).array, ID: 0 if ids is None else ids.array})
    if (repeats := keys.duplicated().to_numpy()).any():
        row = int(repeats.argmax())
        earlier = table.index[(keys == keys.iloc[row]).all(axis=1).argmax()]
        cure = "remove one" if ids is not None else "pass --id if a column names several series"
        raise ValueError(
            f"{place(table[name], row)} is a duplicate of the timestamp in row {earlier}; "
            f"{cure}, or {BY_ORDER}"
        )
