"""Knows a field among the data that defeats a model of whole rows."""

import numpy as np

from .._checks import Array, warn
from ..sequences import Sequences

_MANY = 16  # channels; one reservoir copes with fewer
_DEFEATED = 0.1  # a held-out error, in standard deviations, that local models undercut by far
_ROWS, _SITES = 256, 1024  # enough to fit a rule of a few numbers
_REACH = 2  # neighbours on each side
_EXPLAINED = 0.5  # of the error left by far channels, which real neighbours must get below
_ALIKE, _UNRELATED = 0.7, 0.2  # correlations


def point_to_spatial_model(data: Sequences, error: float) -> None:
    """Warns if a tuned model's held-out `error` is large, and the channels are sites of a field."""
    if data.channels < _MANY or data.targets or data.exog or not error > _DEFEATED:
        return
    rows = data.last(_ROWS).rows[0][:, :_SITES]
    if len(rows) < _MANY or not (width := np.ptp(rows)):
        return
    rows = (rows - rows.mean()) / width
    shuffled = np.random.default_rng(0).permutation(rows, axis=1)
    if _is_patchy(rows) or _local_error(rows) < _EXPLAINED * _local_error(shuffled):
        warn(
            f"the {data.channels} channels behave like the sites of a field, which one reservoir "
            f"follows poorly (its held-out error is {error:.2g} standard deviations); "
            "try echocast.SpatialModel",
            UserWarning,
        )


def _is_patchy(rows: Array) -> bool:
    """Whether channels move with those beside them, and not with most others."""
    power = np.abs(np.fft.rfft(rows - rows.mean(axis=0))) ** 2
    own, *others = np.fft.irfft(power.mean(axis=0), rows.shape[1])
    return bool(others[0] > _ALIKE * own and np.median(np.abs(others)) < _UNRELATED * own)


def _local_error(rows: Array) -> float:
    """That of one quadratic rule for the change of every channel, from the channels beside it."""
    times = np.linspace(0, len(rows) - 2, _MANY * 2).astype(int)
    windows = np.lib.stride_tricks.sliding_window_view(rows[times], 2 * _REACH + 1, axis=1)
    inputs = np.pad(windows.reshape(-1, 2 * _REACH + 1), ((0, 0), (0, 1)), constant_values=1)
    first, second = np.triu_indices(inputs.shape[1])
    terms = inputs[:, first] * inputs[:, second]
    changes = (rows[times + 1] - rows[times])[:, _REACH:-_REACH].ravel()
    return float(np.std(changes - terms @ np.linalg.lstsq(terms, changes)[0]))
