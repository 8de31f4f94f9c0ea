"""The lag readout against plain NumPy on windows."""

import tracemalloc

import dask.array as da
import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

import echocast as ec
from echocast.direct.lags import Design, LagReadout, tune


def wandering(rows, channels=1, seed=0):
    noise = np.random.default_rng(seed).normal(size=(2, rows, channels))
    return 3 * np.sin(np.arange(rows) * np.pi / 12)[:, None] + 0.2 * noise[0].cumsum(0) + noise[1]


def ridge_on_windows(series, lags, steps, ridge, forgetting=1.0):
    """(steps, lags) weights on the values themselves, oldest first."""
    parts = [sliding_window_view(own, lags + steps) for own in series if len(own) >= lags + steps]
    roots = np.concatenate([forgetting ** (np.arange(len(own))[::-1] / 2) for own in parts])
    windows = np.vstack(parts)
    windows = (windows - windows[:, :lags].mean(axis=1, keepdims=True)) * roots[:, None]
    past, ahead = windows[:, :lags], windows[:, lags:]
    weights = np.linalg.solve(past.T @ past + ridge * np.eye(lags), past.T @ ahead).T
    return weights + (1 - weights.sum(axis=1, keepdims=True)) / lags


@pytest.mark.parametrize("forgetting", [1, 0.99])
@pytest.mark.parametrize(("lags", "steps"), [(1, 1), (2, 1), (1, 5), (13, 40), (97, 3)])
def test_the_weights_are_those_of_a_ridge_on_windows(lags, steps, forgetting):
    rows = [wandering(n, 2, n) for n in (2500, lags + steps, lags + steps - 1, 333)]
    rows[3] = rows[3].astype(np.float32)[::-1]
    scales = np.arange(1.0, 9).reshape(4, 2)
    readout = LagReadout.fit(rows, scales, Design(lags, steps, 2.0), 1, forgetting)
    series = [x for own, scale in zip(rows, scales, strict=True) for x in (own / scale).T]
    expected = ridge_on_windows(series, lags, steps, 2.0, forgetting)
    np.testing.assert_allclose(readout.weights(lags)[::-1].T, expected, atol=1e-10)


def test_a_forecast_is_the_weights_on_the_last_rows_of_each_channel():
    rows = wandering(900, 3) * [1, 100, 0.01]
    model = ec.DirectForecaster(12, 48, 5.0).fit(rows)
    weights = ridge_on_windows((rows / rows.std(axis=0)).T, 48, 12, 5.0)
    np.testing.assert_allclose(model.coef_, weights, atol=1e-10)
    np.testing.assert_allclose(model.forecast(12), weights @ rows[-48:], rtol=1e-8)


def test_forecasts_from_past_origins_read_no_later_row():
    rows, origins = wandering(600, 2), np.array([100, 333, 600])
    readout = LagReadout.fit([rows], np.ones((1, 2)), Design(30, 6, 1.0))
    expected = [readout.forecast(rows[:origin].T, 9).T for origin in origins]
    np.testing.assert_allclose(readout.forecast_from(rows, origins, 9), expected)


def test_fewer_steps_are_the_first_and_more_go_on_from_the_forecast():
    rows = wandering(900)[:, 0]
    model = ec.DirectForecaster(12).fit(rows)
    first, more = model.forecast(12), model.forecast(30)
    np.testing.assert_allclose(model.forecast(5), first[:5])
    np.testing.assert_allclose(more, np.r_[first, model.forecast(18, history=np.r_[rows, first])])


def test_a_short_history_gets_weights_of_its_own():
    rows = wandering(2000)[:, 0]
    model = ec.DirectForecaster(6, 100, 1.0).fit(rows)
    weights = ridge_on_windows([rows[75:] / rows.std()], 25, 6, 25 / 100)
    np.testing.assert_allclose(model.forecast(6, history=rows[:25]), weights @ rows[:25])
    np.testing.assert_allclose(model.forecast(6, history=rows[:1]), rows[0])


@pytest.mark.parametrize("lags", [None, 200])
def test_the_ridge_is_near_the_best_on_held_out_windows(lags):
    rows = wandering(3000)
    design = tune([rows], np.ones((1, 1)), 8, lags)
    tested = sliding_window_view(rows[2400 - design.lags :, 0], design.lags + 8)

    def error(ridge):
        weights = ridge_on_windows([rows[:2400, 0]], design.lags, 8, ridge)
        return np.mean((tested[:, :-8] @ weights.T - tested[:, -8:]) ** 2)

    assert error(design.ridge) < 1.01 * min(map(error, np.logspace(-2, 6, 17)))


def test_old_lags_are_kept_if_they_help_and_dropped_if_they_clearly_harm():
    random = np.random.default_rng(0)
    pattern = np.tile(random.normal(size=500), 12) + random.normal(0, 0.3, 6000)
    assert ec.DirectForecaster(24).fit(pattern).lags_ > 500
    assert ec.DirectForecaster(2).fit(random.normal(size=2000).cumsum()).lags_ < 200


@pytest.mark.parametrize("forgetting", [1, 0.998])
def test_chunks_give_the_weights_of_one_fit(forgetting):
    rows = wandering(3000)[:, 0]
    model = ec.DirectForecaster(12, 48, 1.0).partial_fit(rows[:20], forgetting=forgetting)
    with pytest.raises(ValueError, match="needs 60 rows"):
        model.forecast(1)
    for chunk in np.split(rows[20:], [1, 50, 51, 700]):
        model.partial_fit(chunk, forgetting=forgetting)
    weights = ridge_on_windows([rows / rows[:20].std()], 48, 12, 1.0, forgetting)
    np.testing.assert_allclose(model.forecast(12), weights @ rows[-48:])


def test_a_list_is_several_sequences_with_no_window_between_them():
    rows = wandering(900)
    parts = [rows[:500], rows[500:]]
    weights = ridge_on_windows([own[:, 0] / rows.std() for own in parts], 24, 6, 1.0)
    np.testing.assert_allclose(ec.DirectForecaster(6, 24, 1.0).fit(parts).coef_, weights)
    model = ec.DirectForecaster(6, 24, rows.var() / rows[:500].var()).fit(parts[:1])
    np.testing.assert_allclose(model.partial_fit(parts[1:]).coef_, weights)


def test_memory_maps_dask_and_threads_agree(tmp_path):
    np.save(tmp_path / "rows.npy", rows := wandering(300_000)[:, 0])
    mapped = np.load(tmp_path / "rows.npy", mmap_mode="r")
    model = ec.DirectForecaster(4, 20, 1.0, n_jobs=1)
    weights = model.fit(mapped).coef_
    np.testing.assert_allclose(weights, ridge_on_windows([rows / rows.std()], 20, 4, 1), atol=1e-9)
    np.testing.assert_array_equal(model.set_params(n_jobs=3).fit(rows).coef_, weights)
    lazy = da.from_array(rows, ((7, 99_993, 5, 100_000, 99_995),))
    np.testing.assert_allclose(model.fit(lazy).coef_, weights, atol=1e-9)


def test_a_long_series_is_never_copied():
    rows = np.broadcast_to(1.0, 8_000_000)
    tracemalloc.start()
    ec.DirectForecaster(2, 4, 1.0).fit(rows).partial_fit(rows)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < len(rows) * 2
