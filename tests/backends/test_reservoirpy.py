import numpy as np
import pytest

theirs = pytest.importorskip("reservoirpy.nodes")
ours = pytest.importorskip("echocast.reservoirpy")


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"lr": 0.3, "bias": 0.2},
        {"activation": "identity"},
        {"rc_connectivity": 1.0},
        {"activation": "relu"},
        {"activation": "sigmoid"},
        {"activation": "softplus"},
        {"lr": np.linspace(0.1, 1, 50)},
    ],
)
def test_reservoir_states_agree_across_calls(lorenz, options):
    nodes = [module.Reservoir(50, sr=0.9, seed=1, **options) for module in (ours, theirs)]
    x = lorenz / 20
    for call in (
        lambda n: n.run(x[:5000]),
        lambda n: n.step(x[0]),
        lambda n: n.run(x[:90].reshape(3, 30, 3)),
    ):
        np.testing.assert_allclose(*map(call, nodes), rtol=0, atol=1e-10)


@pytest.mark.parametrize(
    ("delay", "order", "strides"), [(2, 2, 1), (3, 3, 4), (2, 1, 2), (1, 2, 3)]
)
def test_nvar_agrees_across_calls(lorenz, delay, order, strides):
    nodes = [module.NVAR(delay, order, strides) for module in (ours, theirs)]
    for call in (
        lambda n: n.run(lorenz[:3]),
        lambda n: n.step(lorenz[3]),
        lambda n: n.run(lorenz[4:90]),
        lambda n: n.step(lorenz[9]),
    ):
        np.testing.assert_allclose(*map(call, nodes), rtol=1e-13)


@pytest.mark.parametrize("fit_bias", [True, False])
def test_models_agree(lorenz, fit_bias):
    x = lorenz[:2001] / 20
    outputs = [
        (module.Reservoir(40, sr=0.9, seed=2) >> module.Ridge(1e-2, fit_bias))
        .fit(x[:1500], x[1:1501], warmup=50)
        .run(x[1500:])
        for module in (ours, theirs)
    ]
    np.testing.assert_allclose(*outputs, atol=1e-8)


@pytest.mark.parametrize("fit_bias", [True, False])
@pytest.mark.parametrize(("size", "ridge"), [(1, 0), (70, 0.1), (430, 0.1), (70, -1e4)])
def test_ridge_agrees_on_any_size_and_without_a_cholesky_factor(size, ridge, fit_bias):
    x, y = np.split(np.random.default_rng(0).normal(1, size=(600, size + 2)), [size], axis=1)
    own, other = (module.Ridge(ridge, fit_bias).fit(x, y, warmup=7) for module in (ours, theirs))
    np.testing.assert_allclose(own.Wout, other.Wout, atol=1e-9)
    np.testing.assert_allclose(own.bias, other.bias, atol=1e-9)


def test_ridge_drops_missing_targets_before_its_warmup(lorenz):
    x, y = lorenz[:99], lorenz[1:100].copy()
    y[2] = np.nan
    np.testing.assert_allclose(*(m.Ridge(1).fit(x, y, 5).Wout for m in (ours, theirs)), atol=1e-9)


def test_a_subclass_of_ridge_keeps_its_own_worker(lorenz):
    def fit(module):
        class Halving(module.Ridge):
            def worker(self, x, y):
                return super().worker(x, y / 2)

        return Halving(1).fit(lorenz[:99], lorenz[1:100]).Wout

    np.testing.assert_allclose(fit(ours), fit(theirs), atol=1e-9)


def test_reservoirpys_own_tests_pass_with_our_nodes(python, tmp_path):
    script = """
import sys, pytest, reservoirpy.nodes as nodes, echocast.reservoirpy as ours
from importlib import import_module
files = []
for name in ours.__all__:
    home = import_module(f"reservoirpy.nodes.{name.lower()}")
    for module in (nodes, home):
        setattr(module, name, getattr(ours, name))
    tests = import_module(f"reservoirpy.nodes.tests.test_{name.lower()}")
    assert getattr(tests, name) is getattr(ours, name)
    files.append(tests.__file__)
sys.exit(pytest.main(["-q", "-c", sys.argv[1], "-p", "no:cacheprovider", *files]))"""
    (tmp_path / "pytest.ini").touch()
    assert " passed" in python(script, tmp_path / "pytest.ini")


NODES = {"Reservoir": {"units": 20, "seed": 0}, "NVAR": {"delay": 2, "order": 2}}


@pytest.mark.parametrize("name", NODES)
def test_a_subclass_keeps_its_own_step(lorenz, name):
    def run(module):
        class Halving(getattr(module, name)):
            def _step(self, state, x):
                return super()._step(state, x / 2)

        return Halving(**NODES[name]).run(lorenz[:50])

    np.testing.assert_array_equal(run(ours), run(theirs))


@pytest.mark.parametrize("name", [*NODES, "Ridge"])
@pytest.mark.parametrize("dtype", [bool, np.uint8, np.int64, np.float32, np.float64])
def test_every_type_of_input_agrees(name, dtype):
    x = np.random.default_rng(0).integers(3, size=(300, 4)).astype(dtype)

    def run(module):
        node = getattr(module, name)(**NODES.get(name, {"ridge": 0.1}))
        return (node.fit(x[:-1], x[1:]) if name == "Ridge" else node).run(x)

    np.testing.assert_allclose(run(ours), run(theirs), rtol=0, atol=1e-5)
