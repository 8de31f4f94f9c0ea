"""Calls in the orders and forms that users mix them in."""

import copy

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import echocast as ec

WAVE = np.sin(np.arange(1100) / 5)


def esn(**options):
    return ec.ESN(50, ridge_alpha=1e-4, **options)


@pytest.fixture
def frame(lorenz):
    return pd.DataFrame(lorenz[:1300], pd.date_range("2020", periods=1300), list("xyz"))


def test_rows_that_open_at_rest_are_no_replay():
    t = np.arange(2100)
    u = (t % 100 // 10 == 5) * np.repeat(np.random.default_rng(0).uniform(0.5, 1.5, 21), 100)
    model = esn().fit(u[:1960], lfilter([0.1], [1, -0.97], u[:1960]))
    np.testing.assert_allclose(
        model.predict(u[1960:]), model.predict(u[1960:], history=u[:1960]), atol=1e-8
    )


def test_a_tuned_model_replays_its_training_data_sanely(lorenz):
    for rows in (lorenz[:3000], lorenz[:3000, 0], lorenz[:3000].reshape(6, 500, 3)):
        assert ec.ESN(200).fit(rows).score(rows) > 0.97


def test_no_constant_means_none_in_the_datas_units():
    model = ec.NGRC(k=1, ridge_alpha=0, include_constant=False).fit(ec.datasets.logistic(250))
    np.testing.assert_allclose(np.ravel(list(model.coefficients().values())), [0, 3, -4], atol=1e-9)


def test_defaults_follow_steady_growth():
    x = 100 * 1.01 ** np.arange(210)
    np.testing.assert_allclose(ec.NGRC().fit(x[:200]).forecast(10), x[200:], rtol=1e-4)


@pytest.mark.parametrize("start", [499, 500])
def test_new_rows_may_start_with_the_last_y_or_after_it(start):
    def model():
        return esn().fit(WAVE[:499], WAVE[1:500])

    np.testing.assert_allclose(model().predict(WAVE[start:520]), WAVE[start + 1 : 521], atol=1e-3)
    np.testing.assert_allclose(
        model().update(WAVE[start:503]).forecast(3), WAVE[503:506], atol=1e-3
    )
    assert model().step(WAVE[start]) == pytest.approx(WAVE[start + 1], abs=1e-3)
    more = model().partial_fit(WAVE[start:999], WAVE[start + 1 : 1000])
    np.testing.assert_allclose(more.forecast(9), WAVE[1000:1009], atol=1e-3)


def test_a_first_chunk_at_rest_does_not_decide_what_y_is():
    u = np.r_[np.zeros(50), np.random.default_rng(0).normal(size=300)]
    y = np.r_[0, u[:-1]] ** 2
    model = ec.NGRC(ridge_alpha=0).partial_fit(u[:50], y[:50]).partial_fit(u[50:300], y[50:300])
    np.testing.assert_allclose(model.predict(u[300:]), y[300:], atol=1e-9)


def test_intervals_survive_updates_and_keep_to_the_bounds():
    model = esn(output_bounds=(-0.9, None)).fit(WAVE[:500])
    for start in range(500, 1000, 50):
        model.update(WAVE[start : start + 7]).partial_fit(WAVE[start + 7 : start + 50])
    result = model.forecast(40, level=95)
    assert result["forecast-lo-95"].min() == -0.9
    assert (result["forecast-hi-95"] - result["forecast"]).max() < 2


def test_frames_are_matched_by_name(frame):
    shuffled = frame[["z", "y", "x"]]
    expected = esn().fit(frame[:1000]).predict(frame[1000:1001])[0]
    for row in (shuffled.iloc[1000], shuffled.iloc[[1000]]):
        np.testing.assert_allclose(esn().fit(frame[:1000]).step(row), expected)
    with pytest.raises(ValueError, match="is due"):
        esn().fit(frame[:1000]).step(frame.iloc[[1200]])
    with pytest.raises(ValueError, match="same columns"):
        esn().fit([frame, shuffled])
    for series in (frame.x, frame.x.to_numpy()):
        model = esn().fit(series[:500], exog=frame[["y", "z"]][:500])
        for call, count in [
            (lambda e, m=model: m.predict(frame.x[500:503], exog=e), 4),
            (lambda e, m=model: m.forecast(3, exog=e), 3),
        ]:
            np.testing.assert_array_equal(
                *(call(frame[names][500 : 500 + count]) for names in (["y", "z"], ["z", "y"]))
            )


def test_frames_with_y(frame):
    X, y = frame[["x"]], frame[["y", "z"]]
    model, plain = esn().fit(X[:1000], y[:1000]), esn().fit(X.values[:1000], y.values[:1000])
    np.testing.assert_array_equal(
        model.forecast(2, history=X[1000:]), plain.forecast(2, history=X.values[1000:])
    )
    model.partial_fit(X[1000:], y[["z", "y"]][1000:])
    np.testing.assert_array_equal(
        model.coef_, plain.partial_fit(X.values[1000:], y.values[1000:]).coef_
    )
    with pytest.raises(ValueError, match="time order"):
        esn().fit(X[::-1], y[::-1])


def test_a_long_frame_brings_its_own_regressors(frame):
    long = pd.DataFrame({"ds": frame.index, "y": frame.x.values, "price": frame.y.values})
    model, plain = (
        esn().fit(long[:500]),
        esn().fit(long.y.values[:500], exog=long.price.values[:500]),
    )
    expected = plain.predict(long.y.values[500:510], exog=long.price.values[500:511])
    np.testing.assert_allclose(model.predict(long[500:510], exog=long[510:511]), expected)
    assert model.step(long[500:501], exog=long.price[501:502]) == pytest.approx(expected[0])


def test_far_rows_are_refused_before_they_change_the_model(lorenz):
    model = ec.NGRC().fit(lorenz[:500])
    model.step(lorenz[500])
    before, far = model.forecast(3), np.array([1e200, 1, 1])
    for call in (
        lambda: model.step(far),
        lambda: model.update([far]),
        lambda: model.partial_fit([far]),
    ):
        with pytest.raises(ValueError, match="standard deviations"):
            call()
    np.testing.assert_array_equal(model.forecast(3), before)


def test_a_shallow_copy_steps_apart(lorenz):
    model = esn().fit(lorenz[:500])
    for row in lorenz[500:503]:
        twin, before = copy.copy(model), model.forecast(3)
        twin.step(lorenz[900])
        np.testing.assert_array_equal(model.forecast(3), before)
        twin, before = copy.copy(model), model.forecast(3)
        model.step(row)
        np.testing.assert_array_equal(twin.forecast(3), before)


def test_a_panel_model_refuses_more_training():
    panel = pd.DataFrame(
        {"unique_id": np.repeat([1, 2], 100), "ds": np.tile(np.arange(100), 2), "y": WAVE[:200]}
    )
    with pytest.raises(ValueError, match="only forecast"):
        esn().fit(panel).partial_fit(WAVE)


def test_pandas_arguments_can_be_saved(frame, tmp_path):
    model = esn(input_stats=(frame.mean(), frame.std())).fit(frame)
    model.save(tmp_path / "model")
    pd.testing.assert_frame_equal(ec.load(tmp_path / "model").forecast(3), model.forecast(3))
