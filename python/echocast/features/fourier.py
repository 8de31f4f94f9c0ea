"""The Fourier block of Kovantsev and Vysotskiy (2025)."""

from dataclasses import dataclass
from typing import Any

from .._kernels import features
from .block import Block


@dataclass
class FourierBlock(Block):
    channels: int
    terms: int

    kind = "fourier"

    @property
    def size(self) -> int:
        return 2 * self.terms * self.channels

    def _build_kernel(self) -> Any:
        return features.Fourier(self.channels, self.terms)

    def names(self, inputs: list[str]) -> list[str]:
        harmonics = range(1, self.terms + 1)
        return [f"{f}({2 * k} pi {u})" for u in inputs for k in harmonics for f in ("sin", "cos")]
