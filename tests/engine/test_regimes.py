"""With no settings, ESN finds the regime that each kind of data needs."""

import numpy as np
import pytest

import echocast as ec


def tried(model, name):
    return {np.min(trial[name]).item() for trial in model.tuning_}


@pytest.mark.parametrize(("order", "most"), [(10, 0.015), (30, 0.1)])
def test_narma(order, most):
    u, y = ec.datasets.narma(5000, order, random_state=7)
    assert 1 - ec.ESN().fit(u[:4000], y[:4000]).score(u[4000:], y[4000:]) < most


def test_a_long_memory_serves_a_new_sequence_once_it_has_seen_the_inputs_that_matter(tmp_path):
    u, y = ec.datasets.narma(4000, random_state=7)
    ec.ESN(200).fit(u[:3000], y[:3000]).save(tmp_path / "model")
    model = ec.load(tmp_path / "model")
    assert np.abs(model.W_in_).max() < 0.01
    (outputs,) = model.predict([u[3500:3600, None]])
    assert np.mean((outputs[30:] - y[3530:3600]) ** 2) < 0.1 * y.var()


def test_an_input_is_recalled_after_as_many_rows_as_a_third_of_the_units():
    u = np.random.default_rng(0).normal(size=3000)
    y = np.roll(u, 35)
    assert ec.ESN(100).fit(u[:2500], y[:2500]).score(u[2500:], y[2500:]) > 0.99


def test_many_channels_get_weak_input_weights():
    rows = ec.datasets.lorenz96(3100, 0.02, channels=10, random_state=7)
    model = ec.ESN(300).fit(rows[:3000])
    assert np.abs(model.W_in_).max() < 0.03
    assert ec.metrics.nrmse(rows[3000:], model.forecast(100)) < 0.2


def test_a_parameter_as_a_regressor_works_outside_its_training_range():
    rhos = [26, 28, 30, 32]
    model = ec.ESN().fit([ec.datasets.lorenz63(1500, rho=rho) for rho in rhos], exog=rhos)
    for rho in 18, 45:
        truth = ec.datasets.lorenz63(8000, rho=rho)[3000:, 2].mean()
        assert model.forecast(8000, exog=rho)[3000:, 2].mean() == pytest.approx(truth, abs=0.5)


def test_few_undriven_channels_try_only_the_usual_regimes(lorenz):
    assert tried(ec.ESN(30).fit(lorenz[:600]), "input_scaling") == {0.3, 0.5, 0.25, 0.6}


def test_given_settings_hold_in_every_regime():
    u, y = ec.datasets.narma(500)
    model = ec.ESN(20, input_scaling=np.array([0.2]), bias_scaling=0.7).fit(u, y)
    assert tried(model, "input_scaling") == {0.2}
    assert tried(model, "bias_scaling") == {0.7}
    assert len(tried(model, "spectral_radius")) > 1
