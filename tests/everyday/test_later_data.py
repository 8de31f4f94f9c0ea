"""Data given after `fit` that differs from the training data in more than its values."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from dateutil.tz import tzoffset

import echocast as ec
from toy_forecasters import Drift

HOURS = pd.date_range("2021-03-15", periods=524, freq="h", tz="Europe/Berlin")
PRICE, NOISE = np.random.default_rng(0).normal(size=(2, 524))
LOAD = pd.DataFrame(
    {"ds": HOURS, "y": 9 * np.sin(HOURS.hour / 3.8) + PRICE + NOISE / 9, "price": PRICE}
)
PAST, PLAIN = LOAD[:500], LOAD[["ds", "y"]]
PANEL = pd.concat([PLAIN.assign(unique_id="a"), PLAIN.assign(unique_id="b")])


@pytest.fixture(scope="module")
def direct():
    return ec.DirectForecaster(24, lags=24).fit(PAST)


@pytest.mark.parametrize("convert", [pd.DataFrame, pl.from_pandas])
def test_a_history_in_utc_is_read_on_the_clock_of_training(direct, convert):
    history = convert(PAST.assign(ds=PAST.ds.dt.tz_convert("UTC")))
    result, expected = direct.forecast(6, history=history, exog=LOAD), direct.forecast(6, exog=LOAD)
    np.testing.assert_allclose(result["forecast"], expected["forecast"])
    assert list(result["ds"]) == list(HOURS[500:506])


def test_the_days_of_another_zone_stay_its_own():
    def days(zone):
        return pd.Series(np.arange(9.0), pd.date_range("2021-03-01", periods=9, tz=zone))

    result = Drift().fit(days("Europe/Berlin")).forecast(9, history=days("America/New_York"))
    assert result.index[-1] == pd.Timestamp("2021-03-18", tz="America/New_York")


def test_a_history_of_another_frequency_is_refused(direct):
    with pytest.raises(ValueError, match=r"are 2:00:00 apart, but those in training were 1:00:00"):
        direct.forecast(6, history=PAST[::2], exog=LOAD)


@pytest.mark.parametrize("convert", [pl.from_pandas, lambda f: f.astype({"ds": "datetime64[s]"})])
def test_business_days_hold_for_a_short_history_of_any_type(convert):
    data = pd.DataFrame({"ds": pd.bdate_range("2021-02-01", periods=90), "y": NOISE[:90]})
    result = Drift().fit(data).forecast(1, history=convert(data[3:5]))
    assert list(result["ds"]) == [pd.Timestamp("2021-02-08")]


@pytest.mark.parametrize("model", [ec.DirectForecaster(6, lags=24), ec.AutoForecaster()])
def test_a_regressor_does_not_pass_for_another(model):
    with pytest.raises(ValueError, match=r"'wind' is none of the regressors.*price"):
        model.fit(PAST).update(LOAD[500:].rename(columns={"price": "wind"}))


def test_the_last_series_of_a_panel_does_not_stand_in_for_others():
    with pytest.raises(ValueError, match="series b, which was not fitted"):
        Drift().fit(PANEL[PANEL.unique_id == "a"]).forecast(1, history=PANEL)


def test_a_fixed_offset_of_dateutil():
    data = PLAIN.assign(ds=PLAIN.ds.dt.tz_convert(tzoffset(None, 3600)))
    assert Drift().fit(data[:9]).forecast(1).ds[0].isoformat() == "2021-03-15T09:00:00+01:00"


def test_column_names_of_mixed_types_are_matched_too():
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(50, 2)), columns=["a", 1])
    model = ec.NGRC().fit(X, X.a**2)
    np.testing.assert_array_equal(model.predict(X[[1, "a"]]), model.predict(X))


def test_a_panel_saved_without_its_rows_says_so(tmp_path):
    ec.NGRC().fit(PANEL).save(tmp_path / "model", training=False)
    with pytest.raises(ValueError, match="training=False"):
        ec.load(tmp_path / "model").forecast(1, level=80)


def test_a_call_that_a_model_lacks_is_named(direct):
    with pytest.raises(AttributeError, match="DirectForecaster has no predict"):
        direct.predict(NOISE)


@pytest.mark.parametrize("call", ["update", "partial_fit"])
def test_new_rows_are_matched_to_their_regressors_by_date(call):
    y, price = (LOAD.set_index("ds")[name] for name in ("y", "price"))

    def after(rows, exog):
        model = ec.DirectForecaster(6, lags=24).fit(y[:500], exog=price[:500])
        return getattr(model, call)(rows, exog=exog).forecast(6, exog=price)

    expected = after(y[500:510], price[500:510])
    assert after(y[500:510][::-1], price[500:510][::-1]).equals(expected)
    with pytest.raises(ValueError, match="exog must have the series' dates"):
        after(y[500:510], price[505:515])


def test_predict_does_not_sort_rows_apart_from_their_regressors():
    y, price = (LOAD.set_index("ds")[name] for name in ("y", "price"))
    model = ec.NGRC().fit(y[:500], exog=price[:500])
    with pytest.raises(ValueError, match="not in time order"):
        model.predict(y[500:510][::-1], exog=price[500:511][::-1])


@pytest.mark.parametrize("model", [ec.DirectForecaster(6, lags=24), ec.AutoForecaster()])
@pytest.mark.parametrize("apart", ["price", "wind"])
def test_regressors_may_come_partly_in_the_frame_and_partly_beside_it(model, apart):
    data = LOAD.assign(wind=NOISE)
    new = data[500:510]
    expected = model.fit(data[:500]).update(new).forecast(6, exog=data)
    model.fit(data[:500]).update(new.drop(columns=apart), exog=new[[apart]])
    assert model.forecast(6, exog=data).equals(expected)
