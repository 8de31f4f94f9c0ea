"""`update` on panels, and with holes."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

from echocast.frames import DataWarning
from toy_forecasters import Drift, Line


class Recording(Line):
    def advance(self, data, threads):
        return self.restart(data, threads).changed(seen=data)


class Filling(Drift):
    _fills_gaps = True

    def _fit_core(self, data, threads):
        return Recording(self.slope).restart(data, threads)


def panel(dates, **levels):
    parts = [pd.DataFrame({"unique_id": k, "ds": dates, "y": y}) for k, y in levels.items()]
    return pd.concat(parts, ignore_index=True)


@pytest.mark.parametrize("convert", [lambda frame: frame, pl.from_pandas])
@pytest.mark.parametrize("freq", ["h", "D", "B", "ME", "QS", "SMS", "W"])
def test_each_series_of_a_panel_moves_on_its_own(freq, convert):
    dates = pd.date_range("2024-03-01", periods=1000 if freq == "h" else 40, freq=freq, tz="CET")
    model = Drift().fit(convert(panel(dates[:30], a=1.0, b=2.0, c=3.0)))
    new = pd.concat([panel(dates[30:32], c=5.0), panel(dates[[31, -3]], a=4.0)])
    with pytest.warns(DataWarning, match=f"{len(dates) - 34} absent dates in series a"):
        result = pl.DataFrame(model.update(convert(new)).forecast(1))
    assert result["forecast"].to_list() == [4, 2, 5]
    assert result["ds"].to_list() == [dates[-2], dates[30], dates[32]]


def test_holes_follow_the_forecast_and_meet_their_neighbours():
    model = Filling(slope=10).fit(np.zeros(5))
    with pytest.warns(DataWarning, match="3 missing values"):
        model.update([np.nan, 22, np.nan, 44, np.nan])
    assert model._position.core.seen.rows[0].ravel().tolist() == [11, 22, 33, 44, 54]


def test_regressors_come_with_the_rows_or_beside_them():
    days = pd.date_range("2024-01-01", periods=12)
    frame = pd.DataFrame({"ds": days, "y": 0.0, "a": np.arange(12.0), "b": 1.0})
    for rows, exog in [
        (frame.iloc[[9, 11]][["b", "a", "y", "ds"]], None),
        (frame.iloc[[9, 11]][["ds", "y"]], frame.iloc[[11, 9]][["ds", "b", "a"]]),
    ]:
        with pytest.warns(DataWarning, match="1 absent date"):
            model = Filling().fit(frame[:9]).update(rows, exog)
        assert model._position.core.seen.exog[0].tolist() == [[9, 1], [10, 1], [11, 1]]


def test_a_list_of_series_takes_a_list():
    model = Filling().fit([np.ones(4), np.ones(6)]).update([[], [7.0, 8.0]])
    assert model.forecast(1).tolist() == [[1], [8]]
    with pytest.raises(ValueError, match="list of 2 series"):
        model.update([1.0, 2.0])


DAYS = pd.date_range("2024-01-01", periods=40)


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (panel(DAYS[29:32], a=1.0), "2024-01-31 is due in series a, but 2024-01-30 was seen"),
        (panel(DAYS[30:32] + pd.Timedelta("9h"), a=1.0), "off the frequency"),
        (panel(DAYS[30:32], z=1.0), "series z, which was not fitted"),
        (panel(DAYS[30:32], a=np.inf), "infinity"),
        (panel(DAYS[30:32], a=1.0).assign(price=1), "fitted without exog"),
        (np.ones(3), "must be a panel"),
    ],
)
def test_bad_rows_are_named_and_change_nothing(rows, cause):
    model = Drift().fit(panel(DAYS[:30], a=1.0, b=2.0))
    before = model.forecast(2)
    with pytest.raises(ValueError, match=cause):
        model.update(rows)
    assert model.forecast(2).equals(before)
