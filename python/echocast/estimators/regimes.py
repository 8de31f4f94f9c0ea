"""The settings of a reservoir from which `ESN` chooses. Each costs a fit, so few are offered."""

from typing import Any, NamedTuple

from ..features.weights import FEW_CHANNELS, shared_among
from ..sequences import Sequences
from .reservoir import USUAL_RADIUS, USUAL_SCALING


class Regime(NamedTuple):
    spectral_radius: float
    leaking_rate: float
    input_scaling: float
    """For a few inputs; it falls as there are more."""
    bias_scaling: float = 1.0
    regressor_share: float = 1.0
    """Of that input scaling, for the regressors."""

    def settings(self, data: Sequences) -> dict[str, Any]:
        """As arguments of a `Reservoir` that reads `data`."""
        settings = self._asdict()
        scaling = shared_among(data.channels + data.regressors, self.input_scaling)
        if (share := settings.pop("regressor_share")) == 1:
            return settings | {"input_scaling": scaling}
        scalings = [scaling] * data.channels + [share * scaling] * data.regressors
        return settings | {"input_scaling": scalings}


USUAL = Regime(USUAL_RADIUS, 1.0, USUAL_SCALING)
LIVELY = Regime(1.1, 0.8, 0.5)  # long and nonlinear: chaos seen through noise
_FORGETFUL = Regime(0.1, 1.0, 0.3)  # hardly any memory: clean data that shows the whole state
_SHORT = Regime(0.6, 0.5, 0.5)  # some: hidden variables and noise
_SEASONAL = Regime(0.9, 0.4, 0.25)  # long and nearly linear
_COARSE = Regime(0.8, 1.0, 0.6)  # quick and nonlinear: coarse sampling
_DRIVEN = Regime(0.9, 1.0, 0.1)  # quick and nearly linear: responses to rough inputs
_LONG = Regime(0.95, 1.0, 0.003, 0.2)  # products of inputs that lie tens of rows apart
_LINEAR = Regime(0.98, 1.0, 1e-4, 0.0)  # a delay line: all the units go to memory
_QUADRATIC = Regime(0.1, 1.0, 0.03)  # among many channels, the units suffice for low degrees only
_WEAK = 0.1  # a regressor this weak acts almost linearly, and so also outside its training range


def for_data(data: Sequences) -> list[Regime]:
    """The regimes that this kind of data calls for. A near-perfect one ends the search."""
    regimes = [_FORGETFUL, _SHORT, _SEASONAL, _COARSE]
    if data.channels > FEW_CHANNELS:
        regimes.insert(0, _QUADRATIC)
    if data.exog:
        weak = [regime._replace(regressor_share=_WEAK) for regime in (_FORGETFUL, _SHORT)]
        return [*weak, *regimes, _DRIVEN, _LONG]
    return [*regimes, _DRIVEN, _LONG, _LINEAR] if data.targets else regimes
