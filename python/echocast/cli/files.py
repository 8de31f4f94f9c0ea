"""Files to tables of cells. A table's index holds row numbers as a spreadsheet shows them."""

import csv
import io
import re
import sys
from argparse import Namespace
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.csv

from .._checks import as_numbers, check_size
from ..frames.columns import read_table
from ..frames.layout import ID
from ..frames.table import note
from .columns import TEXT, listed
from .header import TOP_ROWS, find_table, kind_of

_DELIMITERS = {"\t": 1, ";": 1, "|": 1, ",": 1, " ": 0.5}
"""In order of preference, with the weight of a cell: spaces also occur in numbers and dates."""


def read_cells(options: Namespace) -> pd.DataFrame:
    """The file's rows under their column names: text from sheets, typed values from the others."""
    content = sys.stdin.buffer.read() if options.file == "-" else Path(options.file).read_bytes()
    is_zip = content.startswith(b"PK\x03\x04")
    if content.startswith(b"PAR1"):
        kind, read = "Parquet", _read_parquet
    elif content.startswith(np.lib.format.MAGIC_PREFIX) or (is_zip and b".npy" in content[:300]):
        kind, read = ".npy or .npz", _read_array
    elif is_zip or content.startswith((b"\xd0\xcf\x11\xe0", b"\x1f\x8b")):
        kind, read = "a workbook (unpack any archive first)", _read_sheet
    else:
        kind, read = "a table", _read_text
    try:
        table = read(io.BytesIO(content), options)
    except (ImportError, MemoryError):
        raise
    except Exception as error:  # a damaged file can fail in any of the library's parsers
        raise ValueError(f"cannot read it as {kind}: {error}") from None
    table.index = pd.RangeIndex(1, len(table) + 1)
    return find_table(table, options) if read in (_read_sheet, _read_text) else table


def _read_parquet(file: io.BytesIO, options: Namespace) -> pd.DataFrame:
    """The columns as the file holds them, which is with any index last. `attrs` names that."""
    table = pd.read_parquet(file, read_dictionary=[ID, *(options.id or ())])
    index, table.columns, table.attrs = table.index, list(map(str, table)), {}
    if index.names == [None] and index.dtype.kind in "iu":
        if index.equals(pd.RangeIndex(len(table))):
            return table
        if line := read_table("the index", pd.Series(0.0, index)).layout.timeline:
            index = line.stamps.column(line.ticks(np.arange(1 - len(table), 1))[0])  # row numbers
    keys = pd.DataFrame(index=index).reset_index().rename(columns=str)
    table = pd.concat([table.reset_index(drop=True), keys], axis=1)
    table.attrs["index"] = list(keys)
    return table


def _read_array(file: io.BytesIO, options: Namespace) -> pd.DataFrame:
    array = np.load(file, allow_pickle=False)
    if not isinstance(array, np.ndarray):
        array = array[_pick("array", array.files, options.sheet)]
    if array.dtype.names:
        return pd.DataFrame(array)
    return pd.DataFrame(as_numbers("the array", array)).rename(columns=lambda n: f"column {n + 1}")


def _read_sheet(file: io.BytesIO, options: Namespace) -> pd.DataFrame:
    with pd.ExcelFile(file, engine="calamine") as book:
        sheet = _pick("sheet", book.sheet_names, options.sheet)
        return book.parse(sheet, header=None, dtype=str, na_filter=False).astype(TEXT)


def _pick(part: str, names: list[str], asked: str | None) -> str:
    """The sheet or array that `--sheet` gives by name or by number, or else the first."""
    if asked is None and names[1:]:
        note(f"read the {part} {names[0]!r}; --sheet picks one of {listed(names[1:])}")
    known = {str(i): name for i, name in enumerate(names, 1)} | {n.casefold(): n for n in names}
    if found := known.get((asked or names[0]).casefold()):
        return found
    raise ValueError(f"it has no {part} {asked!r}, but {listed(names)}")


def _read_text(file: io.BytesIO, options: Namespace) -> pd.DataFrame:
    try:
        text = io.TextIOWrapper(io.BytesIO(file.getvalue()), options.encoding).read()
    except UnicodeError as error:
        row = file.getvalue().count(b"\n", 0, getattr(error, "start", 0)) + 1
        advice = "pass --encoding, such as cp1252 or utf-16"
        raise ValueError(f"row {row} is not {options.encoding} text; {advice}") from None
    text = text.removeprefix("\ufeff").replace("\0", "")
    top = [line for line in text.split("\n", TOP_ROWS)[:TOP_ROWS] if line.strip(",; \t")]
    # The middle rows speak for the table: the others may be titles and footnotes.
    middle = [line for line in top if re.match(r"(?!#).*\d", line)] or [""]
    middle = middle[len(middle) // 3 : len(middle) - len(middle) // 5][:40]
    options.delimiter = delimiter = options.delimiter or _find_delimiter(top, middle)
    if delimiter == " ":
        text = _with_blank_cells(text, middle[0])
    elif delimiter not in middle[0]:  # in one column, "" is a missing value and no empty row
        text = text.replace('\n""\n', "\nNaN\n").replace('\n""\n', "\nNaN\n")
    elif '"' not in text or (' "' not in text and text.count('"') % 2 == 0):
        with suppress(pyarrow.ArrowInvalid):
            return _split_even_rows(text, delimiter, middle[0])
    return _split_ragged_rows(text, delimiter)


def _find_delimiter(top: list[str], middle: list[str]) -> str:
    """Of those that split most rows, the one that leaves the most numbers and dates."""
    if top[1:] and "," not in top[0] and all(kind_of(line) == "number" for line in top[1:]):
        return ";" if "," in "".join(top) else ","  # one column; commas are decimal marks

    def merit(delimiter: str) -> float:
        rows = list(csv.reader((line[:1000] for line in middle), delimiter=delimiter))
        cells = [cell.strip() for row in rows if len(row) > 1 for cell in row]
        count = sum(kind_of(cell) in ("number", "date") for cell in cells) * _DELIMITERS[delimiter]
        return count + 1 if 2 * sum(len(row) > 1 for row in rows) > len(rows) else delimiter == ","

    return max(_DELIMITERS, key=merit)


def _with_blank_cells(text: str, typical: str) -> str:
    """Spells out the cells that aligned rows leave blank. A comment sign joins its first word."""
    edges = list(pairwise([0, *(cell.end() for cell in re.finditer(r"\S+ ?", typical))]))
    lines = re.sub(r"(?m)^ *#[ \t]+", "#", text).split("\n")
    for number, line in enumerate(lines):
        if "   " in line and len(words := line.split()) < len(edges):
            cells = [line[start:end].strip() for start, end in edges]
            if list(filter(None, cells)) == words:
                lines[number] = " ".join(cell or '""' for cell in cells)
    return "\n".join(lines)


def _split_even_rows(text: str, delimiter: str, typical: str) -> pd.DataFrame:
    """Arrow makes no Python object of a cell, so it is several times as fast as pandas."""
    names = [str(i) for i in range(len(next(csv.reader([typical], delimiter=delimiter))))]
    return pyarrow.csv.read_csv(
        pyarrow.py_buffer(text.encode()),
        pyarrow.csv.ReadOptions(column_names=names, block_size=1 << 26),
        pyarrow.csv.ParseOptions(
            delimiter=delimiter, newlines_in_values=True, ignore_empty_lines=False
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pyarrow.large_string())),
    ).to_pandas(types_mapper=lambda _: TEXT)


def _split_ragged_rows(text: str, delimiter: str) -> pd.DataFrame:
    lines, spaces = text.split("\n"), delimiter == " "
    width = max(len(line.split()) if spaces else line.count(delimiter) for line in lines) + 1
    check_size(f"a table of {len(lines):,} rows and {width:,} columns", 4 * width * len(lines))
    try:
        return pd.read_csv(
            io.StringIO(delimiter.join("x" * width) + "\n" + text),
            sep=r"\s+" if spaces else delimiter,
            dtype=TEXT,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
            index_col=False,
        )
    except pd.errors.ParserError as error:
        unclosed = re.search(r"inside string starting at row (\d+)", str(error))
        raise ValueError(f"row {unclosed[1]} opens a quote" if unclosed else error) from None
