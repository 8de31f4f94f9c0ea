"""Every real forecaster behind the frames, intervals and backtests."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import echocast as ec

HOURS = pd.date_range("2024-01-01", periods=500, freq="h", tz="Europe/Berlin")
NOISE = np.random.default_rng(0).normal(0, 0.3, 500)
LOAD = pd.Series(20 + 5 * np.sin(np.arange(500) * np.pi / 12) + NOISE, HOURS, name="load")
PANEL = pd.concat(
    pd.DataFrame({"unique_id": size, "ds": HOURS, "y": LOAD.array * size}) for size in (1, 1000)
)


@pytest.fixture(params=["AutoForecaster", "ESN", "NGRC", "LRNN"])
def model(request):
    options = {"ESN": {"reservoir_size": 50}, "NGRC": {"k": 12, "p": 1}}
    return getattr(ec, request.param)(**options.get(request.param, {}))


def test_dated_intervals_survive_saving(model, tmp_path):
    result = model.fit(LOAD[:452]).forecast(48, level=80)
    assert result.index.equals(HOURS[452:])
    assert 0.55 < LOAD[452:].between(result["forecast-lo-80"], result["forecast-hi-80"]).mean() < 1
    model.save(tmp_path / "model")
    assert ec.load(tmp_path / "model").forecast(48, level=80).equals(result)


def test_a_panel_survives_saving(model, tmp_path):
    result = model.fit(PANEL).forecast(6, level=80)
    assert result.unique_id.tolist() == [1] * 6 + [1000] * 6
    np.testing.assert_allclose(result.forecast[6:], 1000 * result.forecast[:6], rtol=0.02)
    model.save(tmp_path / "model")
    assert ec.load(tmp_path / "model").forecast(6, level=80).equals(result)


def test_dask_partitions_give_the_same_forecast():
    model = ec.AutoForecaster().fit(dd.from_pandas(PANEL.reset_index(drop=True), 5))
    result = model.forecast(3).compute().sort_values(["unique_id", "ds"], ignore_index=True)
    pd.testing.assert_frame_equal(result, ec.AutoForecaster().fit(PANEL).forecast(3))


@pytest.mark.parametrize("data", [LOAD, PANEL], ids=["series", "panel"])
def test_a_backtest_beats_persistence(model, data):
    scores = ec.backtest(model, data, 24, 2).scores
    assert scores[type(model).__name__]["mase"] < scores["persistence"]["mase"] / 3
