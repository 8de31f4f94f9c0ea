"""The recurrent block of an echo state network."""

from dataclasses import dataclass
from typing import Any

from scipy import sparse

from .._checks import Array
from .._kernels import features
from .block import Block

ACTIVATIONS = {name: number for number, name in enumerate(features.activations)}


@dataclass
class ReservoirBlock(Block):
    """x[t] = (1 - leak) x[t-1] + leak f(links x[t-1] + input_weights u[t] + bias)."""

    links: sparse.csr_array
    input_weights: Array
    bias: Array
    leak: float
    activation: str = "tanh"
    """f, by its name in `ACTIVATIONS`."""

    kind = "reservoir"

    @property
    def channels(self) -> int:
        return self.input_weights.shape[1]

    def _build_kernel(self) -> Any:
        links = self.links.indptr, self.links.indices, self.links.data
        activation = ACTIVATIONS[self.activation]
        return features.Reservoir(*links, self.input_weights, self.bias, self.leak, activation)

    def names(self, inputs: list[str]) -> list[str]:
        return [f"unit{i}" for i in range(len(self.bias))]
