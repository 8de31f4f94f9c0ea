"""The linear recurrent network, and its readable side: matrices, components and spectrum."""

import copy
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator

from .._checks import Array, check_choice, check_int, check_real, check_size, seed_of
from ..forecaster import Forecaster
from ..lrnn.blocks import JordanBlock, Spectrum, count_states, spectrum, transition_matrix
from ..lrnn.core import MOST_UNITS, LinearNetwork, Settings
from ..lrnn.network import DenseNetwork
from ..lrnn.problem import project
from ..position import Position
from ..sequences import Sequences


@dataclass(eq=False, repr=False)
class LRNN(Forecaster, BaseEstimator):
    """A linear recurrent network, s(t) = A J^t y, reduced to as few states as the data need.

    It suits sums of sines, exponentials and polynomials. J is a real Jordan matrix, whose blocks
    are the series' components. Row h of the forecast, from 0, is::

        readout_ @ matrix_power(transition_, h) @ state_ + intercept_

    After Stolzenburg, Litz, Michael and Obst, "Efficient time-series approximation with linear
    recurrent neural networks", Neural Computing and Applications 37 (2025).

    Parameters
    ----------
    reservoir_size : int, optional
        With `init="reservoir"`, the units drawn: by default enough to interpolate, up to 200.
        With `init="hankel"`, the most states to use, besides the level.
    tolerance : float, optional
        The training RMSE to stay within, in the signal's units, with channels summed. None finds
        the order from the data, and gives an autoregression if no sum of modes explains them.
    init : {"hankel", "reservoir"}, default="hankel"
        Where the first eigenvalues come from: the Hankel matrix of the series, which needs no
        seed, or the paper's random reservoir.
    refine : bool, default=True
        Move the eigenvalues to fit the training data.
    prune : bool, default=True
        Drop further blocks, one at a time, after the paper's single ranking.
    cluster_distance : float, default=0.0
        Starting eigenvalues closer than this form one Jordan chain.
    channels : int or list of int, optional
        The columns whose error decides the reduction; None is all. All are forecast either way.
    fit_intercept : bool, default=True
        Fit a constant. The paper does not, so its results depend on the offset.
    random_state : int, NumPy generator or None, default=0
        The seed of the reservoir of `init="reservoir"`.

    Attributes
    ----------
    kind_ : {"modes", "autoregression", "delay line"}
        The model that was fitted. A delay line is the linear filter that a separate y gives.
    rmse_ : float
        The training error, measured as `tolerance` is; one step ahead for an autoregression.
    window_ : int
        How many past rows set the state.
    n_states_ : int
        The size of J.
    eigenvalues_ : complex ndarray of shape (states,)
        The eigenvalues of J.
    components_ : structured ndarray
        The `period`, `growth`, `amplitude`, `phase` and `importance` of each block and channel.
    transition_ : sparse array of shape (states, states)
        The matrix J.
    readout_ : ndarray of shape (channels, states)
        The matrix A, in the signal's units.
    state_ : ndarray of shape (states,)
        The state at the first step of the forecast.
    intercept_ : ndarray of shape (channels,)
        The part of the level that no state carries.
    unreduced_weights_ : ndarray
        The paper's dense matrix W. Only with `init="reservoir"`.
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
    >>> t = np.arange(100)
    >>> model = ec.LRNN().fit(3 * np.sin(2 * np.pi * t / 20) + np.sin(2 * np.pi * t / 7))
    >>> model.n_states_  # two for each sine
    4
    >>> model.components_["period"].round(3).tolist()
    [20.0, 7.0]
    """

    reservoir_size: int | None = None
    tolerance: float | None = None
    _: KW_ONLY
    init: str = "hankel"
    refine: bool = True
    prune: bool = True
    cluster_distance: float = 0.0
    channels: Any = None
    fit_intercept: bool = True
    random_state: Any = 0

    _core_type = LinearNetwork
    _takes_exog = False

    rmse_ = property(lambda self: self._core.rmse)
    kind_ = property(lambda self: self._core.method)
    window_ = property(lambda self: self._core.window)

    def keep(self, blocks: Any) -> Self:
        """A copy with only some components, and the level, refitted on the last `window_` rows.

        Parameters
        ----------
        blocks : int or list of int
            The components to keep, by their numbers in `components_["block"]`.

        Returns
        -------
        LRNN
            The smaller model. This one stays as it is.

        Examples
        --------
        >>> import numpy as np
        >>> import echocast as ec
        >>> t = np.arange(100)
        >>> model = ec.LRNN().fit(3 * np.sin(2 * np.pi * t / 20) + np.sin(2 * np.pi * t / 7))
        >>> model.keep([0]).components_["period"].round(3).tolist()
        [20.0]
        """
        modes, position = self._core.modes, self._position
        last = len(modes.values) - modes.hidden - 1
        numbers = np.ravel(blocks).tolist()
        kept = {check_int("a block", each, 0, last) + modes.hidden for each in numbers}
        chosen = sorted(kept | ({0} if modes.has_level else set()))
        twin, earlier = copy.copy(self), position.before_last_y
        earlier = earlier and earlier.keeping(chosen)
        twin._position = Position(position.core.keeping(chosen), position.openings, earlier)
        return twin

    def reconstruct(self, X: Any) -> Any:
        """The trajectory of the network, run with no input, that is closest to the series X.

        Parameters
        ----------
        X : array or frame of shape (rows,) or (rows, channels)
            A series, or several sequences. It need not follow the training data.

        Returns
        -------
        ndarray
            The least-squares fit of the model's components to X, in the shape of X.

        Examples
        --------
        >>> import numpy as np
        >>> import echocast as ec
        >>> wave = np.sin(0.3 * np.arange(200))
        >>> noisy = wave + np.random.default_rng(0).normal(0, 0.2, 200)
        >>> ec.metrics.nrmse(wave, ec.LRNN().fit(wave).reconstruct(noisy)) < 0.1
        True
        """
        core = self._single().core
        data = self._schema.read("X", X, None, 0, 1)
        paths = [project(core.modes.blocks, core.scaled(rows)) for rows in data.rows]
        joined = core.unscaled(np.vstack(paths))
        return joined[:, 0] if data.form == "flat" else data.split(joined)

    @property
    def n_states_(self) -> int:
        """The size of J: two states for each wave, and one for each real eigenvalue."""
        return count_states(self._blocks)

    @property
    def eigenvalues_(self) -> Spectrum:
        """The eigenvalues of J, the most important block first after any level or trend."""
        return spectrum(self._blocks)

    @property
    def transition_(self) -> Any:
        """The real Jordan matrix J, as a SciPy CSR array."""
        return transition_matrix(self._blocks)

    @property
    def state_(self) -> Array:
        """The state at the first step of the forecast."""
        starts = (np.eye(b.states)[b.states - b.parts] for b in self._blocks)
        return np.concatenate([[], *starts])

    @property
    def readout_(self) -> Array:
        """The matrix A, of shape (channels, states), in the signal's units."""
        return self._weights()[:, self._core.modes.hidden :]

    @property
    def intercept_(self) -> Array:
        """The part of the level that no state carries, for each channel."""
        modes = self._core.modes
        if modes.has_level:
            return self._weights()[:, : modes.hidden].sum(axis=1)
        return self._core.mean.copy()

    @property
    def components_(self) -> NDArray[np.void]:
        """A record for each block and channel, which `pandas.DataFrame` accepts.

        The fields are `block`, `channel`, `states`, `period`, `growth`, `amplitude`, `phase` and
        `importance`, which is the channel's RMSE on the window if the block is left out. With t = 0
        at the first row of the window, the block adds this to the channel::

            amplitude * growth**t * cos(2 pi t / period + phase)

        A Jordan chain adds such terms times powers of t as well.
        """
        return self._core.modes.components(self._core.windows[0], self._core.mean, self._core.scale)

    @property
    def unreduced_weights_(self) -> Array:
        """The paper's dense matrix W, which acts on scaled rows. Needs `init="reservoir"`."""
        return self._dense().weights

    def forecast_unreduced(self, horizon: int) -> Array:
        """The rows after the training data, from the dense network of `init="reservoir"`.

        Parameters
        ----------
        horizon : int
            The number of rows to forecast.

        Returns
        -------
        ndarray of shape (horizon,) or (horizon, channels)
            The forecast of the network as it was before the reduction.

        Examples
        --------
        >>> import numpy as np
        >>> import echocast as ec
        >>> wave = np.sin(0.3 * np.arange(105))
        >>> model = ec.LRNN(30, init="reservoir").fit(wave[:100])
        >>> np.allclose(model.forecast_unreduced(5), wave[100:], atol=0.01)
        True
        """
        network = self._dense()
        check_size("the forecast", check_int("horizon", horizon) * self.n_features_in_)
        path = self._core.unscaled(network.forecast(horizon))[None]
        self._core.check(path)
        return self._schema.shaped(path, None)

    def plot_spectrum(self, ax: Any = None) -> Any:
        """Draws the eigenvalues and the unit circle, with those of any unreduced network.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw. None makes a new figure.

        Returns
        -------
        matplotlib.figure.Figure
            The figure that was drawn on.

        Examples
        --------
        >>> import echocast as ec
        >>> figure = ec.LRNN().fit(ec.datasets.mso(100, 2)).plot_spectrum()
        >>> figure.axes[0].get_legend_handles_labels()[1]
        ['kept: 4']
        """
        from ..plot import pyplot

        kept = self.eigenvalues_
        ax = ax or pyplot.figure(figsize=(5, 5), layout="constrained").add_subplot()
        circle = np.exp(2j * np.pi * np.linspace(0, 1, 361))
        ax.plot(circle.real, circle.imag, color="0.8", lw=1, zorder=0)
        if self._core.unreduced:
            every = self._core.unreduced.eigenvalues()
            ax.scatter(every.real, every.imag, 10, "0.6", label=f"unreduced: {len(every)}")
        ax.scatter(kept.real, kept.imag, 30, "C0", label=f"kept: {len(kept)}")
        ax.set(aspect="equal", xlabel="real part", ylabel="imaginary part", title="Eigenvalues")
        ax.legend(loc="center", frameon=False)
        return ax.figure

    def _weights(self) -> Array:
        modes = self._core.modes
        length, readout = self._core.solutions[0]
        weights = modes.jordan_readout(length, readout, length, self._core.mean / self._core.scale)
        return weights * self._core.scale[:, None]

    def _dense(self) -> DenseNetwork:
        if self._core.unreduced is None:
            raise AttributeError('the unreduced network exists only with init="reservoir"')
        return self._core.unreduced

    @property
    def _core(self) -> LinearNetwork:
        return self._single().core

    @property
    def _blocks(self) -> list[JordanBlock]:
        return self._core.modes.blocks[self._core.modes.hidden :]

    def _fit_core(self, data: Sequences, threads: int) -> LinearNetwork:
        if data.exog:
            raise ValueError("LRNN takes no exog, as it runs without input; ESN and NGRC do")
        return LinearNetwork.fit(self._settings(data.channels), data)

    def _settings(self, channels: int) -> Settings:
        size, tolerance = self.reservoir_size, self.tolerance
        return Settings(
            None if size is None else check_int("reservoir_size", size, 1, MOST_UNITS),
            None if tolerance is None else check_real("tolerance", tolerance, above=True),
            check_choice("init", self.init, ("hankel", "reservoir")) == "reservoir",
            check_real("cluster_distance", self.cluster_distance),
            bool(self.refine),
            bool(self.prune),
            _chosen_channels(self.channels, channels),
            bool(self.fit_intercept),
            seed_of(self.random_state),
        )


def _chosen_channels(channels: Any, count: int) -> list[int]:
    if channels is None:
        return list(range(count))
    chosen = np.atleast_1d(channels)
    valid = chosen.ndim == 1 and chosen.dtype.kind in "iu" and chosen.size > 0
    if not (valid and ((chosen >= -count) & (chosen < count)).all()):
        raise ValueError(f"channels must be column numbers below {count}, got {channels!r}")
    return sorted({each % count for each in chosen.tolist()})
