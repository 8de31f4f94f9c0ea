"""Surrogate data: random series that share some traits of a given one, and nothing else.

A statistic that sets the series apart from its surrogates shows that those traits do not explain it
(Theiler, Eubank, Longtin, Galdrikian and Farmer 1992). Channels are rows.
"""

import numpy as np

from .._checks import Array


def normal_scores(channels: Array) -> Array:
    """Gaussian values in the order of each channel's own, which undoes any monotone distortion."""
    from scipy.special import ndtri

    def scores(values: Array) -> Array:
        _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
        return ndtri((np.cumsum(counts) - counts / 2) / len(values))[places]

    return np.array([scores(values) for values in channels])


def phase_randomised(channels: Array, random: np.random.Generator) -> Array:
    """Linear Gaussian noise with the same spectra. Channels share their turns, so stay related."""
    spectra, rows = np.fft.rfft(channels), channels.shape[1]
    turned = slice(1, (rows + 1) // 2)  # the mean and the highest frequency have no phase
    spectra[:, turned] *= np.exp(2j * np.pi * random.random((rows - 1) // 2))
    return np.fft.irfft(spectra, rows)


def amplitude_adjusted(channels: Array, random: np.random.Generator) -> Array:
    """The same values, in the order of phase-randomised ones. Best made from normal scores."""
    surrogate = np.empty_like(channels)
    order = np.argsort(phase_randomised(channels, random))
    np.put_along_axis(surrogate, order, np.sort(channels), axis=1)
    return surrogate
