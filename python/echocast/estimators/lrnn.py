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

    After Stolzenburg, Litz, Michael and Obst, "Efficient time-series approximation with linear
    recurrent neural networks", Neural Computing and Applications 37 (2025).

    Row h of the forecast is `readout_ @ transition_**h @ state_ + intercept_`.

    Parameters
    ----------
    reservoir_size
        With `init="reservoir"`, the units drawn: by default enough to interpolate, up to 200.
        With `init="hankel"`, the most states to use, besides the level.
    tolerance
        The training RMSE to stay within, in the signal's units, with channels summed. None finds
        the order from the data, and gives an autoregression if no sum of modes explains them.
    init
        Where the first eigenvalues come from: "hankel" (no seed needed) or "reservoir" (the paper).
    refine
        Whether to move the eigenvalues to fit the training data.
    prune
        Whether to drop further blocks, one at a time, after the paper's single ranking.
    cluster_distance
        Starting eigenvalues closer than this form one Jordan chain.
    channels
        The columns whose error decides the reduction. All columns are still forecast.
    fit_intercept
        Whether to fit a constant. The paper does not, so its results depend on the offset.
    random_state
        The reservoir's seed.

    Attributes
    ----------
    rmse_
        The training error, measured as `tolerance` is; one step ahead for an autoregression.
    kind_
        "modes", "autoregression", or "delay line" after `fit(X, y)`.
    window_
        How many past rows set the state.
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
        """A copy with only these blocks of `components_`, and the level, refitted on the window."""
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
        """The trajectory of the network, run with no input, that is closest to the series X."""
        core = self._single().core
        data = self._schema.read("X", X, None, 0, 1)
        paths = [project(core.modes.blocks, core.scaled(rows)) for rows in data.rows]
        joined = core.unscaled(np.vstack(paths))
        return joined[:, 0] if data.form == "flat" else data.split(joined)

    @property
    def n_states_(self) -> int:
        return count_states(self._blocks)

    @property
    def eigenvalues_(self) -> Spectrum:
        """One for each state, the most important block first after any level or trend."""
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
        """Shape (channels, states), in the signal's units."""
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

        The block adds amplitude * growth**t * cos(2 pi t / period + phase) to the channel, where
        t = 0 is the first row of the window; a chain adds such terms times powers of t as well.
        `importance` is the channel's RMSE on the window if the block is left out.
        """
        return self._core.modes.components(self._core.windows[0], self._core.mean, self._core.scale)

    @property
    def unreduced_weights_(self) -> Array:
        """The paper's dense matrix W, which acts on scaled rows. Needs `init="reservoir"`."""
        return self._dense().weights

    def forecast_unreduced(self, horizon: int) -> Array:
        """The rows after the training data, from the dense network of `init="reservoir"`."""
        network = self._dense()
        check_size("the forecast", check_int("horizon", horizon) * self.n_features_in_)
        path = self._core.unscaled(network.forecast(horizon))[None]
        self._core.check(path)
        return self._schema.shaped(path, None)

    def plot_spectrum(self, ax: Any = None) -> Any:
        """Draws the eigenvalues, and the unreduced network's, and returns the figure."""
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
