"""Forecasts of dated series, against the values that made them."""

import numpy as np
import pandas as pd
import pytest

import echocast as ec
from echocast.calendar.wrapper import explain

WEEK = np.array([1, 1, 1, 1, 1.1, 0.6, 0.5])


def year(dates):
    return np.sin(2 * np.pi * (dates - pd.Timestamp("2000-02-10")).days.to_numpy() / 365.2425)


def christmas(dates):
    return (dates.month == 12) & (dates.day >= 24)


def office(dates):
    return 20 + 80 * ((dates.hour >= 8) & (dates.hour < 17) & (dates.day_of_week < 5))


def fitted(truth, dates, horizon, noise=2, seed=0):
    values = truth + np.random.default_rng(seed).normal(0, noise, len(dates)) * (truth != 0)
    return ec.AutoForecaster().fit(pd.Series(values, dates)[:-horizon])


def errors(model, truth, horizon, **options):
    return np.abs(np.ravel(model.forecast(horizon, **options)) - np.asarray(truth)[-horizon:])


def seasons(model):
    return set(model.season_lengths_)


@pytest.mark.parametrize(
    ("freq", "rows", "horizon"),
    [("D", 730, 365), ("D", 913, 180), ("B", 560, 260), ("W", 110, 52), ("6h", 3000, 700)],
)
@pytest.mark.parametrize("seed", [0, 1])
def test_the_yearly_cycle_from_two_years_on(freq, rows, horizon, seed):
    dates = pd.date_range(f"{2018 + seed}-03-05", periods=rows + horizon, freq=freq)
    truth = 100 + 20 * year(dates)
    model = fitted(truth, dates, horizon, seed=seed)
    assert errors(model, truth, horizon).mean() < 1.5
    assert not seasons(model) & {7, 30, 31, 61}


def test_a_cycle_that_multiplies_a_trend_and_a_week():
    dates = pd.date_range("2019-01-01", periods=1200)
    truth = np.linspace(100, 200, 1200) * WEEK[dates.day_of_week] * (1 + 0.3 * year(dates))
    assert errors(fitted(truth, dates, 90), truth, 90).mean() < 4


def test_a_level_shift_does_not_bend_the_cycle():
    dates = pd.date_range("2019-01-01", periods=1100)
    truth = 100 + 10 * year(dates) + 80 * (np.arange(1100) > 400)
    assert "cycle from -10" in explain(fitted(truth, dates, 1, 0.05)._position.core, 0)


@pytest.mark.parametrize(
    ("freq", "rule", "words"),
    [
        ("D", lambda d: 500 * (d.day == 1), "day 1 of"),
        ("D", lambda d: 200 * d.is_month_end, "the last day of"),
        ("D", lambda d: 60 * (d.day == 15) - 40 * (d.day == 25), "day 25 of"),
        ("D", lambda d: 200 * (d + pd.offsets.BMonthEnd(0) == d), "last business day"),
        ("B", lambda d: 200 * d.is_month_end, "last business day"),
        ("3h", lambda d: 500 * (d.day == 1), "day 1 of"),
    ],
)
@pytest.mark.parametrize(("days", "seed"), [(300, 0), (800, 1), (1500, 2)])
def test_days_of_the_month(freq, rule, words, days, seed):
    dates = pd.date_range(end="2024-04-05", periods=days * (8 if freq == "3h" else 1), freq=freq)
    truth = 100 + rule(dates)
    model = fitted(truth, dates, 100, seed=seed)
    assert errors(model, truth, 100).max() < 5
    assert words in explain(model._position.core, 0)
    assert not seasons(model) & {7, 30, 31, 61}


@pytest.mark.parametrize("share", [0.2, 0])
@pytest.mark.parametrize("years", [2, 3, 5])
@pytest.mark.parametrize("horizon", [60, 18, 10])  # from before, within and just after the run
def test_the_last_week_of_the_year(share, years, horizon):
    dates = pd.date_range(f"{2024 - years}-01-01", "2025-01-10")
    truth = 100 * WEEK[dates.day_of_week] * np.where(christmas(dates), share, 1)
    model = fitted(truth, dates, horizon, seed=years)
    assert errors(model, truth, horizon).max() < 6  # three times the noise
    assert model.forecast(horizon, level=99).to_numpy().min() >= 0


@pytest.mark.parametrize("end", [2023, 2024, 2025])
def test_a_peak_keeps_its_date_across_leap_years(end):
    dates = pd.date_range(f"{end - 3}-01-01", f"{end}-12-31")
    truth = 100 + 10 * year(dates) + 150 * ((dates.month == 12) & (dates.day == 24))
    assert errors(fitted(truth, dates, 330, seed=end), truth, 330).max() < 6


@pytest.mark.parametrize("share", [0.2, 0])
def test_a_month_of_closure(share):
    dates = pd.date_range("2021-01-01", "2024-09-30")
    truth = 100 * WEEK[dates.day_of_week] * np.where(dates.month == 8, share, 1)
    assert errors(fitted(truth, dates, 90), truth, 90).max() < 6


def test_what_regressors_explain_is_left_to_them():
    dates, rng = pd.date_range("2019-01-01", periods=1200), np.random.default_rng(0)
    exog = np.c_[10 * year(dates) + rng.normal(0, 3, 1200), christmas(dates)]
    series = pd.Series(200 + exog @ [3, -80] + rng.normal(0, 2, 1200), dates)
    assert not explain(ec.AutoForecaster().fit(series, exog=exog)._position.core, 0)
    core = ec.AutoForecaster().fit(series + 50 * (dates.day == 1), exog=exog)._position.core
    assert explain(core, 0).count(" on ") == 1


@pytest.mark.parametrize(
    ("zone", "freq", "change"),
    [
        ("Europe/Berlin", "h", "2024-03-31"),
        ("Europe/Berlin", "h", "2024-10-27"),
        ("America/New_York", "30min", "2023-11-05"),
        ("Australia/Adelaide", "h", "2023-10-01"),
    ],
)
@pytest.mark.parametrize("days_after", [25, 2, -3])
def test_the_shape_follows_the_local_clock(zone, freq, change, days_after):
    end = pd.Timestamp(change, tz=zone) + pd.Timedelta(days=days_after + 7)
    horizon = pd.Timedelta(days=7) // pd.Timedelta(1 if freq == "h" else 0.5, "h")
    dates = pd.date_range(end=end, periods=11 * horizon, freq=freq)
    model = fitted(office(dates), dates, horizon)
    assert errors(model, office(dates), horizon).max() < 6
    bounds = model.forecast(horizon, level=80).to_numpy()
    assert np.abs(bounds - office(dates)[-horizon:, None]).max() < 12


def test_sunshine_ignores_the_clocks():
    dates = pd.date_range("2024-02-01", "2024-04-25", freq="h", tz="Europe/Berlin")
    truth = 100 + 80 * np.sin(np.arange(len(dates)) * np.pi / 12)
    assert errors(fitted(truth, dates, 48), truth, 48).max() < 4


@pytest.fixture(scope="module")
def panel():
    """Series that end apart, with an effect each or none, and their true values."""
    rng, parts = np.random.default_rng(0), []
    for name, end, rule in [
        ("a", "2024-04-10", lambda d: office(d) + 300 * (d.day == 1)),
        ("b", "2024-04-03", office),
        ("c", "2024-05-02", lambda d: office(d) * ~d.is_month_end),
    ]:
        dates = pd.date_range("2023-08-01", end, freq="h", tz="Europe/Berlin")
        y = rule(dates) * rng.normal(1, 0.01, len(dates))
        parts.append(pd.DataFrame({"unique_id": name, "ds": dates, "y": y}))
    frame = pd.concat(parts, ignore_index=True)
    future = frame.groupby("unique_id").tail(300)
    past = frame.drop(future.index)
    return ec.AutoForecaster().fit(past), past, future


def test_a_panel_and_histories_of_some_of_its_series(panel):
    model, past, future = panel
    np.testing.assert_allclose(model.forecast(300)["forecast"], future["y"], rtol=0.05)
    history = past[past["unique_id"] != "b"].groupby("unique_id").tail(1500)
    truth = future[future["unique_id"] != "b"]["y"]
    np.testing.assert_allclose(model.forecast(300, history=history)["forecast"], truth, rtol=0.06)


def test_a_saved_model_forecasts_alike(panel, tmp_path):
    panel[0].save(tmp_path / "model")
    assert (
        ec.load(tmp_path / "model").forecast(50, level=80).equals(panel[0].forecast(50, level=80))
    )


@pytest.mark.parametrize(("first", "end"), [(0, 600), (0, 677), (580, 615)])
def test_a_history_that_holds_the_last_rows_needs_no_dates(first, end, tmp_path):
    dates = pd.date_range("2022-01-01", periods=700)
    y = pd.Series(np.random.default_rng(0).normal(100, 5, 700) + 500 * (dates.day == 1), dates)
    ec.AutoForecaster().fit(y[:590]).update(y[590:600]).save(tmp_path / "model")
    model, history = ec.load(tmp_path / "model"), y[first:end]
    forecast = model.forecast(31, history=history.to_numpy())
    assert forecast.max() > 550
    np.testing.assert_allclose(forecast, model.forecast(31, history=history))


def test_a_history_that_cannot_be_dated_gets_no_effects_and_a_warning():
    dates = pd.date_range("2022-01-01", periods=600)
    model = fitted(100 + 500 * (dates.day == 1), dates, 1)
    with pytest.warns(ec.frames.DataWarning, match="no dates.*lacks the calendar effects"):
        assert errors(model, np.full(40, 100), 40, history=np.full(90, 100.0)).max() < 3
