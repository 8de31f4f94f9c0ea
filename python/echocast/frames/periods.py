"""Dates that are spelled as whole numbers, such as 202312 or 20240630."""

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]

YEARS = range(1500, 2200)
"""Numbers outside these are not taken for years."""
SPELLINGS = (
    "YYYYQ",
    "YYYYMM",
    "YYYYWW",
    "YYYYMMDD",
    "YYYYMMDDhh",
    "YYYYMMDDhhmm",
    "YYYYMMDDhhmmss",
)
"""In the order in which they are tried. Weeks are those of ISO 8601."""
_DAY = 86_400
_CLOCK = (3600, 60, 1)
_WORTH_A_TABLE = 1000  # fewer dates are converted sooner than their range is found


def find_spelling(numbers: Ints) -> tuple[str, Ints] | None:
    """The first spelling under which all `numbers` are dates, and their seconds since 1970."""
    digits = len(str(numbers[0]))
    for spelling in SPELLINGS:
        if len(spelling) == digits and (seconds := to_seconds(numbers, spelling)) is not None:
            return spelling, seconds
    return None


def to_seconds(numbers: Ints, spelling: str) -> Ints | None:
    """The start of each period, or None unless all are valid."""
    low, high, a_year = int(numbers.min()), int(numbers.max()), 10 ** (len(spelling) - 4)
    if low // a_year not in YEARS or high // a_year not in YEARS:
        return None
    if len(numbers) > _WORTH_A_TABLE and to_seconds(numbers[:_WORTH_A_TABLE], spelling) is None:
        return None  # the first rows rule out a long count at no cost
    distinct, rows = np.unique(numbers, return_inverse=True)
    years, rest = np.divmod(distinct, a_year)
    january = 12 * (years - 1970)
    if spelling == "YYYYWW":
        seconds = (monday_of(first_day(january) + 3) + 7 * (rest - 1)) * _DAY
    elif spelling == "YYYYQ":
        seconds = first_day(january + 3 * (rest - 1)) * _DAY
    else:
        month, *finer = (rest // 10**power % 100 for power in range(len(spelling) - 6, -1, -2))
        days = first_day(january + month - 1) + (finer[0] - 1 if finer else 0)
        seconds = days * _DAY + sum(n * unit for n, unit in zip(finer[1:], _CLOCK, strict=False))
    # A 13th month has run on into the next year, and is spelled otherwise.
    return seconds[rows] if (to_numbers(seconds, spelling) == distinct).all() else None


def to_numbers(seconds: Ints, spelling: str) -> Ints:
    """The inverse of `to_seconds`."""
    days, clock = np.divmod(seconds, _DAY)
    if spelling == "YYYYWW":
        days = monday_of(days) + 3  # a week belongs to the year of its Thursday
    months = months_of(days)
    years, month = 1970 + months // 12, months % 12
    if spelling == "YYYYWW":
        return 100 * years + (days - first_day(months - month)) // 7 + 1
    if spelling == "YYYYQ":
        return 10 * years + month // 3 + 1
    fields = [month + 1, days - first_day(months) + 1, *(clock // unit % 60 for unit in _CLOCK)]
    numbers = years
    for field in fields[: (len(spelling) - 4) // 2]:
        numbers = 100 * numbers + field
    return numbers


def months_of(days: Ints) -> Ints:
    """Days and months both count from 1970."""
    return _converted(days, "datetime64[D]", "datetime64[M]")


def first_day(months: Ints) -> Ints:
    return _converted(months, "datetime64[M]", "datetime64[D]")


def monday_of(days: Ints) -> Ints:
    return days - (days + 3) % 7  # day 0 was a Thursday


def _converted(counts: Ints, unit: str, other: str) -> Ints:
    """NumPy's calendar is slow, and a panel repeats its dates; so each is converted once."""
    if counts.size > _WORTH_A_TABLE:
        first, last = int(counts.min()), int(counts.max())
        if last - first < counts.size // 2:
            return _converted(np.arange(first, last + 1), unit, other).take(counts - first)
    return counts.astype(unit).astype(other).view(np.int64)
