"""Which columns tell the time, and the times that they give together."""

import re
from argparse import Namespace
from functools import reduce

import numpy as np
import pandas as pd

from ..frames.layout import TIME
from .columns import as_text, is_empty, mostly, named, refuse, sample
from .dates import NUMBERED_PERIOD, YEAR, from_numbers, looks_like_date, read_dates
from .numbers import looks_like_number, read_numbers

BY_ORDER = "pass --time none to go by the order of the rows"
TIME_NAME = re.compile(
    r"(^|[\W_])(date|datetime|datum|fecha|timestamp|time|zeit)($|[\W_])"
    r"|^#?(ds|t|day|week|month|quarter|year|yyyy|period|epoch|step|index)$",
    re.I,
)
CLOCK = re.compile(r"\d\d?(:\d\d(:\d\d([.,]\d+)?)?|\.\d\d\.\d\d)( ?[AP]M)?", re.I)
_DOTTED_MONTH = re.compile(r"(19|20)\d\d\.(0[1-9]|1[0-2])|(0[1-9]|1[0-2])\.(19|20)\d\d")
"""These pass for numbers too, so they count only in a column known to hold the times."""
_FIELDS = (
    ("year|yyyy|yy|yr|jahr", YEAR + r"|\d\d"),
    ("month|mon?|mm|monat", r"0?[1-9]|1[0-2]|[^\W\d]{3,}\.?"),
    ("day|dd|dy|tag", r"[0-3]?\d"),
    ("hour|hh|hr", r"[0-2]?\d"),
    ("minute|mm|mn", r"[0-5]?\d"),
)
"""The names and the cells of each."""
_ROUNDING = 0.05
"""Printed times may stray from even steps by this share of one."""


def time_columns(table: pd.DataFrame) -> list[str]:
    """`ds`; a date and perhaps its time of day; a year, month and day; or a counter."""
    if ds := named(table, TIME):
        return [ds]
    return _date_and_clock(table) or _fields(table) or _counter(table)


def _is_typed(cells: pd.Series) -> bool:
    return cells.dtype.kind in "mM" or isinstance(cells.dtype, pd.PeriodDtype)


def _date_and_clock(table: pd.DataFrame) -> list[str]:
    clocks = [key for key in table if mostly(table[key], CLOCK.fullmatch)]
    dated = [key for key in table if _is_typed(table[key]) or mostly(table[key], looks_like_date)]
    # 18.00.00 passes for a date too, and a duration beside dates is a measurement.
    day = min(dated, key=lambda key: key in clocks or table[key].dtype.kind == "m", default=None)
    if day is None:
        return clocks[:1]
    if re.search(r"[T ](?!0?0:00)\d\d?:\d\d", " ".join(sample(table[day].head(99)))):
        return [day]
    return [day, *[key for key in [*clocks, named(table, "hour")] if key and key != day][:1]]


def _fields(table: pd.DataFrame) -> list[str]:
    """A year and its finer fields: by their names, or as the first columns of a headless file."""
    keys: list[str] = []
    for place, (names, cell) in enumerate(_FIELDS, 1):
        fitting = (key for key in table if re.fullmatch(f"{names}|column {place}", key, re.I))
        is_field = re.compile(YEAR if "column 1" in table and place == 1 else cell).fullmatch
        found = [key for key in fitting if key not in keys and mostly(table[key], is_field)]
        if not found or (found[0].startswith("column ") and place >= table.shape[1]):
            break
        keys.append(found[0])
        if keys[0] == "column 1":
            if not pd.to_numeric(table[keys[0]], errors="coerce").diff()[1:].abs().le(1).all():
                return []
            if not table.duplicated(keys).any():
                return keys
    if len(keys) == 1:
        keys += filter(None, [named(table, "quarter") or named(table, "week")])
    return [] if "column 1" in keys else keys


def _steps(cells: pd.Series) -> pd.Series:
    """Between the first rows."""
    texts = as_text(cells.head(1000)).str.replace(",", ".")
    return pd.to_numeric(texts.astype(object), errors="coerce").diff().iloc[1:]


def counts_rows(cells: pd.Series) -> bool:
    """Whether a column is the row numbers that a table is often saved with."""
    is_unnamed = cells.name.casefold() in ("column 1", "id", "index", "no", "#")
    return is_unnamed and bool((_steps(cells) == 1).all())


def tells_time(table: pd.DataFrame, key: str, times: list[str]) -> bool:
    """Whether a column repeats the `times`, as row numbers or as a year with decimals."""
    if len(times) < 2:
        return bool(times) and counts_rows(table[key])
    own, year = (
        pd.to_numeric(table[k].head(1000).astype(object), errors="coerce") for k in (key, times[0])
    )
    return counts_rows(table[key]) or bool((own - year).between(0, 1).all())


def _counter(table: pd.DataFrame) -> list[str]:
    for key in table:
        # A plain name counts even over unreadable cells. T is as often a temperature.
        if (TIME_NAME.fullmatch(key) and key != "T") or counts_rows(table[key]):
            return [key]
        if TIME_NAME.search(key) and len(steps := _steps(table[key]).dropna()) and steps.min() >= 0:
            return [key]
    if table.shape[1] < 2 or len(steps := _steps(first := table.iloc[:, 0])) < 3:
        return []
    is_even = ((steps - steps.mean()).abs() < _ROUNDING * steps.mean()).all()
    is_period = all(len(cell) > 4 and NUMBERED_PERIOD.fullmatch(cell) for cell in sample(first))
    is_time = (is_even and first.name == "column 1") or (is_period and steps.any())
    return [first.name] if is_time else []


def read_times(table: pd.DataFrame, keys: list[str], options: Namespace) -> pd.Series:
    """The times that these columns spell together."""
    first = table[keys[0]]
    for key in keys:
        refuse(table[key], is_empty(table[key]), f"is empty; fill it in, or {BY_ORDER}")
    if len(keys) > 1:
        return read_dates(_joined(table[keys]).rename(first.name), options.date_format)
    if _is_typed(first):
        return first
    is_number = mostly(first, looks_like_number) and not mostly(first, looks_like_date)
    is_month = all(map(_DOTTED_MONTH.fullmatch, sample(first)))
    if is_number and not is_month and "%" not in (options.date_format or ""):
        values = read_numbers(first, options)
        refuse(first, ~np.isfinite(values), f"is not a time; correct it, or {BY_ORDER}")
        return pd.Series(from_numbers(values, first.name))
    is_clock = mostly(first, CLOCK.fullmatch) and not mostly(first, looks_like_date)
    return read_dates(
        "1970-01-01 " + as_text(first) if is_clock else as_text(first), options.date_format
    )


def _joined(table: pd.DataFrame) -> pd.Series:
    """A date or its fields, and then a time of day or its fields, as one text."""
    first, *rest = (as_text(cells) for _, cells in table.items())
    if letter := {"quarter": "Q", "week": "W"}.get(rest[0].name.casefold()):
        return first + letter + rest[0].str.upper().str.lstrip(letter)
    fields = 2 if first.str.len().max() <= len("2024") else 0
    day = reduce(lambda text, field: text + " " + field, rest[:fields], first)
    if not rest[fields:]:
        return day
    clock = reduce(lambda text, field: text + ":" + field, rest[fields:])
    clock = clock.str.replace(r"^(\d\d?)$", r"\1:00", regex=True)
    return day.str.removesuffix(" 00:00:00") + " " + clock
