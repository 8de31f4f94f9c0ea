import pickle

import numpy as np
import pytest

import echocast as ec
import reference
from echocast import _kernels
from echocast.measures import lyapunov_spectrum


def features(chain, rows):
    """Of a fitted chain of reservoirs and delay taps, in plain NumPy."""
    parts = []
    for layer in chain.blocks_:
        if isinstance(layer, ec.Reservoir):
            rows = reference.states(layer, rows)
        elif isinstance(layer, ec.Chain):
            rows = features(layer, rows)
        else:
            rows = reference.monomials(rows, layer.k, layer.s, [layer.p])
        parts.append(rows)
    return np.hstack(parts)


def mixed_chain():
    taps = ec.NGReservoir(k=2, s=3, p=2, include_constant=False, include_linear=False)
    inner = ec.Chain([ec.Reservoir(3, 0.5, activation="sigmoid"), taps])
    return ec.Chain([ec.Reservoir(13, 0.6, leaking_rate=0.7), inner, ec.Reservoir(9, 0.5)])


@pytest.mark.parametrize("lengths", [[1], [150], [40, 3, 77, 130, 9], [12_000]])
def test_features_equal_a_numpy_loop_alone_in_lanes_and_across_seams(lengths):
    sequences = [np.random.default_rng(length).normal(size=(length, 2)) for length in lengths]
    chain = mixed_chain().fit(sequences)
    for own, rows in zip(chain.transform(sequences), sequences, strict=True):
        np.testing.assert_allclose(own, features(chain, rows), atol=1e-11)


def test_a_long_series_is_split_unless_a_layer_never_forgets(lorenz):
    for radius, serial_rows in (0.5, 0), (6.0, len(lorenz)):
        chain = ec.Chain([ec.Reservoir(50, 0.5), ec.Reservoir(100, radius)]).fit(lorenz)
        job = [[lorenz / 50]], np.zeros((1, 150)), 2
        assert _kernels.engine.transform(chain._block.kernel, *job)[2] == serial_rows


def test_a_deep_esn_fits_predicts_steps_and_forecasts_as_numpy_does(lorenz):
    train, later = lorenz[:600], lorenz[600:620]
    model = ec.ESN(15, ridge_alpha=1e-3, washout=50, layers=3).fit(train)

    def table(rows):
        inputs = (rows - train.mean(axis=0)) / train.std(axis=0)
        return np.hstack([features(model.blocks_[0], inputs), inputs])

    readout, rows = reference.ridge(table(train)[50:-1], train[51:], 1e-3), train
    for _ in range(10):
        rows = np.vstack([rows, readout(table(rows)[-1])])
    np.testing.assert_allclose(model.forecast(10), rows[600:], atol=1e-6)
    np.testing.assert_allclose(model.forecast(10, history=[train] * 6)[5], rows[600:], atol=1e-6)
    expected = readout(table(lorenz[:620])[600:])
    np.testing.assert_allclose(model.predict(later, history=train), expected, atol=1e-6)
    np.testing.assert_allclose([model.step(row) for row in later], expected, atol=1e-6)


def test_chunks_dask_threads_and_files_give_the_same_model(lorenz, tmp_path):
    da, rows = pytest.importorskip("dask.array"), lorenz[:6000]
    options = {"washout": 100, "input_stats": (rows.mean(axis=0), rows.std(axis=0))}

    def model(n_jobs=1):
        return ec.FeatureModel([mixed_chain(), ec.Polynomial(1)], 1e-2, n_jobs=n_jobs, **options)

    expected = (whole := model().fit(rows)).forecast(20)
    chunked = model().partial_fit(rows[:2500]).partial_fit(rows[2500:])
    for other in chunked, model().fit(da.from_array(rows, chunks=(2000, 3))):
        np.testing.assert_allclose(other.forecast(20), expected, atol=1e-6)
    whole.save(tmp_path / "deep")
    for other in model(3).fit(rows), ec.load(tmp_path / "deep"), pickle.loads(pickle.dumps(whole)):
        np.testing.assert_array_equal(other.forecast(20), expected)
    whole.blocks_[0].save(tmp_path / "chain")
    chain = ec.load(tmp_path / "chain")
    np.testing.assert_allclose(chain.transform(rows[:50]), features(chain, rows[:50]), atol=1e-11)


@pytest.mark.parametrize("activation", reference.ACTIVATIONS)
def test_tangents_equal_those_of_finite_differences(activation):
    rows = np.sin(0.3 * np.arange(400.0))[:, None]
    layers = [ec.Reservoir(n, 0.5, leaking_rate=0.7, activation=activation) for n in (7, 6)]
    model = ec.FeatureModel([ec.Chain(layers)], 1.0, input_stats=(0, 1)).fit(rows)
    engine, steps = model._engine, 1000
    kernel, weights = engine.network.kernel, engine.weights("loop", 1)

    def advance(point):  # the states, then the next input
        state, inputs, after = point[:-1], point[-1:], []
        for layer, own in zip(model.blocks_[0].blocks_, np.split(state, [7]), strict=True):
            drive = layer.W_ @ own + layer.W_in_ @ inputs + layer.bias_
            after.append(inputs := 0.3 * own + 0.7 * reference.ACTIVATIONS[activation](drive))
        return np.r_[(state := np.concatenate(after)), weights[0] @ state + weights[1]]

    point, tangent, growth = np.r_[engine.states[0], rows[-1]], np.ones(14), []
    for _ in range(2 * steps):
        tangent = (advance(point + 1e-7 * tangent) - advance(point - 1e-7 * tangent)) / 2e-7
        growth.append(np.log(size := np.linalg.norm(tangent)))
        point, tangent = advance(point), tangent / size
    found = kernel.tangent_growth(weights, engine.states[0], rows[-1], 1, 2, steps)
    assert found[1, 0] == pytest.approx(np.mean(growth[steps:]), abs=1e-3)


def test_a_deep_model_of_lorenz_has_its_exponents(lorenz):
    model = ec.ESN(60, layers=2).fit(lorenz[:4000])
    spectrum = lyapunov_spectrum(model, dt=0.02, steps=40_000)
    assert spectrum.value == pytest.approx(0.9056, rel=0.05)
    assert abs(spectrum.exponents[1]) < 0.02
    assert model.tuning_[0]["leaking_rate"] in (0.4, 0.5, 1)
    assert model.W_in_.shape == (60, 3)


def test_names_tell_the_layer():
    chain = ec.Chain([ec.Reservoir(1), ec.Polynomial(2)]).fit([0.0])
    names = ["layer0__unit0", "layer1__layer0__unit0", "layer1__layer0__unit0^2"]
    assert list(chain.get_feature_names_out()) == names


def test_a_fitted_model_does_not_follow_its_blocks(lorenz):
    first = ec.Reservoir(5)
    model = ec.FeatureModel([ec.Chain([first, first])], 1.0).fit(lorenz[:200])
    first.leaking_rate = 0.1
    assert model.blocks_[0].blocks_[0].leaking_rate == 1
    assert not hasattr(first, "W_")


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (ec.Chain([]), "blocks must be a list"),
        (ec.Chain([ec.Reservoir(5), "tanh"]), "blocks must be a list"),
        (ec.Chain([ec.Polynomial(64)] * 50), "the limit is"),
        (ec.Chain([ec.Reservoir(5), ec.Reservoir(W_in=np.ones((3, 4)))]), "W_in must have shape"),
        (ec.ESN(layers=0), "layers must be"),
        (ec.ESN(layers=40), "the limit is"),
        (ec.ESN(layers=2, W=np.eye(3)), "for one layer"),
    ],
)
def test_bad_chains(model, cause, lorenz):
    with pytest.raises(ValueError, match=cause):
        model.fit(lorenz[:200])
