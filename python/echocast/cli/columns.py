"""Finding a table's columns by name and by content, and naming its cells in messages."""

import re
import unicodedata
from collections.abc import Callable
from typing import Any

import pandas as pd

_MISSING = {"", "-", "--", "?", ".", ".."}
_MISSING |= {"na", "n/a", "#n/a", "nan", "null", "none", "nat", "<na>"}
_SAMPLE_ROWS = 100
"""Enough to tell what a column holds, however long it is."""


def named(table: pd.DataFrame, name: str) -> str | None:
    """The column called `name`, whatever its case and spacing."""

    def plain(text: str) -> str:
        return re.sub(r"[\s_]+", " ", unicodedata.normalize("NFKC", text)).strip().casefold()

    if name in table:
        return name
    return next((key for key in table if plain(key) == plain(name)), None)


def find(table: pd.DataFrame, name: str) -> str:
    """The column that an option gives by name or by number."""
    if found := named(table, name):
        return found
    if name.isdecimal() and 1 <= int(name) <= table.shape[1]:
        return table.columns[int(name) - 1]
    raise ValueError(f"it has no column {name!r}; its columns are {listed(table)}")


def listed(table: pd.DataFrame) -> str:
    names = [repr(name[:70]) for name in table.columns[:20]]
    return ", ".join(names + ["..."] * (table.shape[1] > 20))


def is_missing(cell: str) -> bool:
    return cell.casefold() in _MISSING


def sample(cells: pd.Series) -> list[str]:
    """Some cells that are not missing, from the whole length of the column."""
    filled = cells[~is_empty(cells)]
    texts = map(str, filled.iloc[:: len(filled) // _SAMPLE_ROWS + 1])
    return [text for text in texts if not is_missing(text)]


def mostly(cells: pd.Series, test: Callable[[str], object]) -> bool:
    """Whether at least half of a sample of the cells pass `test`."""
    passed = [bool(test(cell)) for cell in sample(cells)]
    return bool(passed) and 2 * sum(passed) >= len(passed)


def is_empty(cells: pd.Series) -> pd.Series:
    return cells.isna() | (cells.dtype.kind == "O" and cells == "")


def refuse(cells: pd.Series, bad: Any, why: str) -> None:
    """Stops at the first of the `bad` cells, if there is one, and names it."""
    if bad.any():
        row, name = bad.argmax(), cells.name
        column = name if re.fullmatch(r"column \d+", name) else f"column {name!r}"
        raise ValueError(f"row {cells.index[row]}, {column}: {str(cells.iloc[row])[:60]!r} {why}")
