from typing import Any

from .._checks import Array

min_days: int

def fit(
    rows: list[Any], exog: list[Any] | None, days: Array, ends: Any, daily: bool, threads: int
) -> tuple[Array, Any, Array]:
    """The `cycles`, `spans` and `events` of `calendar.effects.Effects`.

    The local times of the rows of series i are the `days` that stop before `ends[i]`.
    """

def apply(
    rows: list[Any],
    days: Array,
    ends: Any,
    cycles: Array,
    spans: Any,
    events: Array,
    before: Array | None,
    threads: int,
) -> list[Array]:
    """Removes the effects, given the adjusted week `before` each series; else restores them."""
