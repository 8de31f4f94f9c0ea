"""Panels in Dask, and panels of many series."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import echocast as ec
from echocast import frames

pytestmark = pytest.mark.filterwarnings("ignore::echocast.frames.DataWarning")
MODELS = [ec.AutoForecaster(), ec.DirectForecaster(3), ec.ESN(20), ec.NGRC(), ec.LRNN()]


def panel(lengths):
    rng = np.random.default_rng(0)
    days = pd.bdate_range("2024-01-01", periods=max(lengths))
    parts = [
        pd.DataFrame({"unique_id": f"s{i}", "ds": days[-n:], "y": rng.normal(10 * i, 1, n)})
        for i, n in enumerate(lengths)
    ]
    return pd.concat(parts, ignore_index=True)


def in_dask(data, cuts):
    dd = pytest.importorskip("dask.dataframe")
    return dd.from_map(lambda rows: data[rows], list(map(slice, [0, *cuts], [*cuts, None])))


def assert_same(lazy, expected):
    pd.testing.assert_frame_equal(
        lazy.compute().reset_index(drop=True), expected, check_dtype=False, check_exact=True
    )


@pytest.mark.parametrize("cuts", [[], [0, 0, 1, 100, 100, 290], range(20, 300, 20)])
@pytest.mark.parametrize("model", MODELS)
def test_any_partitioning_gives_what_pandas_gives(model, cuts):
    whole = panel([70, 60, 7, 4, 55, 66, 50]).sample(frac=1, random_state=0)
    if not isinstance(model, ec.LRNN):
        whole["price"] = pd.Series(np.cos(np.arange(len(whole))), dtype=object)
        whole["kind"] = pd.Categorical(np.where(whole.index % 7, "usual", whole.unique_id))
    whole["region"] = "north"
    last = whole.ds.sort_values().unique()[-3:]
    past = whole[whole.ds < last[0]]
    exog = whole.drop(columns="y") if "price" in whole else None
    local, spread = clone(model).fit(past), clone(model).fit(in_dask(past, cuts))
    assert spread.report_ == local.report_
    assert_same(spread.forecast(2, exog=exog, level=80), local.forecast(2, exog=exog, level=80))
    history = past[past.unique_id.isin(["s0", "s6"])]
    assert_same(*(own.forecast(2, history=history, exog=exog) for own in (spread, local)))
    new = whole[(whole.ds == last[0]) & (whole.unique_id == "s5")]
    assert_same(*(own.update(new).forecast(2, exog=exog) for own in (spread, local)))


def test_an_update_that_fails_moves_no_partition():
    data = panel([30] * 6)
    last = data.ds == data.ds.max()
    model = ec.AutoForecaster().fit(in_dask(data[~last], [50, 100]))
    before = model.forecast(1).compute().reset_index(drop=True)
    with pytest.raises(ValueError, match="seen before"):
        model.update(pd.concat([data[last], data[-2:-1]]))
    with pytest.raises(ValueError, match="not fitted"):
        model.update(data[last].replace("s5", "other"))
    assert_same(model.forecast(1), before)


@pytest.mark.parametrize("model", [*MODELS, ec.EnhancedESN_FAN()])
def test_a_model_of_a_panel_can_be_inspected(model):
    for data in (panel([60, 60]), in_dask(panel([60, 60]), [30])):
        model = clone(model).fit(data)
        assert {"fit", "forecast"} <= {name for name in dir(model) if hasattr(model, name)}
        assert type(model).__name__ in model._repr_mimebundle_()["text/html"]


def test_the_models_of_a_panel_hold_little_more_than_their_weights():
    data = panel([40] * 12)
    model = ec.ESN(200, ridge_alpha=1.0)
    few, many = (len(pickle.dumps(clone(model).fit(own))) for own in (data[:80], data))
    assert (many - few) / 10 < 5 * 8 * 200
    alone = clone(model).fit(data[:40].drop(columns="unique_id")).forecast(5, level=80)
    assert model.fit(data[:80]).forecast(5, level=80)[:5].drop(columns="unique_id").equals(alone)


def test_too_many_series_are_refused_before_any_is_fitted():
    ids = np.arange(100_000).repeat(2)
    data = pd.DataFrame({"unique_id": ids, "ds": np.tile([1, 2], 100_000), "y": 0.0})
    with pytest.raises(ValueError, match=r"100,000 series of 501 features.*limit"):
        ec.ESN().fit(data)


@pytest.mark.parametrize(("freq", "absent"), [("h", []), ("B", []), ("B", [3]), ("ME", [3])])
def test_many_series_with_the_same_dates(freq, absent):
    dates = pd.date_range("2024-01-01", periods=41, freq=freq)
    index = pd.MultiIndex.from_product([range(50), dates[:40].delete(absent)])
    table = frames.read(pd.DataFrame({"y": 1.0}, index.rename(["unique_id", "ds"])))
    assert np.diff(table.offsets).tolist() == [40] * 50
    assert table.layout.write({"": np.zeros(50)}).ds.tolist() == [dates[40]] * 50
