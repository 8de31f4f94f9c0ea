import numpy as np
import pytest

import echocast as ec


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
    assert blunt.ridge_alpha_ > 10 * sharp.ridge_alpha_
    errors = [trial["error"] for trial in blunt.tuning_]
    assert errors[0] < 1.06 * min(errors)
    # The best trial gives way to a runner-up if its long runs stray.
    leaders = [(own["ridge_alpha"], own["noise"], own["washout"]) for own in blunt.tuning_[:9]]
    assert (blunt.ridge_alpha_, blunt.noise_, blunt.washout_) in leaders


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


@pytest.mark.filterwarnings("ignore::echocast.DivergenceWarning")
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
