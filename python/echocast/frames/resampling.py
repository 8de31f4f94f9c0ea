"""Logs: rows that share a time, or an interval of time, become their mean."""

import datetime
import re
from dataclasses import replace
from fractions import Fraction
from numbers import Real
from typing import Any

import numpy as np

from .._checks import Array
from .periods import first_day, monday_of, months_of
from .stamps import Ints, Stamps
from .table import Table, offsets_of, some
from .timeline import Timeline

_RULE = re.compile(r"(\d{1,18}(?:\.\d{1,18})?(?:e-?\d\d?)?)? ?([a-zA-Z]*)")
_DAY = 86_400
_SECONDS: dict[str, Fraction | int] = {
    **{unit: Fraction(1, 1000**power) for power, unit in enumerate(["s", "ms", "us", "ns"])},
    **{"S": 1, "min": 60, "T": 60, "h": 3600, "H": 3600, "D": _DAY, "d": _DAY, "W": 7 * _DAY},
}
_MONTHS = {"MS": 1, "QS": 3, "YS": 12}
_ROUND_RULES = [
    *(f"{count}{unit}" for unit in ("us", "ms") for count in (1, 10, 100)),
    *(f"{count}{unit}" for unit in ("s", "min") for count in (1, 2, 5, 10, 15, 30)),
    *("1h", "2h", "3h", "6h", "12h", "1D", "1W"),
]
_COVERED = 0.85
"""The interval that is offered is as long as this share of the steps, so few stay empty."""
_STACKED_SHARE, _STACKED_TIMES = 0.25, 3
"""A log repeats a time now and then. With more that hold different values, it is several series."""


def check_rule(resample: Any) -> str | None:
    """`resample` as text, which can be saved."""
    if resample is None:
        return None
    if isinstance(resample, datetime.timedelta | np.timedelta64):
        resample = f"{np.timedelta64(resample, 'us').astype(np.int64)}us"
    rule = str(resample) if isinstance(resample, str | Real) else ""
    match = _RULE.fullmatch(rule)
    if not (rule and match and match[2] in ("", *_SECONDS, *_MONTHS) and Fraction(match[1] or 1)):
        raise ValueError(
            "resample must be an interval such as '30s', '15min', '1h', '1D', '1W', 'MS', 'QS' or "
            f"'YS', or a positive number for times that are numbers; got {resample!r}"
        )
    return rule


def fitting_rule(rises: Ints, stamps: Stamps) -> str:
    """A round interval for rows that lie `rises` apart."""
    # The mean counts long silences, which must not make up nearly all of the intervals.
    least = max(np.quantile(rises, _COVERED, method="lower"), rises.mean() / 4)
    if not stamps.per_day:
        least /= 10.0**stamps.digits
        power = 10.0 ** np.floor(np.log10(least))
        return f"{next(n * power for n in (1, 2, 5, 10) if n * power >= least):.12g}"
    seconds = least * _DAY / stamps.per_day
    for rule in _ROUND_RULES:
        count, unit = _parts(rule)
        if count * _SECONDS[unit] >= seconds:
            return rule
    days = int(np.ceil(seconds / _DAY))
    return "MS" if days <= 31 and stamps.dtype.startswith("datetime") else f"{days}D"


def averaged(name: str, table: Table, rule: str | None) -> Table:
    """`table` with one row for each time or, given a `rule`, for the start of each interval."""
    if table.ticks is None or table.stamps is None:
        if rule:
            raise ValueError(f"resample needs the times of the rows, but {name} has none")
        return table
    if rule:
        table = replace(table, ticks=floor(table.ticks, table.stamps, rule)).in_time_order()
    assert table.ticks is not None
    is_new = np.ones(len(table.ticks), bool)
    np.not_equal(table.ticks[1:], table.ticks[:-1], out=is_new[1:])
    is_new[table.offsets[:-1]] = True
    if is_new.all():
        return table
    starts = np.flatnonzero(is_new)
    if not rule:
        _refuse_stacked(name, table, starts)
    lengths = np.diff(np.searchsorted(starts, table.offsets))
    merged, labels = np.diff(table.offsets) - lengths, table.layout.labels
    repeats = {} if rule else {labels[i]: int(merged[i]) for i in np.flatnonzero(merged)}
    return replace(
        table,
        values=_means(table.values, starts),
        exog=None if table.exog is None else _means(table.exog, starts),
        offsets=offsets_of(lengths),
        ticks=table.ticks[starts],
        report=replace(table.report, repeats=table.report.repeats | repeats),
    )


def timeline_of(ticks: Ints, offsets: Ints, stamps: Stamps, rule: str) -> tuple[Timeline, Ints]:
    """As `timeline.infer`, for rows that `averaged` has put at the starts of intervals."""
    step, in_months = _step(rule, stamps)
    wall = in_months or _follows_clock(step, stamps)
    times = stamps.to_wall(ticks) if wall else ticks
    last = times[offsets[1:] - 1]
    line = Timeline(stamps, last, step, wall, np.ones_like(last) if in_months else None)
    places = months_of(times // stamps.per_day) if in_months else times
    hops = np.maximum((np.diff(places, prepend=places[0]) + step // 2) // step, 1)
    hops[offsets[:-1]] = 1
    return line, hops


def _parts(rule: str) -> tuple[Fraction, str]:
    match = _RULE.fullmatch(rule)
    assert match
    return Fraction(match[1] or 1), match[2]


def _step(rule: str, stamps: Stamps) -> tuple[int, bool]:
    """The length of an interval, and whether that is in months and not in ticks."""
    count, unit = _parts(rule)
    if not stamps.per_day:
        step = 0 if unit else count * Fraction(10) ** stamps.digits
    elif unit in _MONTHS:
        step = count * _MONTHS[unit] * stamps.dtype.startswith("datetime")
    else:
        step = count * _SECONDS.get(unit, 0) * stamps.per_day / _DAY
    if not 0 < step < 2**62 or step % 1:
        example = "an interval such as '1D'" if stamps.per_day else "a number such as 10"
        raise ValueError(
            f"resample={rule!r} does not suit times of type {stamps.dtype}; give {example}"
        )
    return int(step), unit in _MONTHS


def _follows_clock(step: int, stamps: Stamps) -> bool:
    """Whether intervals stretch when the clocks change, to keep their time of day."""
    day = stamps.per_day
    return bool(stamps.zone) and 24 * step > day and not (day % step and step % day)


def floor(ticks: Ints, stamps: Stamps, rule: str) -> Ints:
    """The start of the interval of each time. Weeks start on Monday."""
    (step, in_months), day, wall = _step(rule, stamps), stamps.per_day, stamps.to_wall(ticks)
    if in_months:
        return stamps.from_wall(first_day(months_of(wall // day) // step * step) * day)
    if stamps.dtype.startswith("datetime") and step == 7 * day:
        return stamps.from_wall(monday_of(wall // day) * day)
    if _follows_clock(step, stamps):
        return stamps.from_wall(wall - wall % step)
    return ticks - (ticks if day % (24 * step) else wall) % step


def _means(rows: Array, starts: Ints) -> Array:
    """Of the values that are not NaN."""
    known = ~np.isnan(rows)
    counts = np.add.reduceat(known, starts, dtype=np.int64)
    with np.errstate(invalid="ignore", over="ignore"):
        return np.add.reduceat(np.where(known, rows, 0), starts) / counts


def _refuse_stacked(name: str, table: Table, starts: Ints) -> None:
    """Several series under one id, or under none, must not pass for one."""
    assert table.ticks is not None and table.stamps
    least, most = (own.reduceat(table.values, starts) for own in (np.fmin, np.fmax))
    rows = starts[(least < most).any(axis=1)]
    if len(rows) < max(_STACKED_TIMES, _STACKED_SHARE * len(starts)):
        return
    ids, series, rises = table.layout.ids, table.series, np.diff(table.ticks)
    times = (
        table.stamps.label(table.ticks[row]) + ("" if ids is None else f" in {ids[series[row]]}")
        for row in rows
    )
    advice = ""
    if (rises > 0).any():
        advice = (
            f", or pass resample={fitting_rule(rises[rises > 0], table.stamps)!r} to average them"
        )
    raise ValueError(
        f"{name} has so many duplicate timestamps that it looks like several series: "
        f"{some(times, len(rows))}; put the name of each in a column unique_id{advice}"
    )
