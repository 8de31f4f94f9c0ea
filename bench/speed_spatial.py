"""`SpatialModel` beside OpenReservoirComputing, its default fits, and its growth with the sites.

Both have 64 patches of 8 sites with a halo of 8, and the peer's default reservoir. The peer runs in
float64, compiled beforehand, and is not timed while it draws its weights. It fits a readout for
each patch, so it needs every row of each; a shared readout needs only a sample, hence two fits.
"""

import sys
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

import echocast as ec
import harness
from echocast._checks import Array
from harness import Job

Call = Callable[[], object]
PEER, ROWS, STEPS, UNITS = "OpenReservoirComputing", 5000, 1000, 500
SITES = (512, 4096, 65_536)


def kuramoto_sivashinsky() -> Array:
    field = ec.datasets.kuramoto_sivashinsky(ROWS)
    return field / field.std()


def ours(**settings: Any) -> Any:
    blocks = [ec.Reservoir(UNITS, 0.8, 0.02, 0.6, 0.08, bias_scaling=1.6)]
    return ec.SpatialModel(8, 8, blocks, lags=1, noise=1e-2, ridge_alpha=1e-2, **settings)


def our_fit(**settings: Any) -> Call:
    return partial(ours(**settings).fit, kuramoto_sivashinsky())


def our_loop() -> Call:
    return partial(ours().fit(kuramoto_sivashinsky()).forecast, STEPS)


def peer_fit(rows: int = ROWS) -> Callable[[], Any]:
    import equinox
    import jax

    jax.config.update("jax_enable_x64", True)
    from orc.forecaster import ESNForecaster, train_ESNForecaster

    model = ESNForecaster(512, UNITS, chunks=64, locality=8)
    train, field = (
        equinox.filter_jit(train_ESNForecaster),
        jax.device_put(kuramoto_sivashinsky()[:rows]),
    )

    def fit() -> Any:
        trained, states = train(model, field, spinup=100)
        return jax.block_until_ready((trained, states[-1]))

    fit()
    return fit


def peer_loop() -> Call:
    model, state = peer_fit(600)()
    model.forecast(STEPS, state).block_until_ready()
    return lambda: model.forecast(STEPS, state).block_until_ready()


def default_fit(field: Callable[[], Array]) -> Call:
    return partial(ec.SpatialModel().fit, field())


def wide(sites: int) -> Call:
    """A fit on every patch of 40 rows, and 40 steps."""
    field = np.tile(ec.datasets.kuramoto_sivashinsky(40), sites // 512)
    blocks = [ec.Reservoir(200, 0, input_scaling=0.05), ec.Polynomial(1)]
    settings = {"lags": 1, "noise": 1e-2, "ridge_alpha": 1.0, "max_samples": None}
    return lambda: ec.SpatialModel(8, 12, blocks, **settings).fit(field).forecast(40)


def jobs() -> Iterator[Job]:
    yield Job(f"Fit, {UNITS} units, {ROWS:,} rows", our_fit, {PEER: peer_fit})
    yield Job("The same on every patch", partial(our_fit, max_samples=None), {PEER: peer_fit})
    yield Job(f"Closed loop, {STEPS:,} steps", our_loop, {PEER: peer_loop})
    lorenz96 = partial(ec.datasets.lorenz96, ROWS, 0.01, forcing=10)
    yield Job("Default fit, Lorenz-96", partial(default_fit, lorenz96), {})
    yield Job("Default fit, Kuramoto-Sivashinsky", partial(default_fit, kuramoto_sivashinsky), {})
    for sites in SITES:
        yield Job(f"Fit and forecast, {sites:,} sites", partial(wide, sites), {})


def print_memory() -> None:
    """The kernels hold a tile for each thread besides, whatever the sites."""
    print("\n| Sites | Most memory in arrays |\n|---|---|")
    for sites in SITES:
        call = wide(sites)
        tracemalloc.start()
        call()
        print(f"| {sites:,} | {tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB |")
        tracemalloc.stop()


if __name__ == "__main__":
    harness.main(jobs())
    if len(sys.argv) == 1:
        print_memory()
