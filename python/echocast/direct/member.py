"""What a direct model holds for one series."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from .._checks import Array
from .known_inputs import KnownInputs
from .shocks import without_shocks
from .stretch import Stretch


class Signal(NamedTuple):
    """What a lag readout reads of a series: its values, or the residuals of a regression."""

    scale: Array
    """Of each channel."""
    step_limits: Array
    known: KnownInputs | None = None

    def of(self, stretch: Stretch, threads: int) -> Array:
        rows = self.known.residuals(stretch, threads) if self.known else stretch.rows
        return without_shocks(rows, self.step_limits)

    def earlier(self) -> Self:
        """With a regression that has not seen the last rows."""
        return self._replace(known=self.known and self.known.earlier())

    def needs_dates(self, stretch: Stretch) -> bool:
        """Whether the regression reads dates that the stretch lacks."""
        return bool(self.known and self.known.inputs.dated and stretch.days is None)


@dataclass(slots=True)
class Member:
    signals: list[Signal]
    """The values and, if a regression helps, its residuals. Signal i goes with readout i."""
    tail: Stretch | None = None
    """The last training rows, on which intervals are measured."""

    @property
    def known(self) -> KnownInputs | None:
        return self.signals[-1].known

    def to_state(self, training: bool) -> dict[str, Any]:
        signals = [
            own._asdict() | {"known": own.known and own.known.to_state(training)}
            for own in self.signals
        ]
        return {"signals": signals, "tail": self.tail.arrays if training and self.tail else None}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        for own in state["signals"]:
            own["known"] = own["known"] and KnownInputs.from_state(own["known"])
        signals = [Signal(**own) for own in state["signals"]]
        return cls(signals, state["tail"] and Stretch(*state["tail"]))
