"""The Fourier-feature echo state network, with chaotic_library's interface."""

from typing import Any

import numpy as np

from .._checks import Array, check_int, check_real
from ..engine.examples import Examples
from ..features import Block, Fourier, Polynomial, Reservoir
from ..features.reservoir import seed_of
from .learning import EngineModel, Options

# Small input weights and biases keep the reservoir nearly linear. It then supplies memory while the
# other blocks supply the nonlinearity, and the closed loop stays calm on trending data.
_GAIN = 0.03


class EnhancedESN_FAN(EngineModel):
    """ESN-F (Kovantsev and Vysotskiy 2025): a ridge readout of [state, monomials, harmonics].

    The input u is standardised and clipped to plus or minus `clip_value`. The monomials of u go up
    to degree `poly_order`; the harmonics are sin and cos of 2 pi k u for k up to `fan_terms`.
    `sparsity` is the fraction of links kept. The other arguments are as in `ESN`.
    """

    def __init__(
        self,
        input_dim: int | None = None,
        reservoir_size: int = 100,
        spectral_radius: float = 0.9,
        sparsity: float = 0.1,
        ridge_alpha: float | str = 1.0,
        leaking_rate: float = 1.0,
        poly_order: int = 2,
        fan_terms: int = 5,
        random_state: Any = 42,
        clip_value: float | None = 3.0,
        *,
        input_stats: Any = None,
        progress: bool = True,
        n_jobs: int | None = None,
    ) -> None:
        self.input_dim = input_dim
        self.reservoir_size = reservoir_size
        self.spectral_radius = spectral_radius
        self.sparsity = sparsity
        self.ridge_alpha = ridge_alpha
        self.leaking_rate = leaking_rate
        self.poly_order = poly_order
        self.fan_terms = fan_terms
        self.random_state = random_state
        self.clip_value = clip_value
        self.input_stats = input_stats
        self.progress = progress
        self.n_jobs = n_jobs

    @property
    def is_fitted(self) -> bool:
        return "_training" in vars(self)

    @property
    def W(self) -> Array | None:
        """The recurrent weights, dense. None before `fit`."""
        return self.blocks_[0].W_.toarray() if self.is_fitted else None

    @property
    def Win(self) -> Array | None:
        """The bias column, then the input weights. None before `fit`."""
        return (
            np.column_stack([self.blocks_[0].bias_, self.blocks_[0].W_in_])
            if self.is_fitted
            else None
        )

    @property
    def last_state_(self) -> Array:
        """The reservoir's state after the last row seen."""
        if self._fitted().regressors:
            raise AttributeError("the last state depends on regressors that are still to come")
        return self._training.after_last(self._network, None)[0]

    @property
    def output_dim_(self) -> int:
        network = self._fitted()
        return len(network.output_units[0, network.shown])

    def _designs(self, examples: Examples) -> list[list[Block]]:
        channels = examples.data.rows[0].shape[1]
        if self.input_dim is not None and check_int("input_dim", self.input_dim) != channels:
            raise ValueError(f"the data has {channels} columns, but input_dim is {self.input_dim}")
        density = check_real("sparsity", self.sparsity, 0, 1, above=True)
        blocks: list[Block] = [
            Reservoir(
                self.reservoir_size,
                self.spectral_radius,
                density,
                self.leaking_rate,
                _GAIN,
                bias_scaling=_GAIN,
                random_state=seed_of(self.random_state),
            )
        ]
        if check_int("poly_order", self.poly_order, 0, 64):
            blocks.append(Polynomial(self.poly_order))
        if check_int("fan_terms", self.fan_terms, 0, 1 << 16):
            blocks.append(Fourier(self.fan_terms))
        return [blocks]

    def _options(self) -> Options:
        if self.clip_value is None or self.clip_value == np.inf:
            return Options()
        return Options(check_real("clip_value", self.clip_value, above=True))
