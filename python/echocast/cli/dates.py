"""Columns of text to dates, in the spellings that people and spreadsheets use."""

import datetime
import re
from contextlib import suppress
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from ..frames.periods import find_spelling
from ..frames.stamps import OFFSET, read_iso
from .columns import refuse, sample

YEAR = r"(?:1[5-9]|2[01])\d\d"
NUMBERED_PERIOD = re.compile(rf"{YEAR}(?:[01]\d(?:[0-3]\d)?)?")
_WEEKDAY = re.compile(r"^(mon|tues?|wed(nes)?|thu(rs?)?|fri|sat(ur)?|sun)(day)?\.?,? ", re.I)
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = re.compile(
    r"(\d{1,4}([-/.]) ?\d\d?\2 ?\d{1,4}\.?([T\s,].*)?|\d{4}([-/]| ?M)\d\d?|\d\d?[-/]\d{4}"
    rf"|\d{{4}}-?W\d\d|\d{{8}}T\d.*|(\d\d){{1,2}}[-_ /]?Q[1-4]"
    rf"|(Q[1-4]|[1-4]Q)([-_ /']*{YEAR}|[-_ /']+\d\d)|[1-4]Q\d\d"
    r"|\d{4}年.*|\d\d?\.? [^\W\d]{3,}\.? \d{4}"
    rf"|([a-z]+,? )?(\d{{1,4}}(st|nd|rd|th)?[-/. ]*)?{_MONTH}[-/,' ]*\d.*|\d{{2,4}}[- ]{_MONTH})",
    re.I,
)
_COMPACT_TIME = re.compile(r"(^[\d/.-]{6,}[T ]\d\d)(\d\d)?(\d\d)?(?![\d:]|\.\d\d(?:\.|$))")
_TIME_OF_DAY = re.compile(
    r"(?:\s|(?<=\d)T)(?P<hour>[01]?\d|2[0-4])(?:[:.](?P<minute>[0-5]?\d)|(?=\s?[AP]M))"
    r"(?:[:.](?P<second>[0-5]\d(?:[.,]\d+)?))?(?!\d)\s?(?P<half>[AP]M)?"
    rf"\s?(?:UTC(?=[-+])|GMT(?=[-+]))?(?P<offset>UTC|GMT|{OFFSET})?",
    re.I,
)
_REWRITES: dict[str, Any] = {
    rf"(?i){_MONTH}": r" \1 ",
    r"^(\d{4})(\d\d)(\d\d)$": r"\1 \2 \3",
    r"(?i)^([1-4])q|q([1-4])": lambda q: (" Jan ", " Apr ", " Jul ", " Oct ")[
        int(q[1] or q[2]) - 1
    ],
    r"(?i)w(\d\d?)$": r" W\1 1",
    r"(?i)(?<=\d)(st|nd|rd|th)|\bat\b|m(?=\d)|[-_/.,'年月日]": " ",
    r"\s+": " ",
}
"""These leave a day's fields between single spaces. Quarters and weeks stand for their start."""
_READINGS = {
    "ymd": ("%Y %m %d", "%y %m %d", "%Y %b %d", "%y %b %d"),
    "dmy": ("%d %m %Y", "%d %m %y", "%d %b %Y", "%d %b %y"),
    "mdy": ("%m %d %Y", "%m %d %y", "%b %d %Y", "%b %d %y"),
    "months": ("%Y %m", "%m %Y", "%Y %b", "%b %Y", "%b %y", "%y %b"),
    "weeks": ("%G W%V %u",),
}
"""The patterns that may share a column."""
_YEARS_AHEAD = 5
"""A two-digit year may lie this far ahead, as in a plan; a later one is of the last century."""
_CLEARLY_UNEVEN = 0.1
"""Steps that stray from the usual one by this share are more than months of unequal length."""
_SERIAL_DAYS, _EPOCH_SECONDS = (10_000, 80_000), (3e8, 4e9)
"""1927 to 2119, and 1979 to 2096. Smaller numbers are more likely to count from a start."""


def looks_like_date(cell: str) -> bool:
    return bool(_DATE.fullmatch(_WEEKDAY.sub("", cell[:60])))


def read_dates(cells: pd.Series, date_format: str | None) -> pd.Series:
    """The dates that a column of text spells."""
    if date_format and "%" in date_format:
        return _choose(cells, _parse(cells, date_format).to_frame())
    # Times with offsets are UTC, but local midnights are days.
    is_instant = any(re.search(rf"[T ](?!00:00)\d\d:.*({OFFSET})$", cell) for cell in sample(cells))
    with suppress(pa.ArrowInvalid):  # Arrow reads ISO 8601 alone, and very fast
        return pa.array(cells).cast(pa.timestamp("us", "UTC" if is_instant else None)).to_pandas()
    rows, _ = cells.factorize()
    return _read_spelled(cells.drop_duplicates().astype(object), date_format).iloc[rows]


def _read_spelled(cells: pd.Series, date_format: str | None) -> pd.Series:
    texts = cells.str.replace(_WEEKDAY, "", regex=True)
    texts = texts.str.replace(_COMPACT_TIME, lambda time: ":".join(time.groups("00")), regex=True)
    clock = texts.str.extract(_TIME_OF_DAY).fillna("")
    days = _read_days(texts.str.replace(_TIME_OF_DAY, " ", n=1, regex=True), date_format)
    dates = _choose(cells, days.add(_since_midnight(clock), axis=0))
    if (clock.offset == "").all():
        return dates
    offsets = clock.offset.str.replace("(?i)UTC|GMT|z", "Z", regex=True)
    texts = dates.dt.strftime("%Y-%m-%dT%H:%M:%S.%f") + offsets
    times, zone = read_iso("the time column", texts.to_numpy(object))
    return pd.Series(times, texts.index).dt.tz_localize(zone)


def _read_days(texts: pd.Series, order: str | None) -> pd.DataFrame:
    """A column for each reading, with NaT where a text does not fit it."""
    rows, distinct = texts.factorize()
    fields = pd.Series(distinct).str.strip()
    for old, new in _REWRITES.items():
        fields = fields.str.replace(old, new, regex=True).str.strip()
    readings = {}
    for name in [order, "months", "weeks"] if order else _READINGS:
        tries = (_parse(fields, pattern) for pattern in _READINGS[name])
        readings[name] = reduce(pd.Series.fillna, tries)
    return pd.DataFrame(readings).iloc[rows].set_axis(texts.index)


def _since_midnight(clock: pd.DataFrame) -> pd.Series:
    fields = clock[["hour", "minute", "second"]].replace("", "0")
    hour, minute, second = (fields[key].str.replace(",", ".").astype(float) for key in fields)
    hour = hour.mask(clock.half != "", hour % 12 + 12 * (clock.half.str.upper() == "PM"))
    return pd.to_timedelta(3600 * hour + 60 * minute + second, "s")


def _parse(texts: pd.Series, pattern: str) -> pd.Series:
    dates = pd.to_datetime(texts, format=pattern, errors="coerce", utc="%z" in pattern)
    if "%y" in pattern:
        too_late = dates.dt.year > datetime.date.today().year + _YEARS_AHEAD
        dates = dates.mask(too_late, dates - pd.DateOffset(years=100))
    return dates


def _choose(cells: pd.Series, readings: pd.DataFrame) -> pd.Series:
    """The reading that fits every cell. Of several, one must give clearly more even steps."""
    complete = readings.dropna(axis=1)
    if complete.empty:
        unread = readings[readings.count().idxmax()].isna()
        advice = "correct it, or pass --date-format, or --time none to ignore the dates"
        refuse(cells, unread, f"is not a date like the others; {advice}")
    unevenness = complete.apply(_unevenness).sort_values(kind="stable")
    best = unevenness.index[0]
    for other in unevenness.index[unevenness < 2 * unevenness[best] + _CLEARLY_UNEVEN]:
        if (differs := complete[other] != complete[best]).any():
            ours, theirs = complete[[best, other]].iloc[differs.argmax()]
            advice = f"pass --date-format {best} or --date-format {other}"
            refuse(cells, differs, f"is either {ours:%d %B %Y} or {theirs:%d %B %Y}; {advice}")
    return complete[best]


def _unevenness(dates: pd.Series) -> float:
    """The mean share by which the steps stray from the usual one."""
    steps = dates.drop_duplicates().sort_values().diff().dropna()
    return (steps / steps.median() - 1).abs().mean() if len(steps) else 0


def from_numbers(values: np.ndarray, name: str) -> np.ndarray:
    """The times that a column of numbers stands for: 20240131, serial days, epoch times."""
    low, high = values.min(), values.max()
    if (values == np.round(values)).all() and max(-low, high) < 2**53:
        values = values.astype(np.int64)
        if found := find_spelling(values):
            return found[1].astype("datetime64[s]")
    if re.search("date|datum|fecha|time|^(ds|month|day|week)$", name, re.I):
        if _SERIAL_DAYS[0] <= low <= high < _SERIAL_DAYS[1]:
            seconds = np.round(values * 86_400).astype("timedelta64[s]")
            return np.datetime64("1899-12-30") + seconds
        for per_second in (1, 1e3, 1e6, 1e9):
            if _EPOCH_SECONDS[0] <= low / per_second <= high / per_second < _EPOCH_SECONDS[1]:
                return np.round(values * (1e6 / per_second)).astype("datetime64[us]")
    return values
