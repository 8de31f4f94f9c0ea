"""Time columns of any library and type, as whole numbers of ticks and back."""

import datetime
import re
from dataclasses import dataclass
from typing import Any

import narwhals as nw
import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]

_ISO_DATE = re.compile(r"\d{4}-\d\d(-\d\d([T ]\d\d:\d\d(:\d\d(\.\d+)?)?)?)?")


@dataclass
class Stamps:
    """The type of a time column."""

    library: str
    dtype: str
    """A NumPy type: `int64`, `float64`, `datetime64[unit]` or `timedelta64[unit]`."""
    zone: str | None = None
    """With a time zone, ticks count UTC."""
    period: str | None = None
    """The frequency of pandas periods, whose ticks are those of their start."""
    digits: int = 0
    """The decimal places that the ticks of float times keep."""

    @property
    def per_day(self) -> int:
        """Ticks in a day; 0 for plain numbers."""
        if np.dtype(self.dtype).kind not in "mM":
            return 0
        unit, _ = np.datetime_data(self.dtype)
        return int(np.timedelta64(1, "D").astype(f"timedelta64[{unit}]").astype(np.int64))

    def column(self, ticks: Ints) -> nw.Series[Any]:
        values = ticks / 10.0**self.digits if self.dtype == "float64" else ticks.astype(self.dtype)
        if self.library == "pandas" and self.dtype == "datetime64[D]":
            values = values.astype(object)
        column = nw.new_series("", values, backend=self.library)  # type: ignore[arg-type]
        if self.period:
            return nw.from_native(column.to_native().dt.to_period(self.period), series_only=True)
        if self.zone and self.library == "pandas":  # narwhals knows no dateutil zones
            native = column.to_native().dt.tz_localize("UTC").dt.tz_convert(self.zone)
            return nw.from_native(native, series_only=True)
        if self.zone:
            return column.dt.replace_time_zone("UTC").dt.convert_time_zone(self.zone)
        return column

    def convert(self, ticks: Ints, given: "Stamps") -> Ints:
        """Ticks of the type `given` as ticks of this type."""
        kinds = [np.dtype(each.dtype).kind.replace("f", "i") for each in (self, given)]
        if kinds[0] != kinds[1]:
            raise ValueError(f"the times are of type {given.dtype}, where {self.dtype} is expected")
        if self.per_day:
            ticks = ticks.view(given.dtype).astype(self.dtype).view(np.int64)
            return ticks if given.zone else self.from_wall(ticks)
        shift = self.digits - given.digits
        return np.rint(ticks * 10.0**shift).astype(np.int64) if shift else ticks

    def label(self, tick: int) -> str:
        """One time as a message shows it."""
        return str(self.column(np.array([tick])).item()).removesuffix(" 00:00:00")

    def to_wall(self, ticks: Ints) -> Ints:
        """What local clocks show at `ticks`."""
        if not self.zone:
            return ticks
        column = self.column(ticks)
        on_pandas = self.library == "pandas"
        wall = (
            column.to_native().dt.tz_localize(None)
            if on_pandas
            else column.dt.replace_time_zone(None)
        )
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
    return isinstance(first, datetime.date) or bool(_ISO_DATE.fullmatch(str(first)))


def read_stamps(name: str, column: nw.Series[Any]) -> tuple[Ints, Stamps]:
    """The ticks of a column of dates or numbers, and its type."""
    if (empty := column.is_null().to_numpy()).any():
        raise ValueError(f"{name} has no value at row {empty.argmax()}")
    library, zone, period = str(column.implementation), None, None
    if _is_period(column):
        period = str(column.to_native().dtype).removeprefix("period[")[:-1]
        column = nw.from_native(column.to_native().dt.start_time, series_only=True)
    if library == "pandas" and (tz := getattr(column.to_native().dtype, "tz", None)):
        zone = re.sub(r"tzfile\('(.*)'\)", r"dateutil/\1", str(tz)).replace("tzutc()", "UTC")
        column = nw.from_native(column.to_native().dt.tz_convert(None), series_only=True)
    elif isinstance(column.dtype, nw.Datetime) and (zone := column.dtype.time_zone):
        column = column.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
    values = column.to_numpy()
    if values.dtype.kind == "f" and (np.abs(values) < 2**53).all() and not (values % 1).any():
        values = values.astype(np.int64)
    if values.dtype.kind in "iu":
        # Narrow integers are widened, so that future steps cannot wrap around.
        return values.astype(np.int64), Stamps(library, "int64")
    if values.dtype.kind == "f" and np.isfinite(values).all():
        digits = min(12 - int(np.ceil(np.log10(np.abs(values).max()))), 300)
        ticks = np.rint(values.astype(np.float64) * 10.0**digits).astype(np.int64)
        return ticks, Stamps(library, "float64", digits=digits)
    if not holds_dates(column):
        raise ValueError(
            f"{name} must hold dates or numbers, but starts with {column.item(0)!r}; "
            "convert it to dates first"
        )
    if values.dtype.kind not in "mM":
        if getattr(values[0], "tzinfo", None):
            raise ValueError(f"{name} mixes time zones; convert it to one")
        unit = "D" if type(values[0]) is datetime.date else "us"
        try:
            values = values.astype(f"datetime64[{unit}]")
        except ValueError as error:
            raise ValueError(f"{name} holds something that is not a date: {error}") from None
        if np.isnat(values).any():
            raise ValueError(f"{name} has no value at row {np.isnat(values).argmax()}")
    return values.view(np.int64), Stamps(library, str(values.dtype), zone, period)


def _is_period(column: nw.Series[Any]) -> bool:
    return column.implementation.is_pandas() and column.to_native().dtype.name.startswith("period")
