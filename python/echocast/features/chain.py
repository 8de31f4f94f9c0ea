"""Blocks in layers: the deep reservoir of Gallicchio et al. (2017), for any kind of block."""

from dataclasses import dataclass
from typing import Any

from .._kernels import features
from .block import Block


@dataclass
class ChainBlock(Block):
    """Each layer reads the features of the one before. The chain gives those of all layers."""

    layers: list[Block]

    kind = "chain"

    @property
    def channels(self) -> int:
        return self.layers[0].channels

    @property
    def warmup_length(self) -> int:
        return sum(layer.warmup_length for layer in self.layers)

    @property
    def has_reservoir(self) -> bool:
        return any(layer.has_reservoir for layer in self.layers)

    def _build_kernel(self) -> Any:
        return features.Chain([layer.kernel for layer in self.layers])

    def names(self, inputs: list[str]) -> list[str]:
        names = []
        for depth, layer in enumerate(self.layers):
            inputs = [f"layer{depth}__{name}" for name in layer.names(inputs)]
            names += inputs
        return names

    def to_state(self) -> dict[str, Any]:
        return {"kind": self.kind, "layers": [layer.to_state() for layer in self.layers]}
