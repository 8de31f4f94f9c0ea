import numpy as np
import pytest

import echocast as ec
import reference


def small(**options):
    return ec.ESN(
        **{"reservoir_size": 40, "leaking_rate": 0.5, "ridge_alpha": 1e-3, "washout": 20} | options
    )


@pytest.mark.parametrize(("ridge", "solver"), [(1e-3, "cholesky"), (1e-11, "qr")])
@pytest.mark.parametrize("rows", [300, 12_000])
def test_predictions_equal_numpy(lorenz, ridge, solver, rows):
    model = small(ridge_alpha=ridge).fit(lorenz[:rows])
    features = reference.esn_features(model, lorenz[: rows + 50], lorenz[:rows])
    readout = reference.ridge(features[20 : rows - 1], lorenz[21:rows], ridge)
    assert model.solver_ == solver
    np.testing.assert_allclose(
        model.predict(lorenz[rows : rows + 50]), readout(features[rows:]), atol=1e-6
    )


def test_closed_loop_feeds_its_own_predictions(lorenz):
    model = small().fit(lorenz[:1000])
    forecast = model.forecast(30)
    np.testing.assert_allclose(model.predict(forecast[:-1]), forecast[1:], atol=1e-8)
    np.testing.assert_allclose(forecast[0], model.predict(lorenz[:1000])[-1], atol=1e-8)


def test_separate_targets_use_every_row_and_can_still_generate(lorenz):
    X, y = lorenz[:800, :2], lorenz[:800, 2:] ** [1, 2]
    model = small().fit(X, y)
    features = reference.esn_features(model, X, X)
    readout = reference.ridge(features[20:], y[20:], 1e-3)
    np.testing.assert_allclose(model.predict(X)[20:], readout(features[20:]), atol=1e-6)
    future = small().fit(X).forecast(10)
    np.testing.assert_allclose(model.forecast(10), model.predict(future), atol=1e-5)
    np.testing.assert_allclose(model.predict(X[-1:], generative_steps=11)[1:], model.forecast(10))


def test_several_sequences_equal_numpy(lorenz):
    sequences = [lorenz[300 * i : 300 * i + 60 + 17 * i] for i in range(11)]
    model = small().fit(sequences)
    features = [reference.esn_features(model, rows, np.vstack(sequences)) for rows in sequences]
    targets = np.vstack([rows[21:] for rows in sequences])
    readout = reference.ridge(np.vstack([own[20:-1] for own in features]), targets, 1e-3)
    for predicted, own in zip(model.predict(sequences), features, strict=True):
        np.testing.assert_allclose(predicted[20:], readout(own[20:]), atol=1e-7)
    np.testing.assert_allclose(
        model.predict(sequences[4])[20:], readout(features[4][20:]), atol=1e-7
    )


def test_y_as_the_next_row_is_the_same_as_no_y(lorenz):
    x, stats = lorenz[:600, 0], (0.0, 8.0)
    series, pairs = small(input_stats=stats).fit(x), small(input_stats=stats).fit(x[:-1], x[1:])
    expected = series.forecast(10)
    for forecast in (
        pairs.forecast(10),
        pairs.predict(x[-1:], generative_steps=10),
        pairs.predict(x[-50:], generative_steps=10),
        series.predict(x[-1:], generative_steps=10),
        series.predict(x[-90:], generative_steps=10),
        series.predict(x, generative_steps=10),
        series.forecast(10, history=x),
    ):
        np.testing.assert_allclose(forecast, expected, atol=1e-6)


def test_one_matching_row_is_no_replay_and_a_periodic_series_continues(lorenz):
    model = small().fit(lorenz[:500])
    np.testing.assert_allclose(
        model.predict(lorenz[:1]), model.predict(lorenz[:1], history=lorenz[:500])
    )
    wave = np.tile([0.0, 0, 0, 0, 0, 1, 1, 1, 1, 1], 60)
    np.testing.assert_allclose(small().fit(wave).predict(wave[:50]), wave[1:51], atol=0.01)


def test_batched_histories(lorenz):
    model = small().fit(lorenz[:1000])
    histories = lorenz[2000:4200].reshape(11, 200, 3)
    expected = [model.forecast(15, history=history) for history in histories]
    np.testing.assert_allclose(model.forecast(15, history=histories), expected, atol=1e-8)
    np.testing.assert_allclose(model.forecast(15, history=list(histories)), expected, atol=1e-8)


@pytest.mark.parametrize(("model", "tolerance"), [(ec.ESN(60), 1), (ec.NGRC(k=3, p=1), 1e-6)])
def test_exog_acts_on_its_own_row(model, tolerance):
    price = np.random.default_rng(0).normal(size=640)
    sales = 100 + np.sin(np.arange(640) / 3) - 5 * price
    model.fit(sales[:600], exog=price[:600])
    np.testing.assert_allclose(
        model.forecast(28, exog=price[600:628]), sales[600:628], atol=tolerance
    )
    np.testing.assert_allclose(
        model.forecast(20, history=sales[300:620], exog=price[300:]), sales[620:], atol=tolerance
    )
    np.testing.assert_allclose(
        model.predict(sales[600:620], exog=price[600:621]), sales[601:621], atol=tolerance
    )
    np.testing.assert_allclose(
        model.predict(sales[620:630], history=sales[300:620], exog=price[300:631]),
        sales[621:631],
        atol=tolerance,
    )
    model.update(sales[600:610], exog=price[600:610])
    assert model.step(sales[610], exog=price[610:612]) == pytest.approx(sales[611], abs=tolerance)
    with pytest.raises(ValueError, match="needs exog"):
        model.forecast(3)
    with pytest.raises(ValueError, match="exog has 2 rows, but 3 are needed"):
        model.forecast(3, exog=[1, 2])


def test_one_step_error_is_far_below_persistence():
    t = np.arange(601)
    x = np.sin(t / 8) + 0.5 * np.sin(t / 3.1)
    error = ec.ESN(80).fit(x[:400]).predict(x[400:600]) - x[401:]
    assert np.mean(error**2) < np.mean(np.diff(x[400:]) ** 2) / 7


def test_bounds_hold_inside_the_loop():
    wave = (np.arange(500) // 13 % 2).astype(float)
    model = small(ridge_alpha=3.0, output_bounds=(0, 1)).fit(wave)
    forecast = model.forecast(200)
    assert (forecast.min(), forecast.max()) == (0, 1)
    np.testing.assert_allclose(model.predict(forecast[:-1]), forecast[1:], atol=1e-9)


def test_ridge_zero_gives_the_minimum_norm_solution():
    rng = np.random.default_rng(0)
    X, y = np.repeat(rng.normal(size=(70, 1)), 2, axis=1), rng.normal(size=(70, 1))
    model = ec.ESN(100, ridge_alpha=0, washout=0).fit(X[:60], y[:60])
    features = reference.esn_features(model, X, X[:60])
    np.testing.assert_allclose(
        model.predict(X), reference.ridge(features[:60], y[:60], 0)(features), atol=1e-7
    )


def test_cholesky_falls_back_when_the_gram_matrix_is_singular():
    X = np.repeat(np.random.default_rng(0).normal(size=(50, 1)), 3, axis=1) * 1e9
    model = ec.NGRC(k=1, p=1, standardize=False, ridge_alpha=1e-6).fit(X, 3 * X[:, 0])
    assert model.solver_ == "cholesky"
    np.testing.assert_allclose(model.coef_, [[1, 1, 1]])


def test_mixed_blocks_equal_numpy(lorenz):
    x = lorenz[:700]
    blocks = [ec.Reservoir(20), ec.NGReservoir(k=2, s=3, include_constant=False)]
    model = ec.FeatureModel(blocks, 0.1, washout=9).fit(x)
    u = (x - x.mean(axis=0)) / x.std(axis=0)
    features = np.hstack(
        [reference.states(model.blocks_[0], u), reference.monomials(u, 2, 3, [1, 2])]
    )
    np.testing.assert_allclose(
        model.predict(x)[9:], reference.ridge(features[9:-1], x[10:], 0.1)(features[9:]), atol=1e-8
    )
    assert not hasattr(blocks[0], "W_")
    assert len(model.get_feature_names_out()) == model.coef_.shape[1] == 47
