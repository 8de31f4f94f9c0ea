"""Which columns tell the time, and the times that they give together."""

from argparse import Namespace
from itertools import takewhile
from typing import Any

import numpy as np
import pandas as pd

from ..frames.layout import TIME
from .columns import mostly, named, refuse_empty
from .dates import CLOCK, DOTTED_MONTH, TIME_NAME, from_numbers, looks_like_date, read_dates
from .numbers import looks_like_number, place, read_numbers

BY_ORDER = "pass --time none to go by the order of the rows"


def time_columns(table: pd.DataFrame) -> list[str]:
    """`ds`; a date and perhaps its time of day; a year, month and day; or a counter."""
    if ds := named(table, TIME):
        return [ds]
    return _date_and_clock(table) or _named_fields(table) or _bare_fields(table) or _counter(table)


def _date_and_clock(table: pd.DataFrame) -> list[str]:
    clocks = [key for key in table if mostly(table[key], CLOCK.fullmatch)]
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
    for count, (low, high) in enumerate([(1500, 2200), (1, 12), (1, 31)], 1):
        keys = list(table.columns[:count])
        if table.shape[1] <= count or keys[-1] != f"column {count}":
            break
        field = pd.to_numeric(table[keys[-1]], errors="coerce")
        if not field.isin(range(low, high + 1)).all():
            break
        if count == 1 and not field.diff().iloc[1:].isin([0, 1]).all():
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
        if TIME_NAME.fullmatch(key) and key != "T":  # T is as often a temperature
            tells_time = True  # even if unreadable: it must not pass for a file without dates
        elif TIME_NAME.search(key):
            values = pd.to_numeric(table[key].astype(str).str.replace(",", "."), errors="coerce")
            tells_time = values.count() > 1 and values.dropna().is_monotonic_increasing
        else:
            tells_time = counts_rows(table[key])
        if tells_time:
            return [key]
    return []


def read_times(table: pd.DataFrame, options: Namespace) -> Any:
    """The times that the columns of `table` spell together."""
    for _, cells in table.items():
        refuse_empty(cells, f"fill it in, or {BY_ORDER}")
    first, several = table.iloc[:, 0], table.shape[1] > 1
    if first.dtype.kind in "mM" and not several:
        return first.dt.tz_convert("UTC") if getattr(first.dtype, "tz", None) else first
    numeric = mostly(first, looks_like_number) and "%" not in (options.date_format or "")
    if not several and _spells_dates(first):
        numeric = False
    if numeric and not several:
        return from_numbers(_read_counts(first, options), first.name)

    text, *rest = (cells.map(str).astype(object) for _, cells in table.items())
    if numeric and rest[0].name.casefold() == "quarter":
        text = text + "Q" + rest[0].str.lstrip("Qq")
    elif numeric and rest[0].name.casefold() == "week":
        text = text + "-W" + rest[0].str.lstrip("Ww").str.zfill(2)
    elif numeric and text.str.len().max() <= 4:
        defaults = [pd.Series(field, text.index) for field in ("1", "1", "0", "0")]
        month, day, hour, minute = rest[:4] + defaults[len(rest) :]
        text = text + "-" + month.str[:3] + "-" + day + " " + hour + ":" + minute.str.zfill(2)
    elif several:
        text = text.str.removesuffix(" 00:00:00")
        text = text.str.replace(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", regex=True)
        for part in rest:
            text = text + " " + part.str.replace(r"^(\d\d?)$", r"\1:00", regex=True)
    elif mostly(text, CLOCK.fullmatch) and not mostly(text, looks_like_date):
        text = "1970-01-01 " + text
    return read_dates(text.rename(first.name), options)


def _spells_dates(cells: pd.Series) -> bool:
    """Whether cells are dates, though they may pass for numbers: 2024.01, 2024 Jan."""
    return mostly(cells, looks_like_date) or bool(
        cells.astype(str).str.fullmatch(DOTTED_MONTH).all()
    )


def _read_counts(cells: pd.Series, options: Namespace) -> np.ndarray:
    lenient = Namespace(**vars(options) | {"skip_unreadable": True, "missing": []})
    values = read_numbers(cells, lenient)
    if (bad := np.isnan(values)).any():
        raise ValueError(
            f"{place(cells, int(bad.argmax()))} is not a time; correct it, or {BY_ORDER}"
        )
    return values
