"""Peaks of the spectrum that chance does not explain."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .._checks import Array, check_real
from .results import Curve, Estimate, slope
from .state_space import CleanSeries, Times, power_spectrum

FALSE_ALARMS = 0.01
"""The share of pure noises in which a peak is found."""
POWER_FLOOR = 1e-10
"""Rounding a periodic series makes lines of its own, below this share of the strongest."""
MIN_CYCLES = 3
"""What is left of a trend leaks into the bins below this one."""
SIDE = 49
"""The bins on each side of a peak that give its background."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class PeakCount(Estimate):
    """The result of `spectral_peaks`: an `Estimate` whose value is the number of peaks.

    Attributes
    ----------
    frequencies : ndarray
        Of the peaks, strongest first, in cycles per unit of `dt`.
    share : float
        Of the power, in the narrow peaks.

    Examples
    --------
    >>> import echocast as ec
    >>> peaks = ec.measures.spectral_peaks(ec.datasets.mso(2000, [0.6283]))
    >>> peaks.frequencies.round(3).tolist()
    [0.1]
    """

    frequencies: Array
    share: float

    def plot(self, ax: Any = None) -> Any:
        """Draws the spectrum, and marks its peaks.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw. None makes a new figure.

        Returns
        -------
        matplotlib.axes.Axes
            The axes that were drawn on.
        """
        ax = super().plot(ax)
        ax.plot(self.frequencies, np.interp(self.frequencies, self.curve.x, self.curve.y), "v")
        return ax


def spectral_peaks(x: Any, dt: float = 1.0) -> PeakCount:
    """The number of peaks in the spectrum, with frequencies in cycles per unit of `dt`.

    A peak is a local maximum of the Hann periodogram that exceeds the median on both of its sides
    by more than noise would anywhere in 99 of 100 series, whatever the colour of that noise. Broad
    peaks are found in the same way at coarser resolutions. The uncertainty is half the number of
    maxima that come within a factor of two of the threshold.

    Parameters
    ----------
    x : array-like of shape (rows,) or (rows, channels)
        The series.
    dt : float, default=1.0
        The time between rows.

    Returns
    -------
    PeakCount
        The count and the peaks' `frequencies`, with the log spectrum as the curve.

    Examples
    --------
    >>> import echocast as ec
    >>> ec.measures.spectral_peaks(ec.datasets.mso(2000, 3)).value
    3
    """
    return spectral_peaks_of(CleanSeries(x), check_real("dt", dt, above=True))


def spectral_peaks_of(series: CleanSeries, dt: float = 1.0) -> PeakCount:
    rows = series.rows
    time = np.arange(rows) - (rows - 1) / 2
    level = series.channels - slope(time, series.channels)[:, None] * time
    power = power_spectrum(level * np.sin(np.pi * np.arange(rows) / rows) ** 2) / rows**2
    power = np.maximum(power, max(POWER_FLOOR * power.max(), 1e-20))

    bins, excess = _maxima(power, 2)
    lines = bins[excess > 1]
    lobes = np.unique(np.minimum(lines[:, None] + np.arange(-2, 3), len(power) - 1))
    left, top, right = np.sqrt(np.pad(power, 1, mode="reflect")[lines + np.arange(3)[:, None]])
    places = lines + 2 * (right - left) / (left + 2 * top + right)  # exact for a Hann window

    # A broad peak is a line of the spectrum at a coarser resolution.
    coarse, width = power, 1
    while len(coarse) >= 8 * SIDE:
        coarse, width = coarse[: len(coarse) // 4 * 4].reshape(-1, 4).mean(axis=1), 4 * width
        bands, band_excess = _maxima(coarse, SIDE // 4)
        for middle in (bands[band_excess > 1] + 0.5) * width - 0.5:
            if not (np.abs(places - middle) < width * (SIDE // 4)).any():
                places = np.append(places, middle)

    frequencies = np.arange(len(power), dtype=np.float64) / (rows * dt)
    return PeakCount(
        "Spectral peaks",
        len(places),
        int(np.sum(np.abs(np.log2(excess)) < 1)) / 2,
        Curve(frequencies, np.log10(power), "frequency", "log10 power"),
        {"false_alarms": FALSE_ALARMS, "dt": dt, **series.changes},
        frequencies=places[np.argsort(-power[(places + 0.25).astype(int)])] * frequencies[1],
        share=float(power[lobes].sum() / power.sum()),
    )


def _maxima(power: Array, reach: int) -> tuple[Times, Array]:
    """The bins that top all within `reach`, and their power over the least that is significant."""
    padded = np.pad(power, SIDE + 2, mode="reflect")
    tops = np.arange(len(power)) >= MIN_CYCLES
    for shift in range(1, reach + 1):
        tops &= power > padded[SIDE + 2 - shift :][: len(power)]
        tops &= power >= padded[SIDE + 2 + shift :][: len(power)]
    bins, sides = np.flatnonzero(tops), sliding_window_view(padded, SIDE)
    below, above = (np.sort(sides[at])[:, SIDE // 2] for at in (bins, bins + SIDE + 5))
    # Near zero, a mirror image would put the weaker, higher frequencies below the peak.
    for index in np.flatnonzero(bins < SIDE + 2):
        below[index] = np.median(power[: bins[index] - 1])
    return bins, power[bins] / np.maximum(below, above) / _threshold(len(power))


def _threshold(bins: int) -> float:
    """The ratio to a median of SIDE exponential values that one of `bins` others rarely reaches."""
    ratios, ranks = np.geomspace(5, 500, 200), np.arange(SIDE // 2 + 1, SIDE + 1)
    surprise = np.log1p(ratios[:, None] / ranks).sum(axis=1)
    return float(np.interp(math.log(bins / FALSE_ALARMS), surprise, ratios))
