import inspect

import numpy as np
import pytest

import reference
from echocast import EnhancedESN_FAN


def test_arguments_are_chaotic_librarys():
    parameters = list(inspect.signature(EnhancedESN_FAN).parameters.values())
    assert parameters[0].name == "input_dim"
    assert [(p.name, p.default) for p in parameters[1:10]] == [
        ("reservoir_size", 100),
        ("spectral_radius", 0.9),
        ("sparsity", 0.1),
        ("ridge_alpha", 1.0),
        ("leaking_rate", 1.0),
        ("poly_order", 2),
        ("fan_terms", 5),
        ("random_state", 42),
        ("clip_value", 3.0),
    ]


def test_predictions_and_attributes_follow_the_formulas(lorenz):
    X, y = lorenz[:400, :2], lorenz[:400, 2:]
    model = EnhancedESN_FAN(2, 30, leaking_rate=0.4, poly_order=3, fan_terms=2, clip_value=1.5)
    assert not model.is_fitted and model.W is None
    model.fit(X, y)
    u = np.clip((X - X.mean(axis=0)) / X.std(axis=0), -1.5, 1.5)
    state, states = np.zeros(30), []
    for row in u:
        state = 0.6 * state + 0.4 * np.tanh(model.W @ state + model.Win @ [1, *row])
        states.append(state)
    waves = [wave(2 * np.pi * k * u) for k in (1, 2) for wave in (np.sin, np.cos)]
    features = np.hstack([states, reference.monomials(u, 1, 1, [1, 2, 3]), *waves])
    np.testing.assert_allclose(
        model.predict(X), reference.ridge(features, y, 1.0)(features), atol=1e-8
    )
    np.testing.assert_allclose(model.last_state_, state, atol=1e-12)
    assert model.is_fitted and model.output_dim_ == 1
    assert np.count_nonzero(model.W) == 90


@pytest.mark.parametrize(("seed", "offset"), [(0, 0), (1, 0), (2, 5000)])
def test_the_quick_start_forecasts_from_a_one_row_seed(seed, offset):
    t = np.arange(1250)
    clean = np.sin(2 * np.pi * t / 50) + 0.25 * np.sin(2 * np.pi * t / 7) + offset
    signal = clean[:1200] + 0.1 * np.random.default_rng(seed).normal(size=1200)
    X = signal[:-1, None]
    model = EnhancedESN_FAN(1, 800, 0.95, 0.1, 1e-2, 0.3, 2, 8, 42, 3.0).fit(X, signal[1:])
    future = model.predict(X[-1:].copy(), generative_steps=300)
    assert (model.predict(X[:100]).shape, future.shape) == ((100,), (300,))
    assert np.sqrt(np.mean((future[:50] - clean[1199:1249]) ** 2)) < 0.25


def test_four_inputs_and_one_output_can_generate():
    t = np.arange(2200)
    main = np.sin(2 * np.pi * t / 30) + 0.05 * np.random.default_rng(0).normal(size=2200)
    X = np.column_stack([main, np.cos(2 * np.pi * t / 100), np.sin(2 * np.pi * t / 7), 0.01 * t])[
        :1999
    ]
    model = EnhancedESN_FAN(4, 500, 0.9, 0.1, 0.1, 0.4, 2, 6, 7).fit(X, main[1:2000])
    future = model.predict(X[-1:], generative_steps=200)
    assert (model.predict(X[:128]).shape, future.shape) == ((128,), (200,))
    assert np.sqrt(np.mean((future[:60] - main[1999:2059]) ** 2)) < 0.25


def test_input_dim_is_checked():
    with pytest.raises(ValueError, match="input_dim is 2"):
        EnhancedESN_FAN(2).fit(np.arange(50.0))
