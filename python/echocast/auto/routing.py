"""Gives each series of a panel its model: a blend, the readouts for long series, or an ESN."""

from typing import Any

import numpy as np

from ..core import Core, Fit
from ..frames.table import note
from ..long.seasons import MOST_ROWS, Seasons, borne_out
from ..sequences import Sequences
from .blends import MAX_REGRESSORS, Blends, Settings
from .chaos import NONLINEAR, closed_loops
from .choice import KINDS, open_shock_words
from .core import Automatic, by_number

LONG_ROWS = 1500
"""From here on the readouts beat the blend, if there is a calendar or a long season to follow."""
_BLEND_ROWS = 8000  # the blend reads no more; the readouts take any series that has more
_LONG_SEASON = 24
_MOSTLY_SET_ASIDE = 0.5
_NOISE_FREE = 1e-3  # of the variance; the blend's recursions continue such a signal best


def fit_panel(settings: Settings, fit_esn: Fit, data: Sequences, threads: int) -> Automatic:
    """`data` must hold no series that `unusable` names."""
    core = _routed(settings, fit_esn, data, threads)
    if len(data) == 1:  # nearly every large panel would have something to say
        _warn_of_open_shocks(core)
    return core


def _warn_of_open_shocks(core: Automatic) -> None:
    if not core.specialists:
        shocks = core.blends.summaries[0][["open_rows", "followed"]].tolist()
    elif core.has_blend[0]:
        return  # chaos is forecast from its rows as they are
    else:
        shocks = [channel.open_shock for channel in core.specialists[0].channels]
    rows, followed = min(shocks, key=lambda shock: shock[1])
    if followed < _MOSTLY_SET_ASIDE:
        note(open_shock_words(rows, followed))


def _routed(settings: Settings, fit_esn: Fit, data: Sequences, threads: int) -> Automatic:
    # The readouts need both kinds of members, unless there is no regressor to drive a reservoir.
    is_open = settings.others and (settings.reservoirs or not data.regressors)
    is_open &= data.regressors <= MAX_REGRESSORS  # the blend refuses more
    long = np.flatnonzero(np.array(data.lengths) >= LONG_ROWS).tolist() if is_open else []

    def seasonal(i: int, threads: int) -> Core | None:
        """A series that plainly keeps a calendar is no chaos, and needs no blend to tell."""
        series = data.select([i])
        if not _suits_readouts(series, settings.periods):
            return None
        found = [borne_out(x, settings.periods) for x in _channels(series)]
        if not all(is_clear for _, is_clear in found):
            return None
        return _fit_readouts(settings, series, [strengths for strengths, _ in found], threads)

    cores = {i: own for i, own in by_number(seasonal, long, threads).items() if own}
    has_blend = np.ones(len(data), bool)
    has_blend[list(cores)] = False
    if not has_blend.any():
        return Automatic(settings, None, has_blend, cores)

    numbers, places = np.flatnonzero(has_blend), has_blend.cumsum() - 1
    blends = Blends.fit(settings, data.select(numbers) if cores else data, threads)
    loops = closed_loops(blends, fit_esn, threads) if settings.reservoirs else {}

    def irregular(i: int, threads: int) -> Core | None:
        """The blend has found the seasons, and tells if the series is one of its own kinds."""
        series, summaries = data.select([i]), blends.summaries[places[i]]
        periods = summaries["periods"].ravel().tolist()
        if places[i] in loops or all(map(_suits_blend, summaries)):
            return None
        if not _suits_readouts(series, periods):
            return None
        pairs = zip(summaries["periods"].tolist(), summaries["strengths"].tolist(), strict=True)
        strengths = [{p: s for p, s in zip(*own, strict=True) if p} for own in pairs]
        return _fit_readouts(settings, series, strengths, threads)

    rest = [i for i in long if i not in cores]
    if more := {i: own for i, own in by_number(irregular, rest, threads).items() if own}:
        has_blend[list(more)] = False
    used = blends.select(places[has_blend].tolist()) if more else blends
    specialists = cores | more | {int(numbers[place]): own for place, own in loops.items()}
    return Automatic(settings, used if has_blend.any() else None, has_blend, specialists)


def _suits_readouts(series: Sequences, periods: list[int]) -> bool:
    is_dated = bool(series.timeline and series.timeline.has_calendar)
    return is_dated or series.lengths[0] > _BLEND_ROWS or max(periods, default=0) >= _LONG_SEASON


def _suits_blend(summary: Any) -> bool:
    kind = KINDS[summary["kind"]]
    is_signal = kind == "regular" and summary["noise"] < _NOISE_FREE
    return kind in ("constant", "intermittent") or is_signal or summary["nonlinearity"] > NONLINEAR


def _channels(series: Sequences) -> Any:
    return np.asarray(series.rows[0][-MOST_ROWS:], float).T


def _fit_readouts(
    settings: Settings, series: Sequences, strengths: list[dict[int, float]], threads: int
) -> Core:
    """Given season lengths are used whether they show or not, and dates then add none."""
    from ..long.core import Readouts  # short series need not wait for SciPy

    rows, timeline = min(series.lengths[0], MOST_ROWS), series.timeline if settings.detect else None
    if not settings.detect:
        strengths = [dict.fromkeys(settings.periods, 0.0) | own for own in strengths]
    return Readouts.fit(series, [Seasons.of(own, timeline, rows) for own in strengths], threads)
