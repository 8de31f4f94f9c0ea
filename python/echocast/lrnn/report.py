"""The readable side of a fitted LRNN: its matrices, its components and its spectrum."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._checks import Array, check_int, check_size
from .blocks import Block, Spectrum, count_states, spectrum, transition_matrix
from .network import Network
from .running import Running


class Report(Running):
    """Row h of the forecast is `readout_ @ transition_**h @ state_ + intercept_`."""

    _network: Network | None

    def _blocks(self) -> list[Block]:
        modes = self._modes()
        return modes.blocks[modes.hidden :]

    @property
    def n_states_(self) -> int:
        return count_states(self._blocks())

    @property
    def eigenvalues_(self) -> Spectrum:
        """One for each state, the most important block first after any level or trend."""
        return spectrum(self._blocks())

    @property
    def transition_(self) -> Any:
        """The real Jordan matrix J, as a SciPy CSR array."""
        return transition_matrix(self._blocks())

    @property
    def state_(self) -> Array:
        """The state at the first step of the forecast."""
        starts = (np.eye(b.states)[b.states - b.parts] for b in self._blocks())
        return np.concatenate([[], *starts])

    @property
    def readout_(self) -> Array:
        """Shape (channels, states), in the signal's units."""
        return self._weights()[:, self._modes().hidden :]

    @property
    def intercept_(self) -> Array:
        """The part of the level that no state carries, for each channel."""
        modes = self._modes()
        if modes.has_level:
            return self._weights()[:, : modes.hidden].sum(axis=1)
        return self._mean.copy()

    @property
    def components_(self) -> NDArray[np.void]:
        """A record for each block and channel, which `pandas.DataFrame` accepts.

        The block adds amplitude * growth**t * cos(2 pi t / period + phase) to the channel, where
        t = 0 is the first row of the window; a chain adds such terms times powers of t as well.
        `importance` is the channel's RMSE on the window if the block is left out.
        """
        return self._modes().components(self._origin, self._mean, self._scale)

    @property
    def unreduced_weights_(self) -> Array:
        """The paper's dense matrix W, which acts on scaled rows. Needs `init="reservoir"`."""
        return self._dense().weights

    def forecast_unreduced(self, horizon: int) -> Array:
        """The rows after the training data, from the dense network of `init="reservoir"`."""
        network = self._dense()
        check_size("the forecast", check_int("horizon", horizon) * self.n_features_in_)
        return self._shaped(self._in_units(network.forecast(horizon)))

    def plot_spectrum(self, ax: Any = None) -> Any:
        """Draws the eigenvalues, and the unreduced network's, and returns the figure."""
        from ..plot import pyplot

        kept = self.eigenvalues_
        ax = ax or pyplot.figure(figsize=(5, 5), layout="constrained").add_subplot()
        circle = np.exp(2j * np.pi * np.linspace(0, 1, 361))
        ax.plot(circle.real, circle.imag, color="0.8", lw=1, zorder=0)
        if self._network:
            every = self._network.eigenvalues()
            ax.scatter(every.real, every.imag, 10, "0.6", label=f"unreduced: {len(every)}")
        ax.scatter(kept.real, kept.imag, 30, "C0", label=f"kept: {len(kept)}")
        ax.set(aspect="equal", xlabel="real part", ylabel="imaginary part", title="Eigenvalues")
        ax.legend(loc="center", frameon=False)
        return ax.figure

    def _weights(self) -> Array:
        modes = self._modes()
        length, readout = self._solution
        weights = modes.jordan_readout(length, readout, length, self._mean / self._scale)
        return weights * self._scale[:, None]

    def _dense(self) -> Network:
        self._modes()
        if self._network is None:
            raise AttributeError('the unreduced network exists only with init="reservoir"')
        return self._network
