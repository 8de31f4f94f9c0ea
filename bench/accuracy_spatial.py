"""`SpatialModel` with no settings: valid prediction times, and the spectra of long runs.

Each model learns one trajectory, and forecasts another from evenly spaced origins. A forecast is
valid until the RMS of error / standard deviation passes 0.5. Name some systems to run only those.
"""

import argparse
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

import echocast as ec
from echocast._checks import Array

HISTORY = 20


def ginzburg_landau(rows: int, sites: int = 40, random_state: int = 0) -> Array:
    """Defect turbulence of A' = A + (1 + 2i) lap A - (1 - i) |A|^2 A, every 0.25, by Strang
    splitting on a periodic square with sites 1 apart. The fields are the two parts of A."""
    k, step = 2 * np.pi * np.fft.fftfreq(sites), 0.125
    spread = np.exp(-(1 + 2j) * (k[:, None] ** 2 + k**2) * step / 2)
    parts = np.random.default_rng(random_state).normal(0, 0.1, (2, sites, sites))
    field, path = parts[0] + 1j * parts[1], []
    for _ in range(2 * (400 + rows)):
        field = np.fft.ifft2(spread * np.fft.fft2(field))
        field *= np.exp(step - (1 - 1j) / 2 * np.log1p(abs(field) ** 2 * np.expm1(2 * step)))
        field = np.fft.ifft2(spread * np.fft.fft2(field))
        path.append(np.ravel([field.real, field.imag]))
    return np.array(path[800::2])


class System(NamedTuple):
    make: Callable[..., Array]
    unit: float
    """The time of a row: in Lyapunov times, or where it is 1, in rows."""
    horizon: int
    rows: int = 5000
    origins: int = 20
    shape: Any = None


lorenz96 = partial(ec.datasets.lorenz96, dt=0.01, forcing=10)
kuramoto = ec.datasets.kuramoto_sivashinsky
# Other sizes are counted in the Lyapunov times of the first.
SYSTEMS = {
    "Lorenz-96, 40 sites": System(lorenz96, 0.0227, 800),
    "Lorenz-96, 101 sites": System(partial(lorenz96, channels=101), 0.0227, 800),
    "Kuramoto-Sivashinsky, 200 on 512": System(kuramoto, 0.0235, 450),
    "Kuramoto-Sivashinsky, 100 on 128": System(
        partial(kuramoto, length=100, sites=128), 0.0235, 550
    ),
    "Kuramoto-Sivashinsky, 140 on 251": System(
        partial(kuramoto, length=140, sites=251), 0.0235, 500
    ),
    "Ginzburg-Landau, 40 x 40": System(ginzburg_landau, 1, 200, 1000, 4, (40, 40)),
}


def valid_time(truth: Array, forecasts: Array, spread: Array) -> float:
    errors = np.sqrt(np.mean(((forecasts - truth) / spread) ** 2, axis=2))
    return float(np.cumprod(errors <= 0.5, axis=1).sum(axis=1).mean())


def spectrum_gap(truth: Array, run: Array, sites: int) -> float:
    """The share of the power along the last axis that lies at other wavenumbers than in `truth`."""
    true, own = (
        (np.abs(np.fft.rfft(rows.reshape(-1, sites) - truth.mean())) ** 2).mean(axis=0)
        for rows in (truth, run)
    )
    return float(np.abs(own - true).sum() / (2 * true.sum()))


def row(name: str, system: System, seed: int) -> str:
    train, test = (system.make(system.rows, random_state=seed + i) for i in (0, 1))
    model = ec.SpatialModel(shape=system.shape).fit(train)
    origins = np.linspace(HISTORY, len(test) - system.horizon, system.origins).astype(int)
    histories = np.array([test[at - HISTORY : at] for at in origins])
    truth = np.array([test[at : at + system.horizon] for at in origins])
    times = [
        system.unit * valid_time(truth, forecasts, train.std(axis=0))
        for forecasts in (model.forecast(system.horizon, history=histories), histories[:, -1:])
    ]
    sites = system.shape[-1] if system.shape else train.shape[1]
    run = model.forecast(system.rows + system.horizon)[system.horizon :]
    gaps = [f"{spectrum_gap(train, rows, sites):.1%}" for rows in (run, test)]
    chosen = f"{model.tuning_[0]['blocks']}; {model.patch_[0]}, {model.halo_[0]}, {model.lags_}"
    return f"| {' | '.join([name, *(f'{time:.1f}' for time in times), *gaps, chosen])} |"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("systems", nargs="*", default=[""])
    parser.add_argument("--seed", type=int, default=100)
    parser.add_argument("--data", help="not used: every field is synthetic")
    arguments = parser.parse_args()
    print("| System | Valid time | Persistence | Long run | True run | Blocks; patch, halo, lags |")
    print("|---" * 6 + "|")
    for name, system in SYSTEMS.items():
        if any(part in name for part in arguments.systems):
            print(row(name, system, arguments.seed), flush=True)
