"""The Fourier-feature echo state network, with chaotic_library's interface."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from .._checks import Array, check_int, check_real, seed_of
from ..features.monomials import MAX_DEGREE
from ..sequences import Sequences
from .engine_model import EngineModel
from .reservoir import Reservoir
from .transformers import MAX_HARMONICS, Fourier, Polynomial, Transformer

# Small input weights and biases keep the reservoir nearly linear. It then supplies memory while the
# other blocks supply the nonlinearity, and the closed loop stays steady on trending data.
_GAIN = 0.03


@dataclass(eq=False, repr=False)
class EnhancedESN_FAN(EngineModel):
    """ESN-F (Kovantsev and Vysotskiy 2025): a ridge readout of [state, monomials, harmonics].

    The input u is standardised and clipped to plus or minus `clip_value`. The monomials of u go up
    to degree `poly_order`; the harmonics are sin and cos of 2 pi k u for k up to `fan_terms`.
    `sparsity` is the fraction of links kept, which may be 0. The other arguments are as in `ESN`.
    """

    input_dim: int | None = None
    reservoir_size: int = 100
    spectral_radius: float = 0.9
    sparsity: float = 0.1
    ridge_alpha: float | str = 1.0
    leaking_rate: float = 1.0
    poly_order: int = 2
    fan_terms: int = 5
    random_state: Any = 42
    clip_value: float | None = 3.0
    _: KW_ONLY
    input_stats: Any = None
    dtype: Any = "float64"
    progress: bool = True
    n_jobs: int | None = None

    @property
    def is_fitted(self) -> bool:
        return "_position" in vars(self)

    @property
    def W(self) -> Array | None:
        """The recurrent weights, dense. None before `fit`."""
        return self.blocks_[0].W_.toarray() if self.is_fitted else None

    @property
    def Win(self) -> Array | None:
        """The bias column, then the input weights. None before `fit`."""
        if not self.is_fitted:
            return None
        return np.column_stack([self.blocks_[0].bias_, self.blocks_[0].W_in_])

    @property
    def last_state_(self) -> Array:
        """The reservoir's state after the last row seen."""
        position = self._single()
        if self._schema.regressors:
            raise AttributeError("the last state depends on regressors that are still to come")
        return (position.before_last_y or position.core).states_after(None)[0]

    @property
    def output_dim_(self) -> int:
        return len(self.intercept_)

    def _designs(self, data: Sequences) -> list[list[Transformer]]:
        channels = data.channels
        if self.input_dim is not None and check_int("input_dim", self.input_dim) != channels:
            raise ValueError(f"the data has {channels} columns, but input_dim is {self.input_dim}")
        density = check_real("sparsity", self.sparsity, 0, 1)
        blocks: list[Transformer] = [
            Reservoir(
                self.reservoir_size,
                self.spectral_radius if density else 0,  # no links are links of no weight
                density or None,
                self.leaking_rate,
                _GAIN,
                bias_scaling=_GAIN,
                random_state=seed_of(self.random_state),
            )
        ]
        if check_int("poly_order", self.poly_order, 0, MAX_DEGREE):
            blocks.append(Polynomial(self.poly_order))
        if check_int("fan_terms", self.fan_terms, 0, MAX_HARMONICS):
            blocks.append(Fourier(self.fan_terms))
        return [blocks]

    def _options(self) -> dict[str, Any]:
        if self.clip_value is None or self.clip_value == np.inf:
            return {}
        return {"clip": check_real("clip_value", self.clip_value, above=True)}
