"""What the cores of this package share: they hold another core, and know where it stands."""

from dataclasses import dataclass
from typing import Any, Self

from ..core import Core, State, load_core, save_core
from ..frames.timeline import Timeline
from ..sequences import Sequences


@dataclass
class Wrapper(Core):
    inner: Any
    timeline: Timeline

    def keep_tail(self, data: Sequences) -> Self:
        return self  # the inner core got its own rows in `fit`

    def describe(self, series: int, channel: int) -> list[str]:
        """Phrases for what it does to this channel of this series."""
        raise NotImplementedError

    def _matching(self, history: Sequences) -> Any:
        """The model of one series serves any number of histories."""
        own: Any = self
        return own.select([0] * len(history)) if len(self.timeline.last) == 1 else own

    def _shared_state(self, training: bool) -> State:
        return {"inner": save_core(self.inner, training), "timeline": self.timeline.to_state()}

    @staticmethod
    def _shared_parts(state: State) -> tuple[Core, Timeline]:
        return load_core(state["inner"]), Timeline.from_state(state["timeline"])


def unwrap(core: Any) -> Any:
    """The core inside any wrappers."""
    return unwrap(core.inner) if isinstance(core, Wrapper) else core


def explain(core: Any, series: int, channel: int = 0) -> str:
    """A line such as "calendar: +500 on day 1 of the month"; empty if there is nothing to say."""
    phrases = []
    while isinstance(core, Wrapper):
        phrases += core.describe(series, channel)
        core = core.inner
    return f"calendar: {'; '.join(phrases)}" if phrases else ""
