"""The echo state network."""

from dataclasses import KW_ONLY, dataclass, fields, replace
from typing import Any

import numpy as np

from .._checks import check_int, is_auto, seed_of
from ..sequences import Sequences
from ..spatial.advice import point_to_spatial_model
from . import regimes
from .chain import Chain
from .engine_model import EngineModel
from .reservoir import Reservoir
from .transformers import Polynomial, Transformer

_MAX_LAYERS = 100


@dataclass(eq=False, repr=False)
class ESN(EngineModel):
    """A `Reservoir` under a linear readout of [state, input, 1] (Jaeger 2001).

    While `ridge_alpha` is "auto", so may `spectral_radius`, `leaking_rate`, `input_scaling` and
    `bias_scaling` be: they are then chosen with it, from a few regimes that suit the kind of data.
    With a fixed ridge, "auto" is the default of `Reservoir`.

    Parameters
    ----------
    reservoir_size, spectral_radius, density, leaking_rate, input_scaling, bias_scaling
        As for `Reservoir`. A list of input scalings covers the channels, then the regressors.
    activation, weights, normalization, W, W_in, bias, random_state
        As for `Reservoir`.
    layers
        The number of reservoirs in a `Chain`, each of `reservoir_size` units. `input_scaling` is
        that of the first; the others share all other settings, and draw weights of their own.
    ridge_alpha, noise, washout, output_bounds, input_stats, dtype, progress, n_jobs
        As for `FeatureModel`.

    Attributes
    ----------
    W_, W_in_, bias_
        The weights of the first layer. They act on standardised inputs.
    blocks_, tuning_, ridge_alpha_, noise_, washout_, fenced_, solver_, baseline_
        As for `FeatureModel`.
    filter_
        On noisy rows that show the whole state, tuning may choose units without memory and a Kalman
        filter. This then holds its `observation_noise` and `process_noise`; otherwise it is None.

    Examples
    --------
    >>> import echocast as ec
    >>> model = ec.ESN(50, layers=2).fit(ec.datasets.lorenz63(1000))
    >>> model.forecast(20).shape, model.coef_.shape
    ((20, 3), (3, 103))
    """

    reservoir_size: int = 500
    spectral_radius: float | str = "auto"
    density: float | None = None
    leaking_rate: float | str = "auto"
    input_scaling: Any = "auto"
    ridge_alpha: float | str = "auto"
    washout: int | str = "auto"
    output_bounds: Any = None
    random_state: Any = 0
    n_jobs: int | None = None
    _: KW_ONLY
    layers: int = 1
    activation: str = "tanh"
    weights: str = "random"
    noise: float | str = "auto"
    bias_scaling: float | str = "auto"
    normalization: str = "spectral"
    W: Any = None
    W_in: Any = None
    bias: Any = None
    input_stats: Any = None
    dtype: Any = "float64"
    progress: bool = True

    W_ = property(lambda self: self._first_layer.W_)
    W_in_ = property(lambda self: self._first_layer.W_in_)
    bias_ = property(lambda self: self._first_layer.bias_)

    @property
    def _first_layer(self) -> Reservoir:
        block = self.blocks_[0]
        return block.blocks_[0] if isinstance(block, Chain) else block

    def _fit_core(self, data: Sequences, threads: int, forgetting: float | None = None) -> Any:
        core = super()._fit_core(data, threads, forgetting)
        if core.trials:
            point_to_spatial_model(data, core.trials[0]["error"])
        return core

    def _designs(self, data: Sequences) -> list[list[Transformer]]:
        offered = regimes.for_data(data) if is_auto(self.ridge_alpha) else [regimes.USUAL]
        return self._designs_of(offered, data)

    def _smaller_designs(self, data: Sequences, factor: int) -> list[list[Transformer]]:
        if self.layers > 1 or any(own is not None for own in (self.W, self.W_in, self.bias)):
            return []
        return replace(self, reservoir_size=self.reservoir_size // factor)._designs(data)

    def _spare_designs(self, data: Sequences) -> list[list[Transformer]]:
        # Past a radius of 1, only units that saturate stay finite.
        is_bounded = self.activation in ("tanh", "sigmoid")
        is_free = is_auto(self.spectral_radius) and self.W is None
        return self._designs_of([regimes.LIVELY], data) if is_bounded and is_free else []

    def _memoryless_designs(self, data: Sequences, input_scaling: float) -> list[list[Transformer]]:
        return self._designs_of([regimes.Regime(0.0, 1.0, input_scaling)], data)

    def _designs_of(
        self, offered: list[regimes.Regime], data: Sequences
    ) -> list[list[Transformer]]:
        """A design for each regime that differs in the settings that are left at "auto"."""
        own = {field.name: getattr(self, field.name) for field in fields(Reservoir)}
        own |= {"random_state": seed_of(self.random_state), "n_jobs": None}
        free = {name for name, value in own.items() if is_auto(value)}
        if self.W is not None:
            free.discard("spectral_radius")
        choices = []
        for regime in offered:
            choice = {name: value for name, value in regime.settings(data).items() if name in free}
            if choice not in choices:
                choices.append(choice)
        return [[self._deep(Reservoir(**own | choice)), Polynomial(1)] for choice in choices]

    def _deep(self, first: Reservoir) -> Transformer:
        """`first` and the layers after it, which are like it but for their inputs and seeds."""
        if check_int("layers", self.layers, 1, _MAX_LAYERS) == 1:
            return first
        if any(own is not None for own in (self.W, self.W_in, self.bias)):
            raise ValueError("W, W_in and bias are for one layer; for more, build a Chain")
        seeds = np.random.default_rng(first.random_state).integers(2**31, size=self.layers - 1)
        later = [replace(first, input_scaling="auto", random_state=seed) for seed in seeds.tolist()]
        return Chain([first, *later])
