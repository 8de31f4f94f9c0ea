"""The rows given to `update`, placed after those of each series that was fitted."""

from dataclasses import replace
from typing import Any

import numpy as np

from .._checks import as_numbers, check_size
from .._kinds import is_frame, repeated
from .columns import read_exog
from .layout import Layout
from .matching import read_later
from .reading import id_numbers, is_list, one_each
from .table import Table, note, offsets_of
from .timeline import Ints, Timeline

_LONGEST_SILENCE, _FEWEST_ABSENT = 300, 8
"""A gap of this many days and rows is more likely a mistyped year, and is too long to fill.

So is one of half as many rows that lasts whole years: four quarters."""
_MOST_ABSENT = 100
"""The same in rows, for times that are no dates."""


def read_new_rows(layout: Layout, rows: Any, exog: Any) -> Table:
    """A run of rows for every series of `layout`, perhaps none. Absent dates are rows of NaN.

    The result's layout ends with those rows.
    """
    if layout.list_length:
        table, series = _read_list(layout, rows, exog)
    else:
        table = read_later(layout, rows, exog)
        series = _owners(layout, table)
    steps = _steps(layout, table, series)
    if not steps.all():
        note("left out the rows that fall in the last interval seen, whose mean is already taken")
        table, series, steps = table.take(steps > 0, steps[:0]), series[steps > 0], steps[steps > 0]
    counts = np.zeros(layout.count, np.int64)
    np.maximum.at(counts, series, steps)
    offsets, labels = offsets_of(counts), layout.labels

    def placed(given: Any) -> Any:
        if np.isinf(given).any():
            raise ValueError(f"the rows contain infinity at row {np.isinf(given).any(1).argmax()}")
        check_size("filling the absent dates", int(offsets[-1]) * given.shape[1])
        whole = np.full((offsets[-1], given.shape[1]), np.nan)
        whole[offsets[series] + steps - 1] = given
        return whole

    def by_label(totals: Any) -> dict[str, int]:
        return {labels[i]: int(totals[i]) for i in np.flatnonzero(totals)}

    parts = [table.values] if table.exog is None else [table.values, table.exog]
    holes = np.bincount(series, np.isnan(np.hstack(parts)).sum(axis=1))
    gaps = counts - np.bincount(series, minlength=len(counts))
    values, exog = placed(table.values), None if table.exog is None else placed(table.exog)
    moved = replace(layout, timeline=layout.timeline and layout.timeline.moved(counts))
    report = replace(table.report, gaps=by_label(gaps), missing=by_label(holes))
    return Table(values, offsets, exog, moved, report)


def _read_list(layout: Layout, rows: Any, exog: Any) -> tuple[Table, Ints]:
    if not is_list(rows) or len(rows) != layout.list_length:
        raise ValueError(f"the rows must be a list of {layout.list_length} series, as in fit")

    def joined(name: str, items: Any) -> Any:
        arrays = [as_numbers(name, items[i]) for i in map(int, layout.labels)]
        return np.concatenate([own[:, None] if own.ndim == 1 else own for own in arrays])

    lengths = np.array([len(rows[i]) for i in map(int, layout.labels)])
    if exog is not None:
        exog = list(map(repeated, one_each(exog, len(rows)), map(len, rows)))
        if list(map(len, exog)) != list(map(len, rows)):
            raise ValueError("exog must go row for row with the new rows of each series")
        exog = [
            read_exog(own, layout).values if is_frame(own) and len(own) else own for own in exog
        ]
    regressors = None if exog is None else joined("exog", exog)
    table = Table(joined("the rows", rows), offsets_of(lengths), regressors, layout)
    return table, table.series


def _owners(layout: Layout, table: Table) -> Ints:
    """The number in `layout` of each row's series."""
    if (layout.ids is None) != (table.layout.ids is None):
        kind = "one series" if layout.ids is None else "a panel with unique_id, ds and y"
        raise ValueError(f"the rows must be {kind}, as in fit")
    if layout.ids is None or table.layout.ids is None:
        return table.series
    numbers = id_numbers(table.layout.ids, layout.ids)
    if (numbers < 0).any():
        raise ValueError(
            f"the rows hold series {table.layout.ids[numbers.argmin()]}, which was not fitted; "
            "leave it out, or fit again"
        )
    return numbers[table.series]


def _steps(layout: Layout, table: Table, series: Ints) -> Ints:
    """How many rows after the last of its series each row lies."""
    if not (layout.dated and layout.timeline and table.ticks is not None and table.stamps):
        return np.arange(len(series)) - table.offsets[table.series] + 1
    line = layout.timeline.select(series)
    given = line.stamps.convert(table.ticks, table.stamps)
    steps = line.steps_to(given)
    is_off = np.abs(line.moved(steps).ticks(np.array([0]))[:, 0] - given) > line.slack
    is_off[1:] |= (steps[1:] == steps[:-1]) & (series[1:] == series[:-1])
    if (wrong := is_off | (steps < (0 if layout.resample else 1))).any():
        row = int(wrong.argmax())
        owner = "" if layout.ids is None else f" in series {layout.ids[series[row]]}"
        due = line.select(np.array([row])).ticks(np.array([1]))[0, 0]
        fault = "is off the frequency" if steps[row] > 0 else "was seen before"
        raise ValueError(
            f"the rows must follow those seen: {line.stamps.label(due)} is due{owner}, "
            f"but {line.stamps.label(given[row])} {fault}"
        )
    _refuse_long_gaps(line, steps, given, table.offsets[:-1])
    return steps


def _refuse_long_gaps(line: Timeline, steps: Ints, given: Ints, starts: Ints) -> None:
    """`line` has an entry for each row, and each series' rows open at one of `starts`."""
    before = np.roll(steps, 1)
    before[starts] = 0
    absent, due = steps - before - 1, line.moved(before).ticks(np.array([1]))[:, 0]
    is_long = absent > _MOST_ABSENT
    if line.has_calendar:
        days = (given - due) / line.stamps.per_day
        is_years = np.abs(days - 365.25 * np.round(days / 365.25)) < 2
        is_long = (days >= _LONGEST_SILENCE) & (absent * (1 + is_years) >= _FEWEST_ABSENT)
    if is_long.any():
        row = int(is_long.argmax())
        raise ValueError(
            f"{line.stamps.label(given[row])} comes {absent[row]:,} rows after "
            f"{line.stamps.label(due[row])}, which is due; correct the date or, if the gap is "
            "real, fit again or give its rows as NaN"
        )
