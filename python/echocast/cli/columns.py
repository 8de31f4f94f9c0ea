"""Finding a table's columns by name and by content."""

import re
import unicodedata
from collections.abc import Callable

import pandas as pd

from .numbers import is_missing, place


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


def mostly(cells: pd.Series, test: Callable[[str], object]) -> bool:
    """Whether at least half of a sample of the cells that are not missing pass `test`."""
    given = cells[~_empty(cells)]
    sample = [str(cell) for cell in given.iloc[:: len(given) // 100 + 1]]
    passed = [bool(test(cell)) for cell in sample if not is_missing(cell)]
    return bool(passed) and 2 * sum(passed) >= len(passed)


def refuse_empty(cells: pd.Series, advice: str) -> None:
    if (empty := _empty(cells).to_numpy()).any():
        raise ValueError(f"{place(cells, int(empty.argmax()))} is empty; {advice}")


def _empty(cells: pd.Series) -> pd.Series:
    return cells.isna() | (cells.dtype.kind == "O" and cells == "")
