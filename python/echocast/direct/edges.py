"""How the effect of a regressor goes on past the edges of its training range.

The network only sees regressors clamped to that range, and the excess acts linearly. Its slope is
measured on the rows, since a reservoir's own slope at the edge of its data is mostly noise.

A reservoir also strays if it is held at an edge that the data only touched. So further out it sees
an anchor instead: the regressor's recent mean at the times when it was near that edge.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from .._checks import Array
from .._kernels import long as kernels

_BANDS = 0.25, 0.125  # of the range: the parts at each edge that may have slopes of their own
_FEWEST_ROWS, _FEWEST_VALUES = 12, 3  # in such a band
_DELAY = 8  # rows: the span of the leaky mean through which a delayed effect acts
_NEAREST, _LEAD = 32, 64  # the most rows that stand for an edge, and the warm-up before each
_HANDOVER = 0.1  # of the range: the excess at which the network's input has reached the anchor
_CLEAR = 4  # standard errors from 0; noise must not pass for a slope, as distance multiplies it
_APART = 3  # standard errors between a band's slope and that of the wider part
_BEND = 0.25  # the share by which the true slope may differ, a whole range or more away
_PARTS = 24  # the most parts of the rows, each left out in turn for the standard errors
_RIDGE = 1e-6  # of each term's sum of squares; regressors may repeat each other


Network = Callable[[Array, Any], Array]
"""The effects that it gives these scores, with the dates of the training rows at these places."""


@dataclass
class Edges:
    """All distances are in scores, which are standardised regressors."""

    slopes: Array
    """(at once and delayed, the low and the high edge, regressors, channels)."""
    errors: Array
    """The standard errors of the two parts' sum, as (edges, regressors, channels)."""
    retreats: Array
    """From each edge to its anchor, as (edges, regressors)."""
    lifts: Array
    """The effect at each edge over the network's at the anchor, shaped like `errors`."""

    @classmethod
    def fit(cls, scores: Array, targets: Array, starts: Any, network: Network, bends: bool) -> Self:
        """`starts` are the first rows of the segments. A network that never `bends` is linear."""
        residuals = targets - network(0 * scores, slice(None))
        slopes, errors = _Regression(scores, scores[:, :0], residuals, starts).clear_slopes(
            np.zeros(1)
        )
        slopes, errors = np.stack([slopes, slopes], axis=1), np.stack([errors, errors])
        edges = cls(slopes, errors, np.zeros(errors.shape[:2]), np.zeros(errors.shape))
        if bends:
            for band in _BANDS:
                edges._fit_bands(band, scores, targets, starts, network)
            edges._fit_anchors(scores, network)
        return edges

    def split(self, excess: Array, widths: Array) -> tuple[Array, Array]:
        """What to add to the clamped scores that the network sees, and what to add to its effects.

        `excess` is (consecutive rows, edges, regressors); `widths` are the training ranges.
        """
        shares = np.minimum(np.abs(excess) / np.where(widths, _HANDOVER * widths, 1), 1)
        moves = shares * self.retreats
        effects = np.tensordot(np.stack([excess, _delayed(excess - moves)], axis=1), self.slopes, 3)
        return moves.sum(axis=1), effects + np.tensordot(shares, self.lifts)

    def doubts(self, excess: Array, widths: Array) -> Array:
        """The standard deviation of the effects in the rows after the first, which has been seen.

        The level of the series already makes up for any error in that row.
        """
        ahead, seen = np.abs(excess[1:]), np.abs(excess[0])
        distances = np.minimum(ahead, np.abs(ahead - seen))
        bends = _BEND * distances * distances / np.maximum(distances, np.where(widths, widths, 1))
        noise = np.tensordot(distances**2, self.errors**2)
        return np.sqrt(noise + np.tensordot(bends**2, self.slopes.sum(axis=0) ** 2))

    def _fit_bands(
        self, band: float, scores: Array, targets: Array, starts: Any, network: Network
    ) -> None:
        """Each slope gives way to that of the band at its edge, if they clearly differ."""
        low, high = scores.min(axis=0), scores.max(axis=0)
        inner = np.array([low + band * (high - low), high - band * (high - low)])
        depths = past(scores, *inner)
        if not (is_full := np.apply_along_axis(_shows_slope, 0, depths)).any():
            return
        held, depths = np.clip(scores, *np.where(is_full, inner, [low, high])), depths[:, is_full]
        # Each band has a level too, or the network's error at its start would tilt it.
        levels = np.hstack([depths != 0, _delayed(depths != 0)])
        regression = _Regression(depths, levels, targets - network(held, slice(None)), starts)
        wider = self.slopes[:, is_full]
        own, errors = regression.clear_slopes(wider)
        is_apart = regression.refutes(wider)
        self.slopes[:, is_full] = np.where(is_apart, own, wider)
        # A difference too faint to change the slope still makes it less sure.
        at_once = regression.trials[:, 0]
        hint = np.abs(at_once[0] - wider[0]) - _error(at_once)
        self.errors[is_full] = np.where(is_apart, errors, np.maximum(self.errors[is_full], hint))

    def _fit_anchors(self, scores: Array, network: Network) -> None:
        """From the rows nearest to each edge, each with the rows that lead up to it."""
        means, count = _delayed(scores), min(_NEAREST, len(scores) // _NEAREST + 1)
        for side, regressor in np.ndindex(self.retreats.shape):
            values, recent = scores[:, regressor], means[:, regressor]
            nearest = np.argsort(values if side else -values, kind="stable")[-count:]
            edge, anchor = values[nearest[-1]], recent[nearest].mean()
            places = np.unique(np.maximum(nearest[:, None] - np.arange(_LEAD), 0))
            anchored = np.where(np.arange(scores.shape[1]) == regressor, anchor, scores[places])
            gaps = network(scores[places], places) - network(anchored, places)
            rest = (edge - values[nearest].mean()) * self.slopes[0, side, regressor]
            self.lifts[side, regressor] = gaps[np.isin(places, nearest)].mean(axis=0) + rest
            self.retreats[side, regressor] = anchor - edge


def past(scores: Array, low: Array, high: Array) -> Array:
    """How far each score lies past each bound, with its sign, as (rows, 2, regressors)."""
    return np.stack([np.minimum(scores - low, 0), np.maximum(scores - high, 0)], axis=1)


def _shows_slope(depths: Array) -> bool:
    inside = depths[depths != 0]
    return len(inside) >= _FEWEST_ROWS and len(np.unique(inside)) >= _FEWEST_VALUES


def _delayed(terms: Array) -> Array:
    columns = np.array(terms.reshape(len(terms), -1).T, float, order="C")
    return np.transpose([kernels.leaky_mean(own, _DELAY) for own in columns]).reshape(terms.shape)


class _Regression:
    """Of targets on terms, on their delayed copies and on others, with a level for each segment."""

    def __init__(self, terms: Array, others: Array, targets: Array, starts: Any) -> None:
        self.terms, self.channels = terms.shape[1], targets.shape[1]
        table = np.hstack([terms, _delayed(terms), others, targets])
        lengths = np.diff(starts, append=len(table))
        table -= (np.add.reduceat(table, starts) / lengths[:, None]).repeat(lengths, axis=0)
        parts = np.split(table, starts[:: -(-len(starts) // _PARTS)][1:])
        products = np.array([own[:, : -self.channels].T @ own for own in parts])
        self.products = products.sum(axis=0) - np.pad(products, ((1, 0), (0, 0), (0, 0)))
        """Over all rows, and then without each part of them."""
        places = np.arange(products.shape[1])
        self.products[:, places, places] += _RIDGE * np.maximum(self.products[0].diagonal(), 1)
        self.trials = self._solved(np.ones(self.terms, bool), np.arange(self.channels))

    def clear_slopes(self, known: Array) -> tuple[Array, Array]:
        """(at once and delayed, terms, channels), and the errors of their sums.

        One that is not clear gives way to 0 or to the `known` one, whichever is nearer.
        """
        is_delayed = _differs(self.trials[:, 1], 0, _CLEAR) & _differs(
            self.trials.sum(axis=1), 0, _CLEAR
        )
        trials = np.empty_like(self.trials)
        for used in np.unique(is_delayed, axis=1).T:
            channels = np.flatnonzero((used == is_delayed.T).all(axis=1))
            trials[..., channels] = self._solved(used, channels)
        sums = trials.sum(axis=1)
        is_nearer = np.abs(sums[0] - known.sum(axis=0)) < np.abs(sums[0])
        return np.where(_differs(sums, 0, _CLEAR), trials[0], known * is_nearer), _error(sums)

    def refutes(self, slopes: Array) -> Any:
        """Whether each term clearly has other slopes, at once or in all."""
        at_once = _differs(self.trials[:, 0], slopes[0], _APART)
        return at_once | _differs(self.trials.sum(axis=1), slopes.sum(axis=0), _APART)

    def _solved(self, is_delayed: Any, channels: Any) -> Array:
        """The slopes from each of the `products`."""
        count, size = self.terms, self.products.shape[1]
        used = np.delete(np.arange(size), count + np.flatnonzero(~is_delayed))
        products, weights = (
            self.products[:, used],
            np.zeros((len(self.products), size, len(channels))),
        )
        weights[:, used] = np.linalg.solve(products[..., used], products[..., size + channels])
        return weights[:, : 2 * count].reshape(len(weights), 2, count, -1)


def _error(trials: Array) -> Array:
    """The jackknife's standard error of the first trial. Neighbouring rows may err alike."""
    return np.linalg.norm(trials[1:] - trials[0], axis=0)


def _differs(trials: Array, value: Any, errors: float) -> Any:
    return np.abs(trials[0] - value) > errors * _error(trials)
