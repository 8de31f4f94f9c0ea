"""Files to tables of cells. A table's index holds row numbers as a spreadsheet shows them."""

import csv
import io
import re
import sys
from argparse import Namespace
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd

from .._checks import as_numbers, check_size
from .header import find_table

_DECIMAL_COMMA = re.compile(r"-?[\d.]+(,\d+)?\s*")
_DELIMITERS = "\t;|, "
"""In order of preference: commas and spaces also occur inside numbers and dates."""
_TOP_LINES, _SNIFFED_LINES, _SNIFFED_WIDTH = 400, 40, 1000
"""The sniffer is slow, and its time grows faster than its sample."""


def read_cells(options: Namespace) -> pd.DataFrame:
    """The file's rows under their column names: text from CSV, typed values from the others."""
    content = sys.stdin.buffer.read() if options.file == "-" else Path(options.file).read_bytes()
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x1f\x8b")):
        raise ValueError("it is a workbook or an archive; save the table as CSV or Parquet")
    if content.startswith(b"PAR1"):
        kind, read = "Parquet", _read_parquet
    elif content.startswith(np.lib.format.MAGIC_PREFIX):
        kind, read = ".npy", _read_npy
    else:
        return find_table(_read_csv(content, options), options)
    try:
        table = read(io.BytesIO(content))
    except Exception as error:  # a damaged file can fail in any of the library's parsers
        raise ValueError(f"cannot read it as {kind}: {error}") from None
    return table.set_axis(range(1, len(table) + 1))


def _read_parquet(file: io.BytesIO) -> pd.DataFrame:
    """The columns as the file holds them, which is with any index last."""
    table = pd.read_parquet(file)
    if isinstance(table.index, pd.RangeIndex):
        return table
    index = table[[]].reset_index()
    return pd.concat([table.reset_index(drop=True), index], axis=1)


def _read_npy(file: io.BytesIO) -> pd.DataFrame:
    array = np.load(file, allow_pickle=False)
    if array.dtype.names:
        return pd.DataFrame(array)
    return pd.DataFrame(as_numbers("the array", array)).rename(columns=lambda n: f"column {n + 1}")


def _read_csv(content: bytes, options: Namespace) -> pd.DataFrame:
    try:
        text = io.TextIOWrapper(io.BytesIO(content), options.encoding).read()
    except UnicodeError as error:
        row = content.count(b"\n", 0, getattr(error, "start", 0)) + 1
        advice = "pass --encoding, such as cp1252 or utf-16"
        raise ValueError(f"row {row} is not {options.encoding} text; {advice}") from None
    text = text.removeprefix("\ufeff").replace("\0", "")
    # A file of one column spells a missing value "", which is not the same as an empty row.
    text = re.sub(r'(?m)^""$', "NaN", text) if not re.search(r"[,;\t]", text) else text
    lines = text.split("\n")
    options.delimiter = delimiter = options.delimiter or _sniff_delimiter(lines)
    count = (lambda line: len(line.split())) if delimiter == " " else (lambda s: s.count(delimiter))
    width = max(map(count, lines)) + 1
    check_size(f"a table of {len(lines):,} rows and {width:,} columns", 4 * width * len(lines))
    try:
        grid = pd.read_csv(
            io.StringIO(delimiter.join("x" * width) + "\n" + text),  # so that rows may be ragged
            sep=r"\s+" if delimiter == " " else delimiter,
            dtype=object,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
            index_col=False,
        )
    except pd.errors.ParserError as error:
        if unclosed := re.search(r"inside string starting at row (\d+)", str(error)):
            raise ValueError(f"row {unclosed[1]} opens a quote that is never closed") from None
        raise ValueError(f"cannot split it into cells ({error}); pass --delimiter") from None
    return grid.fillna("").map(str.strip).astype(object).set_axis(range(1, len(grid) + 1))


def _sniff_delimiter(lines: list[str]) -> str:
    rows = [line for line in lines[:_TOP_LINES] if line.strip(_DELIMITERS)]
    commas = any("," in row for row in rows[1:])
    if commas and "," not in rows[0] and all(map(_DECIMAL_COMMA.fullmatch, rows[1:])):
        return ";"  # one column, whose commas are decimal marks
    # The middle rows speak for the table: the others may be titles and footnotes.
    middle = rows[len(rows) // 3 : len(rows) - len(rows) // 5]
    sample = "\n".join(row[:_SNIFFED_WIDTH] for row in middle[:_SNIFFED_LINES])
    sniffer = csv.Sniffer()
    sniffer.preferred = list(_DELIMITERS)
    for choices in (_DELIMITERS[:-1], " "):
        with suppress(csv.Error):
            return sniffer.sniff(sample, choices).delimiter
    return ","
