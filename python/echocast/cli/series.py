"""A file as a frame of ids, times, values and regressors."""

import re
import unicodedata
from argparse import Namespace
from functools import reduce

import numpy as np
import pandas as pd

from ..frames.layout import ID, TARGET, TIME
from ..frames.table import note
from .columns import as_text, distinct, find, listed, mostly, named, naming_columns, refuse, sample
from .files import read_cells
from .layouts import turn
from .numbers import FLAGS, decimal_mark, looks_like_number, read_values
from .times import read_times, tells_time, time_columns


def read_file(options: Namespace) -> pd.DataFrame:
    """Any `unique_id`, then `ds`, the values and the regressors.

    `attrs` lists the columns of "values", the file's own "ids" and "regressors", and its "times".
    """
    options = Namespace(**vars(options))  # reading notes in it what it finds
    table = read_cells(options)
    if not len(table):
        raise ValueError("it has no rows of data")
    table.columns = distinct([unicodedata.normalize("NFC", name) for name in table.columns])
    index = table.attrs.get("index", [])
    if (turned := turn(table, options)) is not None:
        table = turned
    ids, times, columns, regressors = _roles(table, index, options)

    read = {ID: _read_ids(table, ids)} if ids else {}
    series = read.get(ID, np.zeros(len(table), np.int8))
    if times:
        read[TIME] = read_times(table, times, options).array
    else:
        read[TIME] = table.groupby(series, observed=True).cumcount().to_numpy() + 1
    mark = options.decimal or decimal_mark(table, [key for key in table if key not in ids + times])
    names = distinct([ID, TIME, *columns])[2:]
    for name, key in zip(names, columns, strict=True):
        read[name] = read_values(table[key], options, mark)
    for name, key in zip(distinct([ID, TIME, TARGET, *regressors])[3:], regressors, strict=True):
        cells = table[key]
        is_value = mostly(cells, lambda cell: looks_like_number(cell) or cell.casefold() in FLAGS)
        if is_value and cells.dtype != "category":
            read[name] = read_values(cells, options, mark)
        else:
            read[name] = pd.Categorical(as_text(cells))
    frame = pd.DataFrame(read, copy=False)
    if turned is not None:  # rows of unequal length are padded with empty cells
        known = frame[names[0]].notna()
        frame = frame[known | ~known.groupby(series, observed=True).transform("any")]
    frame.attrs = {"values": names, "ids": ids, "times": times, "regressors": regressors}
    return frame


def _roles(table: pd.DataFrame, index: list[str], options: Namespace) -> list[list[str]]:
    """The columns of ids, times, values and regressors. A note names the others."""
    by_order = options.time == ["none"]
    given = (options.id, None if by_order else options.time, options.column, options.regressor)
    roles = [list(dict.fromkeys(find(table, name) for name in names or ())) for names in given]
    ids, times, columns, regressors = roles
    if both := set(columns) & set(regressors):
        raise ValueError(f"column {both.pop()!r} cannot be both forecast and a regressor")

    def rest() -> pd.DataFrame:
        taken = {key for role in roles for key in role}
        return pd.DataFrame({key: table[key] for key in table if key not in taken}, copy=False)

    ids += filter(None, [] if ids else [named(table, ID)])
    if not options.time and table.shape[1] > 1:
        times += time_columns(rest()) or [
            k for k in index[-1:] if k in rest() and table[k].dtype.kind in "iuf"
        ]
    numbers = [key for key in rest() if mostly(table[key], looks_like_number)]
    labels = [key for key in rest() if key not in numbers and table[key].dtype.kind == "O"]
    is_stacked = times and labels and not ids and table.duplicated(times, keep=False).mean() > 0.5
    labels = [
        key for key in labels if is_stacked and as_text(table[key]).nunique() <= len(table) / 2
    ]
    if labels and (
        found := naming_columns(table.astype(dict.fromkeys(labels, str)), labels, times)
    ):
        ids += found
        note(f"took {listed(found)} as the names of several series; --id picks another column")
    if not columns and options.file != options.future:
        target = named(rest(), TARGET) if ids or named(table, TIME) else None
        values = [key for key in numbers if key not in index and not tells_time(table, key, times)]
        columns += [target] if target else values or numbers
        if not columns:
            raise ValueError(f"it has no column of numbers among {listed(table)}; pass --column")
    if ids and len(columns) > 1:
        raise ValueError(
            f"a panel takes one column of values; pass --column, one of {listed(columns)}"
        )

    unused = [key for key in rest() if not key.startswith("column ") or sample(table[key])]
    if unused:
        note(f"left out column{'s' * (len(unused) > 1)} {listed(unused, len(unused))}")
    for key in () if times or by_order else [key for key in unused if key not in numbers]:
        if mostly(table[key], re.compile(r"\d\d").search):
            advice = "pass --time and --date-format"
            note(f"took the rows in order; if column {key!r} holds the dates, {advice}")
    return roles


def _read_ids(table: pd.DataFrame, keys: list[str]) -> pd.Categorical:
    """Categories in the order of the file, so that the series keep it."""

    def join(left: pd.Series, right: pd.Series) -> pd.Series:
        return (
            (as_text(left) + " / " + as_text(right)).str.removeprefix(" / ").str.removesuffix(" / ")
        )

    cells = reduce(join, (table[key] for key in keys))
    is_coded = cells.dtype == "category"
    rows, names = (cells.array.codes, cells.array.categories) if is_coded else cells.factorize()
    empty = (rows < 0) | (rows == names.get_indexer([""])[0])
    refuse(table[keys[0]], empty, "is empty; fill in the series that it belongs to")
    if names.dtype.kind not in "iuf":
        # The checks are made on one text, since a panel may have very many names.
        text = "\0".join(map(str, names.tolist()))
        if not (text.isascii() and names.inferred_type == "string"):
            spelled = names.astype(str).str.normalize("NFC").str.replace("\xa0", " ")
            merged, names = spelled.factorize()
            rows = merged[rows]
        is_of_one_case = text == text.lower() or text == text.upper()
        if not is_of_one_case and len(set(map(str.casefold, names.tolist()))) < len(names):
            alike = names[names.str.casefold().duplicated(keep=False)]
            one, other, *_ = sorted(alike, key=str.casefold)
            note(f"took {one!r} and {other!r} as two series")
    return pd.Categorical.from_codes(rows, names, validate=False)
