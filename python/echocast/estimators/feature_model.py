"""Any list of feature blocks under one linear readout."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

from ..sequences import Sequences
from .engine_model import EngineModel
from .transformers import Transformer, check_blocks


@dataclass(eq=False, repr=False)
class FeatureModel(EngineModel):
    """Any feature blocks side by side, under one linear readout.

    Each standardised row u goes through every block, and ridge regression trains `W_out` in::

        y[t] = W_out [features of block 1, features of block 2, ..., 1]

    Parameters
    ----------
    blocks : list of transformers
        At least one `Reservoir`, `NGReservoir`, `Polynomial`, `Fourier` or `Chain`, such as
        `[Reservoir(300), NGReservoir(k=2, p=2)]`. `Polynomial(1)` is the input itself.
    ridge_alpha : float or "auto", default="auto"
        The penalty on the squared readout weights of standardised features. "auto" chooses it
        by the error of forecasts on held-out rows.
    noise : float or "auto", default="auto"
        The standard deviation of noise added to the standardised training inputs, which steadies
        long forecasts. "auto" chooses it with the ridge, and is 0 if the ridge is fixed.
    washout : int or "auto", default="auto"
        The first rows of each sequence, which set the state but are not trained on. "auto" is
        the length of the model's memory, up to 1,000 rows and a fifth of the data.
    output_bounds : (low, high), optional
        Limits on the outputs, also as they are fed back. Each is None, a number or one number
        for each output.
    input_stats : (mean, std), optional
        What to standardise the inputs with. None takes them from the data, or its first chunk.
    increments : bool, default=False
        Learn the change to the next row, not the row. It does not apply to a separate y.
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
    >>> import echocast as ec
    >>> series = ec.datasets.henon(505)
    >>> model = ec.FeatureModel([ec.Reservoir(20), ec.Polynomial(2)]).fit(series[:500])
    >>> ec.metrics.nrmse(series[500:], model.forecast(5)) < 0.001
    True
    """

    blocks: Sequence[Transformer] = ()
    ridge_alpha: float | str = "auto"
    _: KW_ONLY
    noise: float | str = "auto"
    washout: int | str = "auto"
    output_bounds: Any = None
    input_stats: Any = None
    increments: bool = False
    dtype: Any = "float64"
    progress: bool = True
    n_jobs: int | None = None

    def _designs(self, data: Sequences) -> list[list[Transformer]]:
        return [check_blocks(self.blocks)]

    def _options(self) -> dict[str, Any]:
        return {"increments": bool(self.increments)}
