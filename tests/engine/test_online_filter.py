"""Learning online on noisy rows, by a model that has chosen a Kalman filter."""

import copy

import numpy as np
import pytest

import echocast as ec

CLEAN = ec.datasets.lorenz63(5000)
NOISE = 0.02 * CLEAN.std(axis=0) * np.random.default_rng(0).normal(size=CLEAN.shape)


@pytest.fixture(scope="module")
def fitted():
    model = ec.ESN(120).fit((CLEAN + NOISE)[:2000])
    assert model.filter_
    return model


def error_ahead(model, clean):
    """The median error of forecasts of 25 rows from noisy histories."""
    origins, noisy = range(4000, 4950, 50), clean + NOISE
    forecasts = model.forecast(25, history=np.array([noisy[at - 200 : at] for at in origins]))
    errors = forecasts - [clean[at : at + 25] for at in origins]
    return np.median(np.abs(errors).mean(axis=(1, 2)))


def test_more_of_the_same_rows_keep_the_skill(fitted):
    model, rows = copy.deepcopy(fitted), (CLEAN + NOISE)[2000:4000]
    learning, frozen = model.learn_online(rows)[1:], fitted.predict(rows)[:-1]
    assert np.std(learning - CLEAN[2001:4000]) < 1.3 * np.std(frozen - CLEAN[2001:4000])
    assert error_ahead(model, CLEAN) < 1.5 * error_ahead(fitted, CLEAN)


def test_a_change_in_the_dynamics_is_followed(fitted):
    model, changed = copy.deepcopy(fitted), ec.datasets.lorenz63(5000, rho=33)
    model.learn_online((changed + NOISE)[:4000], forgetting=0.998)
    assert error_ahead(model, changed) < 0.5 * error_ahead(fitted, changed)
