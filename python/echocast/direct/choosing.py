"""Which series get a regression on their known inputs, judged by forecasts of their last rows."""

from typing import NamedTuple

import numpy as np

from .._checks import Array
from ..intervals import step_limits
from .held_out import Backtest
from .known_inputs import KnownInputs
from .lags import Design, scales_of, tune
from .member import Member, Signal
from .shocks import without_shocks
from .stretch import Stretch
from .walks import is_random_walk

_DATES_MUST_GAIN, _REGRESSORS_MAY_LOSE = 0.98, 1.1
"""Ratios of held-out squared errors. The last rows may lack the events that regressors mark."""


class Settings(NamedTuple):
    """The arguments of `tune`."""

    horizon: int
    lags: int | None
    ridge: float | None
    most_lags: int


def _design(rows: list[Array], scales: Array, settings: Settings, threads: int) -> Design:
    """Random walks get one lag. On a few held-out forecasts, many lags often win by chance."""
    job = settings.horizon, settings.most_lags
    if not settings.lags and all(is_random_walk(x, *job) for own in rows for x in own.T):
        settings = settings._replace(lags=1)
    return tune(rows, scales, *settings, threads)


def choose(
    ends: list[Stretch],
    scales: Array,
    shared: bool,
    settings: Settings,
    design: Design | None,
    threads: int,
) -> tuple[list[Member], list[Design]]:
    """A member for each series whose last rows are `ends`, and a design for each kind of signal.

    `design` fixes that of the values. A `shared` regression is for all the series or for none.
    """
    pairs = zip(scales, ends, strict=True)
    members = [Member([Signal(scale, step_limits(end.rows))]) for scale, end in pairs]
    values = {i: members[i].signals[0].of(end, threads) for i, end in enumerate(ends)}
    plain = design or _design(list(values.values()), scales, settings, threads)

    sets = [list(values)] if shared else [[i] for i in values]
    fits = [(own, KnownInputs.fit([ends[i] for i in own], threads)) for own in sets]
    signals, residuals = {}, {}
    for i, known in ((i, known) for own, known in fits if known for i in own):
        rows = known.earlier().residuals(ends[i], threads)
        residuals[i] = without_shocks(rows, limits := step_limits(rows))
        signals[i] = Signal(scales_of([residuals[i]])[0], limits, known)
    if not signals:
        return members, [plain]
    residual_scales, other = np.array([own.scale for own in signals.values()]), plain
    # Series far shorter than those that set the lags cannot set others.
    if max(map(len, residuals.values())) >= 2 * (plain.lags + plain.steps):
        other = _design(list(residuals.values()), residual_scales, settings, threads)
    alone = Backtest(values, scales, plain, threads)
    helped = Backtest(residuals, residual_scales, other, threads)

    def squared_errors(i: int, known: KnownInputs) -> Array:
        """Without the regression and with it."""
        first, rows = max(alone.cuts[i], helped.cuts[i]), ends[i].rows
        if first == len(rows) or not (alone.readout.windows and helped.readout.windows):
            return np.zeros(2)
        places, without = alone.errors(i, first, plain.steps)
        images = known.link.apply(rows)[places] - helped.errors(i, first, plain.steps)[1]
        both = np.array([without, rows[places] - known.link.invert(images)])
        return np.nanmean(np.square(both / scales[i]), axis=(1, 2, 3))

    for own, known in ((own, known) for own, known in fits if known):
        before, after = np.sum([squared_errors(i, known) for i in own], axis=0)
        if after <= before * (_REGRESSORS_MAY_LOSE if known.uses_regressors else _DATES_MUST_GAIN):
            for i in own:
                members[i].signals.append(signals[i])
    return members, [plain, other] if any(member.known for member in members) else [plain]
