import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from echocast import frames

LIBRARIES = [lambda frame: frame, pl.from_pandas, lambda f: pa.table(f.reset_index(drop=True))]


def long_frame(**lengths):
    parts = [
        pd.DataFrame(
            {
                "unique_id": name,
                "ds": pd.date_range("2020", periods=n, freq="MS"),
                "y": np.arange(n) + 100.0 * i,
            }
        )
        for i, (name, n) in enumerate(lengths.items())
    ]
    return pd.concat(parts, ignore_index=True)


@pytest.mark.parametrize("convert", LIBRARIES)
def test_a_shuffled_panel_comes_back_in_order(convert):
    data = long_frame(a=3, b=2).assign(price=lambda f: -f.y, region="north")
    given = convert(data.sample(frac=1, random_state=0))
    panel = frames.read(given)
    assert panel.values.ravel().tolist() == [0, 1, 2, 100, 101]
    assert panel.exog.tolist() == (-panel.values).tolist()
    assert panel.offsets.tolist() == [0, 3, 5]
    result = panel.layout.write({"": np.array([[1.0], [2.0]]), "-lo-80": np.zeros((2, 1))})
    assert type(result) is type(given)
    assert pl.DataFrame(result).to_dict(as_series=False) == {
        "unique_id": ["a", "b"],
        "ds": [pd.Timestamp("2020-04"), pd.Timestamp("2020-03")],
        "forecast": [1, 2],
        "forecast-lo-80": [0, 0],
    }


@pytest.mark.parametrize("dtype", [pl.Categorical, pl.Enum(["9", "10"]), pl.Int16, pl.UInt64])
def test_polars_ids_keep_their_type(dtype):
    data = pl.from_pandas(long_frame(**{"9": 3, "10": 4})).cast({"unique_id": dtype})
    panel = frames.read(data.lazy())
    result = panel.layout.write({"": np.diff(panel.offsets)})
    assert result["unique_id"].dtype == dtype
    assert dict(result.select(pl.col("unique_id").cast(str).cast(int), "forecast").rows()) == {
        9: 3,
        10: 4,
    }


@pytest.mark.parametrize("ids", [pd.Categorical([7, 7, 3, 3], [7, 5, 3]), [7, 7, 3, 3]])
def test_pandas_ids_keep_their_values(ids):
    data = pd.DataFrame({"unique_id": ids, "ds": [1, 2, 5, 6], "y": [7, 7, 3, 3]})
    for given in (data, data.set_index("unique_id"), data.set_index(["unique_id", "ds"])):
        panel = frames.read(given)
        result = panel.layout.write({"": panel.values[::2]})
        assert sorted(result.to_numpy().tolist()) == [[3, 7, 3], [7, 3, 7]]
        assert result.unique_id.dtype.name == data.unique_id.dtype.name


def test_iso_text_counts_as_dates():
    data = pd.DataFrame({"ds": ["2020-03", "2020-01", "2020-02"], "y": [3, 1, 2]})
    panel = frames.read(data)
    assert panel.values.ravel().tolist() == [1, 2, 3]
    assert panel.layout.write({"": np.zeros(1)}).ds.tolist() == [pd.Timestamp("2020-04")]


@pytest.mark.parametrize("convert", LIBRARIES)
def test_repeated_times_are_averaged(convert):
    data = long_frame(a=3, b=4)
    panel = frames.read(convert(pd.concat([data, data.loc[[1, 5, 5]].assign(y=[3, np.nan, 104])])))
    assert panel.values.ravel().tolist() == [0, 2, 2, 100, 101, 103, 103]
    assert panel.report.repeats == {"a": 1, "b": 2}


def test_filling_stays_inside_each_series():
    data = long_frame(a=6, b=6).drop(2)
    data.loc[[5, 6, 9], "y"] = np.nan
    before = data.copy()
    panel = frames.read(data)
    assert panel.values.ravel().tolist() == [0, 1, 2, 3, 4, 4, 101, 102, 103, 104, 105]
    assert panel.offsets.tolist() == [0, 6, 11]
    assert (panel.report.gaps, panel.report.missing) == ({"a": 1}, {"a": 1, "b": 2})
    pd.testing.assert_frame_equal(data, before)
    with pytest.warns(frames.DataWarning, match="1 absent date in series a and 3 missing") as seen:
        panel.report.warn()
    assert seen[0].filename == __file__


def test_filling_follows_the_season():
    hours = np.arange(24 * 10)
    true = pd.Series(
        50 + 10 * np.sin(hours * np.pi / 12) + hours / 9,
        pd.date_range("2024", periods=240, freq="h"),
    )
    panel = frames.read(true.drop(true.index[100:130]))
    np.testing.assert_allclose(panel.values.ravel(), true, atol=0.3)


def test_most_series_set_the_frequency():
    daily = pd.DataFrame({"unique_id": "daily", "ds": pd.date_range("2020", periods=900), "y": 1})
    monthly = long_frame(**dict.fromkeys("abcdefghijkl", 20))
    assert list(frames.read(pd.concat([daily, monthly])).report.skipped) == ["daily"]


def test_unusable_series_are_left_out_by_name():
    data = long_frame(good=30, empty=5, infinite=5, slow=18, fine=9)
    data.loc[data.unique_id == "empty", "y"] = np.nan
    data.loc[37, "y"] = np.inf
    data = data[(data.unique_id != "slow") | (data.ds.dt.month % 3 == 1)]
    panel = frames.read(data)
    assert panel.layout.labels == ["fine", "good"]
    assert panel.offsets.tolist() == [0, 9, 39]
    assert panel.report.skipped == {
        "empty": "it has no values",
        "infinite": "it contains infinity at row 2, column 0",
        "slow": "its frequency differs from that of the other series",
    }
    with pytest.raises(ValueError, match=r"no series can be used.*empty"):
        frames.read(data[data.unique_id == "empty"])


@pytest.mark.parametrize("dtype", ["Int64", "Float32", "int16", "float64[pyarrow]", object])
def test_any_type_of_number(dtype):
    values = [1, 2, 3] if dtype == "int16" else [1, None, 3]
    assert frames.read(pd.Series(values, dtype=dtype)).values.ravel().tolist() == [1, 2, 3]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (long_frame(a=3).drop(columns="y"), "needs the columns unique_id, ds and y"),
        (long_frame(a=3).assign(y="many"), "column 'y' .* real numbers"),
        (long_frame(a=3).assign(ds=["x", "y", "z"]), "must hold dates or numbers"),
        (long_frame(a=3).assign(ds=["2020-01-01", "x", "z"]), "not a date"),
        (long_frame(a=3).assign(ds=[1, None, 3]), "no value at row 1"),
        (long_frame(a=3).assign(unique_id=["a", None, "a"]), "no value at row 1"),
        (long_frame(a=3)[:0], "no rows"),
        (long_frame(a=1), "at least 2 dated rows"),
    ],
)
def test_bad_frames_name_the_cause(data, message):
    with pytest.raises(ValueError, match=message):
        frames.read(data)


@pytest.mark.parametrize("freq", ["h", "D"])
def test_text_with_offsets_is_sorted_and_continued(freq):
    dates = pd.date_range("2024-03-30", periods=41, freq=freq, tz="Europe/Berlin")
    series = pd.Series(np.arange(40.0), [date.isoformat() for date in dates[:40]])
    panel = frames.read(series[::-1])
    assert panel.values[:, 0].tolist() == series.tolist()
    due = dates[40] if freq == "h" else dates[40].tz_localize(None)
    assert panel.layout.write({"": np.zeros(1)}).index[0] == due


def test_an_index_of_local_date_text_gives_a_warning():
    with pytest.warns(frames.DataWarning, match="'03/01/2024'.*to_datetime"):
        frames.read(pd.Series([3.0, 2, 1], ["03/01/2024", "02/01/2024", "01/01/2024"]))


def test_stacked_series_do_not_pass_for_one():
    stacked = long_frame(a=3, b=3).set_index(["unique_id", "ds"]).rename_axis(["shop", "month"])
    with pytest.raises(ValueError, match="name them unique_id and ds"):
        frames.read(stacked.y)


def test_numbers_held_as_objects_are_a_regressor():
    data = long_frame(a=3).assign(price=pd.Series([1, 2.5, 3], dtype=object))
    assert frames.read(data).exog[:, 0].tolist() == [1, 2.5, 3]


def test_a_panels_regressors_are_matched_by_id():
    data = long_frame(a=3, b=3)
    exog = data.rename(columns={"y": "price"})
    panel = frames.read(data.astype({"unique_id": pd.CategoricalDtype(["b", "a"])}), exog)
    np.testing.assert_array_equal(panel.exog, panel.values)
    with pytest.raises(ValueError, match="unknown series c"):
        frames.read(data, exog.replace("b", "c"))


@pytest.mark.parametrize("scale", [1, 1e-9, 1e200])
def test_holes_are_filled_with_the_regressors_effect(scale):
    hours = pd.date_range("2024-01-01", periods=300, freq="h")
    price = np.random.default_rng(0).normal(size=300) + hours.hour / 6
    y = scale * (50 + 10 * np.sin(hours.hour * np.pi / 12) - 5 * price)
    frame = pd.DataFrame({"ds": hours, "y": y, "price": price / scale, "constant": 3.0})
    frame.loc[[100, 101, *range(294, 300)], "y"] = np.nan
    np.testing.assert_allclose(frames.read(frame).values[:, 0], y, rtol=1e-3)
