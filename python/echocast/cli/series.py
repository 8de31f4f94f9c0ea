"""A file as a frame of numbers, indexed by its times and ids."""

import re
import unicodedata
from argparse import Namespace

import pandas as pd

from ..frames.layout import ID, TARGET, TIME
from ..frames.table import note
from .columns import find, is_empty, listed, mostly, named, refuse, sample
from .dates import looks_like_date
from .files import read_cells
from .numbers import decimal_mark, looks_like_number, read_values
from .times import BY_ORDER, counts_rows, read_times, time_columns


def read_file(options: Namespace) -> pd.DataFrame:
    """The columns of values under their own names. The index is `ds`, after any `unique_id`.

    The regressors come last. `attrs` names them, and says whether the file had times.
    """
    table = read_cells(options)
    if not len(table):
        raise ValueError("it has no rows of data")
    table.columns = distinct([unicodedata.normalize("NFC", str(name)) for name in table.columns])
    id_column = find(table, options.id) if options.id else named(table, ID)
    rest = table.drop(columns=id_column or [])
    asked = list(dict.fromkeys(find(table, name) for name in options.column or ()))
    regressors = list(dict.fromkeys(find(table, name) for name in options.regressor or ()))
    if both := set(asked) & set(regressors):
        raise ValueError(f"column {both.pop()!r} cannot be both forecast and a regressor")
    time_keys = [find(table, name) for name in options.time or () if options.time != ["none"]]
    if not options.time and table.shape[1] > 1:
        time_keys = time_columns(rest.drop(columns=asked + regressors, errors="ignore"))

    rest = rest.drop(columns=time_keys, errors="ignore")
    if time_keys and rest.shape[1] > 1:
        rest = rest.drop(
            columns=[key for key in rest if key not in regressors and counts_rows(rest[key])]
        )
    target = named(rest, TARGET) if id_column or named(table, TIME) else None
    columns = asked or ([target] if target else _columns_of_numbers(rest.drop(columns=regressors)))
    if not columns:
        advice = "pass --column or --delimiter"
        raise ValueError(f"it has no column of numbers among {listed(table)}; {advice}")
    if not (time_keys or options.time):
        _check_undated(rest, columns)
    if id_column and len(columns) > 1 and options.file != options.future:
        advice = f"pass --column, one of {listed(rest)}"
        raise ValueError(f"a panel takes one column of values; {advice}")

    keys = pd.DataFrame({ID: _read_ids(table[id_column]) if id_column else 0}, table.index)
    if time_keys:
        keys[TIME] = read_times(table[time_keys], options)
    else:
        keys[TIME] = keys.groupby(ID, observed=True).cumcount() + 1
    if (repeats := keys.duplicated()).any():
        earlier = (keys == keys[repeats].iloc[0]).all(axis=1).idxmax()
        cure = "remove one" if id_column else "pass --id if a column names several series"
        why = f"is a duplicate of the timestamp in row {earlier}; {cure}, or {BY_ORDER}"
        refuse(table[time_keys[0]], repeats, why)
    mark = options.decimal or decimal_mark(rest)
    values = {name: read_values(table[name], options, mark) for name in columns + regressors}
    frame = pd.DataFrame(values, keys.set_index([ID, TIME] if id_column else TIME).index)
    frame.attrs = {"regressors": regressors, "dated": bool(time_keys)}
    return frame


def _columns_of_numbers(table: pd.DataFrame) -> list[str]:
    """Others get a note if they may have been meant as values. Those of plain text were not."""
    columns = [key for key in table if mostly(table[key], looks_like_number)]
    for key in table.columns.drop(columns) if columns else ():
        texts = sample(table[key].drop_duplicates())
        named_but_empty = not texts and not key.startswith("column ")
        if named_but_empty or any(map(looks_like_number, texts)):
            note(f"left out column {key!r}, which has too few numbers")
    return columns


def _check_undated(table: pd.DataFrame, columns: list[str]) -> None:
    """Dates that were not found must not pass for a file without any."""
    if len(columns) > 2 and all(map(looks_like_date, columns)):
        advice = f"save it with a row for each date, or {BY_ORDER}"
        raise ValueError(f"its dates run along the header; {advice}")
    for key, cells in table.drop(columns=columns, errors="ignore").items():
        if mostly(cells, lambda cell: re.search(r"\d\d", cell) and not looks_like_number(cell)):
            advice = "pass --time and --date-format"
            note(f"took the rows in order; if column {key!r} holds the dates, {advice}")
            return


def distinct(names: list[str]) -> list[str]:
    repeats = pd.Index(names).duplicated()
    return [f"{name} ({i + 1})" if repeats[i] else name for i, name in enumerate(names)]


def _read_ids(cells: pd.Series) -> pd.Series:
    refuse(cells, is_empty(cells), "is empty; fill in the series that it belongs to")
    if pd.api.types.is_numeric_dtype(cells):
        return cells
    texts = cells.astype(str).str.normalize("NFC").str.replace("\xa0", " ")
    names = texts.drop_duplicates()
    first = names.groupby(names.str.casefold()).transform("first")
    if (alike := names != first).any():
        note(f"took {first[alike].iloc[0]!r} and {names[alike].iloc[0]!r} as two series")
    # Series keep the order of the file.
    return texts.astype(pd.CategoricalDtype(names))
