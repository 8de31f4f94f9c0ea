"""Next-generation reservoir computing."""

from collections import defaultdict
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from .._checks import Array
from ..sequences import Sequences
from .engine_model import EngineModel
from .ng_reservoir import NGReservoir
from .transformers import Transformer


@dataclass(eq=False, repr=False)
class NGRC(EngineModel):
    """Next-generation reservoir computing: a readout of delay taps and their monomials.

    After Gauthier et al. (2021). It has no random weights, and learns the change to the next row::

        z[t] = [u[t], u[t-s], ..., u[t-(k-1)s]]
        u[t+1] = u[t] + W_out [1, z[t], monomials of z[t]]

    Given a y that is not the next row, it learns y itself. `k`, `s` and `p` are not tuned.

    Parameters
    ----------
    k : int, default=2
        The number of delay taps: the current row and `k - 1` earlier ones.
    s : int, default=1
        The rows between taps.
    p : int, default=2
        The degree of the monomials of the taps.
    cumulative : bool, default=False
        Include the monomials of every degree up to `p`, not those of `p` alone.
    include_constant : bool, default=True
        Fit an intercept, which is never penalised.
    standardize : bool, default=True
        Standardise inputs and features. Without it, the ridge acts in the data's own units.
    ridge_alpha : float or "auto", default="auto"
        The penalty on the squared readout weights of standardised features. "auto" chooses it
        by the error of forecasts on held-out rows.
    noise : float or "auto", default="auto"
        The standard deviation of noise added to the standardised training inputs, which steadies
        long forecasts. "auto" chooses it with the ridge, and is 0 if the ridge is fixed.
    washout : int or "auto", default="auto"
        The first rows of each sequence, which are not trained on. It is at least the
        `(k - 1) * s` rows that fill the taps.
    output_bounds : (low, high), optional
        Limits on the outputs, also as they are fed back. Each is None, a number or one number
        for each output.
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
    >>> series = ec.datasets.henon(510)
    >>> model = ec.NGRC().fit(series[:500])
    >>> ec.metrics.nrmse(series[500:], model.forecast(10)) < 0.001
    True
    """

    k: int = 2
    s: int = 1
    p: int = 2
    cumulative: bool = False
    include_constant: bool = True
    standardize: bool = True
    ridge_alpha: float | str = "auto"
    _: KW_ONLY
    noise: float | str = "auto"
    washout: int | str = "auto"
    output_bounds: Any = None
    input_stats: Any = None
    dtype: Any = "float64"
    progress: bool = True
    n_jobs: int | None = None

    def coefficients(self, input_features: Any = None) -> dict[str, Array]:
        """The fitted polynomial, term by term, in the data's own units.

        With a `baseline_`, the variables are its errors, and the polynomial adds to its forecast.

        Parameters
        ----------
        input_features : list of str, optional
            A name for each channel. By default they are the column names seen in `fit`, or else
            "x0", "x1" and so on.

        Returns
        -------
        dict of str to ndarray of shape (outputs,)
            For each term, such as "x0 x1", its coefficient in each output: the change to the next
            row, or y.

        Examples
        --------
        The logistic map changes x by 4 x (1 - x) - x = 3 x - 4 x^2:

        >>> import echocast as ec
        >>> model = ec.NGRC(k=1, ridge_alpha=0).fit(ec.datasets.logistic(200))
        >>> terms = model.coefficients(["x"])
        >>> terms["x"].round(6).tolist(), terms["x^2"].round(6).tolist()
        ([3.0], [-4.0])
        """
        network, names = self._engine.network, self._input_names(input_features)
        block: Any = network.blocks[0]
        scaling = network.input_scaling
        if network.baseline:
            scaling = scaling * [0 * network.baseline.errors, network.baseline.errors]
        centre, spread = np.tile(scaling, block.taps)
        offset, unit = network.output_scaling[:, network.shown]
        terms: dict[tuple[int, ...], Array] = defaultdict(lambda: np.zeros(len(unit)))
        terms[()] += self.intercept_ * unit + (0 if network.increments else offset)
        for term, weights in zip(block.terms(), self.coef_.T, strict=True):
            # Multiply out the product of (x - centre) / spread.
            expansion: dict[tuple[int, ...], float] = {(): 1.0}
            for variable in term:
                expansion, shorter = defaultdict(float), expansion
                for part, factor in shorter.items():
                    expansion[*part, variable] += factor / spread[variable]
                    if centre[variable]:
                        expansion[part] -= factor * centre[variable] / spread[variable]
            for part, factor in expansion.items():
                terms[part] += factor * weights * unit
        order = sorted(terms, key=lambda term: (len(term), term))
        return {block.name(term, names): terms[term] for term in order}

    def _designs(self, data: Sequences) -> list[list[Transformer]]:
        return [
            [NGReservoir(None, self.k, self.s, self.p, self.cumulative, include_constant=False)]
        ]

    def _options(self) -> dict[str, Any]:
        standardize, intercept = bool(self.standardize), bool(self.include_constant)
        return {"standardize": standardize, "intercept": intercept, "increments": True}
