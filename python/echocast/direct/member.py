"""What a direct model holds for one series."""

from dataclasses import dataclass
from typing import Any, Self

from .._checks import Array
from .known_inputs import KnownInputs
from .stretch import Stretch


@dataclass(slots=True)
class Member:
    scale: Array
    """Of each channel."""
    known: KnownInputs | None = None
    residual_scale: Array | None = None
    tail: Stretch | None = None
    """The last training rows, on which intervals are measured."""

    def needs_dates(self, stretch: Stretch) -> bool:
        """Whether the regression reads dates that the stretch lacks."""
        return bool(self.known and self.known.inputs.dated and stretch.days is None)

    def to_state(self, training: bool) -> dict[str, Any]:
        return {
            "scale": self.scale,
            "known": self.known and self.known.to_state(training),
            "residual_scale": self.residual_scale,
            "tail": self.tail.arrays if training and self.tail else None,
        }

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        state["tail"] = state["tail"] and Stretch(*state["tail"])
        state["known"] = state["known"] and KnownInputs.from_state(state["known"])
        return cls(**state)
