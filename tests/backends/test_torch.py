import math
from itertools import combinations_with_replacement, product

import numpy as np
import pytest

import echocast as ec

torch = pytest.importorskip("torch")
NGReservoir = pytest.importorskip("echocast.torch").NGReservoir


def noise(*shape):
    return torch.from_numpy(np.random.default_rng(0).normal(size=shape))


@pytest.mark.parametrize(
    ("p", "cumulative", "constant", "linear"), list(product([1, 3], *[[False, True]] * 3))
)
def test_gradcheck(p, cumulative, constant, linear):
    layer, state = NGReservoir(2, 2, 2, p, cumulative, constant, linear), noise(2, 2, 2)

    def from_state(x):
        layer.set_state(state)
        return layer(x)

    assert torch.autograd.gradcheck(from_state, noise(2, 37, 2).requires_grad_(), fast_mode=True)


def test_gradients_of_long_sequences_equal_autograds():
    x = noise(3, 20_000, 2).requires_grad_()
    taps = torch.cat([x, torch.nn.functional.pad(x, (0, 0, 3, 0))[:, :-3]], dim=2)
    first, second = torch.triu_indices(4, 4)
    expected = torch.cat([taps, taps[..., first] * taps[..., second]], dim=2)
    ours, weights = NGReservoir(2, s=3, include_constant=False)(x), noise(3, 20_000, 14)
    gradients = [
        torch.autograd.grad((features * weights).sum(), x)[0] for features in (ours, expected)
    ]
    torch.testing.assert_close(*gradients)


def test_gradients_reach_upstream_layers_in_float32():
    upstream, layer = torch.nn.Linear(4, 3), NGReservoir(3)
    x = upstream(noise(2, 10, 4).float())
    features = layer(x)
    features.sum().backward()
    assert features.dtype == layer.get_state().dtype == torch.float32
    assert upstream.weight.grad.abs().min() > 0
    assert not list(layer.parameters())
    np.testing.assert_allclose(features.detach(), ec.NGReservoir(3)(x.detach().numpy()), rtol=1e-6)


def formula(x):
    """NGReservoir(2, k=2, p=3, cumulative=True) from an empty buffer, term by term."""
    taps = torch.cat([x, torch.cat([0 * x[:, :1], x[:, :-1]], dim=1)], dim=2).unbind(2)
    terms = [term for p in range(4) for term in combinations_with_replacement(taps, p)]
    return torch.stack([math.prod(term, start=1 + 0 * taps[0]) for term in terms], dim=2)


def total(f):
    return lambda x: f(x).sin().sum()


def penalty_gradient(f, x):
    (gradient,) = torch.autograd.grad(total(f)(x.requires_grad_()), x, create_graph=True)
    return torch.autograd.grad(gradient.square().sum(), x)[0]


def tangent(f, x):
    with torch.autograd.forward_ad.dual_level():
        dual = torch.autograd.forward_ad.make_dual(x, x.cos())
        return torch.autograd.forward_ad.unpack_dual(f(dual)).tangent


def mapped_backward(f, x):
    y = f(x.requires_grad_())
    pull = lambda v: torch.autograd.grad(y, x, v, retain_graph=True)[0]  # noqa: E731
    return func.vmap(pull)(noise(3, *y.shape))


functional, func = torch.autograd.functional, torch.func
DERIVATIVES = {
    "double backward": penalty_gradient,
    "dual numbers": tangent,
    "vmap of backward": mapped_backward,
    "jvp": lambda f, x: functional.jvp(f, x, x.cos()),
    "hvp": lambda f, x: functional.hvp(total(f), x, x.cos()),
    "hessian": lambda f, x: functional.hessian(total(f), x),
    "batched hessian": lambda f, x: functional.hessian(total(f), x, vectorize=True),
    "batched jacobian": lambda f, x: functional.jacobian(f, x, vectorize=True),
    "forward jacobian": lambda f, x: functional.jacobian(
        f, x, vectorize=True, strategy="forward-mode"
    ),
    "grad": lambda f, x: func.grad(total(f))(x),
    "func.jvp": lambda f, x: func.jvp(f, (x,), (x.cos(),)),
    "vmap": lambda f, x: func.vmap(f)(x[:, None]),
    "vmap of grad": lambda f, x: func.vmap(func.grad(total(f)))(x[:, None]),
    "jacrev": lambda f, x: func.jacrev(f)(x),
    "jacfwd": lambda f, x: func.jacfwd(f)(x),
    "func.hessian": lambda f, x: func.hessian(total(f))(x),
    "jacfwd twice": lambda f, x: func.jacfwd(func.jacfwd(total(f)))(x),
}


@pytest.mark.parametrize("reference", ["formula", "resdag"])
@pytest.mark.parametrize("name", DERIVATIVES)
def test_every_kind_of_derivative(name, reference):
    theirs = formula
    if reference == "resdag":
        theirs = pytest.importorskip("resdag.layers").NGReservoirLayer(2, p=3, cumulative=True)
    layer = NGReservoir(2, p=3, cumulative=True)
    torch.testing.assert_close(*[DERIVATIVES[name](f, noise(2, 4, 2)) for f in (layer, theirs)])


@pytest.mark.parametrize(("k", "p"), [(1, 1), (1, 2), (3, 1), (3, 3)])
@pytest.mark.parametrize("flags", list(product([False, True], repeat=3)))
def test_second_derivatives_reach_the_state(k, p, flags):
    layer = NGReservoir(2, k, 2, p, *flags)
    x, state = noise(2, 3, 2).requires_grad_(), noise(2, 2 * k - 2, 2).requires_grad_(k > 1)

    def features(x, state):
        return layer.forward_stateless([x], state)[0]

    torch.testing.assert_close(func.vjp(features, x, state)[0], features(x, state))
    assert torch.autograd.gradcheck(features, (x, state), fast_mode=True)
    assert torch.autograd.gradgradcheck(features, (x, state), fast_mode=True)


def test_gradients_cross_calls_on_request():
    layer, x = NGReservoir(2, p=3, cumulative=True), noise(2, 6, 2)
    layer.detach_state_between_calls = False
    in_parts = lambda x: torch.cat([layer(x[:, :3]), layer(x[:, 3:])], dim=1)  # noqa: E731
    torch.testing.assert_close(penalty_gradient(in_parts, x), penalty_gradient(formula, x))


def test_the_state_calls_are_resdags():
    layers = pytest.importorskip("resdag.layers")
    x = noise(2, 7, 3).float()

    def record(layer):
        torch.manual_seed(0)
        with pytest.raises(RuntimeError, match="batch_size"):
            layer.set_random_state()
        for call in [
            lambda: layer.set_random_state(2),
            lambda: layer(x),
            lambda: layer(x[:, :1]),
            lambda: layer(x[:, :0]),
            lambda: layer.set_random_state(5),
            lambda: layer.step_stateless([x[:, 0]], layer.state),
            lambda: layer(x[:1]),
            lambda: setattr(layer, "state", None),
            lambda: layer(x),
            lambda: setattr(layer, "state", x[:, :4]),
            lambda: layer(x),
            lambda: layer.double().get_state(),
            lambda: layer.reset_state(),
            lambda: layer.reset_state(3),
            lambda: layer.set_state(x[:, :4]),
        ]:
            yield call(), layer.get_state()
        with pytest.raises(RuntimeError, match="batch size"):
            layer(x[:1])

    kinds = NGReservoir, layers.NGReservoirLayer
    torch.testing.assert_close(*[list(record(kind(3, k=3, s=2))) for kind in kinds])
