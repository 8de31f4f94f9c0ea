"""Standard test systems.

Each starts on its attractor, at a point that `random_state` picks, or exactly at `start` if that
is given. Flows are integrated by fourth-order Runge-Kutta with steps of at most `max_step`.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ._checks import Array, as_series, check_int, check_real, check_size
from ._kernels import datasets as kernels

Start = Sequence[float] | Array | None
Seed = int | None
Kernel = Callable[..., Array]

_MSO_FREQUENCIES = (0.2, 0.311, 0.42, 0.51, 0.63, 0.74, 0.85, 0.97)


def lorenz63(
    n: int,
    dt: float = 0.02,
    *,
    sigma: float = 10,
    rho: float = 28,
    beta: float = 8 / 3,
    start: Start = None,
    max_step: float = 0.0025,
    random_state: Seed = 0,
) -> Array:
    """The chaotic flow of Lorenz (1963).

    With the default parameters, its largest Lyapunov exponent is 0.9056. The equations are::

        x' = sigma (y - x)
        y' = x (rho - z) - y
        z' = x y - beta z

    Parameters
    ----------
    n : int
        The number of rows.
    dt : float, default=0.02
        The time between rows.
    sigma, rho, beta : float
        The parameters of the equations: 10, 28 and 8/3 by default.
    start : array of shape (3,), optional
        The first row. By default it is a random point on the attractor.
    max_step : float, default=0.0025
        The longest step of the integrator.
    random_state : int or None, default=0
        The seed of the random start. None gives a new one at each call.

    Returns
    -------
    ndarray of shape (n, 3)
        The columns are x, y and z.

    Examples
    --------
    Below the onset of chaos, it comes to rest at x = y = sqrt(beta (rho - 1)), z = rho - 1:

    >>> import echocast as ec
    >>> ec.datasets.lorenz63(2000, rho=7, start=[1, 1, 1])[-1].round(3).tolist()
    [4.0, 4.0, 6.0]
    """
    orbit = _Orbit(n, start, [1, 1, 20], random_state)
    return orbit.integrate(kernels.lorenz63, 40, dt, max_step, sigma, rho, beta)


def lorenz96(
    n: int,
    dt: float = 0.05,
    *,
    channels: int = 40,
    forcing: float = 8,
    start: Start = None,
    max_step: float = 0.01,
    random_state: Seed = 0,
) -> Array:
    """Lorenz's 1996 model of sites on a ring: x[i]' = (x[i+1] - x[i-2]) x[i-1] - x[i] + forcing.

    Parameters
    ----------
    n : int
        The number of rows.
    dt : float, default=0.05
        The time between rows.
    channels : int, default=40
        The number of sites, at least 4.
    forcing : float, default=8
        The constant that drives every site. At 8 the system is chaotic.
    start : array of shape (channels,), optional
        The first row. By default it is a random point on the attractor.
    max_step : float, default=0.01
        The longest step of the integrator.
    random_state : int or None, default=0
        The seed of the random start. None gives a new one at each call.

    Returns
    -------
    ndarray of shape (n, channels)
        A column for each site.

    Examples
    --------
    Under a weak forcing, every site comes to rest at it:

    >>> import echocast as ec
    >>> ec.datasets.lorenz96(100, channels=4, forcing=0.5)[-1].round(3).tolist()
    [0.5, 0.5, 0.5, 0.5]
    """
    orbit = _Orbit(n, start, [forcing] * check_int("channels", channels, 4, 1 << 20), random_state)
    return orbit.integrate(kernels.lorenz96, 20, dt, max_step, forcing)


def kuramoto_sivashinsky(
    n: int,
    dt: float = 0.25,
    *,
    length: float = 200,
    sites: int | None = None,
    start: Start = None,
    max_step: float = 0.25,
    random_state: Seed = 0,
) -> Array:
    """The Kuramoto-Sivashinsky field on a ring: `u_t = -u u_x - u_xx - u_xxxx`.

    It is integrated in Fourier modes by ETDRK4, so the trajectory depends on the rounding of
    NumPy's FFT.

    Parameters
    ----------
    n : int
        The number of rows.
    dt : float, default=0.25
        The time between rows.
    length : float, default=200
        The length of the ring. At 200, the largest Lyapunov exponent is 0.094.
    sites : int, optional
        Evenly spaced points, at least one for each unit of length. None gives 2.56 for each.
    start : array of shape (sites,), optional
        The first row. By default it is a random one on the attractor, with a mean of 0.
    max_step : float, default=0.25
        The longest step of the integrator.
    random_state : int or None, default=0
        The seed of the random start. None gives a new one at each call.

    Returns
    -------
    ndarray of shape (n, sites)
        A column for each site.

    Examples
    --------
    >>> import echocast as ec
    >>> field = ec.datasets.kuramoto_sivashinsky(100, length=22, sites=64)
    >>> field.shape, round(abs(float(field[-1].mean())), 6)  # the mean stays 0
    ((100, 64), 0.0)
    """
    length = check_real("length", length, 1, 1e6)
    sites = round(2.56 * length) if sites is None else sites
    orbit = _Orbit(
        n, start, [0] * check_int("sites", sites, math.ceil(length), 1 << 22), random_state
    )
    if start is None:  # the mean never changes, and any other than 0 makes the pattern drift
        orbit.start -= orbit.start.mean()
    return orbit.integrate(_etdrk4, 200, dt, max_step, length)


def rossler(
    n: int,
    dt: float = 0.1,
    *,
    a: float = 0.2,
    b: float = 0.2,
    c: float = 5.7,
    start: Start = None,
    max_step: float = 0.01,
    random_state: Seed = 0,
) -> Array:
    """The chaotic flow of Rössler (1976).

    With the default parameters, its largest Lyapunov exponent is 0.0714. The equations are::

        x' = -y - z
        y' = x + a y
        z' = b + z (x - c)

    Parameters
    ----------
    n : int
        The number of rows.
    dt : float, default=0.1
        The time between rows.
    a, b, c : float
        The parameters of the equations: 0.2, 0.2 and 5.7 by default.
    start : array of shape (3,), optional
        The first row. By default it is a random point on the attractor.
    max_step : float, default=0.01
        The longest step of the integrator.
    random_state : int or None, default=0
        The seed of the random start. None gives a new one at each call.

    Returns
    -------
    ndarray of shape (n, 3)
        The columns are x, y and z.

    Examples
    --------
    >>> import echocast as ec
    >>> x = ec.datasets.rossler(5000)[:, 0]
    >>> peaks = ec.measures.spectral_peaks(x, dt=0.1)
    >>> round(1 / float(peaks.frequencies[0]))  # the time of one turn
    6
    """
    orbit = _Orbit(n, start, [-9, 0, 0.1], random_state)
    return orbit.integrate(kernels.rossler, 400, dt, max_step, a, b, c)


def double_scroll(
    n: int, dt: float = 0.25, *, start: Start = None, max_step: float = 0.01, random_state: Seed = 0
) -> Array:
    """The chaotic double-scroll circuit, as in Gauthier et al. (2021).

    The equations are::

        g = (v1 - v2) / 3.44 + 4.5e-5 sinh(11.6 (v1 - v2))
        v1' = v1 / 1.2 - g
        v2' = g - i
        i' = v2 - 0.193 i

    Parameters
    ----------
    n : int
        The number of rows.
    dt : float, default=0.25
        The time between rows.
    start : array of shape (3,), optional
        The first row. By default it is a random point on the attractor.
    max_step : float, default=0.01
        The longest step of the integrator.
    random_state : int or None, default=0
        The seed of the random start. None gives a new one at each call.

    Returns
    -------
    ndarray of shape (n, 3)
        The columns are the voltages v1 and v2, and the current i.

    Examples
    --------
    >>> import echocast as ec
    >>> v1 = ec.datasets.double_scroll(2000)[:, 0]
    >>> round(float(v1.min())), round(float(v1.max()))  # it visits both scrolls
    (-2, 2)
    """
    orbit = _Orbit(n, start, [0.38, 0.06, -0.08], random_state)
    return orbit.integrate(kernels.double_scroll, 300, dt, max_step)


def mackey_glass(
    n: int,
    dt: float = 1.0,
    *,
    delay: float = 17,
    start: float | None = None,
    max_step: float = 0.1,
    random_state: Seed = 0,
) -> Array:
    """The Mackey-Glass delay equation: x' = 0.2 x(t - delay) / (1 + x(t - delay)^10) - 0.1 x.

    Parameters
    ----------
    n : int
        The number of rows.
    dt : float, default=1.0
        The time between rows.
    delay : float, default=17
        The delay, as a time. At 17 the series is mildly chaotic.
    start : float, optional
        The first value, and that of all the past. By default the series starts at a random point
        on the attractor.
    max_step : float, default=0.1
        The longest step of the integrator.
    random_state : int or None, default=0
        The seed of the random start. None gives a new one at each call.

    Returns
    -------
    ndarray of shape (n,)
        The values of x.

    Examples
    --------
    >>> import echocast as ec
    >>> x = ec.datasets.mackey_glass(2000)
    >>> round(float(x.min()), 1), round(float(x.max()), 1)
    (0.4, 1.3)
    """
    dt, delay = check_real("dt", dt, 1e-3, 1e3), check_real("delay", delay, 0, 1e4, above=True)
    lag = max(2, math.ceil(delay / check_real("max_step", max_step, 1e-3)))
    orbit, transient = _Orbit(n, start, [1.1], random_state), math.ceil(3000 / dt)
    return orbit.iterate(kernels.mackey_glass, transient, dt, delay, lag)[:, 0]


def henon(
    n: int, *, a: float = 1.4, b: float = 0.3, start: Start = None, random_state: Seed = 0
) -> Array:
    """The Hénon map, which takes (x, y) to (1 - a x^2 + y, b x).

    With the default parameters, its largest Lyapunov exponent is 0.419.

    Parameters
    ----------
    n : int
        The number of rows.
    a, b : float
        The parameters of the map: 1.4 and 0.3 by default.
    start : array of shape (2,), optional
        The first row. By default it is a random point on the attractor.
    random_state : int or None, default=0
        The seed of the random start. None gives a new one at each call.

    Returns
    -------
    ndarray of shape (n, 2)
        The columns are x and y.

    Examples
    --------
    >>> import echocast as ec
    >>> ec.datasets.henon(3, start=[0, 0]).round(3).tolist()
    [[0.0, 0.0], [1.0, 0.0], [-0.4, 0.3]]
    """
    return _Orbit(n, start, [0.3, 0.1], random_state).iterate(kernels.henon, 200, a, b)


def logistic(
    n: int, *, r: float = 4.0, start: float | None = None, random_state: Seed = 0
) -> Array:
    """The logistic map, which takes x to r x (1 - x).

    Parameters
    ----------
    n : int
        The number of rows.
    r : float, default=4.0
        The growth rate. At 4 the map is chaotic, with a Lyapunov exponent of ln 2.
    start : float, optional
        The first value. By default it is a random point on the attractor.
    random_state : int or None, default=0
        The seed of the random start. None gives a new one at each call.

    Returns
    -------
    ndarray of shape (n,)
        The values of x.

    Examples
    --------
    >>> import echocast as ec
    >>> ec.datasets.logistic(3, start=0.1).round(4).tolist()
    [0.1, 0.36, 0.9216]
    """
    return _Orbit(n, start, [0.3], random_state).iterate(kernels.logistic, 200, r)[:, 0]


def narma(n: int, order: int = 10, *, random_state: Seed = 0) -> tuple[Array, Array]:
    """The NARMA benchmark: random inputs u, and a nonlinear response y with a long memory.

    The response depends on the inputs up to the row before::

        y[t] = a y[t-1] + b y[t-1] (y[t-1] + ... + y[t-order]) + 1.5 u[t-order] u[t-1] + c

    Orders 10, 20 and 30 have their customary (a, b, c). The other orders borrow them:

    - Up to 10: (0.3, 0.05, 0.1). At order 10 a few seeds diverge, which raises an error.
    - 11 to 29: (0.3, 0.05, 0.01), and y[t] is the tanh of that sum, as for order 20.
    - From 30: (0.2, 0.04, 0.001), with b scaled by 30 / order to keep the response bounded.

    Parameters
    ----------
    n : int
        The number of rows.
    order : int, default=10
        The length of the memory, in rows.
    random_state : int or None, default=0
        The seed of the inputs. None gives new ones at each call.

    Returns
    -------
    u : ndarray of shape (n,)
        The inputs, uniform on [0, 0.5].
    y : ndarray of shape (n,)
        The response.

    Examples
    --------
    >>> import echocast as ec
    >>> u, y = ec.datasets.narma(100)
    >>> formula = 0.3 * y[49] + 0.05 * y[49] * y[40:50].sum() + 1.5 * u[40] * u[49] + 0.1
    >>> round(float(y[50] / formula), 6)
    1.0
    """
    check_size("the series", check_int("n", n))
    u = np.random.default_rng(random_state).uniform(0, 0.5, n)
    if check_int("order", order, 1, 1000) <= 10:
        form = 0.3, 0.05, 0.1, False
    elif order < 30:
        form = 0.3, 0.05, 0.01, True
    else:
        form = 0.2, 0.04 * (30 / order), 0.001, False
    return u, _finite(kernels.narma(u, order, *form))


def mso(n: int, frequencies: int | Sequence[float] | Array = 8) -> Array:
    """Multiple superimposed oscillators: the sum of sin(f t) over frequencies f, for t = 1..n.

    Parameters
    ----------
    n : int
        The number of rows.
    frequencies : int or list of float, default=8
        The frequencies in radians a row, or how many to take of the standard ones: 0.2, 0.311,
        0.42, 0.51, 0.63, 0.74, 0.85 and 0.97.

    Returns
    -------
    ndarray of shape (n,)
        The sum.

    Examples
    --------
    >>> import numpy as np
    >>> import echocast as ec
    >>> ec.datasets.mso(3, [np.pi / 6]).round(3).tolist()
    [0.5, 0.866, 1.0]
    """
    check_size("the series", check_int("n", n))
    if isinstance(frequencies, int | np.integer):
        frequencies = _MSO_FREQUENCIES[: check_int("frequencies", frequencies, 1, 8)]
    time = np.arange(1.0, n + 1)
    return sum((np.sin(f * time) for f in as_series("frequencies", frequencies).flat), np.zeros(n))


class _Orbit:
    """`n` rows from the user's start, or from a random one near `typical` after a transient."""

    def __init__(self, n: int, start: Any, typical: Sequence[float], random_state: Seed) -> None:
        self.n, self.has_transient = check_int("n", n), start is None
        if start is None:
            start = typical + np.random.default_rng(random_state).uniform(-0.1, 0.1, len(typical))
        self.start = as_series("start", np.ravel(start))[:, 0]
        if len(self.start) != len(typical):
            raise ValueError(f"start must hold {len(typical)} values, got {len(self.start)}")

    def iterate(self, kernel: Kernel, transient: int, *parameters: float) -> Array:
        """For a map or a delay equation, whose `transient` counts rows."""
        skip = transient if self.has_transient else 0
        check_size("the series", (self.n + skip) * len(self.start))
        start = self.start if len(self.start) > 1 else self.start[0]
        return _finite(kernel(start, self.n + skip, *parameters)[skip:])

    def integrate(
        self, kernel: Kernel, transient: float, dt: float, max_step: float, *parameters: float
    ) -> Array:
        """For a flow, whose `transient` is a time."""
        dt, max_step = check_real("dt", dt, 1e-9), check_real("max_step", max_step, 1e-9)
        substeps = check_int("dt / max_step", math.ceil(dt / max_step * (1 - 1e-12)), 1, 10_000)
        if self.has_transient:
            steps = math.ceil(transient / max(max_step, 1e-3))
            self.start = kernel(self.start, 2, transient, steps, *parameters)[1]
        return self.iterate(kernel, 0, dt, substeps, *parameters)


def _etdrk4(start: Array, n: int, dt: float, substeps: int, length: float) -> Array:
    """The scheme of Cox and Matthews for Kuramoto-Sivashinsky. Its time goes to the FFTs."""
    sites, h = len(start), dt / substeps
    k = 2 * np.pi * np.fft.rfftfreq(sites, length / sites)
    rates, slope = h * (k**2 - k**4), -0.5j * k * (2 * np.arange(len(k)) < sites)
    whole, half = np.exp(rates), np.exp(rates / 2)
    # The coefficients cancel near a rate of 0, so each is a mean over a circle about its rate.
    z = rates[:, None] + np.exp(1j * np.pi * (np.arange(16) + 0.5) / 16)
    midway, first, middle, last = (
        h * slope * each.mean(axis=1).real
        for each in (
            (np.exp(z / 2) - 1) / z,
            (-4 - z + np.exp(z) * (4 - 3 * z + z**2)) / z**3,
            2 * (2 + z + np.exp(z) * (z - 2)) / z**3,
            (-4 - 3 * z - z**2 + np.exp(z) * (4 - z)) / z**3,
        )
    )

    def square(modes: Any) -> Any:
        return np.fft.rfft(np.fft.irfft(modes, sites) ** 2)

    rows, modes = np.empty((n, sites)), np.fft.rfft(start)
    rows[0] = start
    with np.errstate(all="ignore"):  # the caller reports an overflow
        for row in rows[1:]:
            for _ in range(substeps):
                now = square(modes)
                a = square(ahead := half * modes + midway * now)
                b = square(half * modes + midway * a)
                c = square(half * ahead + midway * (2 * b - now))
                modes = whole * modes + first * now + middle * (a + b) + last * c
            row[:] = np.fft.irfft(modes, sites)
    return rows


def _finite(series: Array) -> Array:
    if not np.isfinite(series).all():
        raise ValueError("the system diverges with these settings; try another start or seed")
    return series
