"""What a model has learned and where it stands, and how more rows change that."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from .. import _core
from .._checks import Array
from ..divergence import fence_of, touches
from .examples import Examples
from .moments import Moments
from .network import Data, Fit, Network, Report, check_moments

_MATCH_ROWS = 32  # kept from each end of the data, to recognise it again
_LONG_MATCH = 8
_COPIED_ROWS = 4096
_SLIDE_STEPS = 16  # a loop starts to slip some steps before it reaches the fence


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
        opening = rows[: self.heads.shape[1]]
        if len(opening) < _LONG_MATCH or opening[0, 0] not in self.heads[:, 0, 0].tolist():
            return False
        changes = (opening[1:] != opening[:-1]).any(axis=1).sum()
        return changes >= _LONG_MATCH // 2 and bool(
            (self.heads[:, : len(opening)] == opening).all(axis=(1, 2)).any()
        )

    def moved(self, state: Array, rows: Any) -> "Training":
        recent = np.concatenate([self.recent, rows[-_MATCH_ROWS:]])[-_MATCH_ROWS:]
        return replace(self, state=state, recent=recent, position=self.position + len(rows))

    def fit(self, network: Network, threads: int, closed_loop: bool = False) -> Fit:
        """The readout, solved on first use."""
        # The last samples say nothing about next rows, so these are fitted apart.
        name = "next rows" if closed_loop and network.has_targets else "outputs"
        if name not in self.fits:
            if self.moments.weight == 0:
                raise ValueError(
                    f"the model has seen {self.position + 1} rows, but needs at least "
                    f"{network.washout + 2} with a washout of {network.washout}"
                )
            if name == "outputs":
                (self.fits[name],) = network.solve(
                    self._all_moments(network), [network.ridge], threads
                )
            else:
                ((weights, intercept),) = network.solve(
                    self.moments.kernel(), [network.ridge], threads
                )
                shown, outputs = network.shown, self.fit(network, threads)
                weights[shown], intercept[shown] = outputs[0][shown], outputs[1][shown]
                self.fits[name] = weights, intercept
        return self.fits[name]

    def blunt_fit(self, network: Network, ridge_a_row: float, threads: int) -> Fit:
        """A readout with a larger ridge, for states unlike those of training."""
        if (name := f"ridge {ridge_a_row}") not in self.fits:
            ridge = max(network.ridge, ridge_a_row * self.moments.weight)
            (self.fits[name],) = network.solve(self.moments.kernel(), [ridge], threads)
        return self.fits[name]

    def generate(
        self, network: Network, states: Array, rows: Array, exog: Any, steps: int, threads: int
    ) -> Array:
        """Closed-loop outputs, (origins, steps, outputs).

        A fenced run that reaches the fence is handed to a blunt readout from a little earlier.
        """
        fit, fence = self.fit(network, threads, closed_loop=True), self.fence(network)
        (outputs,) = network.generate([fit], states, rows, exog, steps, threads, fence)
        if fence is None or not (marks := touches(outputs, fence)).any():
            return outputs
        (slipped,) = marks.any(axis=1).nonzero()
        kept = np.maximum(marks[slipped].argmax(axis=1) - _SLIDE_STEPS, 0)
        fed = [
            np.vstack([rows[i], outputs[i, :count]]) for i, count in zip(slipped, kept, strict=True)
        ]
        states = network.advance([[own[:-1] for own in fed]], states[slipped], threads)
        blunt, last = self.blunt_fit(network, 0.1, threads), np.array([own[-1] for own in fed])
        (rests,) = network.generate([blunt], states, last, None, steps - kept.min(), threads, fence)
        for i, count, rest in zip(slipped, kept, rests, strict=True):
            outputs[i, count:] = rest[: steps - count]
        return outputs

    def fence(self, network: Network) -> Array | None:
        return fence_of(self.extent) if network.fenced else None

    def readout(self, network: Network, threads: int) -> "_core.readout.Readout":
        """The kernel for the outputs that are shown, kept for the next call."""
        if "_readout" not in vars(self):
            self._readout = network.readout(self.fit(network, threads), network.shown)
        return self._readout

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    def _all_moments(self, network: Network) -> Any:
        if not len(self.last_samples):
            return self.moments.kernel()
        rows, targets = np.split(
            self.last_samples[:, None, len(self.state) :], [network.channels], 2
        )
        sweep = network.sweep([list(rows)], self.last_samples[:, : len(self.state)], 1)
        outputs = [list(rows), list(targets)] if network.has_targets else [list(targets)]
        moments = self.moments.kernel(self.forgetting)
        network.accumulate(sweep, outputs, moments, network.washout + self.position)
        return moments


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
    moments = earlier.moments.kernel() if earlier else network.no_moments(factored)
    samples = earlier.last_samples if earlier else np.empty((0, 0))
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

    states, position = feed(network, pieces, moments, states, position, forgetting, threads, report)

    check_moments(moments)
    if last_targets:
        fresh = np.concatenate([states, [rows[-1] for rows in data.rows], last_targets], axis=1)
        samples = np.vstack([samples, fresh]) if len(samples) else fresh
    recent, heads = ends(data.rows, earlier if continues else None)
    if earlier:
        extent = np.array(
            [np.minimum(extent[0], earlier.extent[0]), np.maximum(extent[1], earlier.extent[1])]
        )
    return Training(
        Moments.of(moments), states[-1].copy(), recent, heads, samples, position, extent, forgetting
    )


def feed(
    network: Network,
    pieces: list[Data],
    moments: Any,
    states: Array,
    position: int,
    forgetting: float,
    threads: int,
    report: Report,
) -> tuple[Array, int]:
    """Adds consecutive pieces to `moments`. Returns the states and the position after them."""
    for piece in pieces:
        fed = len(piece.rows[-1]) - 1
        if forgetting < 1:
            moments.discount(forgetting**fed)
        sweep = network.sweep(piece.inputs(), states, threads, report)
        network.accumulate(sweep, piece.outputs(), moments, position, forgetting)
        # Forecasts must start from the state of the rows as they are.
        states = network.advance(piece.inputs(), states, threads) if network.noise else sweep.states
        position += fed
    return states, position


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
    recent = np.array(sequences[-1][-_MATCH_ROWS:], dtype=float, order="C")
    count = min(_MATCH_ROWS, *map(len, sequences[:1024]))
    heads = np.array([rows[:count] for rows in sequences[:1024]], dtype=float)
    if count < _LONG_MATCH:
        return recent, heads
    # An opening that comes round again, as in a periodic series, says nothing about a replay.
    return recent, heads[:0] if _occurs(heads[-1], sequences[-1][1:]) else heads


def _occurs(pattern: Array, rows: Any) -> bool:
    starts = max(0, min(65536, len(rows) - len(pattern) + 1))
    (places,) = (rows[:starts, 0] == pattern[0, 0]).nonzero()
    for offset, row in enumerate(pattern):
        if not len(places):
            break
        places = places[(rows[places + offset] == row).all(axis=1)]
    return len(places) > 0
