"""Surrogate data: random series that share some traits of a given one, and nothing else.

A statistic that sets the series apart from its surrogates shows that those traits do not explain it
(Theiler, Eubank, Longtin, Galdrikian and Farmer 1992). An array of `channels` has one a row.
"""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from .._checks import Array, as_series, check_choice, check_int, check_size, seed_of
from .cleaning import exact_scale, standardise, varying_columns

METHODS = ("iaaft", "phase", "shuffle")
MIN_ROWS = 8
"""Fewer rows have hardly a phase to turn."""
MAX_ROUNDS, LEAST_PROGRESS = 200, 0.01
"""IAAFT ends once a round takes less than this share off the squared error of the spectrum."""


def surrogate_data(
    x: Any, count: int = 1, method: str = "iaaft", *, random_state: Any = 0
) -> Array:
    """Random series that keep the values of `x`, its spectrum, or both.

    Parameters
    ----------
    x : array-like of shape (rows,) or (rows, channels)
        The series, used as given. Channels keep their linear relations to each other.
    count : int, default=1
        The number of surrogates.
    method : {"iaaft", "phase", "shuffle"}, default="iaaft"
        "shuffle" keeps the rows, in a random order. "phase" keeps the spectrum, and draws its
        phases at random. "iaaft" keeps the values exactly and the spectrum closely, by imposing
        each in turn (Schreiber and Schmitz 1996).
    random_state : int, numpy.random.Generator or None, default=0
        The seed. None gives other surrogates at each call.

    Returns
    -------
    ndarray of shape (count, rows) or (count, rows, channels)
        The surrogates, in the units of `x`.

    Examples
    --------
    >>> import echocast as ec
    >>> x = ec.datasets.logistic(500)
    >>> surrogates = ec.measures.surrogate_data(x, 3)
    >>> surrogates.shape, sorted(surrogates[0]) == sorted(x)
    ((3, 500), True)
    """
    count, method = check_int("count", count), check_choice("method", method, METHODS)
    rows = as_series("x", x, MIN_ROWS)
    check_size("the surrogates", count * rows.size)
    surrogates = np.empty((count, *rows.shape))
    for place, surrogate in zip(
        surrogates, surrogates_of(rows, method, random_state), strict=False
    ):
        place[:] = surrogate
    return surrogates.reshape(count, *np.shape(x))


def surrogates_of(rows: Array, method: str, random_state: Any) -> Iterator[Array]:
    """Endless surrogates of shape (rows, channels). Constant channels stay as they are."""
    random, columns = np.random.default_rng(seed_of(random_state)), varying_columns(rows)
    scales = np.array([[exact_scale(rows[:, column])] for column in columns])
    channels = rows.T[columns] * scales
    make = {"iaaft": iaaft, "phase": phase_randomised, "shuffle": shuffled}[method]
    while True:
        surrogate = rows.copy()
        surrogate.T[columns] = make(channels, random) / scales
        yield surrogate


def normal_scores(channels: Array) -> Array:
    """Gaussian values in the order of each channel's own, which undoes any monotone distortion."""
    from scipy.special import ndtri

    def scores(values: Array) -> Array:
        _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
        return ndtri((np.cumsum(counts) - counts / 2) / len(values))[places]

    return np.array([scores(values) for values in channels])


def shuffled(channels: Array, random: np.random.Generator) -> Array:
    """The same values in a random order, which the channels share."""
    return random.permutation(channels, axis=1)


def phase_randomised(channels: Array, random: np.random.Generator) -> Array:
    """Linear Gaussian noise with the same spectra. Channels share their turns, so stay related."""
    spectra, rows = np.fft.rfft(channels), channels.shape[1]
    turned = slice(1, (rows + 1) // 2)  # the mean and the highest frequency have no phase
    spectra[:, turned] *= np.exp(2j * np.pi * random.random((rows - 1) // 2))
    return np.fft.irfft(spectra, rows)


def amplitude_adjusted(channels: Array, random: np.random.Generator) -> Array:
    """The same values, in the order of phase-randomised ones. Best made from normal scores."""
    return _in_order_of(phase_randomised(channels, random), np.sort(channels))


def iaaft(channels: Array, random: np.random.Generator) -> Array:
    """The same values with nearly the same spectra: an amplitude-adjusted surrogate, refined."""
    standard = standardise(channels.T)
    wanted, ascending = np.fft.rfft(standard), np.sort(standard)
    surrogate, last_error = amplitude_adjusted(standard, random), math.inf
    for _ in range(MAX_ROUNDS):
        spectra = np.fft.rfft(surrogate)
        # The nearest spectra with the wanted amplitudes and phase differences between channels.
        nearest = wanted * np.exp(1j * np.angle((spectra * wanted.conj()).sum(axis=0)))
        error = (np.abs(spectra - nearest) ** 2).sum()
        if error >= (1 - LEAST_PROGRESS) * last_error:
            break
        surrogate = _in_order_of(np.fft.irfft(nearest, channels.shape[1]), ascending)
        last_error = error
    return _in_order_of(surrogate, np.sort(channels))


def _in_order_of(model: Array, ascending: Array) -> Array:
    """Each channel's ascending values, placed so that they rank as those of `model` do."""
    placed = np.empty_like(ascending)
    np.put_along_axis(placed, np.argsort(model), ascending, axis=1)
    return placed
