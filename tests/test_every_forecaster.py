"""The behaviour that the shell gives, run over every forecaster."""

import pickle

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

import echocast as ec
from toy_forecasters import Drift

HOURS = pd.date_range("2024-01-01", periods=500, freq="h", tz="Europe/Berlin")
NOISE = np.random.default_rng(0).normal(0, 0.3, 500)
LOAD = pd.Series(20 + 5 * np.sin(np.arange(500) * np.pi / 12) + NOISE, HOURS, name="load")
PANEL = pd.concat(
    [pd.DataFrame({"unique_id": size, "ds": HOURS, "y": LOAD.array * size}) for size in (1, 1000)],
    ignore_index=True,
)
WAVE = np.sin(np.arange(600) / 5)

REAL = [
    ec.AutoForecaster(),
    ec.ESN(50),
    ec.EnhancedESN_FAN(reservoir_size=50, fan_terms=0, poly_order=1, ridge_alpha=1e-3),
    ec.NGRC(k=12, p=1),
    ec.FeatureModel([ec.NGReservoir(k=12, p=1), ec.Reservoir(8)]),
    ec.ESN(12, layers=2),
    ec.LRNN(),
    ec.DirectForecaster(24),
]


def each(models):
    @pytest.fixture(params=models, ids=lambda model: type(model).__name__)
    def fixture(request):
        return clone(request.param)

    return fixture


model, real = each([*REAL, Drift()]), each(REAL)
updater = each([own for own in [*REAL, Drift()] if hasattr(own, "update")])
predictor = each([own for own in REAL if hasattr(own, "predict")])


def test_at_most_two_classes_of_ours_lie_above(model):
    assert sum(kind.__module__.startswith("echocast") for kind in type(model).__mro__[1:]) <= 2


def test_the_shapes_follow_the_data(model):
    series = LOAD.to_numpy()
    with pytest.raises(NotFittedError):
        model.forecast(3)
    assert model.fit(series).forecast(3).shape == (3,)
    assert model.fit(series[:, None]).forecast(3).shape == (3, 1)
    assert model.forecast(3, history=series.reshape(2, 250, 1)).shape == (2, 3, 1)


def test_the_training_data_as_history_changes_nothing(model):
    expected = model.fit(LOAD).forecast(5)
    pd.testing.assert_series_equal(model.forecast(5, history=LOAD), expected, rtol=1e-6)


def test_only_fit_applies_the_arguments_and_a_failed_one_changes_nothing(model):
    expected, state = model.fit(LOAD).forecast(5, level=80), pickle.dumps(model)
    with pytest.raises(ValueError, match="infinity"):
        model.fit(np.r_[LOAD, np.inf])
    assert pickle.dumps(model) == state
    model.set_params(**dict.fromkeys(model.get_params(deep=False).keys() - {"n_jobs"}, -1))
    assert model.forecast(5, level=80).equals(expected)


def test_dated_intervals_survive_saving(model, tmp_path):
    result = model.fit(LOAD[:452]).forecast(48, level=80)
    assert result.index.equals(HOURS[452:])
    assert LOAD[452:].between(result["forecast-lo-80"], result["forecast-hi-80"]).mean() > 0.55
    model.save(tmp_path / "model")
    assert ec.load(tmp_path / "model").forecast(48, level=80).equals(result)


def test_a_panel_survives_saving(model, tmp_path):
    result = model.fit(PANEL).forecast(6, level=80)
    assert result.unique_id.tolist() == [1] * 6 + [1000] * 6
    np.testing.assert_allclose(result.forecast[6:], 1000 * result.forecast[:6], rtol=0.02)
    assert "forecast" in dir(model)
    model.save(tmp_path / "model")
    assert ec.load(tmp_path / "model").forecast(6, level=80).equals(result)


def test_the_history_of_a_panel_is_matched_by_id(model):
    expected = model.fit(PANEL).forecast(3).forecast[3:]
    np.testing.assert_allclose(model.forecast(3, history=PANEL[500:]).forecast, expected, 1e-6)
    with pytest.raises(ValueError, match="series 7, which was not fitted"):
        model.forecast(3, history=PANEL[500:].assign(unique_id=7))


def test_dask_partitions_give_the_same_forecast(model):
    lazy = model.fit(dd.from_pandas(PANEL, 5)).forecast(3)
    result = lazy.compute().sort_values(["unique_id", "ds"], ignore_index=True)
    pd.testing.assert_frame_equal(result, model.fit(PANEL).forecast(3))


@pytest.mark.parametrize("data", [LOAD, PANEL], ids=["series", "panel"])
def test_a_backtest_beats_persistence(real, data):
    scores = ec.backtest(real, data, 24, 2).scores
    assert scores[type(real).__name__]["mase"] < scores["persistence"]["mase"] / 3


def test_an_update_moves_the_forecast_and_its_dates(updater):
    expected = updater.fit(LOAD[:400]).forecast(5, history=LOAD[:450])
    pd.testing.assert_series_equal(updater.update(LOAD[400:450]).forecast(5), expected, rtol=1e-6)
    fills = isinstance(updater, ec.AutoForecaster)
    with pytest.warns(match="10 absent") if fills else pytest.raises(ValueError, match="is due"):
        updater.update(LOAD[460:])


@pytest.mark.parametrize("start", [499, 500])
def test_new_rows_may_start_with_the_last_y_or_after_it(predictor, start):
    def fitted():
        return predictor.fit(WAVE[:499], WAVE[1:500])

    close = {"rtol": 0, "atol": 5e-3}
    np.testing.assert_allclose(fitted().predict(WAVE[start:520]), WAVE[start + 1 : 521], **close)
    np.testing.assert_allclose(fitted().update(WAVE[start:503]).forecast(3), WAVE[503:506], **close)
    np.testing.assert_allclose(fitted().step(WAVE[start]), WAVE[start + 1], **close)
    np.testing.assert_allclose(fitted().predict(WAVE[498:499], 3), WAVE[499:502], **close)


def test_with_y_dates_must_be_in_order(predictor):
    with pytest.raises(ValueError, match="time order"):
        predictor.fit(LOAD[::-1], LOAD[::-1] ** 2)


@pytest.mark.parametrize("growing", [ec.NGRC(k=1, p=1, ridge_alpha=0), ec.LRNN()], ids=type)
def test_an_overflow_is_a_divergence_error(growing):
    with pytest.raises(ec.DivergenceError, match="at step"):
        growing.fit(1.1 ** np.arange(60)).forecast(10_000)
