"""The engine's formulas in plain NumPy: the oracle for its tests."""

from itertools import combinations_with_replacement

import numpy as np

ACTIVATIONS = {
    "tanh": np.tanh,
    "sigmoid": lambda x: 1 / (1 + np.exp(-x)),
    "relu": lambda x: np.maximum(x, 0),
    "identity": lambda x: x,
}


def states(reservoir, inputs):
    W, leak = reservoir.W_.toarray(), reservoir.leaking_rate
    state, out = np.zeros(len(W)), []
    for row in inputs:
        drive = W @ state + reservoir.W_in_ @ row + reservoir.bias_
        state = (1 - leak) * state + leak * ACTIVATIONS[reservoir.activation](drive)
        out.append(state)
    return np.array(out)


def monomials(rows, k, s, degrees):
    padded = np.vstack([np.zeros(((k - 1) * s, rows.shape[1])), rows])
    taps = np.hstack([padded[(k - 1 - j) * s :][: len(rows)] for j in range(k)])
    terms = [t for g in degrees for t in combinations_with_replacement(range(taps.shape[1]), g)]
    return np.column_stack([taps[:, list(term)].prod(axis=1) for term in terms])


def ridge(features, targets, alpha, weights=None):
    """The fitted map, with standardised features and an unpenalised intercept."""
    weights = np.ones(len(features)) if weights is None else weights
    mean, offset = (np.average(part, axis=0, weights=weights) for part in (features, targets))
    spread = np.sqrt(np.average((features - mean) ** 2, axis=0, weights=weights))
    root, size = np.sqrt(weights)[:, None], features.shape[1]
    system = np.vstack([root * (features - mean) / spread, np.sqrt(alpha) * np.eye(size)])
    wanted = np.vstack([root * (targets - offset), np.zeros((size, targets.shape[1]))])
    solution = np.linalg.lstsq(system, wanted, rcond=1e-13)[0]
    return lambda rows: (rows - mean) / spread @ solution + offset


def esn_features(model, rows, training):
    inputs = (rows - training.mean(axis=0)) / training.std(axis=0)
    return np.hstack([states(model.blocks_[0], inputs), inputs])
