"""Each column is used, or named in a note. Times and names mean the same in every model."""

import datetime
import uuid

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import pytz
from dateutil.tz import tzoffset
from sklearn.base import clone

import echocast as ec
from echocast import frames
from echocast.frames import DataWarning
from toy_forecasters import Drift

LIBRARIES = [lambda frame: frame, pl.from_pandas, lambda f: pa.table(f.reset_index(drop=True))]
MODELS = [ec.AutoForecaster(), ec.DirectForecaster(10), ec.ESN(30), ec.NGRC()]


@pytest.fixture
def sales():
    rng = np.random.default_rng(0)
    weather = pd.Series(rng.choice(["sun", "rain", "snow"], 410, p=[0.5, 0.3, 0.2]))
    price = rng.normal(size=410)
    y = 100 + weather.map({"sun": 0, "rain": -20, "snow": 30}) - 5 * price + rng.normal(0, 0.1, 410)
    days = pd.date_range("2023", periods=410)
    return pd.DataFrame({"ds": days, "y": y, "weather": weather.astype("category"), "price": price})


@pytest.mark.parametrize("model", MODELS)
def test_categories_and_sparse_columns_are_regressors(model, sales, tmp_path):
    sales["price"] = sales.price.astype(pd.SparseDtype(float))
    past, future = sales[:400], sales[400:][["price", "weather", "ds"]].astype({"weather": str})
    clone(model).fit(past).save(tmp_path / "model")
    result = ec.load(tmp_path / "model").forecast(10, exog=future)
    np.testing.assert_allclose(result.forecast, sales.y[400:], atol=3)
    exog = sales[["weather", "price"]].astype({"weather": str})
    on_array = clone(model).fit(past.y.to_numpy(), exog=exog[:400])
    np.testing.assert_allclose(on_array.forecast(10, exog=exog[400:]), sales.y[400:], atol=3)
    again = on_array.forecast(10, history=sales.y.to_numpy()[:390], exog=exog[:400])
    np.testing.assert_allclose(again, sales.y[390:400], atol=3)


@pytest.mark.parametrize("convert", LIBRARIES)
def test_later_rows_get_the_indicators_of_training(convert, sales):
    for model in (ec.AutoForecaster(), ec.ESN(30)):
        model.fit(convert(sales[:400])).update(convert(sales[400:401]))
        exog = convert(sales[["price", "ds", "weather"]])
        for history in (None, convert(sales[200:401]), convert(sales[200:401][["ds", "y"]])):
            result = model.forecast(9, exog=exog, history=history)
            np.testing.assert_allclose(result["forecast"], sales.y[401:], atol=3)
    assert model.score(convert(sales[:400])[100:]) > 0.9
    assert ec.backtest(model, convert(sales), 5, 1).scores["ESN"]["mae"] < 1


def test_an_unseen_category_counts_as_the_commonest(sales):
    model = ec.AutoForecaster().fit(sales[:400])
    assert "regressors: weather (3 categories), price" in model.explain()
    with pytest.warns(DataWarning, match="'hail'.*commonest category, 'sun'"):
        result = model.forecast(10, exog=sales.assign(weather="hail"))
    assert result.equals(model.forecast(10, exog=sales.assign(weather="sun")))
    with pytest.raises(ValueError, match="must be a frame"):
        model.forecast(10, exog=np.zeros((10, 3)))


@pytest.mark.parametrize("convert", LIBRARIES)
@pytest.mark.parametrize("model", [*MODELS, ec.LRNN()])
def test_columns_that_are_left_out_are_named(model, convert, sales):
    extra = {
        "remark": [f"no {i}" for i in range(60)],
        "order": pd.Categorical(map(str, range(60))),
        "region": pd.Categorical(["north"] * 60),
        "tags": [[1, 2]] * 60,
    }
    long = sales[:60][["ds", "y"]]
    with pytest.warns(DataWarning, match="'remark'.*'order'.*too many.*'region'.*'tags'"):
        model = clone(model).fit(convert(long.assign(**extra)))
    assert list(model.report_.unused) == list(extra)
    expected = clone(model).fit(long).forecast(2).forecast
    np.testing.assert_array_equal(model.forecast(2)["forecast"], expected)
    wide = long.assign(**extra).drop(columns="order").rename(columns={"ds": "day"})
    with pytest.warns(DataWarning, match="'remark'.*'region'.*'tags'"):
        np.testing.assert_array_equal(model.fit(convert(wide)).forecast(2)["y"], expected)


def test_free_text_given_as_exog_is_not_asked_for_again(sales):
    remarks = pd.DataFrame({"remark": [f"no {i}" for i in range(410)]})
    with pytest.warns(DataWarning, match="'remark'.*too many"):
        model = ec.AutoForecaster().fit(sales.y[:400], exog=remarks[:400])
    assert model.forecast(10, exog=remarks[400:]).equals(model.forecast(10))


@pytest.mark.parametrize("convert", LIBRARIES)
@pytest.mark.parametrize(
    ("times", "following"),
    [
        ([202310, 202311, 202312], [202401, 202402]),
        ([202304, 202307, 202310], [202401, 202404]),
        ([20240628, 20240629, 20240630], [20240701, 20240702]),
        ([20231231, 20240131, 20240229], [20240331, 20240430]),
        ([202350, 202351, 202352], [202401, 202402]),
        ([202050, 202051, 202052], [202053, 202101]),
        ([20232, 20233, 20234], [20241, 20242]),
        ([2024063021, 2024063022, 2024063023], [2024070100, 2024070101]),
        ([202398, 202399, 202400], [202401, 202402]),
    ],
)
def test_whole_numbers_that_spell_periods(times, following, convert, tmp_path):
    Drift().fit(convert(pd.DataFrame({"ds": times, "y": [1, 2, 3]})[::-1])).save(tmp_path / "m")
    model = ec.load(tmp_path / "m")
    assert np.asarray(model.forecast(2)["ds"]).tolist() == following
    new = convert(pd.DataFrame({"ds": following, "y": 4}))
    third = model.forecast(3)["ds"][2]
    assert model.forecast(1, history=new)["ds"][0] == third
    assert model.update(new).forecast(1)["ds"][0] == third


@pytest.mark.parametrize("model", [*MODELS, ec.LRNN()])
def test_an_index_of_years_newest_first_is_sorted(model):
    series = pd.Series(np.arange(60.0) + np.sin(np.arange(60)), range(1964, 2024))
    result = clone(model).fit(series[::-1]).forecast(2)
    assert result.index.tolist() == [2024, 2025]
    np.testing.assert_array_equal(result, clone(model).fit(series).forecast(2))


def test_years_are_matched_in_either_order_and_row_numbers_are_not_sorted():
    series = pd.Series(np.arange(10.0), range(2000, 2010))
    for table in (frames.read(series[::-1], series[::-1]), frames.read(series, series[::-1])):
        np.testing.assert_array_equal(table.values, table.exog)
    table = frames.read(series[::-1], series)
    np.testing.assert_array_equal(table.values, table.exog)
    assert frames.read(pd.Series([1, 2, 3])[::-1]).values.ravel().tolist() == [3, 2, 1]


@pytest.mark.parametrize(
    "zone",
    [
        tzoffset(None, 7200),
        pytz.FixedOffset(-330),
        datetime.timezone(datetime.timedelta(hours=1), "CET"),
    ],
)
def test_a_fixed_offset_is_kept(zone, tmp_path):
    hours = pd.date_range("2024-03-27", periods=120, freq="h", tz=zone)
    model = ec.AutoForecaster().fit(pd.Series(np.arange(72.0), hours[:72]))
    assert model.forecast(48).index.tz == zone
    model.save(tmp_path / "model")
    assert list(map(str, ec.load(tmp_path / "model").forecast(48).index)) == list(
        map(str, hours[72:])
    )


def test_predict_refuses_rows_that_it_would_reorder_or_join(sales):
    series = sales.set_index("ds").y
    model = ec.ESN(20).fit(series[:300])
    for rows in (series[300:][::-1], pl.from_pandas(series[300:][::-1].reset_index())):
        with pytest.raises(ValueError, match="time order"):
            model.predict(rows)
    with pytest.raises(ValueError, match="gap between"):
        model.predict(series[300:].drop(series.index[350]))


def test_lists_of_arrow_tables_and_text_views(sales):
    table = pa.table(sales[["y", "price"]])
    expected = ec.NGRC().fit([sales[["y", "price"]].to_numpy()] * 2).forecast(2)
    np.testing.assert_array_equal(ec.NGRC().fit([table, table]).forecast(2), expected)
    assert ec.AutoForecaster().fit([table, table]).forecast(2).shape == (2, 2, 2)
    ids = pa.array(["b", "a"] * 3, pa.string_view())
    panel = pa.table({"unique_id": ids, "ds": [1, 1, 2, 2, 3, 3], "y": range(6)})
    result = Drift().fit(panel).forecast(1).to_pydict()
    assert result == {"unique_id": ["a", "b"], "ds": [4, 4], "forecast": [5, 4]}


@pytest.mark.parametrize(
    "ids", [[uuid.UUID(int=1), uuid.UUID(int=2)], [datetime.date(2020, 1, day) for day in (1, 2)]]
)
def test_ids_that_are_objects_are_saved(ids, tmp_path):
    panel = pd.DataFrame({"unique_id": ids * 3, "ds": [1, 1, 2, 2, 3, 3], "y": range(6)})
    Drift().fit(panel).save(tmp_path / "model")
    assert ec.load(tmp_path / "model").forecast(1).unique_id.tolist() == ids


@pytest.mark.parametrize(
    "index",
    [
        pd.date_range("2020", periods=31, freq="MS", tz="Europe/Berlin"),
        pd.period_range("2020", periods=31, freq="M"),
        pd.timedelta_range(0, periods=31, freq="5min"),
        pd.Index(np.arange(31) * 5 + 10),
        pd.Index(np.arange(1990, 2021), name="year"),
    ],
)
def test_frames_from_parquet(index, tmp_path):
    frame = pd.DataFrame({"value": np.arange(30.0), "tags": [["a"]] * 30}, index[:30])
    frame.to_parquet(tmp_path / "file")
    with pytest.warns(DataWarning, match="'tags'"):
        result = Drift(1).fit(pd.read_parquet(tmp_path / "file")).forecast(1)
    assert result.to_dict() == {"value": {index[30]: 30}}


@pytest.mark.parametrize("convert", LIBRARIES)
def test_columns_are_matched_by_name(convert, sales):
    X = sales[["y", "price"]]
    given, swapped = convert(X), convert(X[["price", "y"]])
    for model in (ec.ESN(20), ec.NGRC(), ec.LRNN()):
        for y in (None, X.shift(-1).ffill().to_numpy()):
            model.fit(given, y)
            np.testing.assert_array_equal(model.predict(swapped), model.predict(given))
            with pytest.raises(ValueError, match="price"):
                model.predict(convert(X.rename(columns={"price": "cost"})))
    model = ec.NGRC().fit([given, given])
    np.testing.assert_array_equal(model.predict([swapped]), model.predict([given]))
    np.testing.assert_array_equal(ec.Polynomial(1).fit(given).transform(swapped), X)
    for model in MODELS:
        model = clone(model).fit(np.cos(sales.price.to_numpy()), exog=given)
        expected = model.forecast(410, exog=given)
        np.testing.assert_array_equal(model.forecast(410, exog=swapped), expected)


class Tuned(ec.ESN):
    def __init__(self, size=20):
        super().__init__(size)
        self.size = size


def test_a_subclass_is_saved(sales, tmp_path):
    model = Tuned(10).fit(sales.y)
    model.save(tmp_path / "model")
    again = ec.load(tmp_path / "model")
    assert type(again) is Tuned and again.forecast(3).equals(model.forecast(3))


def test_durations_beside_dates_are_not_the_times(sales):
    data = sales[["ds", "y"]].assign(wait=pd.to_timedelta(sales.price, "s"))
    for given in (data.set_index("ds"), data.rename(columns={"ds": "day"})):
        assert list(frames.read(given).report.unused) == ["wait"]


def test_a_column_of_numbers_with_a_stray_word_is_not_dropped():
    with pytest.raises(ValueError, match=r"column 'b'.*n/a"):
        frames.read(pd.DataFrame({"a": [1, 2, 3], "b": ["n/a", "2", "3"]}))


def test_years_that_are_paired_with_y_must_rise():
    X = pd.Series(np.arange(40.0), range(2023, 1983, -1))
    with pytest.raises(ValueError, match="time order"):
        ec.NGRC().fit(X, X**2)
