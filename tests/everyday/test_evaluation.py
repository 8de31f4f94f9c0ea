from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pytest
from utilsforecast import losses

import echocast as ec
from echocast.frames import DataWarning
from toy_forecasters import Drift

MONTHS = pd.date_range("2010", periods=80, freq="ME")
NOISE = np.random.default_rng(0).normal(size=(2, 80))
VALUES = 50 + 10 * np.sin(np.arange(80) * np.pi / 6) + NOISE
PANEL = pd.DataFrame(
    {"unique_id": np.repeat(["a", "b"], 80), "ds": np.tile(MONTHS, 2), "y": VALUES.ravel()}
)


def test_windows_and_baselines():
    result = ec.backtest(Drift(1), np.arange(20.0), 3, 2, step=4, season_length=2)
    assert result.actual.tolist() == [[13, 14, 15], [17, 18, 19]]
    assert result.forecasts["Drift"].tolist() == result.actual.tolist()
    assert result.forecasts["persistence"].tolist() == [[12] * 3, [16] * 3]
    assert result.forecasts["seasonal_naive"].tolist() == [[11, 12, 11], [15, 16, 15]]
    assert result.error_by_horizon()["persistence"].tolist() == [1, 2, 3]
    assert result.scores["persistence"]["mase"] == 1
    assert all(name in str(result) for name in result.scores)
    assert result.to_frame()["cutoff"].tolist() == [-7] * 3 + [-3] * 3


@pytest.mark.parametrize("convert", [lambda frame: frame, pl.from_pandas])
def test_scores_agree_with_utilsforecast(convert):
    result = ec.backtest(Drift(), convert(PANEL), 6, 1)
    assert result.season_length == 12
    table = pl.DataFrame(result.to_frame())
    assert table["ds"].to_list() == 2 * list(MONTHS[-6:])
    assert set(table["cutoff"]) == {MONTHS[-7]}
    mase = partial(
        losses.mase, seasonality=12, train_df=pl.from_pandas(PANEL[PANEL.ds < MONTHS[-6]])
    )
    for name, scores in result.scores.items():
        for key, loss, factor in (
            ("mae", losses.mae, 1),
            ("smape", losses.smape, 200),
            ("mase", mase, 1),
        ):
            assert scores[key] == pytest.approx(
                factor * loss(table.drop("cutoff"), [name])[name].mean()
            )


def test_the_season_of_an_array_comes_from_its_values():
    assert ec.backtest(Drift(), VALUES[0], 4).season_length == 12
    assert ec.backtest(Drift(), NOISE[0], 4).season_length == 1


def test_filled_values_neither_leak_nor_count():
    series = np.array([1, 2, 3, np.nan, 1000, np.nan, 5])
    with pytest.warns(DataWarning):
        result = ec.backtest(Drift(), series, 3, 1, season_length=1)
    assert result.forecasts["Drift"].tolist() == [[3, 3, 3]]
    assert result.scores["Drift"]["mae"] == (997 + 2) / 2


def test_channels_regressors_and_coverage():
    result = ec.backtest(Drift(), VALUES.T, 2, 10, exog=np.ones(80), level=[50, 99])
    assert result.actual.shape == (10, 2, 2)
    np.testing.assert_allclose(result.forecasts["Drift"], result.forecasts["persistence"] + 1)
    assert 25 < result.coverage[50] < 75 < result.coverage[99]


@pytest.mark.parametrize(("rows", "why"), [(5, "it has 5 rows"), (20, "30 rows are needed")])
def test_a_short_series_is_left_out_for_every_model(rows, why):
    with pytest.warns(DataWarning, match=why):
        result = ec.backtest(Drift(min_rows=30), PANEL[: 80 + rows], 4, 2)
    assert result.scores == ec.backtest(Drift(), PANEL[:80], 4, 2).scores


def test_too_many_windows():
    with pytest.raises(ValueError, match="it has 80 rows, and 9 windows of 10 need 92"):
        ec.backtest(Drift(), VALUES[0], 10, 9)


def test_several_models_share_the_windows_and_the_series():
    models = {"flat": Drift(), "rising": Drift(1, min_rows=30)}
    with pytest.warns(DataWarning, match="30 rows are needed"):
        result = ec.backtest(models, PANEL[:100], 4, 2)
    assert list(result.scores) == ["flat", "rising", "persistence", "seasonal_naive"]
    np.testing.assert_allclose(
        result.forecasts["rising"][0] - result.forecasts["flat"][0], [[1, 2, 3, 4]] * 2
    )
    for bad in {}, {"persistence": Drift()}, {"a": "Drift"}:
        with pytest.raises(ValueError, match="name"):
            ec.backtest(bad, VALUES[0], 4)


def test_without_refit_the_first_model_sees_the_later_rows():
    model = ec.NGRC(k=3, p=1, ridge_alpha=1)
    result = ec.backtest(model, VALUES[0], 5, 3, refit=False).forecasts["NGRC"]
    fitted = model.fit(VALUES[0, :65])
    expected = [fitted.forecast(5, history=VALUES[0, :end]) for end in (65, 70, 75)]
    np.testing.assert_allclose(result, expected)


def test_pinball_loss_and_bounds_agree_with_utilsforecast():
    result = ec.backtest(Drift(), PANEL, 6, 2, level=80, quantiles=[0.25])
    table, shares = result.to_frame(), {"lo-80": 0.1, "hi-80": 0.9, "q-25": 0.25}
    each = [
        losses.quantile_loss(table, {"m": f"Drift-{key}"}, q).m.mean() for key, q in shares.items()
    ]
    assert result.scores["Drift"]["pinball"] == pytest.approx(np.mean(each))
    inside = table.y.between(table["Drift-lo-80"], table["Drift-hi-80"]).mean()
    assert result.coverage[80] == result.scores["Drift"]["in-80"] == pytest.approx(100 * inside)


def test_the_baselines_intervals_hold_on_a_random_walk():
    walks = np.random.default_rng(0).normal(size=(300, 100)).cumsum(axis=0)
    scores = ec.backtest(Drift(), walks, 8, 5, level=80, season_length=1).scores
    assert scores["persistence"]["in-80"] == pytest.approx(80, abs=3)


def test_each_season_has_a_baseline():
    hours = pd.date_range("2024-01-01", periods=24 * 35, freq="h")
    load = pd.Series(10.0 + hours.hour * (hours.day_of_week < 5), hours)
    for series in load, load.to_numpy():
        scores = ec.backtest(Drift(), series, 168, 1).scores
        assert scores["seasonal_naive_168"]["mae"] == 0 < scores["seasonal_naive"]["mae"]
