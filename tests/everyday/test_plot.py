import matplotlib
import numpy as np
import pandas as pd
import polars as pl
import pytest
from matplotlib import pyplot

import echocast as ec
from toy_forecasters import Drift

matplotlib.use("agg")
DAYS = pd.date_range("2024-01-01", periods=60)
WALKS = np.random.default_rng(0).normal(size=(60, 2)).cumsum(axis=0)
WIDE = pd.DataFrame(WALKS, DAYS, ["cost $_$", "b"])
PANEL = WIDE.reset_index(names="ds").melt("ds", var_name="unique_id", value_name="y")


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


@pytest.mark.parametrize("data", [WALKS[:, 1], WALKS, WIDE.b, WIDE, PANEL, pl.from_pandas(PANEL)])
def test_a_forecast_follows_its_history(data):
    figure = ec.plot.forecast(data, Drift(1).fit(data).forecast(3, level=[80, 95]), rows=10)
    pane = next((pane for pane in figure.axes if pane.get_title("left") == "b"), figure.axes[-1])
    history, forecast = pane.lines
    np.testing.assert_array_equal(history.get_ydata(), WALKS[-10:, 1])
    np.testing.assert_allclose(forecast.get_ydata(), WALKS[-1, 1] + np.arange(4))
    last = 62 if isinstance(data, np.ndarray) else np.datetime64("2024-03-03")
    assert forecast.get_xdata()[-1] == last
    assert [band.get_label() for band in pane.collections] == ["80%", "95%"]


def test_chosen_series_with_what_came_true():
    past, later = PANEL[PANEL.ds < DAYS[50]], PANEL[PANEL.ds >= DAYS[50]]
    result = Drift().fit(past).forecast(10)
    figure = ec.plot.forecast(past, result, actual=later, ids=["cost $_$"])
    figure.canvas.draw()  # fails if the name is taken for mathematics
    np.testing.assert_array_equal(figure.axes[0].lines[2].get_ydata(), WALKS[49:, 0])
    with pytest.raises(ValueError, match="nobody"):
        ec.plot.forecast(past, result, ids=["nobody"])


def test_error_by_horizon():
    pane = ec.plot.error_by_horizon(ec.backtest(Drift(1), np.arange(30.0), 3)).axes[0]
    assert [line.get_ydata().tolist() for line in pane.lines[:2]] == [[0, 0, 0], [1, 2, 3]]


def test_an_attractor_from_delays():
    x = np.sin(np.arange(300) / 5)
    series, forecast = ec.plot.attractor(x[:200], x[200:], lag=4).axes[0].lines
    np.testing.assert_array_equal(series.get_data_3d(), [x[8:200], x[4:196], x[:192]])
    np.testing.assert_array_equal(forecast.get_data_3d()[0], x[200:])
    np.testing.assert_array_equal(ec.plot.attractor(WALKS).axes[0].lines[0].get_xydata(), WALKS)


@pytest.mark.parametrize(
    ("whole", "past"),
    [(WIDE, WIDE[:50]), (PANEL, PANEL[PANEL.ds < DAYS[50]])],
)
def test_the_whole_series_may_stand_for_history_and_truth(whole, past):
    shuffled = whole.iloc[::-1, ::-1]
    figure = ec.plot.forecast(whole, Drift().fit(past).forecast(5), actual=shuffled, ids=["b"])
    history, forecast, actual = figure.axes[0].lines
    np.testing.assert_array_equal(history.get_ydata(), WALKS[:50, 1])
    np.testing.assert_array_equal(forecast.get_xdata(), DAYS[49:55])
    np.testing.assert_array_equal(actual.get_ydata(), WALKS[49:55, 1])


def test_a_forecast_is_drawn_at_its_own_dates():
    figure = ec.plot.forecast(WIDE.b[:40], Drift().fit(WIDE.b[:50]).forecast(5))
    np.testing.assert_array_equal(figure.axes[0].lines[1].get_xdata()[1:], DAYS[50:55])
