"""The loops and the fit, against plain NumPy."""

import numpy as np
import pytest

import echocast as ec
from echocast import _kernels
from echocast.spatial.network import samples
from echocast.spatial.patches import Grid, Patches

RANDOM = np.random.default_rng(0)
EXACT = {"lags": 1, "boundary": "even", "noise": 0, "max_samples": None}


def reference_inputs(rows, starts, patch, halo):
    """(rows, patches, inputs) on a ring: own sites, then the left and the right halo."""
    offsets = np.r_[:patch, -halo:0, patch : patch + halo]
    return rows[:, (np.array(starts)[:, None] + offsets) % rows.shape[1]]


@pytest.mark.parametrize(("radius", "ridge"), [(0, 1e-2), (0.5, 1e-2), (0.5, 1e-9)])
def test_fit_and_both_loops_equal_plain_numpy(radius, ridge):
    rows, starts = ec.datasets.lorenz96(400, 0.01, channels=29), [*range(0, 27, 3), 26]
    blocks = [ec.Reservoir(21, radius, input_scaling=0.2), ec.Polynomial(1)]
    model = ec.SpatialModel(3, 2, blocks, ridge_alpha=ridge, **EXACT).fit(rows)
    reservoir, washout = model.blocks_[0], model._field.shared.network.washout
    assert (washout > 0) == (radius > 0)

    def features(state, row):
        (inputs,) = reference_inputs(row[None], starts, 3, 2)
        state = np.tanh(state @ reservoir.W_.T + inputs @ reservoir.W_in_.T + reservoir.bias_)
        return state, np.hstack([state, inputs])

    scaled, state, table = (rows - rows.mean()) / rows.std(), np.zeros((10, 21)), []
    for row in scaled[:-1]:
        state, own = features(state, row)
        table.append(own)
    Z = np.vstack(table[washout:])
    Y = reference_inputs(np.diff(scaled, axis=0)[washout:], starts, 3, 0).reshape(-1, 3)
    system = np.vstack([Z - Z.mean(axis=0), np.diag(ridge**0.5 * Z.std(axis=0))])
    weights = np.linalg.lstsq(system, np.vstack([Y - Y.mean(axis=0), np.zeros((28, 3))]))[0]

    row, expected = scaled[-1], []
    for _ in range(20):
        state, own = features(state, row)
        change = (own - Z.mean(axis=0)) @ weights + Y.mean(axis=0)
        row = row + np.r_[change[:-1].ravel(), change[-1, 1:]]
        expected.append(row * rows.std() + rows.mean())
    np.testing.assert_allclose(model.forecast(20), expected, atol=1e-7)
    np.testing.assert_allclose(model.predict(expected[:-1]), expected[1:], atol=1e-7)


@pytest.mark.parametrize("periodic", [(True, True), (False, True), (False, False)])
def test_a_local_rule_of_two_fields_on_a_grid_is_found(periodic):
    def step(row):
        padded = row.reshape(2, 7, 11)
        for axis, wraps in enumerate(periodic, 1):
            widths = [(int(axis == other),) * 2 for other in range(3)]
            padded = np.pad(padded, widths, "wrap" if wraps else "symmetric")
        u, v = padded
        mixed = 0.6 * u[:-2, 1:-1] + 0.003 * v[1:-1, 2:], 30 * u[2:, :-2] - 0.5 * v[1:-1, 1:-1]
        return np.ravel(mixed)

    def run(steps):
        rows = [RANDOM.normal(size=154) * np.repeat([1, 100], 77)]
        for _ in range(steps):
            rows.append(step(rows[-1]))
        return np.array(rows)

    model = ec.SpatialModel(
        (2, 3), 1, [ec.Polynomial(1)], periodic, (7, 11), ridge_alpha=0, **EXACT
    )
    model.fit([run(6) for _ in range(4)])
    truth = run(5)
    np.testing.assert_allclose(model.forecast(5, history=truth[:1]), truth[1:], atol=1e-9)


@pytest.mark.parametrize("seed", range(20))
def test_every_column_is_written_once_by_a_patch_that_reads_it(seed):
    random = np.random.default_rng(seed)
    shape = random.integers(1, 14, random.integers(1, 4))
    periodic = tuple(random.random(len(shape)) < 0.5)
    grid = Grid(tuple(shape), periodic, int(random.integers(1, 3)))
    sizes = (
        random.integers(1, shape + 1),
        random.integers(0, shape + 1),
        random.integers(1, 3, len(shape)),
    )
    patches = Patches(grid, *map(tuple, sizes), 2)
    reads, writes, _, constants = patches.tables(np.arange(patches.count))
    assert sorted(writes[writes >= 0]) == list(range(grid.columns))
    assert (reads[:, : patches.outputs] == writes)[writes >= 0].all()
    assert reads.shape[1] + constants.shape[1] == patches.inputs == len(patches.distances())


@pytest.mark.parametrize(("read", "write"), [(4, 0), (-1, 0), (0, 4), (0, -2)])
def test_the_kernel_refuses_places_outside_the_field(read, write):
    block = ec.Polynomial(1)._build(1).kernel
    model = [block], np.zeros(1), np.ones(1), np.ones((1, 1)), np.zeros(1)
    tables = np.array([[read]]), np.array([[write]]), np.empty((1, 0)), np.empty((1, 0))
    with pytest.raises(ValueError, match="within the field"):
        _kernels.spatial.run(*model, *tables, 1, 0, np.zeros((1, 3, 4)), True, 1)


@pytest.mark.parametrize(
    ("boundary", "left", "right"),
    [
        ("even", [2, 1], [4, 3]),
        ("even about the last site", [3, 2], [3, 2]),
        ("odd", [-2, -1], [-4, -3]),
        ("odd about the last site", [-3, -2], [-3, -2]),
        ("odd about the next site", [-1, 0], [0, -4]),
    ],
)
def test_the_halo_reads_a_mirror_image_beyond_an_edge(boundary, left, right):
    patches = Patches(Grid((4,), (False,), 1), (4,), (2,), (1,), 1, boundary)
    inputs, _ = samples(
        patches.tables(np.arange(1)), np.array([[1.0, 2, 3, 4]] * 2), np.array(0), np.array(0)
    )
    assert inputs.tolist() == [1, 2, 3, 4, *left, *right, 0.25, 0.25]


def test_a_string_with_fixed_ends_is_recognised():
    time, waves = np.arange(160)[:, None], np.arange(1, 24) * np.pi / 24
    turns = np.arccos(1 - 0.5 * (1 - np.cos(waves)))  # of the leapfrog scheme
    string = np.cos(time * turns + np.random.default_rng(2).uniform(0, 6, 23)) @ np.sin(
        np.outer(waves, range(1, 24))
    )
    model = ec.SpatialModel(blocks=[ec.Polynomial(1)], periodic=False).fit(string[:100])
    assert model.boundary_ == "odd about the next site"
    np.testing.assert_allclose(model.forecast(60), string[100:], atol=1e-4)
