"""Finding a table's columns by name and by content, and naming its cells in messages."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from typing import Any

import pandas as pd

TEXT = pd.StringDtype("pyarrow")
MISSING = {"", "?", ":", "…", "na", "n/a", "n.a.", "#n/a", "nan", "null", "none", "nat", "<na>"}
_SAMPLE_ROWS = 100
"""Enough to tell what a column holds, however long it is."""


def named(table: pd.DataFrame, name: str) -> str | None:
    """The column called `name`, whatever its case and spacing."""

    def plain(text: str) -> str:
        return re.sub(r"[\s_]+", " ", unicodedata.normalize("NFKC", text)).strip().casefold()

    return name if name in table else next((k for k in table if plain(k) == plain(name)), None)


def find(table: pd.DataFrame, name: str) -> str:
    """The column that an option gives by name or by number."""
    if found := named(table, name):
        return found
    if name.isdecimal() and 1 <= int(name) <= table.shape[1]:
        return table.columns[int(name) - 1]
    raise ValueError(f"it has no column {name!r}; its columns are {listed(table)}")


def listed(names: Iterable[str], most: int = 20) -> str:
    quoted = [repr(name[:70]) for name in names]
    return ", ".join(quoted[:most] + ["..."] * (len(quoted) > most))


def distinct(names: list[str]) -> list[str]:
    repeats = pd.Index(names).duplicated()
    return [f"{name} ({i + 1})" if repeats[i] else name for i, name in enumerate(names)]


def is_missing(cell: str) -> bool:
    return cell.casefold() in MISSING or not cell.strip("-.*")


def as_text(cells: pd.Series) -> pd.Series:
    return cells.astype(TEXT).fillna("")


def is_empty(cells: pd.Series) -> Any:
    return (as_text(cells) == "" if cells.dtype.kind == "O" else cells.isna()).to_numpy(bool)


def sample(cells: pd.Series) -> list[str]:
    """Some cells that are not missing, from the whole length of the column."""
    spread = cells.iloc[:: len(cells) // _SAMPLE_ROWS + 1].dropna().tolist()
    if texts := [text for text in map(str, spread) if not is_missing(text)]:
        return texts
    rare = as_text(cells).drop_duplicates().head(_SAMPLE_ROWS)
    return [text for text in rare if not is_missing(text)]


def mostly(cells: pd.Series, test: Callable[[str], object]) -> bool:
    """Whether at least half of a sample of the cells pass `test`."""
    passed = [bool(test(cell)) for cell in sample(cells)]
    return bool(passed) and 2 * sum(passed) >= len(passed)


def naming_columns(table: pd.DataFrame, labels: list[str], times: list[str]) -> list[str]:
    """Those of `labels`, from the left, that help to tell apart rows of the same time."""
    chosen, repeats = list[str](), table.duplicated(times).sum() if times else len(table) - 1
    for key in labels:
        if repeats and (fewer := table.duplicated([*times, *chosen, key]).sum()) < repeats:
            chosen, repeats = [*chosen, key], fewer
    return chosen


def refuse(cells: pd.Series, bad: Any, why: str) -> None:
    """Stops at the first of the `bad` cells, if there is one, and names it."""
    if bad.any():
        row, name = bad.argmax(), cells.name
        column = name if re.fullmatch(r"column \d+", name) else f"column {name!r}"
        raise ValueError(f"row {cells.index[row]}, {column}: {str(cells.iloc[row])[:60]!r} {why}")
