"""Tables whose times run along the rows, as a table with a row for each value."""

import calendar
import re
from argparse import Namespace

import numpy as np
import pandas as pd

from .columns import distinct, find, is_empty, mostly, naming_columns
from .dates import NUMBERED_PERIOD, YEAR, looks_like_date
from .numbers import looks_like_number
from .times import CLOCK, counts_rows, time_columns

_MONTHS = "|".join(f"{name[:3]}({name[3:]})?" for name in calendar.month_name[1:])
_PART_OF_YEAR = re.compile(rf"({_MONTHS}|sept)\.?|Q[1-4]", re.I)
_YEAR = re.compile(rf"(?:[XYF]|[FC]Y ?)?({YEAR})(?: \[YR\d+\])?", re.I)
_FEWEST_PERIODS, _FEWEST_STEPS = 3, 9
"""With fewer columns than these, under times or under other names, the rows are no series."""
_MOST_LABELS = 5
"""Columns before January, such as a station, a measure and the year."""
_DOUBT = "its series may run down the columns or along the rows; pass --series-in columns or rows"


def turn(table: pd.DataFrame, options: Namespace) -> pd.DataFrame | None:
    """None if the times run down. Otherwise `options` then names the ids, times and values."""
    is_told = options.series_in == "rows"
    if not is_told and (options.series_in or options.column or options.regressor):
        return None
    # The partner is the column that holds the rest of each time, such as the year of each month.
    periods, partner = _periods_across(table, is_told)
    if not (periods := periods or _steps_across(table, options, is_told)):
        return None
    if not is_told and not partner and options.time not in (None, ["none"]):
        return None
    others = table.drop(columns=list(periods))
    on_the_left = table.columns[: table.columns.get_loc(next(iter(periods)))]
    labels = [key for key in on_the_left if key != partner and not is_empty(table[key]).all()]
    ids = [find(table, name) for name in options.id or ()]
    ids = ids or naming_columns(table, labels, [partner] if partner else [])
    *_, row, period, value = distinct([*others, "row", "period", "value"])
    if not partner and (table.duplicated(ids).any() if ids else len(table) > 1) and not options.id:
        others[row], ids = others.index, [*ids, row]

    # The first column stays whole, so that a row without values is named.
    parts = [table[key][~is_empty(table[key]) | (i == 0)] for i, key in enumerate(periods)]
    cells, times = pd.concat(parts), np.repeat(list(periods.values()), list(map(len, parts)))
    options.id, options.column = ids or labels[: not partner], [value]
    options.time = [partner, period] if partner else [period]
    if partner and mostly(table[partner], _PART_OF_YEAR.fullmatch):
        options.time.reverse()
    return others.loc[cells.index].assign(**{period: times, value: cells.array})


def _periods_across(table: pd.DataFrame, is_told: bool) -> tuple[dict[str, object], str | None]:
    """The columns that are named for a time, each with it; and any column with the rest of it."""
    names = list(table)

    def holding(pattern: re.Pattern[str], before: str) -> str | None:
        labels = names[: names.index(before)]
        return next((key for key in labels if mostly(table[key], pattern.fullmatch)), None)

    # Twelve months may be named in any language, be numbered, or have no header at all.
    for start in range(1, min(len(names) - 11, _MOST_LABELS + 1)):
        months = dict(zip(names[start:], calendar.month_abbr[1:], strict=False))
        first, *_, last = (name.casefold().lstrip("m0") for name in months)
        is_named = (first[:3], last[:1]) == ("jan", "d") or (first, last) == ("1", "12")
        is_bare = last == "column 13" and len(names) <= 14  # perhaps with the year's mean
        if (
            (is_named or is_bare)
            and len(names) < start + 24
            and (year := holding(_YEAR, names[start]))
        ):
            if is_bare and not is_told and table[year].is_unique:
                raise ValueError(f"{_DOUBT} (for twelve months after each year)")
            if is_named or is_told:
                return {**months}, year
    if len(parts := [*filter(_PART_OF_YEAR.fullmatch, names)]) >= _FEWEST_PERIODS:
        parts = [name for name in parts if name[0] not in "Qq"] or parts
        if year := holding(_YEAR, parts[0]):
            if any(name.casefold().startswith(("jan", "q1")) for name in parts[1:]):
                raise ValueError(
                    "its years do not start in January; save it with a row for each date"
                )
            return {name: name for name in parts}, year
    dated = mostly(table[names[0]], looks_like_date)
    if dated and len(clocks := [*filter(CLOCK.fullmatch, names)]) >= _FEWEST_PERIODS:
        return {name: name for name in clocks}, names[0]
    years = {name: int(found[1]) for name in names if (found := _YEAR.fullmatch(name))}
    dates = [
        name
        for name in names
        if name not in years and (looks_like_date(name) or NUMBERED_PERIOD.fullmatch(name))
    ]
    if dated and len(dates) >= _FEWEST_PERIODS and not is_told:
        raise ValueError(_DOUBT)
    if len(dates) >= _FEWEST_PERIODS:
        return {name: name for name in dates}, None
    if len(years) >= _FEWEST_PERIODS and (is_told or not dated):
        return {**years}, holding(_PART_OF_YEAR, next(iter(years)))
    return {}, None


def _steps_across(table: pd.DataFrame, options: Namespace, is_told: bool) -> dict[str, object]:
    """The columns of numbers, each with its place, if each row is a series without times."""
    names, ids = list(table), [find(table, name) for name in options.id or ()]
    stems = ["" if _PART_OF_YEAR.fullmatch(name) else re.sub(r"\d+$", "", name) for name in names]
    usual = max(stems[-3:], key=stems.count)
    is_numbered = stems.count(usual) >= _FEWEST_PERIODS
    alike = (
        key for key, stem in zip(names, stems, strict=True) if stem == usual or not is_numbered
    )
    steps = [key for key in alike if key not in ids]
    start = next(
        (i for i, key in enumerate(steps) if mostly(table[key], looks_like_number)), len(steps)
    )
    places: dict[str, object] = {key: place for place, key in enumerate(steps[start:], 1)}
    if is_told or len(places) < _FEWEST_PERIODS:
        return places if is_told else {}
    labels = table[names[: names.index(steps[start])]]
    times = time_columns(table[names[:20] + names[20:][-3:]])
    if times and not counts_rows(table[times[0]]):
        return {}
    is_labelled = is_numbered and not times and labels.shape[1] and not labels.duplicated().any()
    is_wide, is_ragged = len(places) > len(table), is_empty(table[steps[-1]]).mean() >= 0.5
    names_steps = re.fullmatch(r"(?i)(|v|d|t|w|day|week|month|period|step)[ _]?", usual)
    if (is_labelled and (is_wide or is_ragged or names_steps)) or (len(table) == 1 and is_numbered):
        return places
    if (is_labelled or (is_wide and len(places) >= _FEWEST_STEPS)) and not options.time:
        raise ValueError(_DOUBT)
    return {}
