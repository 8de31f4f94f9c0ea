"""How `AutoForecaster` fits. The command line uses it alone, as scikit-learn is slow to import."""

from dataclasses import KW_ONLY, dataclass
from functools import lru_cache, partial
from typing import Any

import numpy as np

from .._checks import Array, check_choice, check_real, seed_of
from .._kernels import auto as kernels
from ..auto.blends import MAX_HORIZON, Settings, unusable
from ..auto.core import Automatic
from ..auto.outputs import Outputs
from ..auto.routing import fit_panel
from ..calendar.core import OnCalendar
from ..core import Core
from ..engine.scaling import bounds_of
from ..forecaster import Forecaster
from ..panel import Failures
from ..sequences import Sequences


@dataclass(eq=False, repr=False)
class AutoShell(Forecaster):
    """`AutoForecaster` documents the arguments."""

    season_length: Any = None
    _: KW_ONLY
    members: str = "all"
    strategy: str = "recursive"
    point: str = "median"
    bounds: Any = None
    resample: Any = None
    random_state: int | None = 0
    n_jobs: int | None = None

    _core_type = Automatic
    _fills_gaps = True

    def _fit_core(self, data: Sequences, threads: int) -> Core:
        if data.targets or data.successors:
            raise ValueError("AutoForecaster takes no y; call fit(series, exog=regressors)")
        core, failures = self._fit_panel(data, threads)
        if failures:
            raise ValueError(f"the series cannot be used: {failures[min(failures)]}")
        return core

    def _fit_panel(self, data: Sequences, threads: int) -> tuple[Any, Failures]:
        given, seed = _check_seasons(self.season_length), seed_of(self.random_state)
        members = check_choice("members", self.members, ("all", "reservoirs", "no-reservoirs"))
        settings = Settings(
            periods=(data.timeline.seasons if data.timeline else []) if given is None else given,
            detect=given is None,
            reservoirs=members != "no-reservoirs",
            others=members != "reservoirs",
            hybrid=check_choice("strategy", self.strategy, ("recursive", "hybrid")) == "hybrid",
            draws=_draws(seed),
        )
        mean = check_choice("point", self.point, ("median", "mean")) == "mean"
        bounds = bounds_of(self.bounds, data, data.channels, "bounds")
        if failures := unusable(data):
            data = data.select(i for i in range(len(data)) if i not in failures)
        if not data.rows:
            return None, failures
        core = OnCalendar.fit(partial(fit_panel, settings, partial(_fit_esn, seed)), data, threads)
        if mean or self.bounds is not None:
            core = Outputs.of(core, bounds, mean, data, threads)
        return core, failures


@lru_cache(8)
def _draws(seed: int) -> Array:
    draws = np.random.default_rng(seed).uniform(-1, 1, kernels.draw_count)
    draws.flags.writeable = False  # models share it
    return draws


def _fit_esn(seed: int, data: Sequences, threads: int) -> Core:
    from .esn import ESN  # only a chaotic series waits for scikit-learn

    return ESN(random_state=seed, progress=False)._fit_core(data, threads)


def _check_seasons(lengths: Any) -> list[int] | None:
    """Whole season lengths above 1, in rising order."""
    if lengths is None:
        return None
    given = np.ravel(lengths).tolist()
    periods = {round(check_real("season_length", each, 1, MAX_HORIZON)) for each in given} - {1}
    if len(periods) > kernels.max_seasons:
        raise ValueError(f"season_length takes at most {kernels.max_seasons} lengths, got {given}")
    return sorted(periods)
