import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import echocast as ec
import reference
from echocast import _kernels


def radius(matrix):
    return np.abs(np.linalg.eigvals(matrix.toarray())).max()


@pytest.mark.parametrize("isa", ec.build_info()["available"])
def test_states_equal_a_numpy_loop_on_every_instruction_set(python, isa):
    script = """
import numpy as np, echocast as ec, reference
x = ec.datasets.lorenz63(12_000) / 20
own = np.random.default_rng(0).normal(size=(45, 45)) / 4
own *= np.arange(2025).reshape(45, 45) % 7 == 0
errors, others = [], [{"activation": name} for name in ("sigmoid", "relu", "identity")]
for options in [{}, {"leaking_rate": 0.01}, {"spectral_radius": 1.2}, {"W": own}, *others]:
    reservoir = ec.Reservoir(77, **options).fit(x)
    errors.append(np.abs(reservoir.transform(x) - reference.states(reservoir, x)).max())
print(ec.build_info()["isa"], max(errors))"""
    used, error = python(script, ECHOCAST_ISA=isa).split()
    assert used == isa
    assert float(error) < 1e-10


@given(
    st.integers(1, 40), st.integers(1, 5), st.lists(st.integers(1, 300), min_size=1, max_size=19)
)
def test_ragged_sequences_equal_a_numpy_loop(units, channels, lengths):
    rng = np.random.default_rng(units)
    sequences = [rng.normal(size=(length, channels)) for length in lengths]
    reservoir = ec.Reservoir(units, leaking_rate=0.6).fit(sequences)
    for states, rows in zip(reservoir.transform(sequences), sequences, strict=True):
        np.testing.assert_allclose(states, reference.states(reservoir, rows), atol=1e-12)


def test_a_reservoir_that_never_forgets_runs_serially(lorenz):
    for spectral_radius, serial_rows in [(0.9, 0), (6.0, len(lorenz))]:
        kernel = ec.Reservoir(100, spectral_radius).fit(lorenz)._block.kernel
        assert (
            _kernels.engine.transform(kernel, [[lorenz / 50]], np.zeros((1, 100)), 2)[2]
            == serial_rows
        )


def test_seams_catch_a_reservoir_that_forgets_only_under_other_inputs():
    # One unit that latches: strong input resets it, but this series leaves it alone.
    reservoir = ec.Reservoir(W=[[2.0]], W_in=[[50.0]], bias=[0.0])
    rows = np.zeros((200_000, 1))
    rows[[10, 120_000], 0] = 1, -1
    states = reservoir.fit(rows).transform(rows)
    assert ec.FeatureModel([reservoir], 1.0, input_stats=(0, 1)).fit(rows).washout_ < 100
    np.testing.assert_allclose(states, reference.states(reservoir, rows), atol=1e-12)


@pytest.mark.parametrize("seed", range(30))
def test_tiny_sparse_reservoirs_get_the_radius_asked_for(seed):
    W = ec.Reservoir(10, 0.9, 0.05, random_state=seed).fit([0.0]).W_
    assert radius(W) == pytest.approx(0.9, rel=1e-6)
    assert abs(W).max() < 10


@pytest.mark.parametrize(
    ("units", "density"), [(200, 0.1), (200, None), (333, 0.004), (64, 1.0), (400, 0.01)]
)
def test_radius_and_density(units, density):
    for seed in range(3):
        W = ec.Reservoir(units, 0.9, density, random_state=seed).fit([0.0]).W_
        assert radius(W) == pytest.approx(0.9, rel=1e-5)
        assert np.count_nonzero(W.toarray()) == pytest.approx(
            (density or 10 / units) * units**2, rel=0.03
        )


def test_a_ring_is_scaled_although_all_its_eigenvalues_tie():
    ring = sparse.csr_array(np.roll(np.diag(np.linspace(1, 3, 90)), 1, axis=0))
    assert radius(ec.Reservoir(W=ring, spectral_radius=0.7).fit([0.0]).W_) == pytest.approx(0.7)


def test_ring_weights():
    W = ec.Reservoir(9, 0.7, weights="ring").fit([0.0]).W_.toarray()
    np.testing.assert_array_equal(W, 0.7 * np.roll(np.eye(9), 1, axis=0))


@pytest.mark.parametrize(
    ("units", "density"), [(1, None), (200, None), (203, None), (40, 1.0), (40, 1e-300), (50, 0.3)]
)
def test_orthogonal_weights_keep_lengths_and_join_all_units(units, density):
    W = ec.Reservoir(units, 0.8, density, weights="orthogonal").fit([0.0]).W_
    np.testing.assert_allclose((W @ W.T).toarray(), 0.64 * np.eye(units), atol=1e-14)
    assert W.nnz == pytest.approx(units * np.clip((density or 10 / units) * units, 1, units), 0.15)
    assert sparse.csgraph.connected_components(W, connection="strong")[0] == 1


def test_input_scaling_for_each_channel_or_by_their_number():
    def largest(channels, **options):
        return np.abs(ec.Reservoir(**options).fit(np.zeros((1, channels))).W_in_).max(axis=0)

    np.testing.assert_allclose(largest(3, input_scaling=[2, 0, 0.1]), [2, 0, 0.1], rtol=0.03)
    np.testing.assert_allclose(largest(3), 0.5, rtol=0.03)
    np.testing.assert_allclose(largest(100), 0.1, rtol=0.03)


def test_states_that_overflow_are_refused():
    with pytest.raises(ValueError, match="states overflow"):
        ec.Reservoir(20, 3.0, activation="identity").fit_transform(np.ones(2000))


def test_infinity_norm():
    W = ec.Reservoir(50, 0.95, normalization="infinity").fit([0.0]).W_.toarray()
    assert np.linalg.norm(W, np.inf) == pytest.approx(0.95)


def test_own_weights_are_used_as_given_and_left_alone():
    W = np.array([[0.0, 0.5], [0.25, 0.0]])
    reservoir = ec.Reservoir(W=W, W_in=[1.0, -1.0], bias=0.0).fit([0.0])
    np.testing.assert_allclose(reservoir.transform([1.0])[0], np.tanh([1, -1]))
    np.testing.assert_array_equal(reservoir.W_.toarray(), W)
    ec.Reservoir(W=W, spectral_radius=2).fit([0.0])
    assert W[0, 1] == 0.5


@pytest.mark.parametrize(
    ("weights", "cause"),
    [
        ({"W": np.ones((2, 3))}, "W must be square"),
        ({"W": np.eye(2), "weights": "ring"}, "either W or weights"),
        ({"weights": "star"}, "weights must be one of"),
        ({"activation": np.tanh}, "activation must be one of"),
        ({"input_scaling": [1, 2]}, "2 values for 1 input"),
        ({"input_scaling": [-1]}, "input_scaling must be a number"),
        ({"W": [[np.nan]]}, "W contains NaN"),
        ({"W": np.eye(2), "W_in": np.ones((3, 1))}, "W_in must have shape"),
        ({"W": np.triu(np.ones((3, 3)), 1), "spectral_radius": 0.9}, "spectral radius of 0"),
    ],
)
def test_bad_weights(weights, cause):
    with pytest.raises(ValueError, match=cause):
        ec.Reservoir(**weights).fit([0.0])
