"""One network of the engine, shared by all the patches of a field."""

import math
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np

from .. import _kernels
from .._checks import Array, is_dask
from ..engine.network import LONGEST_WASHOUT, Affine, Moments, Network
from ..features import Block, ReservoirBlock
from .patches import Grid, Patches, Tables

Blocks = list[tuple[Block, str, dict[str, Any]]]
"""Each with the name and the arguments of a transformer that builds it."""

_GATHERED = 1 << 22  # inputs that are copied out of the field at a time, to bound the memory


@dataclass
class SharedNetwork:
    """The network's row is a patch's own sites, and the patch's other inputs are its regressors.

    No state is kept between calls: blocks with memory are warmed up on `washout` rows instead.
    """

    patches: Patches
    network: Network
    max_samples: float
    """About how many rows of patches one fit or chunk learns from."""
    seed: int

    @cached_property
    def tables(self) -> Tables:
        return self.patches.tables(np.arange(self.patches.count))

    @property
    def context(self) -> int:
        """The rows that a prediction depends on."""
        return self.patches.lags + self.network.washout

    def moments(
        self,
        sequences: list[Any],
        factored: bool,
        threads: int,
        forgetting: float = 1,
        start: int = 0,
    ) -> Moments:
        """Of a sample of the patches, weighted to stand for all. `start` rows came before."""
        rows = sum(len(own) - self.context for own in sequences)
        count = math.ceil(min(self.max_samples / rows, self.patches.count))
        if is_dask(sequences[0]):
            from .distributed import over_chunks

            def of_chunk(chunk: Array, start: int) -> Moments:
                return self._sampled([chunk], count, factored, 1, 1, start)

            total = over_chunks(of_chunk, merged, sequences[0], self.context)
        else:
            total = self._sampled(sequences, count, factored, threads, forgetting, start)
        return weighted(total, self.patches.count / count)

    def _sampled(
        self,
        sequences: list[Any],
        count: int,
        factored: bool,
        threads: int,
        forgetting: float,
        start: int,
    ) -> Moments:
        """Of `count` patches at each row. Each is a training sequence of the engine."""
        network, patches = self.network, self.patches
        random = np.random.default_rng([self.seed, start])

        def pieces() -> Iterator[tuple[Array, Array]]:
            for rows in sequences:
                times = np.arange(patches.lags - 1, len(rows) - 1)
                if network.washout or count == patches.count:
                    chosen = np.linspace(0, patches.count - 1, count).round().astype(int)[:, None]
                else:  # without memory a sequence may jump about, and so see more of the field
                    chosen = random.integers(patches.count, size=(count, len(times)))
                for first in range(0, count, batch):
                    some = chosen[first : first + batch]
                    yield from zip(*samples(self.tables, rows, times, some), strict=True)

        batch = math.ceil(_GATHERED / (max(map(len, sequences)) * patches.inputs))
        total, waiting = Moments(factored), pieces()
        while pairs := list(islice(waiting, batch)):
            inputs, outputs = zip(*pairs, strict=True)
            job = Moments(factored), [inputs], [outputs], network.start_states(len(pairs))
            seed = int(random.integers(1 << 35))
            settings = network.washout, forgetting, network.noise, seed, threads, None
            total = merged(total, Moments(*network.kernel.learn(*job, *settings)[0]))
        return total

    def run(
        self, weights: Affine, rows: Array, closed: bool, threads: int, tables: Tables | None = None
    ) -> Array:
        """The predictions of (runs, rows, columns) after the first `context` rows.

        The closed loop overwrites the later rows. The open loop reads them, and predicts one more.
        """
        network = self.network
        centres, spreads = network.input_scaling
        model = [block.kernel for block in network.blocks], centres, spreads, *weights
        reads, writes, signs, constants = tables or self.tables
        geometry = reads, writes, signs, constants, self.patches.lags
        outputs = _kernels.spatial.run(*model, *geometry, network.washout, rows, closed, threads)
        return outputs[:, self.context :] if closed else outputs

    def to_state(self) -> dict[str, Any]:
        return {
            "patches": asdict(self.patches),
            "network": self.network.to_state(),
            "max_samples": self.max_samples,
            "seed": self.seed,
        }

    @classmethod
    def from_state(cls, state: dict[str, Any], columns: int) -> "SharedNetwork":
        grid, network = Grid(**state["patches"].pop("grid")), Network.from_state(state["network"])
        patches = Patches(grid, **state["patches"])
        if (
            grid.columns != columns
            or (patches.inputs, patches.outputs)
            != (network.input_scaling.shape[1], network.channels)
            or not 0 <= network.washout <= max(LONGEST_WASHOUT, network.warmup_length)
        ):
            raise ValueError("its patches do not match its network")
        return cls(patches, network, state["max_samples"], state["seed"])


def network_of(patches: Patches, blocks: Blocks, scaling: Array, rows: int) -> Network:
    """From the `scaling` of each field. The washout is within a fifth of the `rows`."""
    inputs, own = patches.scaling(scaling), patches.outputs
    unbounded = np.repeat([[-np.inf], [np.inf]], own, axis=1)
    built = [block for block, *_ in blocks]
    network = Network(built, own, inputs, inputs[:, :own].copy(), unbounded, increments=True)
    network.design = [(name, arguments) for _, name, arguments in blocks]
    if any(map(_has_memory, built)):
        washout = min(network.kernel.memory, LONGEST_WASHOUT, rows // 5)
        network.washout = max(washout, network.warmup_length, 1)
    return network


def samples(tables: Tables, rows: Array, times: Any, numbers: Any) -> tuple[Array, Array]:
    """The inputs of these patches at these times, which broadcast, and their sites' next values."""
    (reads, writes, signs, constants), columns = tables, rows.shape[1]
    places = reads[numbers] + times[..., None] * columns
    values = rows.ravel() if rows.flags.c_contiguous else rows.flat  # neither copies the field
    inputs = values[places] * signs[numbers] if signs.size else values[places]
    if constants.size:
        fixed = np.broadcast_to(constants[numbers], (*inputs.shape[:-1], constants.shape[1]))
        inputs = np.concatenate([inputs, fixed], axis=-1)
    return inputs, values[places[..., : writes.shape[1]] + columns]


def merged(first: Moments, second: Moments) -> Moments:
    return Moments(*_kernels.readout.merged(first, second)) if first.weight else second


def weighted(moments: Moments, factor: float) -> Moments:
    """With the weight of every sample multiplied by `factor`."""
    scatter = moments.scatter * (math.sqrt(factor) if moments.factored else factor)
    return moments._replace(weight=moments.weight * factor, scatter=scatter)


def _has_memory(block: Block) -> bool:
    if isinstance(block, ReservoirBlock):
        return block.leak < 1 or block.links.count_nonzero() > 0
    return block.kernel.state_size > 0
