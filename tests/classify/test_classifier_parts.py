"""The pooling kernel, the ridge and the calibration, against plain NumPy."""

import numpy as np
import pytest
from scipy.special import softmax

import echocast as ec
import reference
from echocast._kernels import classify
from echocast.classify import ridge
from echocast.classify.calibration import calibrate


def pooled(states):
    times = (np.arange(len(states)) + 0.5) / len(states)
    course = np.cos(np.pi * np.outer(np.arange(4), times)) @ states / len(states)
    change = np.abs(np.diff(states, axis=0)).sum(axis=0) / len(states)
    variation = [states.max(axis=0), states.min(axis=0), states.std(axis=0), change]
    return np.where(np.arange(states.shape[1]) % 2, variation, course).T.ravel()


@pytest.mark.parametrize(
    "lengths", [[1], [300, 2], [5, 1, 16], [17, 32, 1, 2, 90, 33, 16, 15, 8, 3, 64], [9000] * 3]
)
def test_pooling_equals_statistics_of_stored_states(lengths):
    rows = np.random.default_rng(0).normal(size=(sum(lengths), 3))
    fast, slow, back = (
        ec.Reservoir(units, leaking_rate=leak, random_state=units).fit(rows)
        for units, leak in [(5, 1), (8, 0.1), (11, 0.5)]
    )
    spans = np.column_stack([np.cumsum(lengths) - lengths, np.cumsum(lengths)])
    kernels = [fast._block.kernel, slow._block.kernel], [back._block.kernel]
    for (start, end), got in zip(spans, classify.pool(*kernels, rows, spans, 2), strict=True):
        own = rows[start:end]
        forwards = np.hstack([reference.states(fast, own), reference.states(slow, own)])
        wanted = np.hstack([pooled(forwards), pooled(reference.states(back, own[::-1]))])
        np.testing.assert_allclose(got, wanted, atol=1e-11)


@pytest.mark.parametrize("span", [(-1, 2), (2, 2), (3, 11)])
def test_the_kernel_refuses_spans_outside_the_rows(span):
    kernels = [ec.Reservoir(4).fit([0.0])._block.kernel]
    with pytest.raises(ValueError, match="outside the rows"):
        classify.pool(kernels, kernels, np.zeros((10, 1)), np.array([span]), 1)


@pytest.mark.parametrize(("count", "size"), [(20, 50), (30, 30), (31, 30), (100, 7)])
def test_ridge_and_left_out_scores_equal_refits(count, size, monkeypatch):
    monkeypatch.setattr(ridge, "BATCH", 40)
    features = np.random.default_rng(0).normal(3, 2, (count, size))
    codes, asked = np.arange(count) % 4 % 3, []
    fit = ridge.fit_ridge(lambda own: asked.append(own) or features[own], np.ones(size), codes, 2.0)
    targets = np.eye(3)[codes]
    wanted = reference.ridge(features, targets, 2.0)(features + 1)
    np.testing.assert_allclose((features + 1) @ fit.weights + fit.intercept, wanted, atol=1e-5)

    assert max(map(len, asked)) <= 40
    scaled = features / features.std(axis=0)
    for left, score in zip(asked[0], fit.left_out, strict=True):
        others, known = np.delete(scaled, left, 0), np.delete(targets, left, 0)
        centred = others - others.mean(axis=0)
        weights = np.linalg.solve(centred.T @ centred + 2 * np.eye(size), centred.T @ known)
        wanted = (scaled[left] - others.mean(axis=0)) @ weights + targets.mean(axis=0)
        np.testing.assert_allclose(score, wanted, atol=1e-5)


@pytest.mark.parametrize("count", [12, 60])
def test_no_ridge_gives_the_minimum_norm_solution(count):
    features = np.tile(np.random.default_rng(0).normal(size=(count, 15)), 2)
    features = (features - features.mean(axis=0)) / features.std(axis=0)
    codes = np.arange(count) % 2
    fit = ridge.fit_ridge(features.__getitem__, np.ones(30), codes, 0.0)
    wanted = np.linalg.pinv(features, 1e-10) @ (np.eye(2)[codes] - 0.5)
    np.testing.assert_allclose(fit.weights, wanted, atol=1e-6)


def test_calibration_finds_a_known_slope_and_offsets():
    random, counts = np.random.default_rng(0), np.array([100, 30, 10])
    scores, offsets = random.normal(size=(20_000, 3)), 0.7 * np.log(counts / 100)
    codes = (softmax(2 * scores + offsets, axis=1).cumsum(1) < random.random((20_000, 1))).sum(1)
    slope, found = calibrate(scores, codes, counts)
    assert slope == pytest.approx(2, rel=0.04)
    np.testing.assert_allclose(found, offsets, rtol=0.06)
