"""Time columns of any library and type, as whole numbers of ticks and back."""

import datetime
import re
from dataclasses import dataclass, replace
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray

from . import periods
from .periods import Ints as Ints

OFFSET = r"Z|[-+]\d\d(?::?\d\d)?"
ISO_DATE = re.compile(rf"\d{{4}}-\d\d(-\d\d([T ]\d\d:\d\d(:\d\d)?(\.\d+)?({OFFSET})?)?)?")
_FLOAT_DIGITS = 12
"""Float times keep this many significant digits, which drops the rounding of summed steps."""


@dataclass
class Stamps:
    """The type of a time column."""

    library: str
    dtype: str
    """A NumPy type: `int64`, `float64`, `datetime64[unit]` or `timedelta64[unit]`."""
    zone: Any = None
    """A time zone's name, or pandas' own object. With one, ticks count UTC."""
    period: str | None = None
    """The frequency of pandas periods, whose ticks are those of their start."""
    digits: int = 0
    """The decimal places that the ticks of float times keep."""
    spelling: str | None = None
    """How whole numbers spell the dates, such as YYYYMM. Their ticks are seconds."""

    @property
    def per_day(self) -> int:
        """Ticks in a day; 0 for plain numbers."""
        if np.dtype(self.dtype).kind not in "mM":
            return 0
        unit, _ = np.datetime_data(self.dtype)
        return int(np.timedelta64(1, "D").astype(f"timedelta64[{unit}]").astype(np.int64))

    def column(self, ticks: Ints) -> Any:
        """`ticks` as the library's own column; for pandas, an index."""
        values = ticks / 10.0**self.digits if self.dtype == "float64" else ticks.astype(self.dtype)
        if self.spelling:
            values = periods.to_numbers(ticks, self.spelling)
        if self.library == "pandas":
            import pandas as pd

            index = pd.Index(values.astype(object) if self.dtype == "datetime64[D]" else values)
            if self.period:
                return index.to_period(self.period)
            return index.tz_localize("UTC").tz_convert(self.zone) if self.zone else index
        column = nw.new_series("", values, backend=self.library)  # type: ignore[arg-type]
        if self.zone:
            column = column.dt.replace_time_zone("UTC").dt.convert_time_zone(self.zone)
        return column.to_native()

    def convert(self, ticks: Ints, given: "Stamps") -> Ints:
        """Ticks of the type `given` as ticks of this type."""
        if given.spelling and (self.spelling or not self.per_day):
            # A few numbers cannot show whether they are months, weeks or a count.
            ticks, given = periods.to_numbers(ticks, given.spelling), Stamps(given.library, "int64")
        if self.spelling and given.dtype == "int64":
            if (seconds := periods.to_seconds(ticks, self.spelling)) is None:
                raise ValueError(f"the times are not all dates of the form {self.spelling}")
            return seconds
        kinds = [np.dtype(each.dtype).kind.replace("f", "i") for each in (self, given)]
        if kinds[0] != kinds[1]:
            raise ValueError(f"the times are of type {given.dtype}, where {self.dtype} is expected")
        if self.per_day:
            ticks = ticks.view(given.dtype).astype(self.dtype).view(np.int64)
            return ticks if given.zone else self.from_wall(ticks)
        shift = self.digits - given.digits
        return np.rint(ticks * 10.0**shift).astype(np.int64) if shift else ticks

    def in_zone(self, zone: Any, ticks: Ints) -> "Stamps":
        """The type of the same instants in `zone`. Local midnights name days, and stay local."""
        if self.zone in (None, zone) or not (self.to_wall(ticks) % self.per_day).any():
            return self
        return replace(self, zone=zone if self.library == "pandas" else zone_name(zone))

    def label(self, tick: int) -> str:
        """One time as a message shows it."""
        return str(self.column(np.array([tick]))[0]).removesuffix(" 00:00:00")

    def to_wall(self, ticks: Ints) -> Ints:
        """What local clocks show at `ticks`."""
        if not self.zone:
            return ticks
        column = self.column(ticks)
        if self.library == "pandas":
            wall = column.tz_localize(None)
        else:
            wall = nw.from_native(column, series_only=True).dt.replace_time_zone(None)
        return wall.to_numpy().astype(self.dtype).view(np.int64)

    def from_wall(self, wall: Ints) -> Ints:
        """The inverse of `to_wall`. A time that the clocks skip moves forward."""
        if not self.zone:
            return wall
        early, late = (
            wall - (self.to_wall(near) - near)
            for near in (wall - self.per_day, wall + self.per_day)
        )
        return np.where((self.to_wall(early) != wall) & (self.to_wall(late) == wall), late, early)


def holds_dates(column: nw.Series[Any]) -> bool:
    """Whether `column` holds dates, durations, periods or ISO 8601 text."""
    if column.dtype in (nw.Datetime, nw.Date, nw.Duration) or _is_period(column):
        return True
    if column.dtype.is_numeric() or not len(column):
        return False
    first = column.item(0)
    return isinstance(first, datetime.date) or bool(ISO_DATE.fullmatch(str(first)))


def read_stamps(name: str, column: nw.Series[Any]) -> tuple[Ints, Stamps]:
    """The ticks of a column of dates or numbers, and its type."""
    refuse_nulls(name, column)
    library, zone, period = str(column.implementation), None, None
    if library == "pandas":
        native = column.to_native()
        if _is_period(column):
            period = str(native.dtype).removeprefix("period[")[:-1]
            native = native.dt.start_time
        elif native.dtype.kind == "M" and (zone := _zone_of(native.dtype)):
            native = native.dt.tz_convert(None)
        values = native.to_numpy()
    else:
        if isinstance(column.dtype, nw.Datetime) and (zone := column.dtype.time_zone):
            column = column.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
        values = column.to_numpy()
    if values.dtype.kind == "f" and (np.abs(values) < 2**53).all() and not (values % 1).any():
        values = values.astype(np.int64)
    if values.dtype.kind in "iu":
        # Narrow integers are widened, so that future steps cannot wrap around.
        ticks = values.astype(np.int64)
        if found := periods.find_spelling(ticks):
            return found[1], Stamps(library, "datetime64[s]", spelling=found[0])
        return ticks, Stamps(library, "int64")
    if values.dtype.kind == "f" and np.isfinite(values).all():
        digits = min(_FLOAT_DIGITS - int(np.ceil(np.log10(np.abs(values).max()))), 300)
        ticks = np.rint(values.astype(np.float64) * 10.0**digits).astype(np.int64)
        return ticks, Stamps(library, "float64", digits=digits)
    if values.dtype.kind not in "mM":
        if not holds_dates(column):
            raise ValueError(
                f"{name} must hold dates or numbers, but starts with {column.item(0)!r}; "
                "convert it to dates first"
            )
        values, zone = read_iso(name, values)
    return values.view(np.int64), Stamps(library, str(values.dtype), zone, period)


def refuse_nulls(name: str, column: nw.Series[Any]) -> None:
    if column.implementation.is_pandas():
        empty = column.to_native().array.isna()  # far cheaper than through narwhals
    else:
        empty = column.is_null().to_numpy()
    if empty.any():
        raise ValueError(f"{name} has no value at row {empty.argmax()}")


def read_iso(name: str, values: NDArray[Any]) -> tuple[NDArray[Any], str | None]:
    """Python's dates or ISO 8601 text as NumPy's dates, and their time zone."""
    first = values[0]
    if getattr(first, "tzinfo", None):
        raise ValueError(f"{name} mixes time zones; convert it to one")
    try:
        if isinstance(first, str) and re.search(rf":.*({OFFSET})$", first):
            return _read_offsets(values)
        dates = values.astype("datetime64[D]" if type(first) is datetime.date else "datetime64[us]")
    except (ValueError, TypeError) as error:
        raise ValueError(f"{name} holds something that is not a date: {error}") from None
    if np.isnat(dates).any():
        raise ValueError(f"{name} has no value at row {np.isnat(dates).argmax()}")
    return dates, None


def _read_offsets(texts: NDArray[Any]) -> tuple[NDArray[Any], str | None]:
    """Times with offsets are UTC, but local midnights are days."""
    times = [datetime.datetime.fromisoformat(text) for text in texts]
    offsets = np.array([time.utcoffset() for time in times], "timedelta64[us]")
    if np.isnat(offsets).any():
        raise ValueError(f"{texts[np.isnat(offsets).argmax()]!r} lacks the others' offset")
    wall = np.array([time.replace(tzinfo=None) for time in times], "datetime64[us]")
    return (wall, None) if (wall == wall.astype("datetime64[D]")).all() else (wall - offsets, "UTC")


def _zone_of(dtype: Any) -> Any:
    return getattr(getattr(dtype, "pyarrow_dtype", dtype), "tz", None)


def zone_name(zone: Any) -> str:
    """A name by which the zone is known again. A fixed offset's own may be that of another zone."""
    if isinstance(zone, datetime.tzinfo) and (offset := zone.utcoffset(None)) is not None:
        return str(datetime.timezone(offset)).removeprefix("UTC") or "UTC"
    return re.sub(r"tzfile\('(.*)'\)", r"dateutil/\1", str(zone))


def _is_period(column: nw.Series[Any]) -> bool:
    return column.implementation.is_pandas() and hasattr(column.to_native().dtype, "freq")
