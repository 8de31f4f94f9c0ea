"""From series to the members and the two lag readouts of a direct model."""

from functools import partial, reduce
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from .._checks import Array, as_numbers, is_dask
from .held_out import Backtest
from .inputs import WARM_UP
from .known_inputs import KnownInputs
from .lags import Design, LagReadout, scales_of, tune
from .member import Member
from .stretch import Stretch

_PIECE_ROWS = 1 << 18  # whose residuals are in memory at once
_FAN_IN = 4  # readouts merged by one Dask task, which holds them all in memory
_DATES_MUST_GAIN, _REGRESSORS_MAY_LOSE = 0.98, 1.1
"""Ratios of held-out squared errors. The last rows may lack the events that regressors mark."""


class Settings(NamedTuple):
    """The arguments of `tune`."""

    horizon: int
    lags: int | None
    ridge: float | None
    most_lags: int


def add_regressions(
    members: list[Member],
    ends: list[Stretch],
    shared: bool,
    settings: Settings,
    plain: Design,
    threads: int,
) -> list[Design]:
    """Gives a regression to each member that forecasts its last rows, `ends`, better with one.

    Returns the design for their residuals, if any has one. A `shared` one is for all or for none.
    """
    sets = [list(range(len(ends)))] if shared else [[i] for i in range(len(ends))]
    fits = [
        (own, known) for own in sets if (known := KnownInputs.fit([ends[i] for i in own], threads))
    ]
    if not fits:
        return []
    knowns = {i: known.earlier() for own, known in fits for i in own}
    effects = {i: own.effects(ends[i].exog, ends[i].days, threads) for i, own in knowns.items()}
    residuals = {i: own.link.apply(ends[i].rows) - effects[i] for i, own in knowns.items()}
    scales = dict(zip(knowns, scales_of(list(residuals.values())), strict=True))
    # Series that are shorter than those which set the lags cannot set others.
    is_short = max(map(len, residuals.values())) < 2 * (plain.lags + plain.steps)
    rows, row_scales = list(residuals.values()), np.array(list(scales.values()))
    design = plain if is_short else tune(rows, row_scales, *settings, threads)

    values = {i: own.rows for i, own in enumerate(ends)}
    alone = Backtest(values, [member.scale for member in members], plain, threads)
    helped = Backtest(residuals, list(scales.values()), design, threads)

    def errors(i: int) -> Array:
        """Mean squared errors without the regression and with it."""
        first = max(alone.cuts[i], helped.cuts[i])
        if first == len(ends[i]) or not (alone.readout.windows and helped.readout.windows):
            return np.zeros(2)
        places, without = alone.forecasts(i, first, plain.steps)
        inside = places < len(ends[i])
        images = helped.forecasts(i, first, plain.steps)[1][inside] + effects[i][places[inside]]
        misses = (
            np.array([without[inside], knowns[i].link.invert(images)]) - values[i][places[inside]]
        )
        return np.square(misses / members[i].scale).mean(axis=(1, 2))

    for own, known in fits:
        before, after = np.sum([errors(i) for i in own], axis=0)
        if after <= before * (_REGRESSORS_MAY_LOSE if known.uses_regressors else _DATES_MUST_GAIN):
            for i in own:
                members[i].known, members[i].residual_scale = known, scales[i]
    return [design] if any(member.known for member in members) else []


def lag_readouts(
    members: list[Member],
    stretches: list[Stretch],
    designs: list[Design],
    seen: int,
    forgetting: float,
    threads: int,
) -> list[LagReadout]:
    """That of the values and, with a second design, that of the residuals.

    They take the windows that end after the first `seen` rows of each stretch.
    """
    pairs = list(zip(members, stretches, strict=True))
    values = [_Source(own, member.scale, None) for member, own in pairs]
    residuals = [_Source(own, m.residual_scale, m.known) for m, own in pairs if m.known]
    jobs = zip([values, residuals], designs, strict=False)
    if is_dask(stretches[0].rows):
        return [_on_workers(sources[0], design) for sources, design in jobs]
    return [_in_pieces(sources, design, seen, forgetting, threads) for sources, design in jobs]


class _Source(NamedTuple):
    stretch: Stretch
    scale: Any
    known: KnownInputs | None

    def values(self, first: int, stop: int, threads: int) -> Array:
        """These rows, or their residuals."""
        first, stop = max(first, 0), max(stop, 0)
        if not self.known or first >= stop:
            return self.stretch.rows[first:stop]
        lead = min(first, WARM_UP)
        return self.known.residuals(self.stretch[first - lead : stop], threads)[lead:]


def _in_pieces(
    sources: list[_Source], design: Design, seen: int, forgetting: float, threads: int
) -> LagReadout:
    width, scales = design.lags + design.steps, np.array([own.scale for own in sources])
    new = max(1, max(len(own.stretch) for own in sources) - seen)
    stride = max(_PIECE_ROWS, width) if sources[0].known else new

    def piece(age: int) -> LagReadout:
        """Pieces are counted from the end, so that the windows of each are of one age."""
        stops = [(own, len(own.stretch) - age) for own in sources]
        rows = [own.values(max(at - stride, seen) - width + 1, at, threads) for own, at in stops]
        return LagReadout.fit(rows, scales, design, threads, forgetting)

    pieces = map(piece, reversed(range(0, new, stride)))
    return reduce(lambda total, later: total.merged(later, forgetting**stride), pieces)


def _on_workers(source: _Source, design: Design) -> LagReadout:
    """A task for each chunk of a Dask array, which reads the rows before it too."""
    import dask

    stretch, parts = source.stretch, []
    task = dask.delayed(partial(_on_chunk, source.scale, source.known, design), traverse=False)
    for start, stop in pairwise(np.cumsum([0, *stretch.rows.chunks[0]]).tolist()):
        lead = min(start, design.lags + design.steps + WARM_UP)
        parts.append(task(stretch[start - lead : stop].arrays, lead))
    while len(parts) > 1:
        groups = [parts[i : i + _FAN_IN] for i in range(0, len(parts), _FAN_IN)]
        parts = [dask.delayed(reduce)(LagReadout.merged, group) for group in groups]
    return parts[0].compute()


def _on_chunk(scale: Array, known: Any, design: Design, arrays: list[Any], seen: int) -> LagReadout:
    chunk = Stretch(*(own if own is None else as_numbers("the chunk", own) for own in arrays))
    return _in_pieces([_Source(chunk, scale, known)], design, seen, 1, 1)
