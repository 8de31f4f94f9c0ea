"""Which columns tell the time, and the times that they give together."""

import re
from argparse import Namespace
from functools import reduce
from itertools import takewhile
from typing import Any

import numpy as np
import pandas as pd

from ..frames.layout import TIME
from .columns import is_empty, mostly, named, refuse
from .dates import YEARS, from_numbers, looks_like_date, read_dates
from .numbers import looks_like_number, read_numbers

BY_ORDER = "pass --time none to go by the order of the rows"
TIME_NAME = re.compile(
    r"(^|[\W_])(date|datetime|datum|fecha|timestamp|time|zeit)($|[\W_])"
    r"|^(ds|t|day|week|month|quarter|year|period|epoch|step|index)$",
    re.I,
)
_CLOCK = re.compile(r"\d\d?(:\d\d(:\d\d([.,]\d+)?)?|\.\d\d\.\d\d)( ?[AP]M)?", re.I)
_DOTTED_MONTH = re.compile(r"(19|20)\d\d\.(0[1-9]|1[0-2])|(0[1-9]|1[0-2])\.(19|20)\d\d")
"""These pass for numbers too, so they count only in a column known to hold the times."""


def time_columns(table: pd.DataFrame) -> list[str]:
    """`ds`; a date and perhaps its time of day; a year, month and day; or a counter."""
    if ds := named(table, TIME):
        return [ds]
    return _date_and_clock(table) or _named_fields(table) or _bare_fields(table) or _counter(table)


def _date_and_clock(table: pd.DataFrame) -> list[str]:
    clocks = [key for key in table if mostly(table[key], _CLOCK.fullmatch)]
    dated = [key for key in table if mostly(table[key], looks_like_date)]
    # 18.00.00 passes for a date too.
    day = min(dated, key=clocks.__contains__, default=None)
    if day is None:
        return clocks[:1]
    if table[day].astype(str).str.contains(r"[T ](?!0?0:00)\d\d?:\d\d").any():
        return [day]
    return [day, *[key for key in [*clocks, named(table, "hour")] if key and key != day][:1]]


def _named_fields(table: pd.DataFrame) -> list[str]:
    year, *rest = (named(table, name) for name in ("year", "month", "day", "hour", "minute"))
    if not year:
        return []
    finer = [key for key in takewhile(bool, rest) if key]
    return [year, *(finer or filter(None, [named(table, "quarter") or named(table, "week")]))]


def _bare_fields(table: pd.DataFrame) -> list[str]:
    """The year, and perhaps the month and day, with which the rows of a headless file start."""
    for count, allowed in enumerate([YEARS, range(1, 13), range(1, 32)], 1):
        keys = list(table.columns[:count])
        if table.shape[1] <= count or keys[-1] != f"column {count}":
            break
        field = pd.to_numeric(table[keys[-1]], errors="coerce")
        skips_years = count == 1 and not field.diff().iloc[1:].isin([0, 1]).all()
        if skips_years or not field.isin(allowed).all():
            break
        if not table.duplicated(keys).any():
            return keys
    return []


def counts_rows(cells: pd.Series) -> bool:
    """Whether a column is the row numbers that a table is often saved with."""
    if cells.name.casefold() not in ("column 1", "id", "index", "no", "#"):
        return False
    return bool((pd.to_numeric(cells, errors="coerce").diff().iloc[1:] == 1).all())


def _counter(table: pd.DataFrame) -> list[str]:
    for key in table:
        # A plain name counts even over unreadable cells. T is as often a temperature.
        if (TIME_NAME.fullmatch(key) and key != "T") or counts_rows(table[key]):
            return [key]
        if TIME_NAME.search(key):
            values = pd.to_numeric(table[key].astype(str).str.replace(",", "."), errors="coerce")
            if values.count() > 1 and values.dropna().is_monotonic_increasing:
                return [key]
    return []


def read_times(table: pd.DataFrame, options: Namespace) -> Any:
    """The times that the columns of `table` spell together."""
    for _, cells in table.items():
        refuse(cells, is_empty(cells), f"is empty; fill it in, or {BY_ORDER}")
    first = table.iloc[:, 0]
    if table.shape[1] > 1:
        return read_dates(_joined(table).rename(first.name), options.date_format)
    if first.dtype.kind in "mM":
        return first
    texts = first.map(str).astype(object)
    if not mostly(texts, looks_like_date) and not texts.str.fullmatch(_DOTTED_MONTH).all():
        if mostly(texts, looks_like_number) and "%" not in (options.date_format or ""):
            values = read_numbers(first, options)
            refuse(first, ~np.isfinite(values), f"is not a time; correct it, or {BY_ORDER}")
            return from_numbers(values, first.name)
        if mostly(texts, _CLOCK.fullmatch):
            texts = "1970-01-01 " + texts
    return read_dates(texts, options.date_format)


def _joined(table: pd.DataFrame) -> pd.Series:
    """A date or its fields, and then a time of day or its fields, as one text."""
    first, *rest = (cells.map(str).astype(object) for _, cells in table.items())
    if letter := {"quarter": "Q", "week": "W"}.get(rest[0].name.casefold()):
        return first + letter + rest[0].str.upper().str.lstrip(letter)
    fields = 2 if first.str.len().max() <= len("2024") else 0
    day = reduce(lambda text, field: text + " " + field, rest[:fields], first)
    if not rest[fields:]:
        return day
    clock = reduce(lambda text, field: text + ":" + field, rest[fields:])
    clock = clock.str.replace(r"^(\d\d?)$", r"\1:00", regex=True)
    return day.str.removesuffix(" 00:00:00") + " " + clock
