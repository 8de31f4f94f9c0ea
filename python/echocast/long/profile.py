"""The profile readout: a median regression from the tracks at a row to a row some steps later."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from .._checks import Array
from .._kernels import long as kernels
from . import ranges
from .tracks import TINY, Tracks

_ROUNDS = 3  # of reweighting; the first is least squares but for the largest errors
_CORNER = 0.1  # of the mean error: smaller ones count as squares, which keeps the weights finite
# Penalties, in squared mean errors. The second is for each step ahead over the rows there are.
_RIDGE, _RIDGE_AHEAD = 0.01, 3
# A feature is penalised further as far as these stretches of time disagree about its weight.
_STRETCHES, _DISAGREEMENT = 20, 60
_CALM = 0.2  # of the mean noise, added to it so that calm rows do not take all the weight
_LEVERAGE = 2  # a pair whose features have this many times the usual square counts half
_HEADROOM = 1.5
_BIAS_ROWS, _BIAS_CHANCE = 32, 1.1  # in mean deviations: four standard errors of their median
_TREND_REACHES = 8  # about as many steps as there were rows; then the trend stops


@dataclass
class ProfileReadout:
    weights: Array
    """(ranges, features)."""
    bounds: Array
    """Of each feature. A level that has moved further than ever before is not pulled back more."""
    steadiness: float
    """From 0 to 1: how well the slope foretold the level's change in the last range of steps."""

    @classmethod
    def fit(
        cls, tracks: Tracks, count: int, first: int, end: int, pairs: int
    ) -> tuple[Self, list[tuple[Any, Any, Array]]]:
        """For `count` ranges of steps, each on `pairs` pairs of the rows from `first` to `end`.

        With it come each range's origins, steps and fitted values.
        """
        samples = []
        features = tracks.features
        penalties, carries = np.transpose([track.prior for track in features])
        weights, largest = [np.zeros(len(features))], np.zeros(len(features))
        for number in range(count):
            origins, steps = ranges.sample(number, first, end, pairs)
            design = tracks.read(features, origins, steps)
            targets = tracks.x[origins + steps] - tracks.base[origins]
            noise, squares = tracks.noise[origins], np.einsum("fp,fp->p", design, design)
            trust = 1 / (noise / noise.mean() + _CALM)
            trust /= 1 + squares / (_LEVERAGE * np.median(squares) + TINY**2)
            ridge = _RIDGE + _RIDGE_AHEAD * steps.mean() / (end + len(tracks.x))
            prior = carries * weights[-1]
            weights.append(_median_ridge(design, targets, trust, prior, ridge, penalties))
            fitted = tracks.base[origins] + np.einsum("f,fp->p", weights[-1], design)
            samples.append((origins, steps, fitted))
            if not number:
                largest = np.abs(design).max(axis=1)
        is_bounded = [track.is_level and not track.period for track in features]
        bounds = np.where(is_bounded, _HEADROOM * largest, np.inf)
        changes = tracks.base[origins + steps] - tracks.base[origins]
        misses = np.abs(changes - tracks.slope[origins] * steps).mean()
        steadiness = max(0, 1 - misses / (np.abs(changes).mean() + TINY))
        return cls(np.array(weights[1:]), bounds, float(steadiness)), samples

    def features(self, tracks: Tracks, origins: Any, steps: Any) -> Array:
        """Within their bounds, as (features, pairs)."""
        design = tracks.read(tracks.features, origins, steps, self._reach)
        return np.clip(design, -self.bounds[:, None], self.bounds[:, None], out=design)

    def forecast(self, tracks: Tracks, steps: Any) -> Array:
        """From the last row, in the units of the tracks."""
        design = self.features(tracks, np.full(len(steps), -1), steps)
        change = np.einsum("fp,pf->p", design, ranges.at_steps(self.weights, steps))
        # Past the last range the weights stand still, so a steady trend is carried on by hand.
        further = np.clip(steps - self._reach, 0, _TREND_REACHES * self._reach)
        trend = self.steadiness * tracks.slope[-1] * further
        return tracks.base[-1] + change + trend + self._bias(tracks)

    def _bias(self, tracks: Tracks) -> float:
        """The latest one-step errors' median, as far as it lies beyond chance.

        Weights that were learned on a steady level lag behind one that has begun to drift.
        """
        origins = np.arange(-min(_BIAS_ROWS, len(tracks.x) - 1), 0) - 1
        design = self.features(tracks, origins, np.ones(len(origins), int))
        errors = tracks.x[origins + 1] - tracks.base[origins] - self.weights[0] @ design
        bias = float(np.median(errors))
        chance = _BIAS_CHANCE * np.abs(errors - bias).mean()
        return bias - chance**2 / bias if abs(bias) > chance else 0.0

    @property
    def _reach(self) -> float:
        return float(np.exp(ranges.centres(len(self.weights))[-1]))


def _median_ridge(
    design: Array, targets: Array, trust: Array, prior: Array, ridge: float, penalties: Array
) -> Array:
    """Least absolute errors by reweighted least squares, with the weights drawn to `prior`."""
    weights, stretches = prior, design.reshape(len(design), _STRETCHES, -1)
    for turn in range(_ROUNDS):
        errors = targets - np.einsum("f,fp->p", weights, design)
        usual = np.abs(errors).mean() + TINY
        shares = trust / np.maximum(np.abs(errors), usual * (_CORNER if turn else 1))
        shares /= shares.sum()
        gram = kernels.weighted_gram(design, shares)
        pulls = np.einsum("fsp,sp->fs", stretches, (shares * errors).reshape(_STRETCHES, -1))
        disagreement = _STRETCHES * pulls.var(axis=1) / (gram.diagonal() + TINY**2)
        ridges = penalties * (ridge * usual**2 + _DISAGREEMENT * disagreement)
        ridges += TINY * gram.diagonal()  # features may be copies of each other
        change = pulls.sum(axis=1) + ridges * (prior - weights)
        weights = weights + np.linalg.solve(gram + np.diag(ridges), change)
    return weights
