"""What the shell asks of a model."""

from collections.abc import Callable
from typing import Any, ClassVar, Self

from . import intervals
from ._checks import Array
from .divergence import check_overflow
from .sequences import Sequences

State = dict[str, Any]
Future = list[Array] | None
"""For each sequence, the regressors of the rows to come."""
Fit = Callable[[Sequences, int], "Core"]
"""Fits a core on the sequences, with this many threads."""

_KINDS: dict[str, type["Core"]] = {}


class Core:
    """A fitted model on plain arrays, which stands at the end of one or more sequences.

    It never changes: moving or training it gives a new core. A subclass writes the methods that
    raise here. Each of these further ones gives the estimator more calls:

        advance(data, threads) -> Core                    update
        predict(data, fresh, threads, progress) -> Array  predict, score and step
        learn(data, forgetting, threads, progress) -> Core    partial_fit

    `predict` gives an output for each row of each sequence in turn. With `fresh`, the sequences
    do not follow where the core stands. It needs `recent`, the last rows of each sequence.
    """

    kind: ClassVar[str]
    """Its name in a saved file."""
    version: ClassVar[int] = 1
    """That of its saved state."""
    takes_missing: ClassVar[bool] = False
    """Whether `restart` and `advance` step over NaN in rows that are marked `has_missing`."""
    tail: Sequences | None = None
    """The last training rows, on which `quantiles` measures errors."""
    calibration: intervals.Calibration | None = None

    def __init_subclass__(cls) -> None:
        if "kind" in vars(cls):
            _KINDS[cls.kind] = cls

    def restart(self, history: Sequences, threads: int) -> Self:
        """The same model, standing at the end of each of these sequences."""
        raise NotImplementedError

    def generate(self, steps: int, future: Future, threads: int) -> Array:
        """The rows that come next, as (sequences, steps, outputs)."""
        raise NotImplementedError

    def refit(self, data: Sequences, threads: int) -> "Core":
        """A model of the same design, fitted on other rows."""
        raise NotImplementedError

    def to_state(self, training: bool) -> State:
        """Named numbers, text and arrays. Without `training`, only what forecasts need."""
        raise NotImplementedError

    @classmethod
    def from_state(cls, state: State) -> Self:
        """The inverse of `to_state`. The state may come from a damaged file."""
        raise NotImplementedError

    def quantiles(
        self, forecasts: Array, future: Future, probabilities: list[float], threads: int
    ) -> Array:
        """Quantiles of the rows that `forecasts` predicts, along a new first axis."""
        if self.tail is None:
            raise ValueError(
                "intervals need the training rows, which a model lacks if it was fitted with y "
                "or saved with training=False"
            )
        job = self.refit, self.tail, forecasts.shape[1], probabilities, threads
        offsets = (self.calibration or intervals.Calibration()).quantiles(*job)[:, None]
        recent = getattr(self, "recent", [])
        return intervals.centres(forecasts, recent, self.tail.rows[0], probabilities) + offsets

    def check(self, forecasts: Array) -> None:
        """Raises or warns if a forecast has run away."""
        check_overflow(forecasts, "ask for fewer steps")

    def keep_tail(self, data: Sequences) -> Self:
        """Sets `tail` on a core that has just been fitted on `data`."""
        self.tail = None if data.targets else data.last(intervals.tail_length(data.channels))
        self.calibration = intervals.Calibration()
        return self

    def changed(self, **attributes: Any) -> Self:
        """A copy with other attributes; far quicker than `dataclasses.replace`."""
        twin = object.__new__(type(self))
        twin.__dict__.update(self.__dict__, **attributes)
        return twin


def save_core(core: Core, training: bool) -> State:
    saved = {"kind": core.kind, "version": core.version, "state": core.to_state(training)}
    if training and core.tail:
        saved["tail"] = {"rows": core.tail.rows, "exog": core.tail.exog}
    return saved


def load_core(saved: State) -> Core:
    kind = _KINDS[saved["kind"]]
    if saved["version"] != kind.version:
        raise ValueError(
            f"its {kind.kind} has version {saved['version']}; a newer echocast may open it"
        )
    core = kind.from_state(saved["state"])
    return core.keep_tail(Sequences(**saved["tail"])) if "tail" in saved else core
