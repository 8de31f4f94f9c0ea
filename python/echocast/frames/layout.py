"""What kind of data a user gave, so that results come back as the same kind."""

from dataclasses import dataclass, field, replace
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray

from .._checks import Array
from .timeline import Flags, Ints, Timeline

ID, TIME, TARGET, FORECAST = "unique_id", "ds", "y", "forecast"


@dataclass
class Layout:
    """The kind, names and dates of some data. It can be saved with a model."""

    library: str
    """numpy, pandas, polars or pyarrow."""
    kind: str
    """series (1-D), wide (a column a channel) or long (`ds`, `y` and perhaps `unique_id`)."""
    names: list[Any] = field(default_factory=list)
    exog_names: list[Any] = field(default_factory=list)
    timeline: Timeline | None = None
    dated: bool = False
    """False if the timeline only continues the row numbers of a pandas index."""
    time_name: Any = None
    time_in_index: bool = False
    ids: NDArray[Any] | None = None
    """A panel's `unique_id` values in sorted order; None for a single series."""
    id_categories: NDArray[Any] | None = None
    """The categories of the ids' type, if it is categorical."""
    id_ordered: bool = False
    list_length: int = 0
    """For a list of series, whose ids are their positions: how many it held."""
    categories: dict[str, list[str]] = field(default_factory=dict)
    """Those of each regressor that has them, commonest first. The others get an indicator each."""
    unused: dict[str, str] = field(default_factory=dict)
    """Columns that are neither values nor regressors, each with the reason."""
    resample: str | None = None
    """The interval over which rows are averaged."""

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "Layout":
        state["timeline"] = state["timeline"] and Timeline.from_state(state["timeline"])
        return cls(**state)

    @property
    def labels(self) -> list[str]:
        """The series' names in messages."""
        return ["y"] if self.ids is None else [str(name) for name in self.ids]

    @property
    def regressors(self) -> list[str]:
        """A name for each column that the regressors become, such as `weather=rain`."""
        return [
            f"{name}={category}" if category is not None else str(name)
            for name in self.exog_names
            for category in self.categories.get(str(name), ["", None])[1:]
        ]

    def numbers_in(self, fitted: Any) -> list[int]:
        """For each of these series, the number of the fitted one that it continues."""
        if fitted.count == 1 and (self.ids is None or fitted.list_length == 1):
            return [0] * self.count
        numbers = {label: i for i, label in enumerate(fitted.labels)}
        if unknown := [label for label in self.labels if label not in numbers]:
            raise ValueError(f"history holds series {unknown[0]}, which was not fitted")
        return [numbers[label] for label in self.labels]

    @property
    def seasons(self) -> list[int]:
        """Season lengths that the dates suggest, shortest first: [24, 168] for hours."""
        return self.timeline.seasons if self.timeline else []

    @property
    def count(self) -> int:
        """The number of series."""
        return 1 if self.ids is None else len(self.ids)

    def select(self, series: Ints | Flags) -> "Layout":
        """The layout of some of a panel's series."""
        assert self.ids is not None
        timeline = self.timeline and self.timeline.select(series)
        return replace(self, timeline=timeline, ids=self.ids[series])

    def write(self, parts: dict[str, Array], ahead: int = 0) -> Any:
        """Forecasts as the user's kind of data, starting `ahead` + 1 rows after the last.

        `parts` maps a suffix ("" for the forecast, "-lo-80" for a bound) to values of shape
        (series, horizon, channels).
        """
        if self.library == "numpy":
            arrays = {FORECAST + suffix: self._array(part) for suffix, part in parts.items()}
            return arrays if len(arrays) > 1 else arrays[FORECAST]
        series, channels = self.count, len(self.names)
        parts = {suffix: part.reshape(-1, channels) for suffix, part in parts.items()}
        names = self.names if self.kind == "wide" else [FORECAST]
        columns = {
            f"{name}{suffix}" if suffix else name: part[:, channel]
            for channel, name in enumerate(names)
            for suffix, part in parts.items()
        }
        horizon = len(parts[""]) // series
        ticks = self.timeline.ticks(ahead + 1 + np.arange(horizon)) if self.timeline else None
        frame = self.frame(columns, ticks, np.repeat(np.arange(series), horizon))
        if self.kind == "series" and len(parts) == 1:
            column = frame[FORECAST]  # Arrow's has no name
            return column if self.library == "pyarrow" else column.rename(self.names[0])
        return frame

    def frame(self, columns: dict[Any, Any], ticks: Ints | None, series: Ints) -> Any:
        """A native frame of `columns`, after the times and the ids of the numbered `series`."""
        keys: dict[Any, Any] = {} if self.ids is None else {ID: self._id_column(series)}
        if self.timeline and ticks is not None:
            keys[self.time_name] = self.timeline.stamps.column(ticks.ravel())
        if self.library != "pandas":
            return nw.from_dict(keys | columns, backend=self.library).to_native()  # type: ignore[arg-type]
        import pandas as pd

        index = keys.pop(self.time_name).rename(self.time_name) if self.time_in_index else None
        return pd.DataFrame(keys | columns, index=index)

    def _array(self, part: Array) -> Array:
        """A list keeps its positions, with NaN for a series that was left out."""
        whole = part[0]
        if self.list_length:
            whole = np.full((self.list_length, *whole.shape), np.nan)
            whole[self.ids] = part
        return whole[..., 0] if self.kind == "series" else whole

    def _id_column(self, series: Ints) -> Any:
        assert self.ids is not None
        if self.library == "pandas":
            import pandas as pd

            if self.id_categories is None:
                return pd.Index(self.ids)[series]
            return pd.Categorical(self.ids, self.id_categories, self.id_ordered)[series]
        values = self.ids.tolist() if self.ids.dtype == object else self.ids
        ids = nw.new_series(ID, values, backend=self.library)  # type: ignore[arg-type]
        if self.id_categories is not None and self.library == "polars":
            categories = self.id_categories.tolist()
            ids = ids.cast(nw.Enum(categories) if self.id_ordered else nw.Categorical)
        return ids[series].to_native()
