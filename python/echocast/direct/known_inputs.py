"""A regression on what is known in advance: regressors, the local clock, and a reservoir of both.

The series never drives the reservoir, so nothing feeds back, and the effects of past and future
rows come from one open loop. To forecast, extend `residuals` by any method, add the `effects` of
the rows to come, and call `link.invert`.

Each segment of the rows has an intercept of its own, so that a trend or a shift of level is not
put down to a regressor. Effects are therefore known only up to a constant.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise
from typing import Any, Self

import numpy as np
from scipy.special import ndtri

from .. import _kernels
from .._checks import Array, check_int
from ..engine.network import Moments
from ..frames.table import note
from .edges import Edges
from .inputs import Inputs
from .lags import TUNING_ROWS
from .link import Link
from .stretch import Stretch, joined

_FOLDS, _MIN_ROWS = 3, 18
_SEGMENTS, _SHORTEST_SEGMENT, _LONGEST_SEGMENT = 24, 12, 1500
_FIRST_POWER, _POWERS = -3, range(-7, 1)  # penalties for each row, as powers of ten
_LEFT_OUT = 99  # a power that leaves no weight
_MIN_GAIN = 0.003  # in log error: a group that gains less is left out
_CLOSED = 1e-12  # the weight of moments whose mean must not count, as their segment is over
_ROUNDING = 1e-12  # of a sum of squares: errors below it are all alike
_WILD = 10  # training ranges: a regressor further outside its own may well be a typo
_SETTLING = 32  # copies of the first row, which bring the reservoir near its state there


@dataclass
class KnownInputs:
    inputs: Inputs
    link: Link
    penalties: dict[str, float]
    """Of the groups of features that held-out rows bore out."""
    segment: int
    weights: Array
    """(channels, features)."""
    earlier_weights: Array
    """Those of a fit without the last third of the rows; after `learn`, the weights themselves."""
    moments: Moments | None
    """The scatter within all segments, with the weight and the mean of the last one."""
    edges: Edges | None = None
    """None if only the dates are in use."""

    @classmethod
    def fit(cls, stretches: list[Stretch], threads: int = 1) -> Self | None:
        """One regression for all these stretches; None if no input explains held-out rows."""
        if stretches[0].exog is None and stretches[0].days is None:
            return None
        rows, inputs = np.vstack([own.rows for own in stretches]), Inputs.of(stretches)
        is_plain = not (inputs.regressors or inputs.harmonics or (inputs.weekly and inputs.yearly))
        if is_plain or len(rows) < _MIN_ROWS:  # lags can do all that such dates could
            return None
        link, channels = Link.candidates(rows), rows.shape[1]
        segment = int(
            np.clip(max(map(len, stretches)) // _SEGMENTS, _SHORTEST_SEGMENT, _LONGEST_SEGMENT)
        )
        network = _Network(inputs, list(inputs.groups), 2 * channels)
        folds = [Moments(False)] * _FOLDS
        for own in (own for own in stretches if len(own) >= _FOLDS):
            columns, targets = inputs.columns(own), link.apply(np.tile(own.rows, 2))
            state, cuts = network.start(columns), _cuts(len(own), segment)
            each = len(cuts) // _FOLDS
            for i, (a, b) in enumerate(pairwise(cuts)):
                job = _closed(folds[i // each]), columns[a:b], targets[a:b], state, 1, threads
                folds[i // each], state = network.learn(*job)
        if not folds[0].weight:
            return None

        scatters = [fold.scatter + np.triu(fold.scatter, 1).T for fold in folds]
        total = sum(scatters[1:], scatters[0])

        @cache
        def errors(powers: tuple[int, ...]) -> Array:
            """Over all folds, as (links, channels)."""
            penalties = len(rows) * 10.0 ** np.array(powers)
            each = [network.errors(own, network.solve(total - own, penalties)) for own in scatters]
            floor = _ROUNDING * total.diagonal()[-2 * channels :].max() or 1
            return np.maximum(sum(each), floor).reshape(2, channels)

        powers = _search(lambda own: np.log(errors(own).min(axis=0)).mean(), len(inputs.groups))
        named = zip(inputs.groups, powers, strict=True)
        penalties = {name: len(rows) * 10.0**power for name, power in named if power != _LEFT_OUT}
        if not penalties:
            return None
        outputs = errors(powers).argmin(axis=0) * channels + np.arange(channels)
        features = np.flatnonzero(np.repeat(np.array(powers) != _LEFT_OUT, network.sizes))
        kept = np.r_[features, sum(network.sizes), sum(network.sizes) + 1 + outputs]
        total, last = total[np.ix_(kept, kept)], scatters[-1][np.ix_(kept, kept)]
        network = _Network(inputs, list(penalties), channels)
        weights = [network.solve(own, list(penalties.values())) for own in (total, total - last)]
        moments = Moments(False, _CLOSED, folds[-1].mean[kept], total)
        link = link.select(outputs)
        known = cls(inputs, link, penalties, segment, weights[0], weights[1], moments)
        return known._with_edges(stretches, threads) if known.uses_regressors else known

    @property
    def uses_regressors(self) -> bool:
        return not self.penalties.keys() <= {"week", "year"}

    def earlier(self) -> Self:
        """The regression that has not seen the last third of the rows, for held-out errors."""
        return replace(self, weights=self.earlier_weights)

    def effects(self, exog: Any, days: Any, threads: int = 1) -> Array:
        """Of consecutive rows, as (rows, channels). The first `WARM_UP` lack part of their past."""
        beyond: Any = 0
        if self.edges and (excess := self.inputs.excess(exog)).any():
            moves, beyond = self.edges.split(excess, self.inputs.widths)
            _, spread, low, high = self.inputs.scaling
            exog = np.clip(exog, low, high) + spread * moves
        columns = self.inputs.columns(Stretch(None, exog, days))
        return self._network().predict(self.weights, columns, threads) + beyond

    def widening(self, before: Any, exog: Any, probabilities: list[float]) -> Any:
        """What quantiles gain where `exog`, which follows `before`, leaves its training range.

        It is on the scale of the link, as (probabilities, rows, channels), or 0.
        """
        if not self.edges:
            return 0
        doubts = self.edges.doubts(
            self.inputs.excess(np.vstack([before[-1], exog])), self.inputs.widths
        )
        return ndtri(probabilities)[:, None, None] * doubts

    def warn_of_wild(self, exog: Any) -> None:
        """Names the first value so far outside its training range that it may be a typo."""
        if not self.edges:
            return
        is_wild = np.abs(self.inputs.excess(exog)) > _WILD * self.inputs.widths
        for row, _, regressor in np.argwhere(is_wild)[:1]:
            low, high = self.inputs.scaling[2:, regressor]
            note(
                f"regressor {regressor} has the value {exog[row, regressor]:.6g}, far outside its "
                f"training range of {low:.6g} to {high:.6g}; check it, or fit on newer rows"
            )

    def residuals(self, stretch: Stretch, threads: int = 1) -> Array:
        return self.link.apply(stretch.rows) - self.effects(stretch.exog, stretch.days, threads)

    def learn(self, stretch: Stretch, seen: int, forgetting: float, threads: int) -> Self:
        """After more rows. The first `seen` have been learned, and only warm the reservoir up."""
        if self.moments is None:
            raise ValueError("a model that was saved with training=False cannot learn")
        network, moments = self._network(), self.moments if seen else _closed(self.moments)
        inputs = self.inputs.covering(stretch.exog[-TUNING_ROWS:]) if self.edges else self.inputs
        before = inputs.columns(stretch[: max(seen, 1)])
        state = network.kernel.advance([[before[:seen]]], network.start(before), threads)
        for at in range(seen, len(stretch), self.segment):
            part = stretch[at : at + self.segment]
            moments = _closed(moments) if moments.weight >= self.segment else moments
            job = inputs.columns(part), self.link.apply(part.rows), state, forgetting, threads
            moments, state = network.learn(moments, *job)
        weights = network.solve(moments.scatter, list(self.penalties.values()))
        return replace(
            self, inputs=inputs, weights=weights, earlier_weights=weights, moments=moments
        )

    def to_state(self, training: bool) -> dict[str, Any]:
        moments = self.moments._asdict() if training and self.moments else None
        return vars(self) | {
            "inputs": self.inputs.to_state(),
            "link": vars(self.link),
            "moments": moments,
            "edges": self.edges and vars(self.edges),
        }

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        check_int("segment", state["segment"], _SHORTEST_SEGMENT)
        state["inputs"], state["link"] = Inputs.from_state(state["inputs"]), Link(**state["link"])
        state["moments"] = state["moments"] and Moments(**state["moments"])
        state["edges"] = state["edges"] and Edges(**state["edges"])
        known = cls(**state)
        if (
            not known.weights.shape[1]
            == known.earlier_weights.shape[1]
            == known._network().kernel.size
        ):
            raise ValueError("its regression has weights of the wrong size")
        return known

    def _with_edges(self, stretches: list[Stretch], threads: int) -> Self:
        stretches = [own for own in stretches if len(own) >= _FOLDS]
        firsts = np.cumsum([0, *map(len, stretches)])[:-1]
        cuts = [_cuts(len(own), self.segment) for own in stretches]
        starts = np.concatenate([first + own[:-1] for first, own in zip(firsts, cuts, strict=True)])
        whole, (centre, spread, low, high) = joined(stretches), self.inputs.scaling

        def network(scores: Array, places: Any) -> Array:
            return self.effects(centre + spread * scores, whole[places].days, threads)

        scores = self.inputs.scores(np.clip(whole.exog, low, high))
        # Forecasts of the residuals carry their drift on, so the slopes must leave it out.
        drifts = map(_drift, (self.residuals(own, threads) for own in stretches), cuts)
        targets = self.link.apply(whole.rows) - np.vstack(list(drifts))
        edges = Edges.fit(scores, targets, starts, network, "reservoir" in self.penalties)
        return replace(self, edges=edges)

    def _network(self) -> "_Network":
        return _Network(self.inputs, list(self.penalties), len(self.weights))


class _Network:
    """The engine's kernel over some groups of features.

    It wants a series that it could feed back as its first output. A column of zeros stands in.
    """

    def __init__(self, inputs: Inputs, groups: list[str], outputs: int) -> None:
        blocks = [inputs.groups[name] for name in groups]
        self.sizes = [sum(block.size for block in group) for group in blocks]
        scalings = [np.repeat([[0.0], [1.0]], n, axis=1) for n in (inputs.width, outputs + 1)]
        bounds = np.repeat([[-np.inf], [np.inf]], outputs + 1, axis=1)
        flat = [block for group in blocks for block in group]
        self.kernel = _kernels.engine.Network(
            flat, 1, scalings[0], scalings[1], bounds, np.inf, False, True, False
        )

    def start(self, columns: Any) -> Array:
        state = np.zeros((1, self.kernel.state_size))
        return self.kernel.advance([[columns[:1].repeat(_SETTLING, axis=0)]], state, 1)

    def learn(
        self,
        moments: Moments,
        columns: Any,
        targets: Array,
        state: Array,
        forgetting: float,
        threads: int,
    ) -> tuple[Moments, Array]:
        outputs = [[np.zeros((len(targets), 1))], [targets]]
        job = moments, [[columns]], outputs, state, 0, forgetting, 0, 0, threads, None
        parts, state = self.kernel.learn(*job)
        return Moments(*parts), state

    def solve(self, scatter: Array, penalties: Any) -> Array:
        """The weights under a penalty for each group."""
        scatter, features = scatter.copy(), np.arange(self.kernel.size)
        scatter[features, features] += np.repeat(penalties, self.sizes)
        moments = Moments(False, 1, np.zeros(len(scatter)), scatter)
        return self.kernel.solve(moments, [0], 1)[0][0][1:]

    def errors(self, scatter: Array, weights: Array) -> Array:
        """Each output's sum of squared errors on the rows that gave `scatter`."""
        size = self.kernel.size
        misses = weights @ scatter[:size, :size] - 2 * scatter[size + 1 :, :size]
        return scatter.diagonal()[size + 1 :] + (misses * weights).sum(axis=1)

    def predict(self, weights: Array, columns: Any, threads: int) -> Array:
        fit = np.vstack([0 * weights[0], weights]), np.zeros(len(weights) + 1)
        return self.kernel.predict(fit, [[columns]], self.start(columns), threads, None)[0]


def _cuts(rows: int, segment: int) -> Any:
    """The bounds of segments of about this length, with as many in each fold."""
    return np.linspace(0, rows, _FOLDS * max(1, rows // (_FOLDS * segment)) + 1).astype(int)


def _drift(rows: Array, cuts: Any) -> Array:
    """The broken line through the means of the segments."""
    means = np.add.reduceat(rows, cuts[:-1]) / np.diff(cuts)[:, None]
    middles, places = (cuts[:-1] + cuts[1:] - 1) / 2, np.arange(len(rows))
    slopes = np.diff(means, axis=0) / np.diff(middles)[:, None]
    piece = np.searchsorted(middles[1:-1], places)
    return means[piece] + slopes[piece] * (places - middles[piece])[:, None]


def _closed(moments: Moments) -> Moments:
    return moments._replace(weight=min(moments.weight, _CLOSED))


def _search(loss: Callable[[tuple[int, ...]], float], groups: int) -> tuple[int, ...]:
    """Moves each group's penalty while the loss falls, then leaves out those that gain little."""
    powers = (_FIRST_POWER,) * groups

    def moved(group: int, power: int) -> tuple[int, ...]:
        return (*powers[:group], power, *powers[group + 1 :])

    for group in reversed(range(groups)):  # the reservoir first, as it can overfit most
        for direction in (1, -1):
            while (power := powers[group] + direction) in _POWERS:
                if loss(moved(group, power)) > loss(powers) - _MIN_GAIN / 10:
                    break
                powers = moved(group, power)
    for group in reversed(range(groups)):
        if loss(moved(group, _LEFT_OUT)) < loss(powers) + _MIN_GAIN:
            powers = moved(group, _LEFT_OUT)
    return powers
