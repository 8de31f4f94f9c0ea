from itertools import product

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
