"""One leaky ESN with a ridge readout, in each library, behind the same five calls."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from echocast._checks import Array

RADIUS, LEAK, RIDGE, WASHOUT = 0.9, 0.5, 1e-6, 20


@dataclass
class Contender:
    """`fit` builds a new model, so that drawing and scaling the weights is timed too."""

    units: int
    density: float
    model: Any = None


class Echocast(Contender):
    def links(self) -> Any:
        return None  # its own, in stripes

    def fit(self, X: Array, y: Array) -> None:
        import echocast as ec

        self.model = ec.ESN(
            self.units,
            RADIUS,
            self.density,
            LEAK,
            ridge_alpha=RIDGE,
            washout=WASHOUT,
            W=self.links(),
        )
        self.model.output_bounds = (-9, 9)  # the peers return overflows, but echocast raises
        self.model.fit(X, y)
        self.step = self.model.step

    def predict(self, X: Array) -> Array:
        return self.model.predict(X)

    def generate(self, history: Array, steps: int) -> Array:
        return self.model.forecast(steps, history=history)


class EchocastScattered(Echocast):
    """Each link exists or not by itself, as in the peers."""

    def links(self) -> Array:
        random, shape = np.random.default_rng(0), (self.units, self.units)
        return random.uniform(-1, 1, shape) * (random.random(shape) < self.density)


class Rclib(Contender):
    def fit(self, X: Array, y: Array) -> None:
        from rclib import ESN, readouts, reservoirs

        self.model = ESN()
        self.model.add_reservoir(
            reservoirs.RandomSparse(self.units, RADIUS, self.density, LEAK, 0.5, include_bias=True)
        )
        self.model.set_readout(readouts.Ridge(RIDGE, include_bias=True))
        self.model.fit(X, y, WASHOUT)
        self.step = self.model.predict_online

    def predict(self, X: Array) -> Any:
        return [self.model.predict(rows) for rows in X] if X.ndim == 3 else self.model.predict(X)

    def generate(self, history: Array, steps: int) -> Any:
        if history.ndim == 3:
            return [self.generate(rows, steps) for rows in history]
        self.model.reset_reservoirs()
        return self.model.predict_generative(history, steps)


class Reservoirpy(Contender):
    options: ClassVar[dict[str, int]] = {}

    def nodes(self) -> Any:
        from reservoirpy import nodes

        return nodes

    def fit(self, X: Array, y: Array) -> None:
        nodes = self.nodes()
        self.reservoir = nodes.Reservoir(self.units, LEAK, RADIUS, 0.5, 1.0, self.density, seed=0)
        self.readout = nodes.Ridge(RIDGE)
        # Node by node is faster than through a model.
        states = self.reservoir.run(X, **self.options)
        self.readout.fit(states, y, warmup=WASHOUT, **self.options)
        np.asarray(self.readout.Wout)

    def predict(self, X: Array) -> Array:
        return np.asarray(self.readout.run(self.reservoir.run(X)))

    def step(self, row: Array) -> Array:
        return self.readout.step(self.reservoir.step(row))

    def generate(self, history: Array, steps: int) -> Any:
        rows = [self.predict(history)[-1]]
        for _ in range(steps - 1):
            rows.append(self.step(rows[-1]))
        return rows


class ReservoirpyWorkers(Reservoirpy):
    """It can share several sequences among the cores."""

    options: ClassVar = {"workers": -1}


class ReservoirpyJax(Reservoirpy):
    def nodes(self) -> Any:
        import jax

        jax.config.update("jax_enable_x64", True)
        from reservoirpy.jax import nodes

        return nodes


class Resdag(Contender):
    def fit(self, X: Array, y: Array) -> None:
        import resdag
        import torch

        self.tensor = torch.from_numpy
        options = {"spectral_radius": RADIUS, "leak_rate": LEAK, "washout": WASHOUT, "alpha": RIDGE}
        self.model = resdag.ESN(
            self.units, topology=("erdos_renyi", {"p": self.density}), seed=0, **options
        )
        self.model.fit(self.tensor(X))

    def predict(self, X: Array) -> Any:
        import torch

        self.model.reset_state()
        with torch.no_grad():
            return self.model(self.tensor(X).reshape(-1, *X.shape[-2:]))

    def generate(self, history: Array, steps: int) -> Any:
        return self.model.forecast(self.tensor(history), horizon=steps)


class OpenReservoirComputing(Contender):
    """Compiled by JAX for each shape, in a run that is not the best and so does not count."""

    def fit(self, X: Array, y: Array) -> None:
        import jax

        jax.config.update("jax_enable_x64", True)
        from orc.forecaster import ESNForecaster, train_ESNForecaster

        model = ESNForecaster(X.shape[1], self.units, LEAK, 1.0, 0.5, self.density, RADIUS)
        rows = jax.device_put(X), jax.device_put(y)
        self.model, states = train_ESNForecaster(model, *rows, spinup=WASHOUT, beta=RIDGE)
        self.state = jax.block_until_ready((self.model, states[-1]))[1]
        self.read_out = jax.jit(jax.vmap(self.model.readout.readout))

    def predict(self, X: Array) -> Any:
        return self.read_out(self.model.force(X, self.state)).block_until_ready()

    def generate(self, history: Array, steps: int) -> Any:
        return self.model.forecast_from_IC(steps, history).block_until_ready()


class Pyrcn(Contender):
    def fit(self, X: Array, y: Array) -> None:
        from pyrcn.echo_state_network import ESNRegressor

        links = max(1, round(self.density * self.units))
        self.model = ESNRegressor(
            hidden_layer_size=self.units,
            spectral_radius=RADIUS,
            k_rec=links,
            leakage=LEAK,
            input_scaling=0.5,
            alpha=RIDGE,
        )
        self.model.fit(X, y)

    def predict(self, X: Array) -> Array:
        return self.model.predict(X)
