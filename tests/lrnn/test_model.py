"""LRNN follows the rules of every model, and its result can be read."""

import pickle
import signal

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.utils.estimator_checks import check_estimator

import echocast as ec

T = np.arange(300.0)
NOISE = np.random.default_rng(0).normal(size=300)
WAVES = 3 * np.cos(0.3 * T + 1) + 0.99**T * np.cos(0.8 * T - 0.5)
SERIES = {
    "clean": WAVES,
    "noisy": WAVES + 0.05 * NOISE,
    "trend": WAVES + T * np.sin(T) / 50 + (T / 100) ** 2,
    "walk": NOISE.cumsum() + WAVES,
    "chaos": ec.datasets.henon(300),
}
every_series = pytest.mark.parametrize("series", SERIES.values(), ids=SERIES)


@every_series
@pytest.mark.parametrize(("a", "b"), [(1e-6, 0), (-3, 7), (1, 1e9), (1e200, 0), (1e-200, 0)])
def test_units(series, a, b):
    expected = ec.LRNN().fit(series).forecast(20)
    assert_allclose((ec.LRNN().fit(a * series + b).forecast(20) - b) / a, expected, atol=1e-5)


def test_small_units_give_the_same_reservoir_model():
    series = ec.datasets.mso(150)
    plain, small = (ec.LRNN(70, 0.5 * a, init="reservoir").fit(a * series) for a in (1, 1e-6))
    assert_allclose(np.sort(small.eigenvalues_), np.sort(plain.eigenvalues_), atol=1e-12)


@pytest.mark.parametrize("settings", [{}, {"tolerance": 0.1}, {"init": "reservoir"}])
def test_constants(settings):
    for value, states in [(5.0, 1), (0.0, 0)]:
        model = ec.LRNN(**settings).fit(np.full(100, value))
        assert model.n_states_ == states
        assert_array_equal(model.forecast(3), [value] * 3)
    forecast = ec.LRNN(**settings).fit(np.c_[WAVES[:200], np.full(200, 0.1)]).forecast(100)
    assert_allclose(forecast, np.c_[WAVES[200:], np.full(100, 0.1)], atol=1e-9)


@every_series
def test_history_predict_update_and_step_agree(series):
    train, rest = series[:200], series[200:230]
    model = ec.LRNN().fit(train)
    forecast, outputs = model.forecast(5), model.predict(rest)
    assert outputs.shape == rest.shape
    assert_array_equal(model.forecast(5, history=train), forecast)
    for seed in (train, train[-1:], train[-50:]):
        assert_array_equal(model.predict(seed, generative_steps=5), forecast)
    later = model.forecast(5, history=series[:230])
    assert_allclose(model.predict(rest, generative_steps=5), later)
    assert_allclose(outputs[-1], later[0], atol=1e-8)
    assert_array_equal(model.forecast(5), forecast)
    assert_allclose([model.step(row) for row in rest[:10]], outputs[:10], atol=1e-8)
    assert_allclose(model.update(rest[10:]).forecast(5), later)


@every_series
def test_replay_and_short_histories(series):
    model = ec.LRNN().fit(series[:200])
    outputs = model.predict(series)
    for seen in (40, 63, 64, 71, 130, 199, 200, 299):
        assert_allclose(outputs[seen - 1], model.forecast(1, history=series[:seen])[0], atol=1e-7)
    assert_allclose(model.predict(series[90:], history=series[:90]), outputs[90:], atol=1e-7)
    assert np.abs(outputs).max() < 5 * np.abs(series).max()


def test_batches():
    model = ec.LRNN().fit(WAVES[:100])
    batch = np.stack([WAVES[100:150], WAVES[200:250]])[..., None]
    expected = np.stack([WAVES[150:160], WAVES[250:260]])
    assert_allclose(model.forecast(10, history=batch), expected[..., None], atol=1e-9)
    assert_allclose(model.predict(batch[:, 30:], history=batch[:, :30])[:, -1], expected[:, :1])
    with pytest.raises(ValueError, match="history has 2 rows, but at least 5"):
        model.forecast(1, history=WAVES[:2])


def test_targets():
    shifted = ec.LRNN().fit(WAVES[:199], WAVES[1:200])
    assert_allclose(shifted.predict(WAVES[199:299]), WAVES[200:], atol=1e-9)
    assert_allclose(shifted.forecast(100), WAVES[200:], atol=1e-9)
    assert_allclose(shifted.predict(WAVES[190:200], 100), WAVES[200:], atol=1e-9)
    target = 5 + 2 * NOISE - np.r_[0, 0, 0, NOISE[:-3]]
    model = ec.LRNN().fit(NOISE[:200], target[:200])
    assert (model.kind_, model.window_) == ("delay line", 4)
    assert_allclose(model.predict(NOISE[200:]), target[200:], atol=1e-9)
    assert model.step(NOISE[200]) == pytest.approx(target[200])
    with pytest.raises(ValueError, match="without y"):
        model.forecast(1)


@every_series
def test_matrices_give_the_forecast(series):
    model = ec.LRNN().fit(series)
    state, rows = model.state_, []
    for _ in range(30):
        rows.append(model.readout_ @ state + model.intercept_)
        state = model.transition_ @ state
    assert_allclose(rows, model.forecast(30).reshape(30, -1), atol=1e-8)
    assert model.transition_.nnz <= 3 * model.n_states_ == 3 * len(model.eigenvalues_)


def test_components_and_keep():
    model = ec.LRNN().fit(WAVES + 10)
    table = pd.DataFrame(model.components_)
    assert_allclose(table.period, [np.inf, 2 * np.pi / 0.3, 2 * np.pi / 0.8])
    assert_allclose(table.growth, [1, 1, 0.99])
    assert_allclose(table.amplitude, [10, 3, 1])
    assert_allclose(table.phase, [0, 1, -0.5], atol=1e-9)
    fewer = model.keep([1])
    assert (fewer.n_states_, model.n_states_) == (3, 5)
    assert fewer.rmse_ == pytest.approx(table.importance[2])
    assert_allclose(fewer.forecast(9), 10 + 3 * np.cos(0.3 * np.arange(300, 309) + 1), atol=0.02)
    with pytest.raises(ValueError, match="at most 2"):
        model.keep([3])


def test_spectrum_plot():
    from matplotlib.figure import Figure

    ax = Figure().add_subplot()
    assert ec.LRNN(30, 0.01, init="reservoir").fit(WAVES).plot_spectrum(ax) is ax.figure
    assert [len(points.get_offsets()) for points in ax.collections] == [31, 4]


@pytest.mark.parametrize(("init", "name"), [("hankel", "walk"), ("reservoir", "noisy")])
def test_copies_give_the_same_bits(init, name, tmp_path):
    model = ec.LRNN(init=init).fit(SERIES[name])
    model.save(tmp_path / "model")
    copies = [ec.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))]
    for twin in [*copies, clone(model).fit(SERIES[name])]:
        assert_array_equal(twin.forecast(10), model.forecast(10))


def test_layouts_and_types():
    whole = np.round(1000 * np.c_[WAVES, SERIES["noisy"]])
    expected = ec.LRNN().fit(whole).forecast(5)
    frozen = whole.copy()
    frozen.flags.writeable = False
    forms = [whole.astype(np.int16), whole.astype(np.float32), np.asfortranarray(whole), frozen]
    for form in [*forms, whole.repeat(2, axis=0)[::2], whole.tolist(), pd.DataFrame(whole)]:
        assert_array_equal(ec.LRNN().fit(form).forecast(5), expected)


def test_dates_and_intervals():
    series = pd.Series(SERIES["noisy"], pd.date_range("2020-01-01", periods=300))
    assert ec.LRNN().fit(series).forecast(2).index[0] == pd.Timestamp("2020-10-27")
    result = ec.LRNN().fit(SERIES["noisy"]).forecast(5, level=90)
    assert_allclose(result["forecast-hi-90"] - result["forecast"], 0.05 * 1.645, rtol=0.6)


def test_bad_input_leaves_the_model_as_it_was():
    with pytest.raises(NotFittedError):
        ec.LRNN().predict(WAVES)
    model = ec.LRNN().fit(WAVES)
    expected, holed = model.forecast(3), np.where(T == 7, np.nan, WAVES)
    for call in (model.fit, model.predict, model.update, lambda x: model.forecast(1, history=x)):
        with pytest.raises(ValueError, match="NaN at row 7, column 0"):
            call(holed)
    with pytest.raises(ValueError, match="at least 6 rows"):
        model.fit(WAVES[:5])
    with pytest.raises(ValueError, match="no exog"):
        model.fit(WAVES, exog=T)
    with pytest.raises(ValueError, match="bytes"):
        model.predict(WAVES, generative_steps=10**12)
    assert_array_equal(model.forecast(3), expected)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("reservoir_size", 0),
        ("reservoir_size", 10**6),
        ("tolerance", 0),
        ("init", "svd"),
        ("cluster_distance", -1),
        ("channels", [1]),
        ("random_state", -1),
    ],
)
def test_bad_settings_are_named(name, value):
    with pytest.raises(ValueError, match=name):
        ec.LRNN(**{name: value}).fit(WAVES)


def test_interrupt_leaves_the_model_as_it_was():
    model, long = ec.LRNN().fit(WAVES), np.arange(3e6) % 50
    expected = model.forecast(3)
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_REAL, 0.2)
            model.fit(long)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)
    assert_array_equal(model.forecast(3), expected)


def test_scikit_learn_checks():
    unordered = ["check_methods_sample_order_invariance", "check_methods_subset_invariance"]
    expected = dict.fromkeys(unordered, "rows are in time order")
    expected["check_fit1d"] = "a 1-D array is a series"
    check_estimator(ec.LRNN(), expected_failed_checks=expected, on_skip=None)


@pytest.mark.parametrize("x", [T % 10, T // 20 % 2, T % 40 == 35])
def test_rows_that_follow_whole_periods_are_not_taken_for_a_replay(x):
    assert_allclose(ec.LRNN().fit(x[:200]).predict(x[200:-1]), x[201:], atol=1e-6)
    model = ec.LRNN().fit(x[:203])
    assert_allclose(model.predict(x[:203])[120:], x[121:204], atol=1e-6)


@pytest.mark.parametrize(
    "curve",
    [
        lambda t: 1 / (1 + np.exp((200 - t) / 30)),
        lambda t: np.exp(-(((t - 200) / 60) ** 2)),
        lambda t: np.sin(t**2 / 3000),
    ],
)
def test_modes_that_only_approximate_a_curve_do_not_run_away(curve):
    forecast = ec.LRNN().fit(curve(T)).forecast(300)
    assert np.abs(forecast).max() < 5 * np.ptp(curve(T))


@pytest.mark.parametrize("curve", [lambda t: t**2.5, lambda t: 1.02**t + 1.01**t + np.sin(t)])
def test_true_growth_is_followed(curve):
    assert_allclose(ec.LRNN().fit(curve(T)).forecast(300), curve(T + 300), rtol=1e-3)


def test_frames_are_read_by_column_name():
    frame = pd.DataFrame({"a": WAVES, "b": np.cos(T)}, pd.date_range("2020", periods=300))
    model, swapped = ec.LRNN().fit(frame[:200]), frame[["b", "a"]]
    assert model.score(swapped[200:]) == pytest.approx(1)
    assert_allclose(model.predict(swapped[200:201]), frame[201:202], atol=1e-8)
    assert_allclose(model.step(swapped.iloc[200]), frame.iloc[201], atol=1e-8)
    dated = frame.reset_index()
    assert ec.LRNN().fit(dated[:200]).score(dated[200:]) == pytest.approx(1)


def test_several_sequences_are_scored_together():
    model, parts = ec.LRNN().fit(WAVES), [WAVES[:100, None], WAVES[150:, None]]
    truth = np.vstack([part[1:] for part in parts])
    errors = truth - np.vstack(model.predict([part[:-1] for part in parts]))
    assert model.score(parts) == pytest.approx(1 - np.mean(errors**2) / truth.var())


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_a_filter_does_not_depend_on_the_units_of_y(unit):
    y = np.convolve(NOISE, [0, 1, -2])[:300]
    model = ec.LRNN().fit(NOISE[:200], unit * y[:200])
    assert model.window_ == 3
    assert_allclose(model.predict(NOISE[200:]) / unit, y[200:], atol=1e-9)
    assert 0 < model.rmse_ < unit
