"""The echo state network."""

from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

import numpy as np

from .._checks import check_int, is_auto, seed_of
from ..sequences import Sequences
from .chain import Chain
from .engine_model import EngineModel
from .reservoir import Reservoir
from .transformers import Polynomial, Transformer

# (spectral radius, leaking rate, input scaling)
_USUAL = (0.9, 1.0, 0.5)
_REGIMES = [
    (0.1, 1.0, 0.3),  # hardly any memory: clean data that shows the whole state
    (0.6, 0.5, 0.5),  # some: hidden variables and noise
    (0.9, 0.4, 0.25),  # long and nearly linear: seasons
    (0.8, 1.0, 0.6),  # quick and nonlinear: coarse sampling
]
_DRIVEN = (0.9, 1.0, 0.1)  # quick and nearly linear: responses to rough inputs
_LIVELY = (1.1, 0.8, 0.5)  # long and nonlinear: chaos seen through noise
_MAX_LAYERS = 100


@dataclass(eq=False, repr=False)
class ESN(EngineModel):
    """A `Reservoir` under a linear readout of [state, input, 1] (Jaeger 2001).

    The arguments are those of `Reservoir` and of `FeatureModel`. While `ridge_alpha` is "auto",
    so may `spectral_radius`, `leaking_rate` and `input_scaling` be: they are then chosen with it,
    from a few regimes of short and long memory. With a fixed ridge, "auto" is 0.9, 1 and 0.5.

    Attributes
    ----------
    W_, W_in_, bias_
        The reservoir's weights. They act on standardised inputs.
    """

    reservoir_size: int = 500
    spectral_radius: float | str = "auto"
    density: float | None = None
    leaking_rate: float | str = "auto"
    input_scaling: float | str = "auto"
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
    bias_scaling: float = 1.0
    normalization: str = "spectral"
    W: Any = None
    W_in: Any = None
    bias: Any = None
    input_stats: Any = None
    progress: bool = True

    W_ = property(lambda self: self._first_layer.W_)
    W_in_ = property(lambda self: self._first_layer.W_in_)
    bias_ = property(lambda self: self._first_layer.bias_)

    @property
    def _first_layer(self) -> Reservoir:
        block = self.blocks_[0]
        return block.blocks_[0] if isinstance(block, Chain) else block

    def _designs(self, data: Sequences) -> list[list[Transformer]]:
        regimes = [*_REGIMES, _DRIVEN] if data.targets or data.exog else _REGIMES
        return self._designs_of(regimes if is_auto(self.ridge_alpha) else [_USUAL])

    def _spare_designs(self) -> list[list[Transformer]]:
        return (
            self._designs_of([_LIVELY]) if is_auto(self.spectral_radius) and self.W is None else []
        )

    def _designs_of(self, regimes: list[tuple[float, float, float]]) -> list[list[Transformer]]:
        given = (self.spectral_radius, self.leaking_rate, self.input_scaling)
        settings: list[list[Any]] = []
        for radius, *others in regimes:
            regime = [radius if self.W is None else "auto", *others]
            setting = [
                usual if is_auto(own) else own for own, usual in zip(given, regime, strict=True)
            ]
            if not any(all(a is b for a, b in zip(setting, old, strict=True)) for old in settings):
                settings.append(setting)
        shared = {
            "bias_scaling": self.bias_scaling,
            "activation": self.activation,
            "weights": self.weights,
            "normalization": self.normalization,
            "W": self.W,
            "W_in": self.W_in,
            "bias": self.bias,
            "random_state": seed_of(self.random_state),
        }
        return [
            [
                self._deep(
                    Reservoir(self.reservoir_size, radius, self.density, leak, gain, **shared)
                ),
                Polynomial(1),
            ]
            for radius, leak, gain in settings
        ]

    def _deep(self, first: Reservoir) -> Transformer:
        """`first` and the layers after it, which are like it but for their inputs and seeds."""
        if check_int("layers", self.layers, 1, _MAX_LAYERS) == 1:
            return first
        if any(own is not None for own in (self.W, self.W_in, self.bias)):
            raise ValueError("W, W_in and bias are for one layer; for more, build a Chain")
        seeds = np.random.default_rng(first.random_state).integers(2**31, size=self.layers - 1)
        later = [replace(first, input_scaling="auto", random_state=seed) for seed in seeds.tolist()]
        return Chain([first, *later])
