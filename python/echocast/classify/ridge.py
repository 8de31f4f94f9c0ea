"""Ridge regression on class indicators, with its exact leave-one-out scores."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._checks import Array, check_size

BATCH = 2048
"""Sequences whose features are held at once. As many are enough to choose a ridge and calibrate."""
_MIN_SPREAD = 1e-6  # features lie within 1 of 0; standardising must not blow their rounding up
_ROUNDING = 1e-12  # of an eigenvalue, as a share of the largest
_MIN_RIDGE = 1e-10  # as such a share too; below it, leaving one out divides rounding by rounding
_RIDGES = np.logspace(-4, 2, 13)  # for each feature


@dataclass
class RidgeFit:
    weights: Array
    """(features, classes), for the features as they come."""
    intercept: Array
    ridge: float
    left_out: Array
    """The scores of some sequences, each from a fit to all the others."""
    left_out_codes: Any


@dataclass
class _Components:
    """The principal components of the standardised features."""

    mean: Array
    spread: Array
    values: Array
    """Each component's sum of squares."""
    first: Array
    """The components of the first batch."""
    targets: Array
    """The components' products with the centred indicators."""
    to_features: Callable[[Array], Array]
    """Turns weights on the components into weights on the standardised features."""


def fit_ridge(
    features_of: Callable[[Any], Array], emphasis: Array, codes: Any, ridge: float | None
) -> RidgeFit:
    """`features_of(numbers)` gives the features of those sequences.

    Each is scaled to the standard deviation in `emphasis`. Without a `ridge`, it is the one with
    the least squared leave-one-out error.
    """
    count, size, shares = len(codes), len(emphasis), np.bincount(codes) / len(codes)
    held = count if count <= size else BATCH
    values = 4 * max(held, min(count, size)) * (size + len(shares))
    check_size(f"{size:,} features for {count:,} sequences of {len(shares):,} classes", values)
    # Shuffled, so that the first batch stands for all.
    order = np.random.default_rng(0).permutation(count)
    batches = np.split(order, range(held, count, held))

    def indicators(numbers: Any) -> Array:
        return (codes[numbers, None] == np.arange(len(shares))) - shares

    wanted = indicators(batches[0])
    if count <= size:
        parts = _from_sequences(features_of(order), emphasis, wanted)
    else:
        parts = _from_moments(features_of, emphasis, indicators, batches)
    squares = parts.first**2

    def errors(alpha: float) -> Array:
        gains = 1 / (parts.values + alpha)
        leverage = squares @ gains + 1 / count
        return (wanted - parts.first @ (gains[:, None] * parts.targets)) / (1 - leverage[:, None])

    def loss(alpha: float) -> float:
        """A score past 0 or 1 is cut there, so that one odd sequence cannot decide."""
        return (errors(alpha).clip(wanted + shares - 1, wanted + shares) ** 2).sum()

    if ridge is None:
        # A stronger ridge would mute even the leading components, and leave only the class shares.
        ridges = size * _RIDGES[max(1, count / 10) >= _RIDGES]
        ridge = float(min(ridges, key=loss))
    alpha = max(ridge, _MIN_RIDGE * parts.values.max(initial=1))
    weights = parts.to_features(parts.targets / (parts.values + alpha)[:, None])
    weights /= parts.spread[:, None]
    # Leaving a sequence out makes its own class rarer, which would count against it. Undo that.
    left_out = shares + wanted * count / (count - 1) - errors(alpha)
    return RidgeFit(weights, shares - parts.mean @ weights, ridge, left_out, codes[batches[0]])


def _from_sequences(features: Array, emphasis: Array, wanted: Array) -> _Components:
    """For fewer sequences than features: from the products of the sequences."""
    mean = features.mean(axis=0)
    features -= mean
    spread = _spread(np.einsum("ij,ij->j", features, features) / len(features), emphasis)
    features *= 1 / spread
    values, vectors = _eigenpairs(features @ features.T)
    first = vectors * np.sqrt(values)

    def to_features(weights: Array) -> Array:
        return features.T @ (first @ (weights / values[:, None]))

    return _Components(mean, spread, values, first, first.T @ wanted, to_features)


def _from_moments(
    features_of: Callable[[Any], Array],
    emphasis: Array,
    indicators: Callable[[Any], Array],
    batches: list[Any],
) -> _Components:
    """For more sequences than features: from the products of the features, a batch at a time."""
    first = features_of(batches[0])
    origin = first.mean(axis=0)  # sums about it do not cancel
    first -= origin
    total, gram, cross = first.sum(axis=0), first.T @ first, first.T @ indicators(batches[0])
    for numbers in batches[1:]:
        features = features_of(numbers)
        features -= origin
        total += features.sum(axis=0)
        gram += features.T @ features
        cross += features.T @ indicators(numbers)
    count = sum(map(len, batches))
    shift = total / count
    gram -= np.outer(total, shift)
    spread = _spread(gram.diagonal() / count, emphasis)
    gram /= np.outer(spread, spread)
    values, vectors = _eigenpairs(gram)
    first = (first - shift) / spread @ vectors
    targets = vectors.T @ (cross / spread[:, None])
    return _Components(origin + shift, spread, values, first, targets, vectors.__matmul__)


def _spread(variance: Array, emphasis: Array) -> Array:
    return (np.sqrt(variance.clip(0)) + _MIN_SPREAD) / emphasis


def _eigenpairs(gram: Array) -> tuple[Array, Array]:
    """Those above rounding. LAPACK is deaf to Ctrl-C for seconds, so it runs in a thread."""
    executor = ThreadPoolExecutor(1)
    job = executor.submit(np.linalg.eigh, gram)
    executor.shutdown(wait=False)
    values, vectors = job.result()
    executor.shutdown()
    is_kept = values > _ROUNDING * max(values[-1], 1)
    return values[is_kept], vectors[:, is_kept]
