"""From ridge scores to the logarithms of probabilities."""

from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from .._checks import Array

_USUAL_SLOPE = 8.0  # a lead of 0.5 in the score is then odds of about 50 to 1
_MAX_LOG_SLOPE = 10.0  # keeps trial steps finite


def calibrate(scores: Array, codes: Any, counts: Any) -> tuple[float, Array]:
    """The slope and offsets for which softmax(slope * scores + offsets) best predicts `codes`.

    The offsets are a multiple of the log `counts` of the classes, so they do nothing to classes
    of one size. Standard normal priors, on that multiple and on the log of slope over usual slope,
    keep a few sequences that are all classed right from giving certainty.
    """
    sizes, own = np.log(counts / counts.max()), (np.arange(len(codes)), codes)

    def loss(point: Array) -> tuple[float, Array]:
        scaled = _USUAL_SLOPE * np.exp(point[0]) * scores
        logs = log_softmax(scaled + point[1] * sizes, axis=1)
        excess = np.exp(logs)
        excess[own] -= 1
        gradient = np.array([(excess * scaled).sum(), excess.sum(axis=0) @ sizes])
        return point @ point / 2 - logs[own].sum(), point + gradient

    bounds = [(-_MAX_LOG_SLOPE, _MAX_LOG_SLOPE), (None, None)]
    point = minimize(loss, np.zeros(2), jac=True, method="L-BFGS-B", bounds=bounds).x
    return _USUAL_SLOPE * np.exp(point[0]), point[1] * sizes
