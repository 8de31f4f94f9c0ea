"""Columns of text to dates, in the spellings that people and spreadsheets use."""

import datetime
import re
from argparse import Namespace
from collections.abc import Iterator

import numpy as np
import pandas as pd

from .numbers import place

TIME_NAME = re.compile(
    r"(^|[\W_])(date|datetime|datum|fecha|timestamp|time|zeit)($|[\W_])"
    r"|^(ds|t|day|week|month|quarter|year|period|epoch|step|index|__index_level_0__)$",
    re.I,
)
CLOCK = re.compile(r"\d\d?(:\d\d(:\d\d([.,]\d+)?)?|\.\d\d\.\d\d)( ?[AP]M)?", re.I)

DOTTED_MONTH = re.compile(r"(19|20)\d\d\.(0[1-9]|1[0-2])|(0[1-9]|1[0-2])\.(19|20)\d\d")
"""These pass for numbers too, so they count only in a column known to hold the times."""

_WEEKDAY = re.compile(r"^(mon|tues?|wed(nes)?|thu(rs?)?|fri|sat(ur)?|sun)(day)?\.?,? ", re.I)
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = re.compile(
    r"(\d{1,4}([-/.]) ?\d\d?\2 ?\d{1,4}\.?([T\s,].*)?|\d{4}([-/]| ?M)\d\d?|\d\d?[-/]\d{4}"
    rf"|\d{{4}}-?W\d\d|\d{{4}}[- ]?Q[1-4]|Q[1-4][- /]?\d{{4}}|\d{{8}}T\d.*"
    r"|\d{4}年.*|\d\d?\.? [^\W\d]{3,}\.? \d{4}"
    rf"|([a-z]+,? )?(\d{{1,4}}(st|nd|rd|th)?[-/. ]*)?{_MONTH}[-/,' ]*\d.*|\d{{2,4}}[- ]{_MONTH})",
    re.I,
)
_OFFSET = r"(?<=\d) ?(?:Z|UTC|GMT|[-+]\d\d:?\d\d|(?<=:\d\d)[-+]\d\d)$"
_THREE_FIELDS = (
    r"^(\d{1,4}) ?[-/.年] ?(\d\d?|[A-Za-z]{3}) ?[-/.月] ?(\d{1,4})[日.]?(?:[T\s,]+(.*))?$"
)
_PATTERNS = [
    *("%Y-%m", "%Y/%m", "%Y.%m", "%YM%m", "%Y M%m", "%Y年%m月", "%m/%Y", "%m-%Y", "%m.%Y"),
    *("%b-%y", "%b %y", "%b '%y", "%B-%y", "%B %y", "%y-%b"),
]
_ORDERS = ("ymd", "dmy", "mdy")


def looks_like_date(cell: str) -> bool:
    return len(cell) < 60 and bool(_DATE.fullmatch(_WEEKDAY.sub("", cell)))


def read_dates(cells: pd.Series, options: Namespace) -> pd.Series:
    """The dates that a column of text spells. Times with offsets become UTC."""
    rows, distinct = cells.factorize()
    texts = pd.Series(distinct, dtype=object).str.replace(r"\s+", " ", regex=True)
    wanted = options.date_format
    if wanted and wanted not in _ORDERS:
        if "%" not in wanted:
            raise ValueError(f"--date-format must be dmy, mdy, ymd or a pattern, got {wanted!r}")
        readings = {wanted: _strict(texts, wanted, utc="%z" in wanted)}
    else:
        readings = dict(_readings(texts.str.replace(_WEEKDAY, "", regex=True), wanted))
    complete = {name: dates for name, dates in readings.items() if dates.notna().all()}
    if not complete:
        best = max(readings.values(), key=lambda dates: dates.notna().sum())
        raise ValueError(
            f"{place(cells, int(best.isna().to_numpy()[rows].argmax()))} is not a date like the "
            "others; correct it, or pass --date-format, or --time none to ignore the dates"
        )
    # Day and month may be swapped only if one way gives the more even steps.
    ranked = sorted(complete, key=lambda name: _unevenness(complete[name]))
    dates = complete[ranked[0]]
    for other in ranked[1:]:
        differs = (complete[other] != dates).to_numpy()
        if differs.any() and _unevenness(complete[other]) < 2 * _unevenness(dates):
            row = int(differs[rows].argmax())
            raise ValueError(
                f"{place(cells, row)} is either {dates[rows[row]]:%d %B %Y} or "
                f"{complete[other][rows[row]]:%d %B %Y}; "
                f"pass --date-format {ranked[0]} or --date-format {other}"
            )
    return dates.iloc[rows].set_axis(cells.index)


def _readings(texts: pd.Series, order: str | None) -> Iterator[tuple[str, pd.Series]]:
    """Every way in which the commonest spelling among `texts` can be read."""
    middle = next(filter(looks_like_date, texts[len(texts) // 2 :]), texts[0])
    if re.match(r"\d{4}-\d\d-\d\d|\d{8}T", middle) and (iso := _iso(texts)).notna().all():
        yield "ymd", iso
    elif re.match(_THREE_FIELDS, middle):
        fields = texts.str.extract(_THREE_FIELDS).astype(object)
        first, _, third = re.findall(r"\d+|[A-Za-z]+", middle)[:3]
        possible = ["ymd"] if len(first) == 4 else _ORDERS[1:] if len(third) == 4 else _ORDERS
        for name in [order] if order else possible:
            yield name, _from_fields(fields, name)
    elif re.fullmatch(r"\d{4}[- ]?Q\d|Q\d[- /]?\d{4}", middle, re.I):
        year, quarter = (texts.str.extract(part)[0] for part in (r"(\d{4})", r"[Qq]([1-4])"))
        month = quarter.map({"1": "01", "2": "04", "3": "07", "4": "10"})
        yield "ymd", _strict(year + "-" + month, "%Y-%m")
    elif re.fullmatch(r"\d{4}-?W\d\d", middle):
        yield "ymd", _strict(texts.str.replace("-", "") + "-1", "%GW%V-%u")
    else:
        fitting = (each for each in _PATTERNS if _strict(pd.Series([middle]), each).notna().all())
        pattern = next(fitting, "mixed")
        # pandas would guess at a short year, and cell by cell at which number is the month.
        certain = texts.str.contains(r"(?i)^\d{4}|^(?=.*\d{4})[^:]*[a-z]{3}")
        whole = texts.where(certain | (pattern != "mixed"))
        zoned = bool(texts.str.contains(":.*" + _OFFSET).any())
        yield "ymd", _strict(whole, pattern, utc=zoned)


def _strict(texts: pd.Series, pattern: str, *, utc: bool = False) -> pd.Series:
    dates = pd.to_datetime(texts, format=pattern, errors="coerce", utc=utc)
    if "%y" in pattern:
        dates = dates.where(dates.dt.year <= _latest_year(), dates - pd.DateOffset(years=100))
    return dates


def _latest_year() -> int:
    """Two-digit years are taken to be no later than this."""
    return datetime.date.today().year + 5


def _iso(texts: pd.Series) -> pd.Series:
    texts = texts.where(texts.str.match(r"\d{4}-\d\d?-\d|\d{8}T", na=False))
    if not texts.str.contains(":.*" + _OFFSET, na=False).any():
        day_end = texts.str.extract(r"^(.*)[T ]24:00(?::00)?$")[0]
        dates = _strict(texts.where(day_end.isna(), day_end), "ISO8601")
        return dates.where(day_end.isna(), dates + pd.DateOffset(days=1))
    local = _strict(texts.str.replace(r"(:.*?)" + _OFFSET, r"\1", regex=True), "ISO8601")
    # Local midnights are days, whatever their offsets.
    if (local == local.dt.normalize()).all():
        return local
    return _strict(texts.str.replace(" ?(UTC|GMT)$", "Z", regex=True), "ISO8601", utc=True)


def _from_fields(fields: pd.DataFrame, order: str) -> pd.Series:
    year, month, day = (fields[order.index(letter)].fillna("") for letter in "ymd")
    latest = _latest_year()
    year = year.map(
        lambda y: str(latest - (latest - int(y)) % 100) if re.fullmatch(r"\d\d", y) else y
    )
    names = {f"{datetime.date(2000, m, 1):%b}".lower(): str(m) for m in range(1, 13)}
    month = month.map(lambda text: names.get(text.lower(), text))
    clock = fields[3].fillna("").map(_clock)
    return _iso((year + "-" + month.str.zfill(2) + "-" + day.str.zfill(2) + clock).astype(object))


def _clock(text: str) -> str:
    """A time of day as ISO 8601 has it after the date."""
    parts = re.fullmatch(r"(\d\d?)[:.](\d\d)(?:[:.](\d\d))?([.,]\d+)? ?([AP]M)?(.*)", text, re.I)
    if not parts:
        return text and f" {text}"
    hour, minute, second, fraction, half, offset = parts.groups("")
    hours = int(hour) % 12 + 12 * (half.upper() == "PM") if half else int(hour)
    return f" {hours:02}:{minute}:{second or '00'}{fraction.replace(',', '.')}{offset}"


def _unevenness(dates: pd.Series) -> float:
    """How many usual steps the dates span for each step they have: 1 if evenly spaced."""
    rises = np.diff(np.unique(dates.dt.tz_localize(None).to_numpy())).astype(np.float64)
    if not len(rises):
        return 1
    return 1 + 10 * float(np.abs(rises / np.median(rises) - 1).mean())


def from_numbers(values: np.ndarray, name: str) -> np.ndarray | pd.DatetimeIndex:
    """The times that a column of numbers stands for: 20240131, serial days, epoch times."""
    low, high, whole = values.min(), values.max(), not (values % 1).any()
    for digits, pattern in ((8, "%Y%m%d"), (6, "%Y%m"), (10, "%Y%m%d%H"), (12, "%Y%m%d%H%M")):
        if whole and 1500 <= low / 10 ** (digits - 4) <= high / 10 ** (digits - 4) < 2200:
            dates = _strict(pd.Series(values.astype(np.int64).astype(str)), pattern)
            if dates.notna().all():
                return pd.DatetimeIndex(dates)
    if re.search("date|datum|fecha|time|^(ds|month|day|week)$", name, re.I):
        if 10_000 <= low <= high < 80_000:
            seconds = np.round((values - 25_569) * 86_400)  # day 25,569 is 1 January 1970
            return pd.DatetimeIndex(seconds.astype(np.int64).astype("datetime64[s]"))
        for per_second in (1, 1e3, 1e6, 1e9):
            if 3e8 <= low / per_second <= high / per_second < 4e9:
                micro = np.round(values * (1e6 / per_second)).astype(np.int64)
                return pd.DatetimeIndex(micro.astype("datetime64[us]"))
    return values.astype(np.int64) if whole and max(-low, high) < 2**53 else values
