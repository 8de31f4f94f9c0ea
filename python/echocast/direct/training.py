"""Lag readouts of series of any length: piece by piece, or chunk by chunk on Dask's workers."""

from functools import partial, reduce
from itertools import pairwise
from typing import Any

import numpy as np

from .._checks import Array, as_numbers, is_dask
from .inputs import WARM_UP
from .lags import Design, LagReadout
from .member import Member, Signal
from .stretch import Stretch

_PIECE_ROWS = 1 << 18  # of each series, in memory at once
_FAN_IN = 4  # readouts merged by one Dask task, which holds them all in memory

Source = tuple[Signal, Stretch]


def lag_readouts(
    members: list[Member],
    stretches: list[Stretch],
    designs: list[Design],
    seen: int,
    forgetting: float,
    threads: int,
) -> list[LagReadout]:
    """One for each kind of signal, of the windows that end after the first `seen` rows."""
    readouts, pairs = [], list(zip(members, stretches, strict=True))
    for kind, design in enumerate(designs):
        sources = [
            (member.signals[kind], own) for member, own in pairs if kind < len(member.signals)
        ]
        if is_dask(stretches[0].rows):
            readouts.append(_on_workers(*sources[0], design))
        else:
            readouts.append(_in_pieces(sources, design, seen, forgetting, threads))
    return readouts


def _in_pieces(
    sources: list[Source], design: Design, seen: int, forgetting: float, threads: int
) -> LagReadout:
    scales = np.array([signal.scale for signal, _ in sources])

    def rows_of(signal: Signal, stretch: Stretch, stop: int) -> Array:
        first = max(max(stop - _PIECE_ROWS, seen) - design.lags - design.steps + 1, 0)
        if first >= stop:
            return stretch.rows[:0]
        lead = min(first, WARM_UP)
        return signal.of(stretch[first - lead : stop], threads)[lead:]

    def piece(age: int) -> LagReadout:
        """Pieces are counted from the end, so that the windows of each are of one age."""
        rows = [rows_of(signal, own, len(own) - age) for signal, own in sources]
        return LagReadout.fit(rows, scales, design, threads, forgetting)

    new = max(1, max(len(own) for _, own in sources) - seen)
    pieces = map(piece, reversed(range(0, new, _PIECE_ROWS)))
    return reduce(lambda total, later: total.merged(later, forgetting**_PIECE_ROWS), pieces)


def _on_workers(signal: Signal, stretch: Stretch, design: Design) -> LagReadout:
    """A task for each chunk of a Dask array, which reads the rows before it too."""
    import dask

    task, parts = dask.delayed(partial(_on_chunk, signal, design), traverse=False), []
    for start, stop in pairwise(np.cumsum([0, *stretch.rows.chunks[0]]).tolist()):
        lead = min(start, design.lags + design.steps + WARM_UP)
        parts.append(task(stretch[start - lead : stop].arrays, lead))
    while len(parts) > 1:
        groups = [parts[i : i + _FAN_IN] for i in range(0, len(parts), _FAN_IN)]
        parts = [dask.delayed(reduce)(LagReadout.merged, group) for group in groups]
    return parts[0].compute()


def _on_chunk(signal: Signal, design: Design, arrays: list[Any], seen: int) -> LagReadout:
    chunk = Stretch(*(own if own is None else as_numbers("the chunk", own) for own in arrays))
    return _in_pieces([(signal, chunk)], design, seen, 1, 1)
