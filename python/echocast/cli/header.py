"""Finds the first table in a sheet of text: below the titles, above the totals and footnotes."""

import re
from argparse import Namespace
from functools import lru_cache
from itertools import groupby
from statistics import mode

import numpy as np
import pandas as pd

from ..frames.table import note, some
from .columns import is_empty, is_missing
from .dates import NUMBERED_PERIOD, looks_like_date
from .numbers import looks_like_number
from .times import TIME_NAME

Rows = dict[int, list[str]]
Kinds = dict[int, str]

TOP_ROWS, _FOOT_ROWS, _LEFT_COLUMNS = 400, 20, 100
"""The shape of a table is sought only this far, so that its size costs no time."""
_DATA = ("number", "date")
_UNIT = re.compile(r"[(\[].*[)\]]|[\W_]*|inf", re.I)
_WORDS = re.compile(r"\W*[^\W\d]|---+$")
_TOTAL = re.compile(r"(grand |sub)?(totale?s?|summe|sum|gesamt|average|mean|annual)\b", re.I)


@lru_cache(10_000)
def kind_of(cell: str) -> str:
    if is_missing(cell):
        return ""
    return "date" if looks_like_date(cell) else "number" if looks_like_number(cell) else "text"


def find_table(grid: pd.DataFrame, options: Namespace) -> pd.DataFrame:
    """The data rows of `grid`, under their column names."""
    grid = pd.DataFrame({i: grid[key].fillna("").str.strip() for i, key in enumerate(grid)})
    if grid.empty or (grid := grid[~np.all([is_empty(grid[i]) for i in grid], axis=0)]).empty:
        raise ValueError("it is empty")
    top = _listed(grid.head(TOP_ROWS))
    kinds = _column_kinds(top)
    first = next((row for row, cells in top.items() if _is_data(cells, kinds)), None)
    if first is None:
        raise ValueError("it has no column of numbers; pass --delimiter if it was split wrongly")
    header = _header_row(top, first, kinds, options)
    if header and header not in grid.index:
        raise ValueError(f"row {header}, which --header-row names, is empty")
    names = grid.loc[header].tolist() if header else [""] * grid.shape[1]
    rows = grid.loc[header + 1 if header or options.header_row == 0 else first :]
    rows = _without_footer(_first_table(rows, top, header, kinds), kinds, options)

    names[0] = names[0].removeprefix("#").strip() or names[0]  # NumPy writes a header as a comment
    width = max((i + 1 for i, name in enumerate(names) if name), default=0)
    unnamed = [i for i in rows.columns[width:] if not is_empty(rows[i]).all()]
    # Cells past the last name are most often the halves of numbers split at a comma.
    if header and unnamed and (extra := rows[unnamed[0]].str.match(r"\d")).any():
        advice = "pass --delimiter if they were split wrongly, or --header-row (0 for none)"
        raise ValueError(f"row {extra.idxmax()} has more cells than the header has names; {advice}")
    rows.columns = [name or f"column {i + 1}" for i, name in enumerate(names)]
    return rows.iloc[:, : max(unnamed, default=width - 1) + 1]


def _listed(rows: pd.DataFrame) -> Rows:
    return dict(zip(rows.index, rows.iloc[:, :_LEFT_COLUMNS].to_numpy().tolist(), strict=True))


def _filled(cells: list[str]) -> int:
    return sum(map(bool, cells))


def _column_kinds(top: Rows) -> Kinds:
    """What each column holds, in the first run of rows with numbers that is no mere preamble."""
    runs = groupby(top.values(), lambda row: any(kind_of(cell) in _DATA for cell in row))
    found = [[row for row in run if row[0][:1] != "#"] or [[""]] for ok, run in runs if ok]
    longest = max(map(len, found), default=0)
    body = next((run for run in found if len(run) >= min(longest, max(6, longest // 5))), [])
    columns = enumerate(zip(*body[len(body) // 3 :], strict=True))
    return {
        i: mode(kinds) for i, cells in columns if (kinds := [*filter(None, map(kind_of, cells))])
    }


def _is_data(cells: list[str], kinds: Kinds) -> bool:
    """Whether a row has its date, or numbers alone where they are due."""
    dates = [cells[i] for i in kinds if kinds[i] == "date"]
    numbers = {kind_of(cells[i]) for i in kinds if kinds[i] == "number"} - {""}
    if dates:
        return kind_of(dates[0]) == "date" or (numbers == {"number"} and dates[0][:1].isdecimal())
    return numbers == {"number"} and (_filled(cells) > 2 or len(kinds) <= 4)


def _spells_times(cells: list[str]) -> bool:
    """Whether the numbers of a row are a run of periods, such as 1995, 1996, 1997."""
    numbers = [cell for cell in cells if kind_of(cell) in _DATA]
    if len(numbers) < 3 or not all(map(NUMBERED_PERIOD.fullmatch, numbers)):
        return False
    steps = np.diff(list(map(int, numbers)))
    return bool(abs(np.sign(steps).sum()) == len(steps) and np.median(abs(steps)) <= 10)


def _header_row(top: Rows, first: int, kinds: Kinds, options: Namespace) -> int:
    """The row down to the `first` with numbers that best names the columns; 0 if none does."""
    if options.header_row is not None:
        return options.header_row
    above, asked = [row for row in top if row < first], set(options.column or ())
    if options.delimiter == " ":  # each word of a sentence is a cell, so count them
        last = max(i for i in kinds if kinds[i] != "text")
        kinds = {i: kinds[i] for i in kinds if i <= last}  # remarks may follow
        fitting = (row for row in above[-4:] if top[row][last] and not any(top[row][last + 3 :]))
        above = [row for row in fitting if not " ".join(top[row]).strip().endswith((".", ":"))]

    def merit(row: int) -> tuple[int, ...]:
        cells = [top[row][i] for i in kinds if kind_of(top[row][i])]
        names = {cell for cell in cells if not _UNIT.fullmatch(cell)}
        has_time = any(TIME_NAME.search(name) for name in names)
        is_spoilt_value = any(re.search(r"(^|[\s?*~<>])-?\d", name) for name in names)
        is_comment = top[row][0].startswith("#")
        return bool(asked & names), len(names), not is_comment, has_time, not is_spoilt_value, row

    best, (label, *rest) = max(above, key=merit, default=0), top[first]
    # pandas writes 0, 1, 2 for columns without names.
    numbers = [cell for cell in top[first] if kind_of(cell) == "number"]
    counts = any(numbers == [str(i + start) for i in range(len(numbers))] for start in (0, 1))
    is_apart = not label or re.search(r"(?i)(\b|_)id$", label) or TIME_NAME.search(label)
    below = [cells[0] for row, cells in top.items() if row > first][:1]
    if _spells_times([label, *rest]) or (
        counts and (is_apart or (label == "0" and "." in str(below)))
    ):
        best = first if not best or merit(first)[1] > merit(best)[1] else best
    return best if best and merit(best)[1] else 0


def _first_table(rows: pd.DataFrame, top: Rows, header: int, kinds: Kinds) -> pd.DataFrame:
    """Without units, remarks and repeated headers, and up to any footnote or second table."""
    typed, lead = [i for i in kinds if kinds[i] != "text"], min(kinds)
    names, titles = top.get(header, []), [top[row] for row in top if row < header]
    start = next((row for row in top if row > header and _is_data(top[row], kinds)), 0)
    after_gap = np.diff(rows.index, prepend=0) > 1

    def is_heading(cells: list[str]) -> bool:
        words = [i for i in typed if _WORDS.match(cells[i]) and kind_of(cells[i]) == "text"]
        data = [i for i in typed if kind_of(cells[i]) == kinds[i]]
        has_times = kinds[lead] == "text" and (cells == names or _spells_times(cells))
        return has_times or (len(words) > len(data) and lead not in data)

    def opens_table(row: int, cells: list[str], before: list[str], later: list[str]) -> bool:
        """Whether a heading, between the rows `before` and `later`, is that of another table."""
        has_title = not _is_data(before, kinds) and before not in titles
        is_apart = has_title or after_gap[rows.index.get_loc(row)]
        if cells != names:
            is_header = cells[0][:1] != "#" and _filled(cells) >= max(2, _filled(later) - 1)
            return bool(later) and is_header and (is_apart or lead in typed)
        # The same header again is only a new page, unless the rows start afresh.
        key = later[lead] if later else ""
        is_seen = bool(later) and any(top[at][lead] == key for at in top if at < row)
        is_recounted = key.isdecimal() and len(key) < len(before[lead]) - 1
        return has_title or (is_apart and (is_seen or is_recounted))

    # Only a row that starts with no digit, or follows such a row or a gap, needs a closer look.
    odd = ((rows[typed[0]] > "9~") | (rows[typed[0]] < "0")).to_numpy(bool)
    if kinds[typed[0]] == "number":
        odd &= ~rows[typed[0]].str.startswith("-").to_numpy(bool)
    end, dropped, remarks = len(rows), [], []
    for row, cells in _listed(rows[odd | np.roll(odd, 1) | after_gap]).items():
        is_rule = row < start and not any(map(kind_of, cells)) and cells[typed[-1]][:1] == "-"
        if not (is_rule or is_heading(cells)):
            continue
        if row > start and len(kinds) > 1:
            place = rows.index.get_loc(row)
            before, *near = _listed(rows.iloc[place - 1 : place + _FOOT_ROWS]).values()
            later = next((own for own in near if _is_data(own, kinds) and not is_heading(own)), [])
            is_footnote = not later and len(rows) - place <= _FOOT_ROWS
            if is_footnote or opens_table(row, cells, before, later):
                if not is_footnote:
                    note(f"read the first table only; another starts at row {row}")
                end = place
                break
        if row < start or cells == names or cells in titles:
            dropped.append(row)
        elif len(kinds) > 1 and lead in typed:
            remarks.append(row)
    if remarks:
        note(f"left out the text in row {some(remarks, len(remarks))}")
    return rows.iloc[:end].drop(dropped + remarks) if dropped or remarks else rows.iloc[:end]


def _without_footer(rows: pd.DataFrame, kinds: Kinds, options: Namespace) -> pd.DataFrame:
    """Drops the totals and the remarks at the end."""
    marks = {text.casefold() for text in options.missing or ()}
    for row, cells in reversed(_listed(rows.iloc[1:].tail(_FOOT_ROWS)).items()):
        label, found = next(filter(None, cells), ""), set(map(kind_of, cells))
        total = _TOTAL.match(label) and (rows[cells.index(label)] == label).sum() == 1
        words = re.match(r"```|#|\W*[^\W\d]{3}.*[^\W\d]", label) and found.isdisjoint(_DATA)
        stray = options.delimiter == " " and _filled(cells) == 1 < len(kinds) - 1
        if (
            "date" in found
            or not kind_of(label)
            or label.casefold() in marks
            or not (total or words or stray)
        ):
            break
        if len(kinds) == 1 or _filled(cells) > 1:
            note(f"left out row {row}, {label[:40]!r}")
        rows = rows.iloc[:-1]
    return rows
