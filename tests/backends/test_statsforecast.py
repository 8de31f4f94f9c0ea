import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

import echocast as ec
from echocast.statsforecast import EchocastModel

pytest.importorskip("statsforecast")
from statsforecast import StatsForecast
from statsforecast.models import SeasonalNaive


def shops(months=72):
    rng, dates = np.random.default_rng(0), pd.date_range("2015-01", periods=months, freq="MS")
    frames = []
    for name, size in [("north", 100), ("south", 3000)]:
        price = rng.uniform(1, 3, months)
        y = size * (1 + 0.2 * (dates.month == 12) - 0.1 * price + rng.normal(0, 0.01, months))
        frames.append(pd.DataFrame({"unique_id": name, "ds": dates, "y": y, "price": price}))
    return pd.concat(frames, ignore_index=True)


@pytest.mark.parametrize("refit", [True, False])
def test_cross_validation_equals_our_backtest(refit):
    panel, model = shops(), ec.AutoForecaster(season_length=12)
    theirs = StatsForecast([SeasonalNaive(12), EchocastModel(model)], "MS").cross_validation(
        6, panel, n_windows=2, step_size=6, level=[95, 80], refit=refit
    )
    ours = ec.backtest(model, panel, 6, 2, level=[80, 95], refit=refit).to_frame()
    both = theirs.merge(ours, on=["unique_id", "cutoff", "ds"], suffixes=("", " ours"))
    assert len(both) == 24
    for suffix in ["", "-lo-95", "-lo-80", "-hi-80", "-hi-95"]:
        assert_allclose(both[f"AutoForecaster{suffix}"], both[f"AutoForecaster{suffix} ours"])
    errors = both[["AutoForecaster", "SeasonalNaive"]].sub(both["y"], axis=0).abs().mean()
    assert errors["AutoForecaster"] < errors["SeasonalNaive"] / 2


@pytest.mark.parametrize("model", [ec.ESN(20), ec.NGRC(), ec.DirectForecaster(6), ec.LRNN()])
def test_fit_then_predict_and_forecast_equal_our_call(model):
    panel = shops(206)
    past, future = panel.groupby("unique_id").head(200), panel.groupby("unique_id").tail(6)
    runner, known = StatsForecast([EchocastModel(model, "ours")], "MS"), future.drop(columns="y")
    predicted = runner.fit(past).predict(6, known, level=[80.5])
    assert predicted.equals(runner.forecast(6, past, known, level=[80.5]))

    y, price = panel[["y", "price"]].to_numpy()[-206:].T
    before, after = (None, None) if isinstance(model, ec.LRNN) else (price[:200], price[200:])
    own = clone(model).fit(y[:200], exog=before).forecast(6, exog=after, level=80.5)
    assert_array_equal(predicted["ours"][6:], own["forecast"])
    assert_array_equal(predicted["ours-hi-80.5"][6:], own["forecast-hi-80.5"])


def test_in_sample_values_are_refused():
    with pytest.raises(ValueError, match="fitted=True"):
        EchocastModel().forecast(np.arange(30.0), 3, fitted=True)
