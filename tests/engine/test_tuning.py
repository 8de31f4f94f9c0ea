import numpy as np
import pytest

import echocast as ec
from echocast.engine.stability import check_range, explodes


def lyapunov_times(model, seen, truth):
    forecasts = model.fit(seen[:5000]).forecast(
        1500, history=[seen[:end] for end in range(5000, 6000, 200)]
    )
    return np.median(
        [
            ec.metrics.valid_prediction_time(
                truth[end : end + 1500], forecast, dt=0.02, lyapunov_exponent=0.9056
            )
            for end, forecast in zip(range(5000, 6000, 200), forecasts, strict=True)
        ]
    )


@pytest.mark.parametrize(
    ("model", "channels", "least"), [(ec.ESN(), 3, 14), (ec.ESN(), 1, 6.5), (ec.NGRC(), 3, 5)]
)
def test_defaults_forecast_lorenz(lorenz, model, channels, least):
    assert lyapunov_times(model, lorenz[:, :channels], lorenz[:, :channels]) > least


def test_noisy_data_gets_a_larger_ridge_and_the_choice_is_shown(lorenz):
    clean = lorenz[:2000]
    noisy = clean + np.random.default_rng(0).normal(size=clean.shape)
    sharp, blunt = ec.ESN(60).fit(clean), ec.ESN(60).fit(noisy)
    assert blunt.ridge_alpha_ > 1e3 * sharp.ridge_alpha_
    errors = [trial["error"] for trial in blunt.tuning_]
    assert errors[0] < 1.06 * min(errors)
    assert (blunt.tuning_[0]["noise"], blunt.tuning_[0]["washout"]) == (
        blunt.noise_,
        blunt.washout_,
    )


def test_the_chosen_settings_give_the_same_model(lorenz):
    tuned = ec.ESN(60).fit(lorenz[:2000, 0])
    regime = {
        name: getattr(tuned.blocks_[0], name)
        for name in ("spectral_radius", "leaking_rate", "input_scaling")
    }
    fixed = ec.ESN(
        60, **regime, ridge_alpha=tuned.ridge_alpha_, noise=tuned.noise_, washout=tuned.washout_
    ).fit(lorenz[:2000, 0])
    np.testing.assert_array_equal(fixed.forecast(20), tuned.forecast(20))


def test_a_loop_that_slips_is_fenced_and_keeps_its_skill():
    # Coarse samples in eight bits, which no readout follows for ever.
    z = np.round(ec.datasets.lorenz63(7000, 0.1)[:, 2] * 6)
    model = ec.ESN().fit(z[:5000])
    ends = range(5000, 6000, 100)
    forecasts = model.forecast(1000, history=[z[:end, None] for end in ends])
    steps = [
        ec.metrics.valid_prediction_time(z[end:][:1000], f)
        for end, f in zip(ends, forecasts, strict=True)
    ]
    assert np.median(steps) > 12
    assert np.abs(forecasts - z.mean()).max() < np.ptp(z)


def test_a_fenced_run_is_the_free_one_until_shortly_before_it_slips():
    model = ec.NGRC(k=1, p=1, ridge_alpha=0).fit(1.05 ** np.arange(100.0) * (-1) ** np.arange(100))
    start = 1e-2 * np.ones(2)
    with pytest.warns(ec.DivergenceWarning):
        free = model.forecast(300, history=start)
    model._engine.network.bounded = True
    fenced, slip = model.forecast(300, history=start), np.argmax(np.abs(free) > 140)
    np.testing.assert_array_equal(fenced[: slip - 20], free[: slip - 20])
    assert abs(fenced[-1]) < 10


def test_a_run_that_stays_at_the_fence_is_reported():
    fence, run = np.array([[-1.0], [1.0]]), np.minimum(np.arange(40) / 16, 1)[None, :, None]
    with pytest.warns(ec.DivergenceWarning, match="from step 16 "):
        check_range(run, fence, fence)


def test_given_settings_are_not_tuned(lorenz):
    model = ec.ESN(30, 0.77, leaking_rate=0.6, noise=1e-3, washout=11).fit(lorenz[:500])
    assert {
        (t["spectral_radius"], t["leaking_rate"], t["noise"], t["washout"]) for t in model.tuning_
    } == {(0.77, 0.6, 1e-3, 11)}


def test_regression_is_tuned_on_one_step_error():
    u, y = ec.datasets.narma(3000)
    assert ec.metrics.nrmse(y[2500:], ec.ESN(200).fit(u[:2500], y[:2500]).predict(u[2500:])) < 0.35


@pytest.mark.parametrize("model", [ec.ESN(100), ec.NGRC()], ids=type)
@pytest.mark.parametrize("seed", range(4))
def test_defaults_stay_near_the_range_of_short_noisy_series(model, seed):
    rng = np.random.default_rng(seed)
    series = np.exp(np.cumsum(rng.normal(0.01, 0.1, 40 + 30 * seed)))
    assert np.abs(model.fit(series).forecast(len(series) // 5) - series.mean()).max() < 3 * np.ptp(
        series
    )


def test_a_tuned_loop_that_runs_away_from_an_untried_history_is_rescued():
    # The map is learned exactly, and throws a start just outside [0, 1] to minus infinity.
    series = ec.datasets.logistic(1000)
    model = ec.NGRC(k=1).fit(series)
    assert not model.fenced_
    stray, usual = model.forecast(200, history=np.array([[[1.01]], [[0.3]]]))[..., 0]
    assert np.abs(stray - 0.5).max() < 0.61
    np.testing.assert_allclose(usual[:2], [0.84, 0.5376], atol=1e-6)
    with pytest.raises(ec.DivergenceError):  # nothing is known of what follows such a history
        model.forecast(200, history=[3.0])


def test_slow_growth_out_of_the_range_is_kept_and_reported():
    time = np.arange(6600)
    series = np.sin(time / 3) * np.exp(time / 1500)
    with pytest.warns(ec.DivergenceWarning):
        forecast = ec.NGRC().fit(series[:600]).forecast(6000)
    np.testing.assert_allclose(forecast, series[600:], atol=1e-4)


def test_a_larger_swing_that_ends_inside_the_range_is_kept_and_reported():
    time = np.arange(761)
    series = np.sin(time / 3) * np.exp(-time / 2000)
    model = ec.NGRC().fit(series[:600]).update(8 * series[600:661])
    with pytest.warns(ec.DivergenceWarning):
        np.testing.assert_allclose(model.forecast(100), 8 * series[661:], atol=1e-6)


def test_an_overflow_after_rows_outside_the_range_is_not_hidden():
    model = ec.NGRC(k=1).fit(ec.datasets.logistic(1000))
    with pytest.raises(ec.DivergenceError):
        model.forecast(200, history=[3.0, 1.01])
    with pytest.raises(ec.DivergenceError):
        model.update([3.0, 1.01]).forecast(200)


def test_only_a_sudden_overflow_is_an_explosion():
    fence, run = np.array([[-1.0], [1.0]]), np.append(np.linspace(0, 9, 900), np.inf)[:, None]
    assert explodes(run[::10], fence)
    assert not explodes(run, fence)


def test_a_curve_that_is_heading_out_of_its_range_is_not_fenced():
    parabola = (np.arange(1200.0) - 330) ** 2
    np.testing.assert_allclose(ec.NGRC().fit(parabola[:600]).forecast(300), parabola[600:900], 1e-6)
