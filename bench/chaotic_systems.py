"""Series whose Lyapunov exponent is known, for the accuracy tables of the measures."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np


@dataclass
class System:
    name: str
    states: np.ndarray
    dt: float
    exponent: float
    dimension: float


def reference_systems(n: int, seed: int = 0) -> list[System]:
    """Maps and flows with published values, most from Sprott's "Common Chaotic Systems"."""
    start = 0.1 + 0.1 * np.random.default_rng(seed).random()

    def iterate(step: Callable[..., tuple], size: int) -> np.ndarray:
        states = [(start,) * size]
        for _ in range(n + 999):
            states.append(step(*states[-1]))
        return np.array(states[1000:])

    def ikeda(x: float, y: float) -> tuple:
        z = 1 + 0.9 * complex(x, y) * np.exp(1j * (0.4 - 6 / (1 + x * x + y * y)))
        return z.real, z.imag

    def flow(rates: Callable[..., tuple], dt: float, substeps: int) -> np.ndarray:
        return integrate(rates, np.full(3, 10 * start), (), dt, substeps, n)[0]

    def lorenz(x: float, y: float, z: float, t: float) -> tuple:
        return 10 * (y - x), x * (28 - z) - y, x * y - 8 / 3 * z

    def rossler(x: float, y: float, z: float, t: float) -> tuple:
        return -y - z, x + 0.2 * y, 0.2 + z * (x - 5.7)

    glass = _mackey_glass(3 * n, 1 + start)
    ln2 = math.log(2)
    return [
        System("Logistic", iterate(lambda x: (4 * x * (1 - x),), 1), 1, ln2, 1),
        System("Tent", iterate(lambda x: (1.9999 * min(x, 1 - x),), 1), 1, ln2, 1),
        System("Hénon", iterate(lambda x, y: (1 - 1.4 * x * x + y, 0.3 * x), 2), 1, 0.4192, 1.22),
        System("Ikeda", iterate(ikeda, 2), 1, 0.5075, 1.69),
        System("Lorenz, dt 0.05", flow(lorenz, 0.05, 10), 0.05, 0.9056, 2.05),
        System("Lorenz, dt 0.01", flow(lorenz, 0.01, 2), 0.01, 0.9056, 2.05),
        System("Rössler, dt 0.25", flow(rossler, 0.25, 20), 0.25, 0.0714, 1.991),
        System("Mackey-Glass, dt 3", glass[::3], 3, 0.0052, 1.95),
        System("Mackey-Glass, dt 1", glass[:n], 1, 0.0052, 1.95),
    ]


def dysts_system(name: str, n: int, per_period: int) -> System:
    """A flow of dysts (Gilpin 2021), with its listed D2 and the exponent of its equations."""
    from dysts import flows

    flow = getattr(flows, name)()
    dt = flow.period / per_period
    substeps = min(math.ceil(dt / flow.dt), 2000 // per_period)
    start, parameters = np.array(flow.ic, float), tuple(flow.param_list)
    states, growth = integrate(flow._rhs, start, parameters, dt, substeps, n)
    return System(name, states, dt, growth.mean() / dt, flow.correlation_dimension)


def integrate(
    rates: Callable, start: np.ndarray, parameters: tuple, dt: float, substeps: int, n: int
) -> tuple[np.ndarray, np.ndarray]:
    """Runge-Kutta states of a flow in three variables, and each step's log growth of an offset."""
    from numba import njit

    f, h, gap, transient = njit(getattr(rates, "py_func", rates)), dt / substeps, 1e-8, 2000

    @njit
    def advance(x: float, y: float, z: float) -> tuple:
        for _ in range(substeps):
            a = f(x, y, z, 0.0, *parameters)
            b = f(x + h / 2 * a[0], y + h / 2 * a[1], z + h / 2 * a[2], 0.0, *parameters)
            c = f(x + h / 2 * b[0], y + h / 2 * b[1], z + h / 2 * b[2], 0.0, *parameters)
            d = f(x + h * c[0], y + h * c[1], z + h * c[2], 0.0, *parameters)
            x += h / 6 * (a[0] + 2 * b[0] + 2 * c[0] + d[0])
            y += h / 6 * (a[1] + 2 * b[1] + 2 * c[1] + d[1])
            z += h / 6 * (a[2] + 2 * b[2] + 2 * c[2] + d[2])
        return x, y, z

    rows, state, offset = [], tuple(start), (gap, gap, gap)
    for _ in range(transient + n):
        (x, y, z), (u, v, w) = state, offset
        state, twin = advance(x, y, z), advance(x + u, y + v, z + w)
        growth = math.dist(state, twin) / gap
        offset = tuple((b - a) / growth for a, b in zip(state, twin, strict=True))
        rows.append((*state, math.log(growth)))
    table = np.array(rows[transient:])
    return table[:, :3], table[:, 3]


def _mackey_glass(n: int, start: float) -> np.ndarray:
    """Delay 17, by the trapezoidal rule in steps of 0.1, sampled once a time unit."""
    x = [start] * 171
    for _ in range(10 * (n + 1000)):
        early, late = x[-171], x[-170]
        drive = 0.1 * (early / (1 + early**10) + late / (1 + late**10))
        x.append((0.995 * x[-1] + 0.1 * drive) / 1.005)
    return np.array(x[-10 * n :: 10])[:, None]
