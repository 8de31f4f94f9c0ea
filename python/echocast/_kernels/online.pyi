from typing import Any

from .._checks import Array
from .engine import Network
from .readout import _Moments

class Learner:
    rows_fed: int
    def __init__(
        self,
        network: Network,
        moments: _Moments,
        spreads: Array,
        origin: Array,
        ridge: float,
        forgetting: float,
        learned: int,
        state: Array,
        last: Array,
        washout: int,
        extent: Array,
        kept_rows: int,
        /,
    ) -> None: ...
    def learn(self, rows: Any, y: Any, inputs: Any, threads: int, /) -> Array: ...
    def learn_few(self, rows: Any, y: Any, forgetting: float, /) -> Array | None: ...
    def results(self) -> tuple[_Moments, int, Array, Array, Array, Array]:
        """Moments, samples learned, state, extent, the first and last rows, and the last y."""
