"""Which columns of a file hold the times, the ids and the values."""

import re
import unicodedata
from argparse import Namespace
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..frames.layout import ID, TARGET, TIME
from .dates import CLOCK, TIME_NAME, from_numbers, looks_like_date, read_dates
from .files import read_cells
from .numbers import decimal_mark, is_missing, looks_like_number, place, read_numbers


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
    table.columns = _distinct([unicodedata.normalize("NFC", str(name)) for name in table.columns])
    owner = _find(table, options.id) if options.id else _named(table, ID)
    asked = list(dict.fromkeys(_find(table, name) for name in options.column or ()))
    if options.time:
        clocks = [] if options.time == ["none"] else [_find(table, name) for name in options.time]
    else:
        clocks = _time_columns(table.drop(columns=[*asked, *filter(None, [owner])]), bool(owner))

    rest = table.drop(columns=[*clocks, *filter(None, [owner])])
    target = _named(rest, TARGET) if owner or _named(table, TIME) else None
    columns = asked or ([target] if target else [key for key in rest if _is_numeric(rest[key])])
    if not columns:
        raise ValueError(f"it has no column of numbers; pass --column, one of {_listed(table)}")
    if owner and len(columns) > 1:
        raise ValueError(
            f"a panel takes one column of values; pass --column, one of {_listed(rest)}"
        )

    ids = _read_ids(table[owner]) if owner else None
    if clocks:
        times = _read_times(table[clocks], options)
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


def _distinct(names: list[str]) -> list[str]:
    repeats = pd.Index(names).duplicated()
    return [f"{name} ({i + 1})" if repeats[i] else name for i, name in enumerate(names)]


def _listed(table: pd.DataFrame) -> str:
    return ", ".join(repr(name[:70]) for name in table.columns[:20]) + ", ..." * (
        table.shape[1] > 20
    )


def _named(table: pd.DataFrame, name: str) -> str | None:
    def plain(text: str) -> str:
        return re.sub(r"[\s_]+", " ", unicodedata.normalize("NFKC", text)).strip().casefold()

    if name in table:
        return name
    return next((key for key in table if plain(key) == plain(name)), None)


def _find(table: pd.DataFrame, name: str) -> str:
    if found := _named(table, name):
        return found
    if name.isdecimal() and 1 <= int(name) <= table.shape[1]:
        return table.columns[int(name) - 1]
    raise ValueError(f"it has no column {name!r}; its columns are {_listed(table)}")


def _mostly(cells: pd.Series, test: Any) -> bool:
    given = cells.dropna()
    given = given[given != ""] if given.dtype == object else given
    sample = [str(cell) for cell in given.iloc[:: len(given) // 100 + 1]]
    sample = [cell for cell in sample if not is_missing(cell)]
    return bool(sample) and 2 * sum(map(bool, map(test, sample))) >= len(sample)


def _is_numeric(cells: pd.Series) -> bool:
    return _mostly(cells, looks_like_number)


def _time_columns(table: pd.DataFrame, panel: bool) -> list[str]:
    """A date and perhaps its time of day; a year, month and day; or a counter."""
    dated = [key for key in table if _mostly(table[key], looks_like_date)]
    clocks = [key for key in table if _mostly(table[key], CLOCK.fullmatch)]
    days = [key for key in dated if key not in clocks] or dated
    if ds := _named(table, TIME):
        return [ds]
    if days:
        first = days[0]
        timed = _mostly(table[first], lambda cell: re.search(r"\d:\d\d(?<!00:00)", cell))
        return [first, *[key for key in clocks if key != first and not timed][:1]]
    if clocks:
        return clocks[:1]

    numbers = {key: pd.to_numeric(table[key], errors="coerce") for key in table.columns[:8]}
    parts = []
    for name in ("year", "month", "day", "hour", "minute"):
        if not (key := _named(table, name) or (name == "month" and _named(table, "quarter"))):
            break
        parts.append(key)
    if not parts and all(key.startswith("column ") for key in numbers):
        limits = [(1500, 2200), (1, 12), (1, 31)]
        for (key, column), (low, high) in zip(numbers.items(), limits, strict=False):
            if not (column.between(low, high).all() and (column % 1 == 0).all()):
                break
            parts.append(key)
            if not table.duplicated(parts).any():
                break
        steps = numbers[parts[0]].diff().dropna() if parts else None
        if steps is None or table.duplicated(parts).any() or not steps.isin([0, 1]).all():
            parts = []
    if parts:
        return parts
    for position, key in enumerate(table):
        column = pd.to_numeric(table[key].astype(str).str.replace(",", "."), errors="coerce")
        counts = position == 0 and key == "column 1" and (column.diff().dropna() == 1).all()
        rising = column.dropna().is_monotonic_increasing or column.dropna().is_monotonic_decreasing
        if column.notna().mean() > 0.5 and (
            (TIME_NAME.search(key) and (rising or panel or column.min() > 10_000))
            or (counts and table.shape[1] > 1)
        ):
            return [key]
        if TIME_NAME.fullmatch(key) and column.notna().mean() <= 0.5:
            return [key]  # unreadable dates must not pass for a series without dates
    return []


def _read_times(table: pd.DataFrame, options: Namespace) -> Any:
    first = table.iloc[:, 0]
    for _, cells in table.items():
        if (empty := (cells.isna() | (cells.astype(object) == "")).to_numpy()).any():
            raise ValueError(
                f"{place(cells, int(empty.argmax()))} is not a date; fill it in, "
                "or pass --time none to go by the order of the rows"
            )
    if table.shape[1] == 1 and first.dtype.kind in "mM":
        return first.dt.tz_convert("UTC") if getattr(first.dtype, "tz", None) else first
    if "%" not in (options.date_format or "") and _is_numeric(first):
        strict = Namespace(**vars(options) | {"skip_unreadable": False, "missing": []})
        if table.shape[1] == 1:
            return from_numbers(_finite(first, strict), first.name)
        fields = [table[key].map(str) for key in table]
        if table.columns[1].casefold() == "quarter":
            text = fields[0] + "Q" + fields[1].str.lstrip("Qq")
        else:
            month = fields[1].str[:3]
            day, hour, minute = [
                *fields[2:5],
                *[pd.Series(unit, table.index) for unit in "100"][len(fields) - 2 :],
            ]
            text = fields[0] + "-" + month + "-" + day + " " + hour + ":" + minute.str.zfill(2)
        return read_dates(text.rename(first.name), options)
    text = first.map(str).str.removesuffix(" 00:00:00" * (table.shape[1] > 1))
    if (
        table.shape[1] == 1
        and not _mostly(text, looks_like_date)
        and _mostly(text, CLOCK.fullmatch)
    ):
        text = "1970-01-01 " + text
    for key in table.columns[1:]:
        text = text + " " + table[key].map(str)
    return read_dates(text.rename(first.name), options)


def _finite(cells: pd.Series, options: Namespace) -> np.ndarray:
    try:
        values = read_numbers(cells, options)
    except ValueError as error:
        raise ValueError(
            re.sub("; correct it, .*", "; correct it, or pass --time", str(error))
        ) from None
    if np.isnan(values).any():
        raise ValueError(
            f"{place(cells, int(np.isnan(values).argmax()))} is not a date; pass --time"
        )
    return values


def _read_ids(cells: pd.Series) -> pd.Series:
    if (empty := (cells.isna() | (cells.astype(object) == "")).to_numpy()).any():
        raise ValueError(f"{place(cells, int(empty.argmax()))} names no series; fill it in")
    rows, names = cells.factorize()
    if pd.api.types.is_numeric_dtype(cells):
        return cells
    texts = np.array([unicodedata.normalize("NFC", str(name)) for name in names], dtype=object)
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
            f"{cure}, or pass --time none to go by the order of the rows"
        )
