"""Several series given as a list of arrays or a 3-D array. Their positions serve as their ids."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .. import frames
from .._checks import Array, as_numbers, as_series, is_several
from ..frames.panel import UnusableError, offsets_of
from ..frames.timeline import Flags, Ints


def is_list(data: Any) -> bool:
    """Whether `data` is several series. Nested Python lists of one length are rows of one."""
    if isinstance(data, list | tuple) and len(data):
        if isinstance(data[0], list | tuple) and np.ndim(data[0]) == 1:
            return len({np.size(row) for row in data}) > 1
        return np.ndim(data[0]) > 0
    return is_several(data)


@dataclass
class ListLayout(frames.Layout):
    """Results keep the positions of the list, with NaN for a series that was left out."""

    count: int = 0

    def select(self, series: Ints | Flags) -> "ListLayout":
        assert self.ids is not None
        return replace(self, ids=self.ids[series])

    def write(self, parts: dict[str, Array], ahead: int = 0) -> Any:
        arrays = {}
        for suffix, part in parts.items():
            whole = np.full((self.count, *part.shape[1:]), np.nan)
            whole[self.ids] = part
            arrays[f"forecast{suffix}"] = whole[..., 0] if self.kind == "series" else whole
        return arrays if len(arrays) > 1 else arrays["forecast"]


def read_list(name: str, data: Any, exog: Any) -> frames.Panel:
    """The series as one panel. `exog` is None, or holds the regressors of each."""
    report, pieces = frames.Report(), {}
    for i, (item, drivers) in enumerate(zip(data, _one_each(exog, len(data)), strict=True)):
        try:
            pieces[i] = piece = frames.read(as_numbers("it", item), drivers, name="it")
        except ValueError as error:
            report.skipped[str(i)] = str(error).removeprefix("the series cannot be used: ")
            continue
        report.missing |= {str(i): count for count in piece.report.missing.values()}
    if not pieces:
        raise UnusableError(report)
    kept = list(pieces.values())
    if len({(p.values.shape[1], p.exog is not None and p.exog.shape[1]) for p in kept}) > 1:
        raise ValueError(f"the items of {name} must all have the same channels and regressors")
    first = kept[0].layout
    return frames.Panel(
        np.concatenate([piece.values for piece in kept]),
        offsets_of(np.array([len(piece.values) for piece in kept])),
        None if exog is None else np.concatenate([piece.exog for piece in kept]),
        ListLayout("numpy", first.kind, first.names, ids=np.array(list(pieces)), count=len(data)),
        report,
    )


def split_list_exog(history: Any, exog: Any) -> tuple[Any, Any]:
    """Each series' regressors for the rows of its history, and those that follow."""
    if exog is None:
        return None, None
    pairs = list(zip(map(len, history), _one_each(exog, len(history)), strict=True))
    return [each[:rows] for rows, each in pairs], [each[rows:] for rows, each in pairs]


def read_list_future(layout: ListLayout, exog: Any, horizon: int) -> Array:
    """The regressors of the series in `layout`, as (series, horizon, regressors)."""
    assert layout.ids is not None
    given = _one_each(exog, layout.count)
    future = [as_series(f"exog of series {i}", given[i]) for i in layout.ids]
    for i, each in zip(layout.ids, future, strict=True):
        if each.shape != (wanted := (horizon, future[0].shape[1])):
            raise ValueError(
                f"exog of series {i} must have shape {wanted} for the horizon, got {each.shape}"
            )
    return np.array(future)


def _one_each(exog: Any, count: int) -> list[Any]:
    if exog is None:
        return [None] * count
    if len(exog) != count:
        raise ValueError(f"exog must hold one array for each of {count} series, got {len(exog)}")
    return list(exog)
