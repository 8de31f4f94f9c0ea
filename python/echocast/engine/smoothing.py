"""Finds the seasons of the data, and the baseline that forecasts it best."""

from dataclasses import replace
from functools import cache
from itertools import combinations

import numpy as np

from .. import _kernels
from .._checks import Array
from ..features.baseline import NO_TREND, Baseline
from ..features.monomials import polynomial
from ..sequences import Sequences
from .network import Network, inputs_of

_LEVEL_RATES = (0.002, 0.01, 0.03, 0.1, 0.2, 0.4, 0.7, 1.0)
_SEASON_RATES = (0.0, 0.03, 0.1, 0.2, 0.4, 0.7, 1.0)
_TREND_RATES = (0.0, 0.03, 0.1)
_SEASON_GAIN, _TREND_GAIN = 0.99, 0.93  # the share of the error that each must get below
_MOST_SEASONS, _MOST_CHANNELS, _LEADS = 2, 4, 12  # these bound the cost
_FADINGS = [0.0, 0.5, 0.8, 0.9, 0.95]  # the shares of an error that a readout might carry on
_ROWS_FOR_A_LEAD = 16  # longer forecasts overlap so much that the best of them is best by luck
_LEAST_ERROR = 1e-6  # standard deviations; the errors of an exact baseline are only rounding


def likeliest_period(rows: Array) -> int:
    """The lag at which the rows are most like themselves, once they have been unlike. It is far
    quicker to find than the seasons, and good enough for a naive forecast."""
    values = np.array(_some_channels(rows))
    values -= values.mean(axis=1, keepdims=True)
    values /= np.abs(values).max(axis=1, keepdims=True) + np.finfo(float).tiny
    size = 1 << (2 * len(rows)).bit_length()
    likeness = np.fft.irfft((np.abs(np.fft.rfft(values, size)) ** 2).sum(axis=0))[: len(rows) // 2]
    first = int(np.argmax(np.diff(likeness, append=np.inf) > 0))
    return max(1, first + int(likeness[first:].argmax()))


def seasons_of(rows: Array, suggested: list[int]) -> list[int]:
    """The season lengths, rising, of whichever of a few channels shows the most."""
    return max(
        (_kernels.auto.find_seasons(own, suggested) for own in _some_channels(rows)), key=len
    )


def fit_baselines(
    network: Network, series: Sequences, seasons: list[int], horizon: int
) -> list[Baseline]:
    """The best to stand alone and, if it is another, the best for a readout to correct."""
    found = [_best_rates(network, series, seasons, horizon, own) for own in ([0.0], _FADINGS)]
    return [_measured(network, series, *own) for own in dict.fromkeys(found)]


def level_moves(baseline: Baseline) -> bool:
    return baseline.rates[0] > _LEVEL_RATES[0] or baseline.trend_rate != NO_TREND


def _best_rates(
    network: Network, series: Sequences, seasons: list[int], horizon: int, fadings: list[float]
) -> tuple[tuple[int, ...], tuple[float, ...]]:
    """The periods and rates whose forecasts err least, over most of the series."""
    (rows,), (centre, spread) = series.rows, network.input_scaling[:, : network.channels]
    channels = _some_channels((rows - centre) / spread)
    first = max(len(rows) // 4, min(2 * max(seasons, default=1), 2 * len(rows) // 3), 1)
    reach = max(1, min(horizon, len(rows) // _ROWS_FOR_A_LEAD))
    leads = np.unique(np.geomspace(1, reach, _LEADS).astype(int)).tolist()

    @cache
    def error(periods: tuple[int, ...], rates: tuple[float, ...]) -> float:
        """The last of the rates is that of the trend."""
        smoother = _kernels.features.Smoother(list(periods), list(rates[:-1]), rates[-1])
        gain = _SEASON_GAIN ** len(periods) * (1 if rates[-1] == NO_TREND else _TREND_GAIN)
        return (
            sum(smoother.error(own, first, leads, fadings) for own in channels) + _LEAST_ERROR
        ) / gain

    def descend(periods: tuple[int, ...], trends: tuple[float, ...]) -> tuple[float, ...]:
        """Improves one rate at a time, twice over."""
        rates = (0.1,) * len(periods) + trends[:1]
        grids = [_LEVEL_RATES, *[_SEASON_RATES] * (len(periods) - 1), trends]
        for i, grid in 2 * list(enumerate(grids)):
            options = [(*rates[:i], rate, *rates[i + 1 :]) for rate in grid]
            rates = min(options, key=lambda own: error(periods, own))
        return rates

    sets = [(1, *own) for n in range(_MOST_SEASONS + 1) for own in combinations(seasons, n)]
    fits = [(own, descend(own, trends)) for own in sets for trends in [(NO_TREND,), _TREND_RATES]]
    return min(fits, key=lambda fit: error(*fit))


def _measured(
    network: Network, series: Sequences, periods: tuple[int, ...], rates: tuple[float, ...]
) -> Baseline:
    inputs = network.input_scaling.shape[1]
    baseline = Baseline(list(periods), list(rates[:-1]), rates[-1], np.ones(inputs))
    bare = replace(network, blocks=[polynomial(inputs, 1)], baseline=baseline, start=None)
    errors = bare.kernel.transform(inputs_of(series), bare.start_states(1), 1)[0][periods[-1] :]
    usual = np.sqrt(np.mean(errors**2, axis=0))
    return replace(baseline, errors=np.where(usual > _LEAST_ERROR, usual, 1))


def _some_channels(rows: Array) -> list[Array]:
    step = -(-rows.shape[1] // _MOST_CHANNELS)
    return list(np.ascontiguousarray(rows.T[::step], float))
