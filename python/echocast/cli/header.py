"""Finds the table in a sheet of text: below the titles and above the totals and footnotes."""

import re
from argparse import Namespace
from itertools import takewhile

import pandas as pd

from ..frames.table import note
from .columns import is_missing, mostly, sample
from .dates import looks_like_date
from .numbers import looks_like_number
from .times import TIME_NAME

_TOP_ROWS, _FOOT_ROWS = 200, 20
"""Titles and footnotes are sought only this far, so that a file of prose is refused quickly."""
_UNIT = re.compile(r"[(\[].*[)\]]|[\W_]*")
_TOTAL = re.compile(r"(grand |sub)?(totale?s?|summe|sum|gesamt|average|mean)\b", re.I)


def find_table(grid: pd.DataFrame, options: Namespace) -> pd.DataFrame:
    """The data rows of `grid`, under their column names."""
    grid = grid[(grid != "").any(axis=1)]
    if len(grid) < 2:
        raise ValueError("it has only one row" if len(grid) else "it is empty")
    body = grid.iloc[len(grid) // 3 :]  # clear of the titles
    used = [key for key in body if sample(body[key])]
    dates = [key for key in used if mostly(body[key], looks_like_date)]
    numbers = [key for key in used if key not in dates and mostly(body[key], looks_like_number)]

    def is_data(row: int) -> bool:
        cells = [cell for cell in grid.loc[row, numbers] if not is_missing(cell)]
        numeric = bool(cells) and all(map(looks_like_number, cells))
        if not dates:
            return numeric
        date = grid.loc[row, dates[0]]
        return looks_like_date(date) or (numeric and _has_digit(date))

    header, rows = options.header_row, grid
    if header is None and not (dates or numbers):
        raise ValueError("it has no column of numbers; pass --delimiter if it was split wrongly")
    if header is None and _is_numbered_header(grid):
        header = grid.index[0]
    if header is None:
        titles = list(takewhile(lambda row: not is_data(row), grid.index[:_TOP_ROWS]))
        header, rows = _header_row(grid.loc[titles, used], options), grid.drop(titles)
    names = [""] * grid.shape[1]
    if header:
        if header not in grid.index:
            raise ValueError(f"row {header}, which --header-row names, is empty")
        names, rows = grid.loc[header].tolist(), grid.loc[header + 1 :]
        # Files that were joined repeat their header.
        rows = rows[(rows != names).any(axis=1) | all(map(str.isdecimal, filter(None, names)))]
        # NumPy writes the header as a comment.
        comment = names[0] == "#" and options.delimiter == " "
        names = [*names[1:], ""] if comment else [names[0].removeprefix("# "), *names[1:]]
    while len(rows) and _is_units(rows.iloc[0].tolist()) and not is_data(rows.index[0]):
        rows = rows.iloc[1:]
    return _under_names(_without_footer(rows, dates, len(used) == 1, options), names)


def _is_numbered_header(grid: pd.DataFrame) -> bool:
    """Whether the first row is the 0, 1, 2 that pandas writes for columns without names."""
    first, second = grid.iloc[0].tolist(), grid.iloc[1].tolist()
    names = list(filter(None, first))
    numbered = names == [str(number) for number in range(len(names))]
    return numbered and (not first[0] or "." in second[0])


def _has_digit(text: str) -> bool:
    return any(map(str.isdecimal, text))


def _is_units(cells: list[str]) -> bool:
    if all(is_missing(cell) or cell.lower() == "inf" or cell.startswith("#") for cell in cells):
        return "-" in cells
    return not any(_has_digit(cell) and not _UNIT.fullmatch(cell) for cell in cells)


def _header_row(above: pd.DataFrame, options: Namespace) -> int:
    """The row above the data that best names its columns; 0 if none does."""
    asked = {name.casefold() for name in options.column or ()}

    def merit(row: int) -> tuple[int, ...]:
        cells = [cell for cell in above.loc[row] if not _UNIT.fullmatch(cell)]
        cells = [cell for cell in cells if not is_missing(cell) and cell.lower() != "inf"]
        return (
            any(cell.casefold() in asked for cell in cells),
            len(set(cells)),
            not (cells and cells[0].startswith("#")),
            any(TIME_NAME.search(cell) for cell in cells),
            # A spoilt first value is not a name.
            not any(re.search(r"(^|[\s?*~<>])-?\d", cell) for cell in cells),
            row,
        )

    best = max(above.index, key=merit, default=0)
    return best if best and merit(best)[1] else 0


def _without_footer(
    rows: pd.DataFrame, dates: list[str], one_column: bool, options: Namespace
) -> pd.DataFrame:
    """Drops the totals and the remarks at the end."""
    marks = {text.casefold() for text in options.missing or ()}
    for _ in range(min(_FOOT_ROWS, len(rows) - 1)):
        cells = rows.iloc[-1].tolist()
        label = next(filter(None, cells))
        dated = dates and looks_like_date(rows[dates[0]].iloc[-1])
        total = _TOTAL.match(label) and (rows.iloc[:, cells.index(label)] == label).sum() == 1
        words = label == cells[0] and re.match(r"```|#\s|\W*[^\W\d]{3}.*[^\W\d]", label)
        remark = words and not any(map(looks_like_number, cells[1:]))
        if dated or is_missing(label) or label.casefold() in marks or not (total or remark):
            break
        if total or one_column:
            note(f"left out row {rows.index[-1]}, {label[:40]!r}")
        rows = rows.iloc[:-1]
    return rows


def _under_names(rows: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """Names the columns, and drops the empty ones at the right."""
    width = max((i + 1 for i, name in enumerate(names) if name), default=len(names))
    # Cells past the last name are most often the halves of numbers split at a comma.
    extra = rows.iloc[:, width:].map(lambda cell: cell[:1].isdecimal()).any(axis=1)
    if extra.any():
        raise ValueError(
            f"row {extra.idxmax()} has more cells than the header has names; "
            "pass --delimiter if they were split wrongly, or --header-row (0 for none)"
        )
    used = [i for i, name in enumerate(names) if name or (rows.iloc[:, i] != "").any()]
    labels = [name or f"column {i + 1}" for i, name in enumerate(names)]
    return rows.set_axis(labels, axis=1).iloc[:, : max(used, default=0) + 1]
