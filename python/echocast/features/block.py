"""What every feature block shares."""

from dataclasses import fields
from typing import Any, ClassVar

import numpy as np

from .._checks import Array, check_size
from .._kernels import engine


class HasKernel:
    """A dataclass that builds its C++ counterpart on first use, and is copied without it."""

    __dataclass_fields__: ClassVar[dict[str, Any]]

    _kernel: Any = None

    @property
    def kernel(self) -> Any:
        self._kernel = self._kernel or self._build_kernel()
        return self._kernel

    def _build_kernel(self) -> Any:
        raise NotImplementedError

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}


class Block(HasKernel):
    kind: ClassVar[str]
    channels: Any

    @property
    def warmup_length(self) -> int:
        """Leading rows whose features hold empty delay taps."""
        return 0

    @property
    def has_reservoir(self) -> bool:
        return self.kind == "reservoir"

    def names(self, inputs: list[str]) -> list[str]:
        raise NotImplementedError

    def to_state(self) -> dict[str, Any]:
        return {"kind": self.kind, "state": self.__getstate__()}

    def run(
        self, sequences: list[Any], states: Array | None, threads: int, single: bool = False
    ) -> tuple[Array, Array]:
        """The features of unscaled sequences, one after another, and each one's last state."""
        rows, kernel = sum(map(len, sequences)), self.kernel
        check_size(f"{kernel.size:,} features for {rows:,} rows", rows * kernel.size)
        if states is None:
            check_size("the states", len(sequences) * kernel.state_size)
            states = np.zeros((len(sequences), kernel.state_size))
        return engine.transform(kernel, [sequences], states, threads, single)[:2]
