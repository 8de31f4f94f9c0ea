from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.preprocessing import PolynomialFeatures

import echocast as ec
import reference

FLAGS = list(product([False, True], repeat=3))


def test_the_published_column_order():
    layer = ec.NGReservoir(2, k=2, p=2)
    expected = [1, 5, 7, 2, 3, 25, 35, 10, 15, 49, 14, 21, 4, 6, 9]
    assert layer([[[2, 3], [5, 7]]])[0, 1].tolist() == expected
    assert layer.get_feature_names_out(["a", "b"])[[0, 1, 3, 5, 8]].tolist() == [
        "1",
        "a",
        "a[t-1]",
        "a^2",
        "a b[t-1]",
    ]
    assert (ec.NGReservoir(3).feature_dim, ec.NGReservoir(3, k=4, s=5).warmup_length) == (28, 15)


@pytest.mark.parametrize(("cumulative", "constant", "linear"), FLAGS)
@given(
    st.integers(1, 3),
    st.integers(1, 3),
    st.integers(1, 4),
    st.integers(1, 3),
    st.integers(1, 11),
    st.integers(0, 40),
)
def test_calls_equal_numpy_however_they_are_split(
    cumulative, constant, linear, dim, k, s, p, batch, split
):
    x = np.random.default_rng(0).normal(size=(batch, 40, dim))
    degrees = sorted({*[0] * constant, *[1] * linear, *range(1 if cumulative else p, p + 1)})
    layer = ec.NGReservoir(dim, k, s, p, cumulative, constant, linear)
    features = np.concatenate([layer(x[:, :split]), layer(x[:, split:])], axis=1)
    np.testing.assert_allclose(
        features, [reference.monomials(rows, k, s, degrees) for rows in x], rtol=1e-13
    )
    assert layer.feature_dim == features.shape[2] == len(layer.get_feature_names_out())


@pytest.mark.parametrize(("cumulative", "constant", "linear"), FLAGS)
def test_equals_resdag(cumulative, constant, linear):
    torch, layers = pytest.importorskip("torch"), pytest.importorskip("resdag.layers")
    x = np.random.default_rng(0).normal(size=(4, 30, 3))
    for k, s, p in product([1, 2, 3], [1, 3], [1, 2, 3]):
        ours, theirs = (
            kind(3, k, s, p, cumulative, constant, linear)
            for kind in (ec.NGReservoir, layers.NGReservoirLayer)
        )
        for part in (x[:, :2], x[:, 2:]):
            np.testing.assert_allclose(
                ours(part), theirs(torch.from_numpy(part)), rtol=0, atol=1e-12
            )
            np.testing.assert_array_equal(ours.get_state(), theirs.get_state())


def test_a_long_series_is_cut_without_a_trace(lorenz):
    features = ec.NGReservoir(3, k=3, s=7).transform(lorenz)
    np.testing.assert_allclose(features, reference.monomials(lorenz, 3, 7, [0, 1, 2]), rtol=1e-14)


def test_state_can_be_read_restored_and_reset():
    x = np.arange(24.0).reshape(2, 6, 2)
    layer = ec.NGReservoir(2, k=2, s=3)
    assert layer.get_state() is None
    first = layer(x)
    state = layer.get_state()
    np.testing.assert_array_equal(state, x[:, 3:])
    second = layer(x)
    layer.set_state(state)
    with pytest.raises(ValueError, match="reset_state"):
        layer(x[:1])
    np.testing.assert_array_equal(layer(x), second)
    layer.reset_state(batch_size=2)
    assert not layer.get_state().any()
    np.testing.assert_array_equal(layer(x), first)
    with pytest.raises(ValueError, match="state must have shape"):
        layer.set_state(np.zeros((2, 2, 2)))


def test_many_features_warn_and_too_many_are_refused():
    with pytest.warns(UserWarning, match="10,000"):
        layer = ec.NGReservoir(40, k=10, p=4)
    with pytest.raises(ValueError, match="monomials"):
        layer(np.zeros((1, 5, 40)))


def test_polynomial_and_fourier_blocks():
    x = np.random.default_rng(0).normal(size=(50, 3))
    expected = PolynomialFeatures(3, include_bias=False).fit(x)
    block = ec.Polynomial(3).fit(x)
    np.testing.assert_allclose(block.transform(x), expected.transform(x))
    assert block.get_feature_names_out().tolist() == expected.get_feature_names_out().tolist()
    angles = 2 * np.pi * x[:, :, None] * np.arange(1, 9)
    waves = np.stack([np.sin(angles), np.cos(angles)], axis=3).reshape(50, -1)
    np.testing.assert_allclose(ec.Fourier(8).fit_transform(x), waves, atol=1e-13)


def test_the_state_can_be_drawn_assigned_and_emptied():
    layer, x = ec.NGReservoir(2), np.ones((3, 4, 2))
    with pytest.raises(RuntimeError, match="batch_size"):
        layer.set_random_state()
    layer.set_random_state(3, random_state=0)
    drawn = layer.state
    assert drawn.std() > 0
    np.testing.assert_array_equal(layer(x)[:, :1, 3:5], drawn)
    layer.state = 2 * drawn
    np.testing.assert_array_equal(layer(x)[:, :1, 3:5], 2 * drawn)
    layer.state = None
    np.testing.assert_array_equal(layer(x), ec.NGReservoir(2)(x))
