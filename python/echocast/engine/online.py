"""Learning row by row, in a kernel whose results become a core only when one is needed."""

from dataclasses import replace
from typing import Any

import numpy as np

from .._checks import Array
from .._kernels import online
from ..intervals import tail_length
from ..position import RECENT_ROWS, Position
from ..sequences import Sequences
from .filtered import FilteredEngine
from .network import Moments
from .readout import RidgeReadout
from .training import last_samples

_MAP_ROWS = 256  # after which a Kalman filter takes up the map that has been learned


class Learning:
    """Stands in for the `Position` after the rows that its kernel has taken."""

    def __init__(
        self, position: Position, data: Sequences, forgetting: float, threads: int
    ) -> None:
        """Ready for `data`."""
        core = position._followed_by(data)
        # A y that was the next row, and that `data` does not repeat, is still to be learned.
        owed = core.recent[0][-1:] if position.before_last_y and core is position.core else None
        core = core if owed is None else position.before_last_y
        network, readout = core.network, core.ridge_readout()
        last_y, last = core._last_y(readout), core.last_rows[0]
        washout = max(network.washout - core.rows_fed, int(network.has_targets and last_y is None))
        if network.has_targets:
            centre = network.output_scaling[0, network.shown]
            last = np.concatenate([last, centre if last_y is None else last_y])

        self._before, self._filter = Position(core, position.openings), None
        self._settled: tuple[int, Position] = 0, position
        spreads = readout.feature_spreads(network)
        self._readout = own = RidgeReadout(
            {},
            readout.moments,
            readout.last_samples if last_y is None else readout.last_samples[:-1],
            forgetting=forgetting,
            spreads=spreads,
        )
        if isinstance(core, FilteredEngine):
            kept = readout.filter_map if core.rows_fed % _MAP_ROWS else None
            own.filter_map = weights, extent = kept or (core.kalman.weights, core.extent)
            self._filter = core.changed(kalman=replace(core.kalman, weights=weights, extent=extent))
        self._kernel = online.Learner(
            network.kernel,
            readout.moments,
            spreads,
            np.empty(0) if network.intercept else network.origin(),
            network.ridge,
            forgetting,
            readout.learned_online,
            core.states[0],
            last,
            washout,
            core.extent,
            max(RECENT_ROWS, tail_length(network.channels)),
        )
        self.learn_few = self._kernel.learn_few if self._filter is None else lambda *_: None
        if owed is not None:
            self.take(owed, None, threads)

    def take(self, rows: Array, y: Array | None, threads: int) -> Array:
        """The predictions for the rows or, with a filter, for those until its map is renewed."""
        inputs = rows
        if self._filter is not None:
            count = _MAP_ROWS - (self._before.core.rows_fed + self._kernel.rows_fed) % _MAP_ROWS
            rows, y = rows[:count], None if y is None else y[:count]
            self._filter, (inputs,) = self._filter._filtered(Sequences([rows]), 1)
        return self._kernel.learn(rows, y, inputs, threads)

    def settled(self) -> Position:
        if (fed := self._kernel.rows_fed) != self._settled[0]:
            self._settled = fed, self._position_after(fed)
        return self._settled[1]

    def _position_after(self, fed: int) -> Position:
        moments, learned, state, extent, rows, last_y = self._kernel.results()
        before, data, samples = self._before.core, Sequences([rows]), self._readout.last_samples
        if len(last_y) and self._filter is None:
            new = last_samples(Sequences([rows], successors=[last_y]), state[None])
            samples = np.vstack([samples, new]) if len(samples) else new
        if len(last_y) and not before.network.has_targets:
            data.successors = [last_y]
        fed += before.rows_fed
        readout = replace(
            self._readout,
            solved={},
            errors={},
            moments=Moments(*moments),
            last_samples=samples,
            rows_fed=fed,
            learned_online=learned,
        )
        core = before.changed(
            readout=readout,
            extent=extent,
            states=state[None],
            recent=before._recent_after(data),
            rows_fed=fed,
            long_run=None,
        )
        if self._filter is not None:
            core.estimates, core.covariances = self._filter.estimates, self._filter.covariances
            core.kalman = replace(core.kalman, weights=core.weights("predict", 1), extent=extent)
        return self._before.trained(before, core, data)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.settled(), name)


def learn(position: Any, data: Sequences, forgetting: float, threads: int) -> tuple[Any, Array]:
    """The position after `data`, and the predictions. `position` stays as it is."""
    position.core._check_near("X", data.summary[:, : data.channels])
    (rows,), outputs = data.rows, []
    y = data.targets[0] if data.targets else None
    if data.successors:
        y = np.vstack([rows[1:], data.successors])
    while len(rows):
        position = Learning(settled(position), Sequences([rows]), forgetting, threads)
        outputs.append(own := position.take(rows, y, threads))
        rows, y = rows[len(own) :], None if y is None else y[len(own) :]
    return position, np.concatenate(outputs) if len(outputs) > 1 else outputs[0]


def settled(position: Any) -> Position:
    return position.settled() if isinstance(position, Learning) else position
