"""The Kalman filter against the textbook equations, and an ESN that has chosen it."""

import copy
import pickle

import numpy as np
import pytest

import echocast as ec
from echocast._kernels import kalman
from echocast.engine import challenger

CLEAN = ec.datasets.lorenz63(16_000)
SPREAD = CLEAN.std(axis=0)
NOISE = 0.02 * SPREAD
NOISY = CLEAN + NOISE * np.random.default_rng(0).normal(size=CLEAN.shape)
TRAIN, ORIGINS = NOISY[:3000], np.arange(4000, 15_500, 40)
HISTORIES = np.array([NOISY[at - 100 : at] for at in ORIGINS])


@pytest.fixture(scope="module")
def fitted():
    return ec.ESN(120).fit(TRAIN)


@pytest.fixture
def model(fitted):
    return copy.deepcopy(fitted)


def following(series, steps):
    return np.array([series[at : at + steps] for at in ORIGINS])


def in_noises(errors):
    return np.sqrt(np.mean((errors / NOISE) ** 2))


def small_system(channels, rows):
    """A kernel, its rows with holes, and their filtered and smoothed values by matrix inverses."""
    random = np.random.default_rng(channels)
    entry, bias = random.normal(size=(13, channels)), random.normal(size=13)
    weights = np.hstack([0.03 * random.normal(size=(channels, 13)), -0.3 * np.eye(channels)])
    intercept, noise = 0.1 * random.normal(size=channels), random.uniform(0.01, 0.03, (2, channels))
    seen = 0.1 * random.normal(size=(rows, channels))
    seen[random.random(seen.shape) < 0.2], seen[7:10] = np.nan, np.nan

    mean, covariance, steps = np.zeros(channels), np.eye(channels), []
    for t, row in enumerate(seen):
        units = np.tanh(entry @ mean + bias)
        slope = 0.7 * np.eye(channels) + weights[:, :13] * (1 - units**2) @ entry
        ahead = mean + weights @ np.r_[units, mean] + intercept
        prior = slope @ covariance @ slope.T + np.diag(noise[1]) if t else covariance
        shown = np.eye(channels)[~np.isnan(row)]
        gain = prior @ shown.T @ np.linalg.inv(shown @ (prior + np.diag(noise[0])) @ shown.T)
        mean = ahead + gain @ shown @ (np.nan_to_num(row) - ahead)
        covariance = prior - gain @ shown @ prior
        steps.append((mean, covariance, slope, ahead, prior))
    smoothed = [mean]
    for (own, spread, *_), (*_, slope, ahead, prior) in zip(
        steps[-2::-1], steps[:0:-1], strict=True
    ):
        smoothed.append(own + spread @ slope.T @ np.linalg.solve(prior, smoothed[-1] - ahead))

    scaling, limits = np.full((2, channels), [[5.0], [2.0]]), np.full((2, channels), [[-9], [19]])
    kernel = kalman.Model(entry, bias, weights, intercept, *scaling, limits, noise)
    return kernel, 5 + 2 * seen, steps, 5 + 2 * np.array(smoothed[::-1])


@pytest.mark.parametrize("channels", [1, 3, 6])
def test_the_filter_follows_the_textbook(channels):
    kernel, seen, steps, _ = small_system(channels, 60)
    unknown = np.full(channels, 5.0), np.full((channels, channels), np.inf)
    estimates, variances, last = kernel.filter(seen, *unknown)
    np.testing.assert_allclose(estimates, [5 + 2 * step[0] for step in steps], atol=1e-12)
    np.testing.assert_allclose(variances, [np.diag(step[1]) for step in steps], atol=1e-12)
    np.testing.assert_allclose(last, steps[-1][1], atol=1e-12)


def test_the_smoother_is_that_of_rauch_tung_and_striebel_across_its_stretches():
    kernel, seen, _, smoothed = small_system(3, 2100)
    np.testing.assert_allclose(kernel.smooth([seen], 2)[0], smoothed, atol=1e-10)


@pytest.mark.parametrize(("level", "wanted"), [(0.01, 5), (0.05, 3.4)])
def test_noisy_lorenz_stays_valid_for_long(level, wanted):
    noisy = CLEAN + level / 0.02 * (NOISY - CLEAN)
    model, origins = ec.ESN().fit(noisy[:5000]), range(5400, 15_400, 100)
    runs = model.forecast(600, history=[noisy[at - 300 : at] for at in origins])
    steps = [
        ec.metrics.valid_prediction_time(CLEAN[at : at + 600], run, reference=CLEAN)
        for at, run in zip(origins, runs, strict=True)
    ]
    assert 0.02 * 0.9056 * np.mean(steps) > 0.95 * wanted  # the margin is that of 100 origins
    np.testing.assert_allclose(model.filter_["observation_noise"], level * SPREAD, rtol=0.1)


def test_the_model_shows_its_parts(model):
    assert model.W_.shape == (120, 120) and not model.W_.count_nonzero()
    assert model.coef_.shape == (3, 123) and model.tuning_[0]["spectral_radius"] == 0
    assert model.tuning_[0]["error"] < model.tuning_[1]["error"]
    exponents = ec.measures.lyapunov_spectrum(model, 0.02, steps=20_000).exponents
    np.testing.assert_allclose(exponents[:2], [0.9056, 0], atol=0.1)
    assert ec.metrics.statistics_distance(CLEAN, model.forecast(10_000)) < 0.3


@pytest.mark.parametrize(
    "settings",
    [
        {"spectral_radius": 0.5},
        {"leaking_rate": 0.5},
        {"ridge_alpha": 1e-3},
        {"noise": 0.01},
        {"activation": "relu"},
        {"layers": 2},
        {"W": np.eye(40) / 2},
    ],
    ids=str,
)
def test_settings_that_a_filter_would_override_rule_it_out(settings):
    assert ec.ESN(40, **settings).fit(TRAIN).filter_ is None


def test_other_settings_hold_with_a_filter():
    bounds = (None, [15, 100, 100])
    model = ec.ESN(60, input_scaling=0.25, washout=50, output_bounds=bounds)
    model.fit(np.minimum(TRAIN, [15, 100, 100]))
    assert model.filter_ and model.washout_ == 50 and 0.24 < np.abs(model.W_in_).max() <= 0.25
    assert model.predict(NOISY[3000:4000])[:, 0].max() == 15
    assert model.forecast(500, level=80)["forecast-hi-80"][:, 0].max() == 15


def test_other_data_does_not_pay_for_a_filter(monkeypatch):
    monkeypatch.setattr(challenger, "Kalman", None)
    walks = np.random.default_rng(0).normal(size=(3000, 2))
    for series, exog in (CLEAN[:3000], None), (TRAIN[:, 0], None), (walks, None), (TRAIN, walks):
        assert ec.ESN(60).fit(series, exog=exog).filter_ is None


def test_noise_in_the_dynamics_gets_no_filter():
    from scipy.signal import lfilter

    series = lfilter([1], [1, -0.98], np.random.default_rng(0).normal(size=(3000, 2)), axis=0)
    assert ec.ESN(60).fit(series).filter_ is None


def test_predict_step_and_update_agree_and_see_through_the_noise(model):
    rows = NOISY[3000:3300]
    predicted, updated = model.predict(rows), copy.deepcopy(model).update(rows)
    assert in_noises(predicted - CLEAN[3001:3301]) < 0.4
    assert model.score(rows) > 0.999
    np.testing.assert_allclose([model.step(row) for row in rows], predicted, atol=1e-7)
    np.testing.assert_allclose(model.forecast(20), updated.forecast(20), atol=1e-6)
    np.testing.assert_allclose(
        model.forecast(20, history=NOISY[:3300]), model.forecast(20), atol=0.01
    )
    np.testing.assert_array_equal(model.predict(rows[-10:], 20), model.forecast(20))


def test_the_filter_finds_the_state_again_after_a_jump_or_a_wild_row(model):
    rows = NOISY[9000:9100].copy()
    assert in_noises(model.predict(rows)[:5] - CLEAN[9001:9006]) < 2
    rows[50, 1] = 1e20
    assert in_noises(model.predict(rows)[53:] - CLEAN[9054:9101]) < 1
    with pytest.raises(ValueError, match="standard deviations from the training data"):
        model.step(np.full(3, 1e200))


def test_missing_values_cost_little(model):
    histories, truth = HISTORIES.copy(), following(CLEAN, 1)
    histories[np.random.default_rng(0).random(histories.shape) < 0.3] = np.nan
    histories[:, -3:] = np.nan
    assert in_noises(model.forecast(1, history=histories) - truth) < 0.6
    x_alone = HISTORIES * [1, np.nan, np.nan]
    assert np.median(np.abs(model.forecast(1, history=x_alone) - truth) / NOISE) < 1
    expected = model.forecast(3)
    np.testing.assert_allclose([model.step([np.nan] * 3) for _ in "12"], expected[1:], atol=1e-7)


def test_intervals_depend_on_the_start_and_hold_their_level(model):
    bands, truth = model.forecast(250, history=HISTORIES, level=80), following(NOISY, 250)
    low, high = bands["forecast-lo-80"], bands["forecast-hi-80"]
    is_inside, widths = (low <= truth) & (truth <= high), (high - low)[:, 100, 0]
    for steps in slice(10), slice(50, 120), slice(200, 250):
        assert 0.73 < is_inside[:, steps].mean() < 0.87
    narrow, wide = widths < np.quantile(widths, 0.25), widths > np.quantile(widths, 0.75)
    errors = np.abs(bands["forecast"] - truth)[:, 100, 0]
    assert np.median(widths[wide]) > 2 * np.median(widths[narrow])
    assert np.median(errors[wide]) > 2 * np.median(errors[narrow])

    gap = np.vstack([HISTORIES[0], np.full((2000, 3), np.nan)])
    lost = model.forecast(1, history=gap, level=80)
    assert (lost["forecast-hi-80"] - lost["forecast-lo-80"] > SPREAD).all()


def test_partial_fit_keeps_the_skill_and_follows_a_change(model):
    model.partial_fit(NOISY[3000:3001]).partial_fit(NOISY[3001:3900])
    assert in_noises(model.forecast(10) - CLEAN[3900:3910]) < 1
    model.partial_fit([NOISY[:500], NOISY[1000:1500]])
    assert in_noises(model.forecast(1, history=HISTORIES) - following(CLEAN, 1)) < 0.4

    changed = ec.datasets.lorenz63(7000, rho=33)
    noisy = changed + (NOISY - CLEAN)[:7000]
    for chunk in np.split(noisy[:6000], 12):
        model.partial_fit(chunk, forgetting=0.998)
    assert in_noises(model.predict(noisy[6000:-1]) - changed[6001:]) < 0.6


def test_copies_and_files_give_the_same_bits(model, tmp_path):
    model.step(NOISY[3000])
    twins = [pickle.loads(pickle.dumps(model))]
    for training in True, False:
        model.save(tmp_path / "model", training=training)
        twins.append(ec.load(tmp_path / "model"))
    expected = model.forecast(30, level=80)["forecast-lo-80"]
    np.testing.assert_array_equal(twins[1].forecast(30, level=80)["forecast-lo-80"], expected)
    expected = model.step(NOISY[3001])
    for twin in twins:
        np.testing.assert_array_equal(twin.step(NOISY[3001]), expected)


def test_threads_units_and_the_form_of_the_rows_do_not_matter(fitted):
    expected = fitted.forecast(20)
    np.testing.assert_array_equal(ec.ESN(120, n_jobs=1).fit(TRAIN).forecast(20), expected)
    scales = np.array([1e-9, 1, 1e9])
    np.testing.assert_allclose(
        ec.ESN(120).fit(TRAIN * scales).forecast(20) / scales, expected, atol=0.01
    )
    paired = ec.ESN(120).fit(TRAIN[:-1], TRAIN[1:])
    assert paired.filter_ and in_noises(paired.forecast(20) - expected) < 0.3
    several = ec.ESN(120).fit(TRAIN.astype(np.float32).reshape(3, -1, 3))
    assert several.filter_ and in_noises(several.forecast(20) - expected) < 1


def test_dask_arrays_give_the_same_model(fitted):
    da = pytest.importorskip("dask.array")
    model = ec.ESN(120).fit(da.from_array(TRAIN, 700))
    assert model.filter_ and in_noises(model.forecast(20) - fitted.forecast(20)) < 0.1
    rows = NOISY[3000:4000]
    np.testing.assert_allclose(
        model.predict(da.from_array(rows, 300)), model.predict(rows), atol=1e-7
    )


def test_a_faulty_reading_is_left_out_and_a_jump_is_followed():
    clean = ec.datasets.lorenz63(4000)
    noisy = clean + 0.4 * np.random.default_rng(0).normal(size=clean.shape)
    model, history = ec.ESN(100).fit(noisy[:3000]), noisy[3000:3300].copy()
    history[-1, 0] += 10
    assert np.abs(model.forecast(10, history=history) - clean[3300:3310]).max() < 1
    jumped = np.vstack([noisy[3000:3300], noisy[3500:3510]])
    assert np.abs(model.forecast(5, history=jumped) - clean[3510:3515]).max() < 2
