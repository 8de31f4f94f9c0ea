"""Single precision, against plain NumPy and against float64."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import echocast as ec

CLEAN = ec.datasets.lorenz63(6000)
NOISY = CLEAN + np.random.default_rng(0).normal(0, 0.5, CLEAN.shape)
ACTIVATIONS = {
    "tanh": np.tanh,
    "identity": lambda x: x,
    "relu": lambda x: np.maximum(x, 0),
    "sigmoid": lambda x: 1 / (1 + np.exp(-x)),
}
MODELS = {
    "esn": lambda **own: ec.ESN(60, **own),
    "deep": lambda **own: ec.ESN(30, layers=2, **own),
    "fan": lambda **own: ec.EnhancedESN_FAN(reservoir_size=40, **own),
    "ngrc": lambda **own: ec.NGRC(**own),
    "mixed": lambda **own: ec.FeatureModel([ec.Reservoir(33), ec.Fourier(2)], **own),
}


def states_of(reservoir, rows):
    links, leak = reservoir.W_.toarray(), reservoir.leaking_rate
    state, states = np.zeros(len(links)), []
    for drive in rows @ reservoir.W_in_.T + reservoir.bias_:
        state = (1 - leak) * state + leak * ACTIVATIONS[reservoir.activation](links @ state + drive)
        states.append(state)
    return np.array(states)


@pytest.mark.parametrize("rows", [1, 37, 6000])
@pytest.mark.parametrize("activation", ACTIVATIONS)
@pytest.mark.parametrize("own_weights", [False, True])
def test_states_follow_the_recurrence(rows, activation, own_weights):
    links = np.random.default_rng(1).normal(0, 0.1, (45, 45)) if own_weights else None
    block = ec.Reservoir(45, 0.6, leaking_rate=0.8, activation=activation, W=links, dtype="float32")
    states = block.fit_transform(CLEAN[:rows] / 20)
    assert states.dtype == np.float32
    assert_allclose(states, states_of(block, CLEAN[:rows] / 20), atol=2e-5)


def test_a_reservoir_that_never_forgets_is_not_split():
    block = ec.Reservoir(W=np.eye(8), activation="identity", dtype="float32")
    rows = np.abs(np.tile(CLEAN, (2, 1))) / 20
    assert_allclose(block.fit_transform(rows), states_of(block, rows), rtol=1e-3, atol=0.1)


def test_monomials_and_harmonics():
    x = CLEAN[:501, :1] / 20
    before = np.vstack([[0], x[:-1]])
    taps = ec.NGReservoir(1, dtype=np.float32)
    expected = np.hstack([x**0, x, before, x * x, x * before, before**2])
    assert_allclose(taps.transform(x), expected, atol=1e-6)
    called = np.hstack([taps(x[None, :100]), taps(x[None, 100:])])[0]
    assert called.dtype == np.float32
    assert_allclose(called, expected, atol=1e-6)
    waves = [f(2 * np.pi * k * x) for k in (1, 2) for f in (np.sin, np.cos)]
    assert_allclose(ec.Fourier(2, dtype="float32").fit_transform(x), np.hstack(waves), atol=1e-5)


@pytest.mark.parametrize("ridge", [1e-5, 1.0])  # products in float64, and in float32
def test_a_fit_is_ridge_regression(ridge):
    model = ec.FeatureModel([ec.Reservoir(70)], ridge, washout=50, dtype="float32").fit(NOISY)
    scaled = (NOISY - NOISY.mean(0)) / NOISY.std(0)
    features, wanted = states_of(model.blocks_[0], scaled)[50:-1], scaled[51:]
    z = (features - features.mean(0)) / features.std(0)
    weights = np.linalg.solve(z.T @ z + ridge * np.eye(70), z.T @ wanted)
    fitted = features @ model.coef_.T + model.intercept_
    assert_allclose(fitted, z @ weights + wanted.mean(0), atol=1e-3)


@pytest.mark.parametrize("name", MODELS)
def test_every_call_agrees_with_float64(name):
    def calls(dtype):
        model = MODELS[name](ridge_alpha=1.0, dtype=dtype).fit(NOISY[:3000])
        model.partial_fit(NOISY[3000:4000])
        results = [model.forecast(5), model.predict(NOISY[4000:]), model.step(NOISY[4000])]
        results.append(model.forecast(5, history=[NOISY[i : i + 300] for i in range(20)]))
        return np.concatenate([np.ravel(own) for own in results])

    single, double = calls("float32"), calls("float64")
    assert_allclose(single, double, atol=0.02)
    assert not np.array_equal(single, double)


@pytest.mark.parametrize("name", ["esn", "ngrc"])
def test_default_fits_are_right(name):
    def error(dtype, rows):
        model = MODELS[name](dtype=dtype).fit(rows[:3000])
        return np.sqrt(np.mean((model.predict(rows[3000:-1]) - rows[3001:]) ** 2))

    assert error("float32", NOISY) < 1.01 * error("float64", NOISY)
    assert error("float32", CLEAN) < max(1e-3 * CLEAN.std(), 1.1 * error("float64", CLEAN))


def test_saturated_units_are_not_leaned_on():
    block = ec.Reservoir(100, bias_scaling=10)
    model = ec.FeatureModel([block], 0.0, dtype="float32").fit(NOISY[:3000])
    predicted = model.predict(NOISY[3000:3100])
    assert_allclose([model.step(row) for row in NOISY[3000:3100]], predicted, atol=0.1)


def test_threads_do_not_change_the_bits():
    one, three = (ec.ESN(80, ridge_alpha=1.0, dtype="float32", n_jobs=n) for n in (1, 3))
    assert_array_equal(one.fit(NOISY).predict(NOISY), three.fit(NOISY).predict(NOISY))


def test_dask_agrees_with_memory():
    rows = pytest.importorskip("dask.array").from_array(NOISY, chunks=(1500, 3))
    lazy, eager = (ec.ESN(40, ridge_alpha=1.0, dtype="float32").fit(own) for own in (rows, NOISY))
    assert_allclose(lazy.forecast(5), eager.forecast(5), atol=0.01)
    assert_allclose(np.asarray(lazy.predict(rows)), eager.predict(NOISY), atol=0.01)


@pytest.mark.parametrize("dtype", ["float32", np.float32, np.dtype("float32")])
def test_saved_models_keep_their_precision(dtype, tmp_path):
    model = ec.ESN(30, ridge_alpha=1.0, dtype=dtype).fit(NOISY[:1000])
    model.save(tmp_path / "model")
    for copy in ec.load(tmp_path / "model"), pickle.loads(pickle.dumps(model)):
        assert_array_equal(copy.forecast(20), model.forecast(20))


def test_intervals_agree_with_float64():
    single, double = (
        ec.ESN(30, ridge_alpha=1.0, dtype=dtype).fit(NOISY[:1000]).forecast(5, level=90)
        for dtype in ("float32", "float64")
    )
    assert_allclose(list(single.values()), list(double.values()), atol=0.05)


@pytest.mark.parametrize("dtype", ["float16", int, None, np.dtype(int), np.ones(2)])
def test_other_types_are_refused(dtype):
    for estimator in ec.NGRC(dtype=dtype), ec.Fourier(dtype=dtype):
        with pytest.raises(ValueError, match="dtype must be one of"):
            estimator.fit(NOISY[:100])
