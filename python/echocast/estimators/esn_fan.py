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
    """ESN-F: an echo state network with Fourier features (Kovantsev and Vysotskiy 2025).

    It has the interface of chaotic_library. The input u is standardised and clipped, and a ridge
    readout sees::

        [reservoir state, monomials of u, sin(2 pi k u), cos(2 pi k u)]

    Parameters
    ----------
    input_dim : int, optional
        The number of channels, which the data must then have. None takes it from the data.
    reservoir_size : int, default=100
        The number of units.
    spectral_radius : float, default=0.9
        The largest absolute eigenvalue that the recurrent weights are scaled to.
    sparsity : float in [0, 1], default=0.1
        The share of recurrent links that are kept: none at 0, and else at least one a unit.
    ridge_alpha : float or "auto", default=1.0
        The penalty on the squared readout weights of standardised features. "auto" chooses it
        on held-out rows.
    leaking_rate : float in (0, 1], default=1.0
        The share of the state that each row replaces.
    poly_order : int, default=2
        The highest degree of the monomials. 0 leaves them out.
    fan_terms : int, default=5
        The harmonics are those of k = 1 to this. 0 leaves them out.
    random_state : int, NumPy generator or None, default=42
        The seed of the weights. None draws new ones at each fit.
    clip_value : float or None, default=3.0
        Inputs are clipped to this many standard deviations from their mean. None clips nothing.
    input_stats : (mean, std), optional
        What to standardise the inputs with. None takes them from the data, or its first chunk.
    dtype : {"float64", "float32"}, default="float64"
        The precision of the features. "float32" is quicker and keeps about six digits. Results
        are float64 either way.
    progress : bool, default=True
        Show a bar on a terminal or in a notebook when work takes over two seconds.
    n_jobs : int, optional
        The number of threads. None uses the cores that the process may use, up to
        `OMP_NUM_THREADS`. Results do not depend on it.

    Attributes
    ----------
    last_state_ : ndarray of shape (units,)
        The reservoir's state after the last row seen.
    output_dim_ : int
        The number of outputs.
    coef_ : ndarray of shape (outputs, features)
        The readout's weights, in scaled units. `get_feature_names_out` names the columns.
    intercept_ : ndarray of shape (outputs,)
        The readout's constant, in scaled units.
    blocks_ : list of transformers
        The fitted feature blocks, with the settings that were chosen.
    ridge_alpha_ : float
        The ridge penalty in use.
    noise_ : float
        The training noise in use.
    washout_ : int
        The washout in use.
    tuning_ : list of dict
        The settings and held-out `error` of the last round of trials, best first. Errors are in
        standard deviations. It is empty if the ridge is fixed.
    baseline_ : dict or None
        The rates of the exponential smoothing that the readout corrects, if tuning chose one.
    fenced_ : bool
        Whether a trial forecast strayed far from the data's range; see `DivergenceWarning`.
    solver_ : {"cholesky", "qr"}
        How the readout is solved. A tiny ridge needs "qr".
    filter_ : None
        Only `ESN` may choose a Kalman filter.
    n_features_in_ : int
        The number of channels seen in `fit`.
    feature_names_in_ : ndarray of str
        The column names of X, only after `fit(X, y)` on a frame.
    report_ : DataReport
        What was filled in, averaged or left out. Only after a panel, or a frame that needed it.

    Examples
    --------
    >>> import numpy as np
    >>> import echocast as ec
    >>> wave = np.sin(2 * np.pi * np.arange(550) / 50)
    >>> model = ec.EnhancedESN_FAN().fit(wave[:499], wave[1:500])
    >>> ahead = model.predict(wave[499:500], generative_steps=50)
    >>> ec.metrics.nrmse(wave[500:], ahead) < 0.1
    True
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
        """Whether the model has been fitted."""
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
        """The number of outputs."""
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
