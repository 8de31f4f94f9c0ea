"""The C++ kernels against plain NumPy on powers of the Jordan matrix."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import least_squares

from echocast._kernels import lrnn as kernels
from echocast.lrnn.blocks import FIXED, JordanBlock, cluster, count_states, transition_matrix

BLOCKS = [
    JordanBlock(1 + 0j, 3, FIXED),
    JordanBlock(0.97 * np.exp(0.4j), 2),
    JordanBlock(1.01 * np.exp(1.3j)),
    JordanBlock(-0.9 + 0j),
    JordanBlock(-1.005 + 0j, 2),
    JordanBlock(0j, 2),
]


def trajectory(blocks, steps):
    matrix, rows = transition_matrix(blocks).toarray(), [np.ones(count_states(blocks))]
    for _ in range(steps - 1):
        rows.append(matrix @ rows[-1])
    return np.array(rows)


def fitted(blocks, series, steps=None):
    states = trajectory(blocks, steps or len(series))
    states /= np.abs(states[: len(series)]).max(axis=0)
    return states @ np.linalg.lstsq(states[: len(series)], series)[0]


def error(blocks, sequences):
    return sum(((each - fitted(blocks, each)) ** 2).sum() for each in sequences)


@pytest.fixture
def sequences():
    random = np.random.default_rng(0)
    return [random.normal(size=(301, 2)), random.normal(size=(77, 2))]


def test_rollout_continues_the_least_squares_fit(sequences):
    series = sequences[0]
    readout = kernels.solve(BLOCKS, series, kernels.rounding_ridge)
    path = kernels.roll_out(BLOCKS, 301, readout, 0, 500)
    assert_allclose(path, fitted(BLOCKS, series, 500), atol=1e-9)
    assert_allclose(kernels.next_step_filter(BLOCKS, 301, 1e-15) @ series, path[301], atol=1e-10)


def test_one_factorisation_equals_a_refit_for_each_block(sequences):
    whole = error(BLOCKS, sequences)
    omitted = [error(BLOCKS[:i] + BLOCKS[i + 1 :], sequences) - whole for i in range(len(BLOCKS))]
    assert_allclose(kernels.omission_losses(BLOCKS, sequences, 1e-12), omitted, rtol=1e-8)
    prefixes = [error(BLOCKS[: i + 1], sequences) for i in range(len(BLOCKS))]
    assert_allclose(kernels.prefix_errors(BLOCKS, sequences)[1:], prefixes, rtol=1e-10)


def test_elimination_equals_refitting_after_each_removal(sequences):
    alive, removed = list(BLOCKS), []
    while len(alive) > 1:
        whole = error(alive, sequences)
        losses = [
            (error([b for b in alive if b is not block], sequences) - whole) / block.states
            for block in alive[1:]
        ]
        removed.insert(0, alive.pop(1 + np.argmin(losses)))
    assert [
        BLOCKS[i] for i in kernels.elimination_order(BLOCKS, sequences, 1, 1e-12)[1:]
    ] == removed


def test_refinement_reaches_the_minimum_that_scipy_finds():
    def blocks(p):
        return [JordanBlock(complex(p[0], p[1]), 2), JordanBlock(complex(p[2]))]

    random, truth = np.random.default_rng(1), np.array([0.85, 0.4, 1.02])
    series = trajectory(blocks(truth), 90) @ random.normal(size=(5, 2))
    series += 0.05 * random.normal(size=series.shape)
    best = least_squares(lambda p: (series - fitted(blocks(p), series)).ravel(), truth)
    values, found = kernels.refine(blocks(truth - 0.01), [series], 50, 0, 0)
    assert found == pytest.approx(2 * best.cost, rel=1e-5)
    assert_allclose(values, [block.value for block in blocks(best.x)], atol=1e-4)


def test_clusters_are_connected_components():
    values = np.array([1, 1.02 + 0.01j, 1.02 - 0.01j, 1.04, 0.5j, -0.5j, 0.51j, -0.51j, 0, 0])
    blocks = cluster(values, 0.03)
    assert [block.states for block in blocks] == [4, 4, 2]
    assert_allclose([block.value for block in blocks], [1.02, 0.505j, 0])
    assert [block.size for block in cluster(values)] == [1, 1, 1, 1, 1, 2]


@pytest.mark.parametrize(
    "call",
    [
        lambda: kernels.roll_out(BLOCKS, 10, np.ones((1, 3)), 0, 5),
        lambda: kernels.roll_out([(1, 0, 0)], 10, np.ones((1, 0)), 0, 5),
        lambda: kernels.roll_out([(1, 1, 0)], 10, np.ones((1, 1)), -1, 5),
        lambda: kernels.solve([(np.nan, 1, 0)], np.ones((5, 1)), 0),
        lambda: kernels.solve(BLOCKS, np.ones(5), 0),
        lambda: kernels.roll_out_dense(np.eye(3), np.ones(3), 5, 4),
        lambda: kernels.absorb(np.eye(3), np.ones((5, 4))),
        lambda: kernels.elimination_order(BLOCKS, [np.ones((5, 1))], 9, 0),
    ],
)
def test_bad_shapes_are_refused(call):
    with pytest.raises(ValueError):
        call()
