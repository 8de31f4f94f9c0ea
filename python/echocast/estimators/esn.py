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
    """An echo state network: a random reservoir under a linear readout (Jaeger 2001).

    For each standardised input row u, the state x and the output y are::

        x[t] = (1 - a) x[t-1] + a f(W x[t-1] + W_in u[t] + bias)
        y[t] = W_out [x[t], u[t], 1]

    Only `W_out` is trained, by ridge regression. A forecast feeds each output back as the next
    input. While `ridge_alpha` is "auto", every other setting left at "auto" is chosen with it, from
    a few combinations that suit the kind of data.

    Parameters
    ----------
    reservoir_size : int, default=500
        The number of units in each layer. Given weights override it.
    spectral_radius : float or "auto", default="auto"
        The largest absolute eigenvalue that W is scaled to. A larger one remembers longer.
        "auto" is tuned, or 0.9 with a fixed ridge.
    density : float, optional
        The share of the entries of W that are not zero, with at least one for each unit. None
        gives each unit ten.
    leaking_rate : float in (0, 1] or "auto", default="auto"
        The rate a. A smaller one makes the state slower. "auto" is tuned, or 1 with a fixed ridge.
    input_scaling : float, list of float or "auto", default="auto"
        The input weights are uniform within plus or minus this. A list covers the channels, then
        the regressors. "auto" is tuned, or 0.5 with a fixed ridge, and falls past four inputs.
    ridge_alpha : float or "auto", default="auto"
        The penalty on the squared readout weights of standardised features. "auto" chooses it
        by the error of forecasts on held-out rows.
    washout : int or "auto", default="auto"
        The first rows of each sequence, which set the state but are not trained on. "auto" is
        the length of the model's memory, up to 1,000 rows and a fifth of the data.
    output_bounds : (low, high), optional
        Limits on the outputs, also as they are fed back. Each is None, a number or one number
        for each output.
    random_state : int, NumPy generator or None, default=0
        The seed of the weights. None draws new ones at each fit.
    n_jobs : int, optional
        The number of threads. None uses the cores that the process may use, up to
        `OMP_NUM_THREADS`. Results do not depend on it.
    layers : int, default=1
        The number of reservoirs in a `Chain`, each reading the one before. `input_scaling` is
        that of the first; the others share all other settings, and draw weights of their own.
    activation : {"tanh", "sigmoid", "relu", "identity"}, default="tanh"
        The function f.
    weights : {"random", "ring", "orthogonal"}, default="random"
        How W is drawn. The last two remember longer; see `Reservoir`.
    noise : float or "auto", default="auto"
        The standard deviation of noise added to the standardised training inputs, which steadies
        long forecasts. "auto" chooses it with the ridge, and is 0 if the ridge is fixed.
    bias_scaling : float or "auto", default="auto"
        The biases are uniform within plus or minus this. "auto" is tuned, or 1 with a fixed ridge.
    normalization : {"spectral", "infinity"}, default="spectral"
        "infinity" scales the largest absolute row sum of W to `spectral_radius` instead.
    W : array or sparse matrix of shape (units, units), optional
        Your own recurrent weights. They are scaled only if `spectral_radius` is a number.
    W_in : array of shape (units, inputs), optional
        Your own input weights, for standardised inputs.
    bias : array of shape (units,), optional
        Your own biases. Like `W` and `W_in`, they are for a model of one layer.
    input_stats : (mean, std), optional
        What to standardise the inputs with. None takes them from the data, or its first chunk.
    dtype : {"float64", "float32"}, default="float64"
        The precision of the features. "float32" is quicker and keeps about six digits. Results
        are float64 either way.
    progress : bool, default=True
        Show a bar on a terminal or in a notebook when work takes over two seconds.

    Attributes
    ----------
    W_ : sparse array of shape (units, units)
        The recurrent weights of the first layer.
    W_in_ : ndarray of shape (units, inputs)
        Its input weights. They act on standardised inputs.
    bias_ : ndarray of shape (units,)
        Its biases.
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
    filter_ : dict or None
        On noisy rows that show the whole state, tuning may choose units without memory and a Kalman
        filter. This then holds its `observation_noise` and `process_noise`.
    n_features_in_ : int
        The number of channels seen in `fit`.
    feature_names_in_ : ndarray of str
        The column names of X, only after `fit(X, y)` on a frame.
    report_ : DataReport
        What was filled in, averaged or left out. Only after a panel, or a frame that needed it.

    Examples
    --------
    >>> import echocast as ec
    >>> series = ec.datasets.lorenz63(1100)
    >>> model = ec.ESN(100).fit(series[:1000])
    >>> ec.metrics.nrmse(series[1000:], model.forecast(100)) < 0.01
    True
    >>> model.coef_.shape  # 3 outputs from 100 units and 3 inputs
    (3, 103)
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
        """`first` alone, or a `Chain` of it and copies with their own seeds and input scaling."""
        if check_int("layers", self.layers, 1, _MAX_LAYERS) == 1:
            return first
        if any(own is not None for own in (self.W, self.W_in, self.bias)):
            raise ValueError("W, W_in and bias are for one layer; for more, build a Chain")
        seeds = np.random.default_rng(first.random_state).integers(2**31, size=self.layers - 1)
        later = [replace(first, input_scaling="auto", random_state=seed) for seed in seeds.tolist()]
        return Chain([first, *later])
