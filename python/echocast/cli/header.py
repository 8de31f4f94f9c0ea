"""Finds the table in a sheet of text: below the titles and above the totals and footnotes."""

import re
import warnings
from argparse import Namespace
from collections.abc import Sequence

import pandas as pd

from .dates import TIME_NAME, looks_like_date
from .numbers import is_missing, looks_like_number

_TOP_ROWS, _FOOT_ROWS = 200, 20
_UNIT = re.compile(r"[(\[].*[)\]]|[\W_]*")
_TOTAL = re.compile(r"(grand |sub)?(totale?s?|summe|sum|gesamt|average|mean)\b", re.I)


def find_table(grid: pd.DataFrame, options: Namespace) -> pd.DataFrame:
    """The data rows of `grid`, under their column names."""
    filled = grid != ""
    grid = grid[filled.any(axis=1)]
    if not len(grid):
        raise ValueError("it is empty")
    if len(grid) == 1:
        raise ValueError("it has only one row")
    body = grid.iloc[len(grid) // 3 :: len(grid) // 100 + 1]
    kinds = [_kind(cells[cells != ""].tolist()) for _, cells in body.items()]
    if not {"date", "number"} & set(kinds) and options.header_row is None:
        raise ValueError(
            "it has no column of numbers; pass --delimiter if its cells were split wrongly"
        )

    def is_data(cells: Sequence[str]) -> bool:
        numbers = [cell for cell, kind in zip(cells, kinds, strict=True) if kind == "number"]
        numbers = [cell for cell in numbers if not is_missing(cell)]
        numeric = bool(numbers) and all(map(looks_like_number, numbers))
        if "date" not in kinds:
            return numeric
        date = cells[kinds.index("date")]
        return looks_like_date(date) or (numeric and _has_digit(date))

    header = options.header_row
    if header is None and _is_numbered_header(grid):
        header = grid.index[0]
    if header is None:
        top = grid.iloc[:_TOP_ROWS]
        start = next((i for i, cells in enumerate(top.to_numpy()) if is_data(cells)), len(top))
        header = _header_row(top.iloc[:start], kinds, options)
        first = top.index[start] if start < len(top) else header + 1
    elif header and header not in grid.index:
        raise ValueError(f"row {header}, which --header-row names, is empty")
    rows = grid.loc[header + 1 :]
    if options.header_row is None and not header:
        rows = grid.loc[first:]
    while len(rows) and _is_units(rows.iloc[0].tolist()) and not is_data(rows.iloc[0].tolist()):
        rows = rows.iloc[1:]
    if not len(rows):
        raise ValueError("it has no rows of data")

    names = grid.loc[header].tolist() if header else [""] * grid.shape[1]
    if header:
        # Files that were joined repeat their header.
        rows = rows[(rows != names).any(axis=1) | all(map(str.isdecimal, filter(None, names)))]
        # NumPy writes the header as a comment.
        comment = names[0] == "#" and options.delimiter == " "
        names = [*names[1:], ""] if comment else [names[0].removeprefix("# "), *names[1:]]
    rows = _without_footer(rows, kinds, options)
    _check_width(rows, names)
    used = [bool(name) or bool((rows.iloc[:, i] != "").any()) for i, name in enumerate(names)]
    labels = [name or f"column {i + 1}" for i, name in enumerate(names)]
    last = max((i for i, use in enumerate(used) if use), default=0)
    return rows.set_axis(labels, axis=1).iloc[:, : last + 1]


def _is_numbered_header(grid: pd.DataFrame) -> bool:
    """Whether the first row is the 0, 1, 2 that pandas writes for columns without names."""
    first, second = grid.iloc[0].tolist(), grid.iloc[1].tolist()
    names = list(filter(None, first))
    numbered = names == [str(number) for number in range(len(names))]
    return numbered and (not first[0] or "." in second[0])


def _has_digit(text: str) -> bool:
    return any(map(str.isdecimal, text))


def _kind(cells: list[str]) -> str:
    cells = [cell for cell in cells if not is_missing(cell)]
    for kind, test in (("date", looks_like_date), ("number", looks_like_number)):
        if cells and 2 * sum(map(test, cells)) >= len(cells):
            return kind
    return "text" if cells else "empty"


def _is_units(cells: list[str]) -> bool:
    if all(is_missing(cell) or cell.lower() == "inf" or cell.startswith("#") for cell in cells):
        return "-" in cells
    return not any(_has_digit(cell) and not _UNIT.fullmatch(cell) for cell in cells)


def _header_row(above: pd.DataFrame, kinds: list[str], options: Namespace) -> int:
    """The row above the data that best names its columns; 0 if none does."""
    used = [i for i, kind in enumerate(kinds) if kind != "empty"]
    asked = {name.casefold() for name in options.column or ()}

    def merit(row: int) -> tuple[int, ...]:
        cells = [cell for cell in above.loc[row].iloc[used] if not _UNIT.fullmatch(cell)]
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


def _without_footer(rows: pd.DataFrame, kinds: list[str], options: Namespace) -> pd.DataFrame:
    """Drops the totals and the remarks at the end."""
    marks = {text.casefold() for text in options.missing or ()}
    for _ in range(min(_FOOT_ROWS, len(rows) - 1)):
        cells = rows.iloc[-1].tolist()
        label = next(filter(None, cells))
        dated = "date" in kinds and looks_like_date(cells[kinds.index("date")])
        total = _TOTAL.match(label) and (rows.iloc[:, cells.index(label)] == label).sum() == 1
        remark = label == cells[0] and re.match(r"```|#\s|\W*[^\W\d]{3}.*[^\W\d]", label)
        has_numbers = any(map(looks_like_number, cells[1:]))
        if dated or is_missing(label) or label.casefold() in marks:
            break
        if not (total or (remark and not has_numbers)):
            break
        if total or len(set(kinds) - {"empty"}) == 1:
            warnings.warn(f"left out row {rows.index[-1]}, {label[:40]!r}", stacklevel=1)
        rows = rows.iloc[:-1]
    return rows


def _check_width(rows: pd.DataFrame, names: list[str]) -> None:
    """Cells past the last name are most often the halves of numbers split at a comma."""
    width = max((i + 1 for i, name in enumerate(names) if name), default=len(names))
    extra = rows.iloc[:, width:].map(lambda cell: cell[:1].isdecimal()).any(axis=1)
    if extra.any():
        raise ValueError(
            f"row {extra.idxmax()} has more cells than the header has names; "
            "pass --delimiter if they were split wrongly, or --header-row (0 for none)"
        )
