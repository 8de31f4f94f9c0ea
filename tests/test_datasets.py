import numpy as np
import pytest
from scipy.integrate import solve_ivp

from echocast import build_info, datasets


def scroll(x):
    g = (x[0] - x[1]) / 3.44 + 4.5e-5 * np.sinh(11.6 * (x[0] - x[1]))
    return [x[0] / 1.2 - g, g - x[2], x[1] - 0.193 * x[2]]


FIELDS = {
    "lorenz63": lambda x: [
        10 * (x[1] - x[0]),
        x[0] * (28 - x[2]) - x[1],
        x[0] * x[1] - 8 / 3 * x[2],
    ],
    "rossler": lambda x: [-x[1] - x[2], x[0] + 0.2 * x[1], 0.2 + x[2] * (x[0] - 5.7)],
    "double_scroll": scroll,
    "lorenz96": lambda x: (np.roll(x, -1) - np.roll(x, 2)) * np.roll(x, 1) - x + 8,
}


@pytest.mark.parametrize("name", FIELDS)
def test_flows_equal_scipy(name):
    orbit = getattr(datasets, name)(21, 0.05, max_step=0.001)
    times = np.arange(21) * 0.05
    solved = solve_ivp(
        lambda _, x: FIELDS[name](x), (0, 1), orbit[0], t_eval=times, rtol=1e-11, atol=1e-11
    )
    np.testing.assert_allclose(orbit, solved.y.T, atol=1e-6)


def test_mackey_glass_obeys_its_equation():
    x = datasets.mackey_glass(3000, 0.05)
    delayed = x[1 : -1 - 340]
    np.testing.assert_allclose(
        (x[342:] - x[340:-2]) / 0.1, 0.2 * delayed / (1 + delayed**10) - 0.1 * x[341:-1], atol=2e-5
    )
    assert 0.15 < x.std() < 0.3


def test_maps_and_signals():
    x, (u, y), h = datasets.logistic(50), datasets.narma(50), datasets.henon(50)
    np.testing.assert_allclose(x[1:], 4 * x[:-1] * (1 - x[:-1]))
    np.testing.assert_allclose(h[1:].T, [1 - 1.4 * h[:-1, 0] ** 2 + h[:-1, 1], 0.3 * h[:-1, 0]])
    assert y[30] == pytest.approx(
        0.3 * y[29] + 0.05 * y[29] * y[20:30].sum() + 1.5 * u[20] * u[29] + 0.1
    )
    assert datasets.mso(9, 2)[4] == pytest.approx(np.sin(1.0) + np.sin(1.555))
    assert (datasets.mso(3, np.int64(2)) == datasets.mso(3, 2)).all()


def test_seeds_starts_and_bad_arguments():
    assert (datasets.lorenz63(5) == datasets.lorenz63(5)).all()
    assert (datasets.lorenz63(5) != datasets.lorenz63(5, random_state=1)).all()
    assert datasets.lorenz63(5, start=[1, 2, 3])[0].tolist() == [1, 2, 3]
    for call, cause in [
        (lambda: datasets.lorenz63(0), "n must"),
        (lambda: datasets.lorenz63(10**12), "limit"),
        (lambda: datasets.rossler(5, start=[1, 2]), "3 values"),
        (lambda: datasets.logistic(50, r=9), "diverges"),
    ]:
        with pytest.raises(ValueError, match=cause):
            call()


def test_every_instruction_set_gives_the_same_trajectories(python):
    script = """
from echocast.datasets import henon, lorenz63, lorenz96, mackey_glass, rossler
print([make(3000)[-1].tolist() for make in (henon, lorenz63, lorenz96, mackey_glass, rossler)])"""
    assert len({python(script, ECHOCAST_ISA=isa) for isa in build_info()["available"]}) == 1


@pytest.mark.parametrize(
    ("order", "a", "b", "c", "squash"),
    [
        (15, 0.3, 0.05, 0.01, np.tanh),
        (20, 0.3, 0.05, 0.01, np.tanh),
        (30, 0.2, 0.04, 0.001, float),
        (60, 0.2, 0.02, 0.001, float),
    ],
)
def test_narma_of_a_high_order_stays_bounded(order, a, b, c, squash):
    for seed in range(20):
        u, y = datasets.narma(6000, order, random_state=seed)
        assert 0 <= y.min() < y.max() < 1
        assert y[200:].std() > 0.02
        total = y[99] * (a + b * y[100 - order : 100].sum()) + 1.5 * u[100 - order] * u[99] + c
        assert y[100] == pytest.approx(squash(total))


def test_kuramoto_sivashinsky_follows_its_equation():
    rows = datasets.kuramoto_sivashinsky(5, length=22, sites=40, max_step=0.01)
    k = 2 * np.pi * np.fft.rfftfreq(40, 22 / 40)

    def slope(_, u):
        return np.fft.irfft((k**2 - k**4) * np.fft.rfft(u) - 0.5j * k * np.fft.rfft(u**2))

    exact = solve_ivp(slope, (0, 1), rows[0], rtol=1e-10, atol=1e-12).y[:, -1]
    np.testing.assert_allclose(rows[-1], exact, atol=1e-6)
    assert rows.std() > 0.5 and abs(rows.mean()) < 1e-12
