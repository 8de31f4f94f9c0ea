"""What `SpatialModel` chooses, and the calls that it shares with the other forecasters."""

import pickle

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import echocast as ec

FIELD = ec.datasets.lorenz96(1100, 0.01, channels=13, forcing=10)
TRAIN, TEST = FIELD[:800], FIELD[800:]
QUADRATIC = {"patch": 1, "halo": 2, "blocks": [ec.Polynomial(2)]}
RESERVOIR = [ec.Reservoir(30, 0.3), ec.Polynomial(2)]


def fixed(**settings):
    return ec.SpatialModel(**QUADRATIC | {"lags": 3, "noise": 3e-5, "ridge_alpha": 1e-8} | settings)


@pytest.fixture(params=[{}, {"blocks": RESERVOIR}], ids=["monomials", "reservoir"])
def model(request):
    return fixed(**request.param).fit(TRAIN)


def test_defaults_follow_lorenz_96_for_over_five_lyapunov_times():
    model = ec.SpatialModel(max_samples=4000).fit(TRAIN)
    assert ec.metrics.nrmse(TEST[:250], model.forecast(250)) < 0.1
    best = model.tuning_[0]
    assert (best["patch"], best["halo"], best["lags"]) == (model.patch_, model.halo_, model.lags_)


def test_tanh_units_follow_kuramoto_sivashinsky_and_their_blocks_can_be_reused():
    field = ec.datasets.kuramoto_sivashinsky(900, length=40, sites=61)
    model = ec.SpatialModel(lags=2, max_samples=5000).fit(field[:800])
    assert ec.metrics.nrmse(field[800:850], model.forecast(50)) < 0.1
    settings = {"lags": 2, "noise": model.noise_, "ridge_alpha": model.ridge_alpha_}
    twin = ec.SpatialModel(model.patch_, model.halo_, model.blocks_, max_samples=5000, **settings)
    np.testing.assert_allclose(twin.fit(field[:800]).forecast(9), model.forecast(9), atol=1e-6)


@pytest.mark.parametrize("radius", [0, 0.3])
def test_threads_do_not_change_the_bits(radius):
    field = ec.datasets.lorenz96(120, 0.01, channels=211)
    blocks = [ec.Reservoir(300, radius), ec.Polynomial(1)]
    models = [fixed(blocks=blocks, max_samples=3000, n_jobs=n).fit(field) for n in (1, 3)]
    for history in (None, field.reshape(4, 30, -1)):
        np.testing.assert_array_equal(*(each.forecast(3, history=history) for each in models))


def test_update_history_step_and_predict_agree(model):
    expected = model.forecast(5, history=FIELD[:850])
    np.testing.assert_allclose(model.predict(TEST[:50])[-1], expected[0], atol=1e-9)
    np.testing.assert_array_equal(model.predict(TEST[:50], 5), expected)
    np.testing.assert_array_equal(model.update(TEST[:49]).step(TEST[49]), expected[0])
    np.testing.assert_array_equal(model.forecast(5), expected)


def test_rows_after_a_jump_predict_themselves_until_the_lags_are_known():
    model, rows = fixed().fit(TRAIN), TEST[200:]
    outputs = model.predict(rows)
    np.testing.assert_array_equal(outputs[:2], rows[:2])
    np.testing.assert_allclose(outputs[2:-1], rows[3:], atol=1e-2)
    np.testing.assert_allclose(model.predict(TEST)[:-1], TEST[1:], atol=1e-2)
    with pytest.raises(ValueError, match="history has 2 rows, but the lags need at least 3"):
        model.forecast(1, history=rows[:2])


@pytest.mark.parametrize("forgetting", [1, 0.99])
def test_chunks_give_the_model_of_all_rows(forgetting):
    model = fixed(lags=2, noise=0, ridge_alpha=0)
    whole = clone(model).partial_fit(TRAIN, forgetting=forgetting)
    for chunk in np.split(TRAIN, [300, 301, 600]):
        model.partial_fit(chunk, forgetting=forgetting)
    np.testing.assert_allclose(model.forecast(3), whole.forecast(3), atol=1e-8)


def test_dask_gives_what_numpy_gives(model):
    model.set_params(noise=0, ridge_alpha=1e-3).fit(TRAIN)
    lazy = clone(model).fit(da.from_array(TRAIN, ((2, 298, 1, 499), 5)))
    np.testing.assert_allclose(lazy.forecast(5), model.forecast(5), atol=1e-6)
    rows = np.vstack([TEST] * 5)
    np.testing.assert_array_equal(model.predict(da.from_array(rows, 400)), model.predict(rows))


def test_settings_are_chosen_for_a_dask_array():
    model = ec.SpatialModel(**QUADRATIC, lags=3).fit(da.from_array(TRAIN, 300))
    assert ec.metrics.nrmse(TEST[:50], model.forecast(50)) < 0.01


def test_saving_and_pickling_keep_the_bits(model, tmp_path):
    model.save(tmp_path / "whole")
    model.save(tmp_path / "small", training=False)
    whole, small = ec.load(tmp_path / "whole"), ec.load(tmp_path / "small")
    for twin in (whole, small, pickle.loads(pickle.dumps(model))):
        np.testing.assert_array_equal(twin.forecast(9), model.forecast(9))
    np.testing.assert_array_equal(whole.partial_fit(TEST).coef_, model.partial_fit(TEST).coef_)
    with pytest.raises(ValueError, match="training=False"):
        small.partial_fit(TEST)


def test_intervals_cover_about_what_they_say():
    model, covered = fixed().fit(TRAIN), []
    for origin in range(800, 1060, 20):
        result, truth = model.forecast(40, history=FIELD[:origin], level=80), FIELD[origin:][:40]
        covered.append((result["forecast-lo-80"] <= truth) & (truth <= result["forecast-hi-80"]))
    assert 0.7 < np.mean(covered) < 0.92


def test_a_run_that_diverges_is_reported_and_spoils_no_other():
    with pytest.raises(ec.DivergenceError, match="diverges at step"):
        fixed(lags=2, noise=0).fit(TRAIN).forecast(500)
    model = fixed(blocks=[ec.Reservoir(9, 0), ec.Polynomial(2)]).fit(TRAIN)
    field = model._field.changed(recent=[TRAIN[-3:] * 1e300, TRAIN[-3:]])
    np.testing.assert_array_equal(field.generate(9, None, 1)[1], model.forecast(9))


@pytest.mark.parametrize(("scale", "offset"), [(1, 1e6), (1e-9, 0), (1e200, 0)])
def test_units_do_not_matter(scale, offset):
    model = ec.SpatialModel(**QUADRATIC, lags=3, max_samples=3000)
    moved = (clone(model).fit(TRAIN * scale + offset).forecast(9) - offset) / scale
    np.testing.assert_allclose(moved, model.fit(TRAIN).forecast(9), atol=1e-5)


@pytest.mark.parametrize("form", [np.asfortranarray, pd.DataFrame, lambda x: x.astype(float)])
def test_layouts_do_not_matter(form):
    rows = TRAIN.astype(np.float32)
    expected = fixed().fit(rows).forecast(3)
    np.testing.assert_allclose(fixed().fit(form(rows)).forecast(3), expected, atol=1e-7)


@pytest.mark.parametrize("shape", [(40,), (40, 1), (40, 7)])
def test_a_constant_stays_constant(shape):
    np.testing.assert_array_equal(ec.SpatialModel().fit(np.full(shape, 5.0)).forecast(3), 5)


@pytest.mark.parametrize(
    ("settings", "rows", "message"),
    [
        ({"patch": 0}, 99, "patch must be"),
        ({"patch": 14}, 99, "patch must be at most 13"),
        ({"halo": (1, 2)}, 99, "halo must be one value"),
        ({"halo": 1.5}, 99, "halo must be an integer"),
        ({"shape": (4, 4)}, 99, "no multiple"),
        ({"periodic": "no"}, 99, "periodic must be"),
        ({"boundary": "wall"}, 99, "boundary must be one of"),
        ({"blocks": []}, 99, "blocks must be"),
        ({"blocks": [ec.Polynomial(20)], "halo": 6}, 99, "features would need"),
        ({"noise": -1}, 99, "noise must be"),
        ({"lags": 90}, 99, "at least 196 are needed"),
        ({}, 5, "at least 16 are needed"),
    ],
)
def test_bad_settings_are_refused_and_change_nothing(settings, rows, message):
    model = fixed().fit(TRAIN)
    before = model.forecast(2)
    with pytest.raises(ValueError, match=message):
        model.set_params(**ec.SpatialModel().get_params() | settings).fit(TRAIN[:rows])
    np.testing.assert_array_equal(model.forecast(2), before)


def test_regressors_are_refused():
    with pytest.raises(ValueError, match="no exog"):
        ec.SpatialModel().fit(TRAIN, exog=TRAIN[:, 0])


@pytest.mark.parametrize("noise", [0, 0.05])
def test_esn_points_here_when_a_field_defeats_it(noise):
    rough = ec.datasets.lorenz96(400, 0.01)
    for field in (rough, ec.datasets.kuramoto_sivashinsky(400, length=100)):
        with pytest.warns(UserWarning, match="try echocast.SpatialModel"):
            ec.ESN(20).fit(field + np.random.default_rng(0).normal(0, noise, field.shape))


@pytest.mark.filterwarnings("error")
def test_esn_is_silent_on_channels_that_it_follows_or_that_are_no_field():
    noise = np.random.default_rng(0).normal(size=(400, 24))
    wave = np.sin(np.arange(400)[:, None] / 7 + np.arange(24) / 3)
    flows = np.hstack([ec.datasets.lorenz63(400, random_state=seed) for seed in range(8)])
    stocks = (noise + noise[:, :1]).cumsum(axis=0)
    for rows in (wave, wave + 0.2 * noise, noise, flows, stocks):
        assert ec.ESN(20).fit(rows).tuning_


def test_the_space_time_plot_shows_the_field_the_forecast_and_the_error():
    pyplot = pytest.importorskip("matplotlib.pyplot")
    figure = ec.plot.space_time(TEST, 2 * TEST, dt=0.01, sites=slice(5))
    images = [pane.images[0] for pane in figure.axes if pane.images]
    for image, factor in zip(images, (1, 2, 1), strict=True):
        np.testing.assert_array_equal(image.get_array(), factor * TEST[:, :5].T)
    assert images[0].get_clim() == images[1].get_clim()
    assert images[0].get_extent()[1] == 3
    pyplot.close(figure)
    with pytest.raises(ValueError, match="has shape"):
        ec.plot.space_time(TEST, TEST[1:])


def test_a_constant_field_beside_a_moving_one_stays_constant():
    model = fixed(shape=13).fit(np.hstack([TRAIN, np.full_like(TRAIN, 3)]))
    moving, constant = np.hsplit(model.forecast(50), 2)
    assert ec.metrics.nrmse(TEST[:50], moving) < 0.01
    np.testing.assert_array_equal(constant, 3)


def test_a_trend_is_not_damped_to_keep_it_in_range():
    time = np.arange(120)[:, None]
    field = np.sin(time / 7 + np.arange(12) * np.pi / 3) + time / 10
    np.testing.assert_allclose(
        ec.SpatialModel().fit(field[:100]).forecast(20), field[100:], atol=1e-3
    )
