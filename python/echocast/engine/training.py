"""What a model has learned and where it stands, and how more rows change that."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from .. import _kernels
from .._checks import Array
from ..divergence import fence_of
from .examples import Examples
from .moments import Moments
from .network import Data, Fit, Network, Report

_MATCH_ROWS = _kernels.rows.opening_rows  # kept from each end of the data, to recognise it again
_COPIED_ROWS = 4096
_NO_SAMPLES = np.empty((0, 0))


@dataclass
class Training:
    """The last row seen is always still to be fed: its regressors and its successor come later."""

    moments: Moments
    state: Array
    """Before the last row."""
    recent: Array
    """The last rows."""
    heads: Array
    """The first rows of the sequences, (sequences, rows, channels)."""
    last_samples: Array
    """After fit(X, y): each sequence's [state, last row, y], which has no next row to learn."""
    position: int
    """Rows of the current sequence that have been fed."""
    extent: Array
    """The outputs' least and greatest values."""
    forgetting: float = 1.0
    fits: dict[str, Fit] = field(default_factory=dict)

    def pending_target(self) -> Array | None:
        """The y that came with the last row, if one did."""
        key = np.concatenate([self.state, self.recent[-1]])
        if len(self.last_samples) and np.array_equal(self.last_samples[-1, : len(key)], key):
            return self.last_samples[-1, len(key) :]
        return None

    def after_last(self, network: Network, exog: list[Any] | None) -> Array:
        """The state after the last row, which is fed with the first of the regressors."""
        inputs = [[self.recent[-1:]], [exog[0][:1]]] if exog else [[self.recent[-1:]]]
        return network.advance(inputs, self.state[None], 1)

    def before(self, network: Network, row: Any = None) -> "Training":
        """Where the model stands before `row`.

        After fit(X, y) with y the next row, the last y is known but not fed. New rows may start
        with it or after it.
        """
        known = (
            self.pending_target() if len(self.last_samples) and not network.has_targets else None
        )
        if known is None or np.array_equal(known, row):
            return self
        return self.moved(self.after_last(network, None)[0], known[None])

    def origin(self, network: Network) -> tuple[Array, Array]:
        """The state before the last row known, and that row."""
        end = self.before(network)
        return end.state[None], end.recent[-1:]

    def origin_of(self, network: Network, seed: Any) -> tuple[Array, Array] | None:
        """The same, if `seed` is the end of the rows fed or of the rows known."""
        for end in (self, self.before(network)):
            count = min(len(seed), len(end.recent))
            if np.array_equal(seed[-count:], end.recent[-count:]):
                return end.state[None], end.recent[-1:]
        return None

    def is_replay(self, rows: Any) -> bool:
        """Whether `rows` open as a training sequence did, and not merely at rest."""
        return _kernels.rows.replays(self.heads, rows)

    def moved(self, state: Array, rows: Any) -> "Training":
        recent = np.concatenate([self.recent, rows[-_MATCH_ROWS:]])[-_MATCH_ROWS:]
        return replace(self, state=state, recent=recent, position=self.position + len(rows))

    def fit(self, network: Network, threads: int) -> Fit:
        """The readout, solved on first use."""
        if "outputs" not in self.fits:
            if self.moments.weight == 0:
                raise ValueError(
                    f"the model has seen {self.position + 1} rows, but needs at least "
                    f"{network.washout + 2} with a washout of {network.washout}"
                )
            moments = self._with_last_samples(network) if len(self.last_samples) else self.moments
            (self.fits["outputs"],) = network.solve(moments, [network.ridge], threads)
        return self.fits["outputs"]

    def loop_fit(self, network: Network, threads: int) -> Fit:
        """The readout for the closed loop."""
        fit = self.fit(network, threads)
        if not network.has_targets:
            return fit
        # The last samples say nothing about next rows, so these are fitted without them.
        weights, intercept = self.blunt_fit(network, 0, threads)
        cut = network.channels
        return np.vstack([weights[:cut], fit[0][cut:]]), np.append(intercept[:cut], fit[1][cut:])

    def blunt_fit(self, network: Network, ridge_a_row: float, threads: int) -> Fit:
        """A readout with at least this ridge, for states unlike those of training."""
        if (name := f"ridge {ridge_a_row}") not in self.fits:
            ridge = max(network.ridge, ridge_a_row * self.moments.weight)
            (self.fits[name],) = network.solve(self.moments, [ridge], threads)
        return self.fits[name]

    def fence(self, network: Network) -> Array | None:
        return fence_of(self.extent) if network.fenced else None

    def _with_last_samples(self, network: Network) -> Moments:
        size, channels = len(self.state), network.channels
        samples = self.last_samples[:, None, size:]
        rows, targets = list(samples[..., :channels]), list(samples[..., channels:])
        outputs = [rows, targets] if network.has_targets else [targets]
        states, position = self.last_samples[:, :size], network.washout + self.position
        return network.learn(self.moments, [rows], outputs, states, position, self.forgetting)[0]


def train(
    network: Network,
    examples: Examples,
    earlier: Training | None,
    factored: bool,
    forgetting: float,
    threads: int,
    report: Report,
) -> Training:
    """Adds examples to what was learned `earlier`. One sequence continues it; several are new."""
    data, last_targets, extent = examples.data, examples.last_targets, examples.outputs[2:]
    continues = not examples.several
    moments = earlier.moments if earlier else Moments.none(factored)
    samples = earlier.last_samples if earlier else _NO_SAMPLES
    if earlier and continues:
        earlier = earlier.before(network, data.rows[0][0])
        states, position = earlier.state[None], earlier.position
        pending = earlier.pending_target()
        samples = samples if pending is None else samples[:-1]
        pieces = joined(data, earlier.recent[-1], pending)
        if network.has_targets and pending is None:  # that row came without its y
            states, position = network.advance([[earlier.recent[-1:]]], states, 1), position + 1
            pieces = [data]
    else:
        states, position, pieces = network.zero_states(len(data.rows)), 0, [data]

    moments, states, position = feed(
        network, pieces, moments, states, position, forgetting, threads, report
    )

    if last_targets:
        fresh = np.concatenate([states, [rows[-1] for rows in data.rows], last_targets], axis=1)
        samples = np.vstack([samples, fresh]) if len(samples) else fresh
    state = states[0] if continues else states[-1].copy()
    recent, heads = ends(data.rows, earlier if continues else None)
    if earlier:
        extent = np.array(
            [np.minimum(extent[0], earlier.extent[0]), np.maximum(extent[1], earlier.extent[1])]
        )
    return Training(moments, state, recent, heads, samples, position, extent, forgetting)


def feed(
    network: Network,
    pieces: list[Data],
    moments: Moments,
    states: Array,
    position: int,
    forgetting: float,
    threads: int,
    report: Report,
) -> tuple[Moments, Array, int]:
    """The moments, the states and the position after consecutive pieces."""
    for piece in pieces:
        inputs = piece.inputs()
        moments, after = network.learn(
            moments, inputs, piece.outputs(), states, position, forgetting, threads, report
        )
        # Forecasts must start from the state of the rows as they are.
        states = network.advance(inputs, states, threads) if network.noise else after
        position += len(inputs[0][-1])
    return moments, states, position


def joined(data: Data, row: Array, target: Array | None) -> list[Data]:
    """`data` with one row before it, in pieces that overlap by a row, so that little is copied."""
    lead = data.cut(None, _COPIED_ROWS).map(
        lambda arrays: [np.vstack([arrays[0][:1], arrays[0]], dtype=float)]
    )
    lead.rows[0][0] = row
    if lead.targets and target is not None:
        lead.targets[0][0] = target
    return [lead, data.cut(_COPIED_ROWS - 1, None)] if len(data.rows[0]) > _COPIED_ROWS else [lead]


def ends(sequences: list[Any], earlier: Training | None) -> tuple[Array, Array]:
    """The rows by which `origin_of` and `is_replay` know the training data."""
    if earlier:
        heads = earlier.heads
        if heads.shape[:2] == (1, earlier.position + 1):
            heads = np.hstack([heads, sequences[0][None, :_MATCH_ROWS]])[:, :_MATCH_ROWS]
        return earlier.moved(earlier.state, sequences[0]).recent, heads
    return _kernels.rows.last(sequences[-1], _MATCH_ROWS), _kernels.rows.openings(sequences[:1024])
