"""The fitted classifier, on plain arrays."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .._checks import Array, check_size
from .._kernels import classify
from ..core import State
from ..engine.scaling import scalings_of, without_rounding
from ..features import Block, load_block
from ..sequences import Sequences
from .calibration import calibrate
from .ridge import BATCH, fit_ridge

_MAX_INPUT = 1e6  # in standard deviations: far past where tanh saturates, and far from overflow
_MIN_CHANGE = 1e-9  # in standard deviations; scaling a smaller change up would amplify rounding
_EMPHASIS = [[1, 0.5, 0.5, 0.5], [0.7, 0.7, 1, 1]]
"""How much each statistic of an even and of an odd unit counts. The cosines hang on where in the
sequence things happen, and the extremes on single rows, so they are more often noise."""


@dataclass
class Classifier:
    """Logits are pooled states @ `weights` + `intercept`."""

    blocks: list[Block]
    """They read [row, change from the row before]: even ones forwards, odd ones backwards."""
    scaling: Array
    """For each channel: its centre, its spread, and 0 if it never changed in training, else 1."""
    weights: Array
    intercept: Array
    ridge: float

    @classmethod
    def fit(
        cls,
        blocks: list[Block],
        data: Sequences,
        codes: Any,
        class_weights: Array,
        ridge: float | None,
        threads: int,
    ) -> "Classifier":
        data = without_rounding(data)
        inputs, spans, scaling = _inputs(data, scalings_of(data, None, True, True)[0])
        fit = fit_ridge(
            lambda numbers: _pool(blocks, inputs, spans[numbers], threads),
            _emphasis(blocks),
            codes,
            ridge,
        )
        slope, offsets = calibrate(fit.left_out, fit.left_out_codes, np.bincount(codes))
        intercept = slope * fit.intercept + offsets + np.log(class_weights)
        return cls(blocks, scaling, slope * fit.weights, intercept, fit.ridge)

    @property
    def channels(self) -> int:
        return self.scaling.shape[1]

    def logits(self, data: Sequences, threads: int) -> Array:
        """(sequences, classes): the log of each probability, plus a constant for each row."""
        check_size("the scores", len(data) * len(self.intercept))
        check_size("the pooled states", min(len(data), BATCH) * len(self.weights))
        inputs, spans, _ = _inputs(data, self.scaling)
        batches = np.split(spans, range(BATCH, len(spans), BATCH))
        scores = [_pool(self.blocks, inputs, own, threads) @ self.weights for own in batches]
        return np.vstack(scores) + self.intercept

    def to_state(self) -> State:
        return vars(self) | {"blocks": [block.to_state() for block in self.blocks]}

    @classmethod
    def from_state(cls, state: State) -> "Classifier":
        state["blocks"] = list(map(load_block, state["blocks"]))
        core = cls(**state)
        shapes = core.scaling.shape, core.weights.shape
        if shapes != ((3, core.channels), (len(_emphasis(core.blocks)), *core.intercept.shape)):
            raise ValueError("the parts of the classifier differ in size")
        return core


def _inputs(data: Sequences, scaling: Array) -> tuple[Array, Any, Array]:
    """All scaled [row, change] in one array, each sequence's span in it, and the scaling.

    Each sequence's changes are scaled on their own, so that a faint one shows its shape beside
    strong ones. A scaling that lacks its third row takes it from these sequences.
    """
    edges = np.cumsum([0, *data.lengths])
    lengths = np.diff(edges)
    inputs = np.empty((edges[-1], 2 * data.channels))
    rows, changes = np.hsplit(inputs, 2)
    np.concatenate(data.rows, out=rows)
    with np.errstate(over="ignore"):
        rows -= scaling[0]
        rows /= scaling[1]
    rows.clip(-_MAX_INPUT, _MAX_INPUT, out=rows)
    np.subtract(rows[1:], rows[:-1], out=changes[1:])
    changes[edges[:-1]] = 0
    sizes = np.sqrt(np.add.reduceat(changes**2, edges[:-1]) / lengths[:, None])
    if len(scaling) == 2:
        scaling = np.vstack([scaling, sizes.any(axis=0)])
    changes *= np.repeat(scaling[2] / (sizes + _MIN_CHANGE), lengths, axis=0)
    return inputs, np.column_stack([edges[:-1], edges[1:]]), scaling


def _pool(blocks: list[Block], inputs: Array, spans: Any, threads: int) -> Array:
    kernels = [block.kernel for block in blocks]
    return classify.pool(kernels[::2], kernels[1::2], inputs, spans, threads)


def _emphasis(blocks: list[Block]) -> Array:
    """For each column that `_pool` gives."""
    units = [sum(block.kernel.size for block in own) for own in (blocks[::2], blocks[1::2])]
    check_size("the pooled states", BATCH * sum(units))
    return np.concatenate([np.resize(_EMPHASIS, (own, 4)) for own in units]).ravel()
