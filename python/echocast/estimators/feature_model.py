"""Any list of feature blocks under one linear readout."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

from ..sequences import Sequences
from .engine_model import EngineModel
from .transformers import Transformer, check_blocks


@dataclass(eq=False, repr=False)
class FeatureModel(EngineModel):
    """Standardised rows go through every block, and a ridge readout sees all their features.

    Parameters
    ----------
    blocks
        Such as `[Reservoir(300), NGReservoir(k=2, p=2)]`. `Polynomial(1)` is the input itself.
    ridge_alpha
        The penalty on the weights of standardised features. "auto" chooses it on held-out rows.
    noise
        The standard deviation of noise on the standardised training inputs, which steadies the
        closed loop. "auto" chooses it with the ridge, and is 0 if the ridge is fixed.
    washout
        Leading rows of each sequence to leave out. "auto" is the blocks' memory, within a fifth
        of the data.
    output_bounds
        (low, high), each None, a number or one for each output. They hold inside the loop too.
    input_stats
        (mean, std) to standardise with, in place of those of the data or its first chunk.
    increments
        Learn the change to the next row, not the row.
    dtype
        "float32" computes the features in single precision, which is quicker and keeps about six
        digits. It holds for all blocks, whatever their own `dtype`. Results are float64 either way.
    progress
        Show a bar on a terminal or in a notebook when work takes over two seconds.

    Attributes
    ----------
    ridge_alpha_, noise_, washout_, fenced_, solver_, blocks_, baseline_
        What is in use.
    tuning_
        The trials of the deciding round, best first, with held-out errors in standard deviations.
    """

    blocks: Sequence[Transformer] = ()
    ridge_alpha: float | str = "auto"
    _: KW_ONLY
    noise: float | str = "auto"
    washout: int | str = "auto"
    output_bounds: Any = None
    input_stats: Any = None
    increments: bool = False
    dtype: Any = "float64"
    progress: bool = True
    n_jobs: int | None = None

    def _designs(self, data: Sequences) -> list[list[Transformer]]:
        return [check_blocks(self.blocks)]

    def _options(self) -> dict[str, Any]:
        return {"increments": bool(self.increments)}
