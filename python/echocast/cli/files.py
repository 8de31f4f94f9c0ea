"""Files to tables of cells. A table's index holds row numbers as a spreadsheet shows them."""

import csv
import glob
import io
import re
import sys
import tempfile
from argparse import Namespace
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .._checks import as_numbers, check_size
from .header import find_table

_DECIMAL_COMMA = re.compile(r"-?[\d.]+(,\d+)?\s*")
_DELIMITERS = "\t;|, "
"""In order of preference: commas and spaces also occur inside numbers and dates."""


def read_cells(options: Namespace) -> pd.DataFrame:
    """The file's rows under their column names: text from CSV, typed values from the others."""
    content = sys.stdin.buffer.read() if options.file == "-" else Path(options.file).read_bytes()
    if content.startswith(b"PAR1"):
        table = _read_parquet(content)
    elif content.startswith(np.lib.format.MAGIC_PREFIX):
        table = _read_npy(content)
    elif content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x1f\x8b")):
        raise ValueError("it is a workbook or an archive; save the table as CSV or Parquet")
    else:
        return _read_csv(content, options)
    return table.set_axis(range(1, len(table) + 1))


def _read_parquet(content: bytes) -> pd.DataFrame:
    import duckdb

    # DuckDB gets a copy, because it would take the user's path for a pattern or an address.
    config: Any = {"autoinstall_known_extensions": False}
    with tempfile.TemporaryDirectory() as folder, duckdb.connect(config=config) as database:
        (path := Path(folder, "table")).write_bytes(content)
        try:
            relation = database.read_parquet(glob.escape(str(path)))
            table = relation.df()
        except duckdb.Error as error:
            cause = str(error).splitlines()[0].replace(f" '{path}'", "")
            raise ValueError(f"cannot read it as Parquet: {cause}") from None
        for name, kind in zip(table.columns, relation.types, strict=True):
            if str(kind) == "TIMESTAMPTZ_NS":  # DuckDB hands these over without their zone
                table[name] = pd.to_datetime(table[name], utc=True)
    return table


def _read_npy(content: bytes) -> pd.DataFrame:
    try:
        array = np.load(io.BytesIO(content), allow_pickle=False)
    except Exception as error:  # a damaged header can fail in any of NumPy's parsers
        raise ValueError(f"cannot read it as .npy: {error}") from None
    if array.ndim not in (1, 2):
        raise ValueError(f"the array must have one or two axes, but has shape {array.shape}")
    if array.dtype.names:
        return pd.DataFrame(array)
    return pd.DataFrame(as_numbers("the array", array)).rename(columns=lambda n: f"column {n + 1}")


def _read_csv(content: bytes, options: Namespace) -> pd.DataFrame:
    try:
        text = io.TextIOWrapper(io.BytesIO(content), options.encoding).read().replace("\0", "")
    except UnicodeError as error:
        row = content.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise ValueError(
            f"row {row} is not {options.encoding.removesuffix('-sig')} text; "
            "pass --encoding, such as cp1252 or utf-16"
        ) from None
    if not text.strip():
        raise ValueError("it is empty")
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
    grid = grid.fillna("").map(str.strip).astype(object)
    return find_table(grid.set_axis(range(1, len(grid) + 1)), options)


def _sniff_delimiter(lines: list[str]) -> str:
    rows = [line for line in lines[:400] if line.strip(_DELIMITERS)]
    # The middle rows speak for the table: the others may be titles and footnotes.
    sample = rows[len(rows) // 3 : len(rows) - len(rows) // 5][:40]
    commas = any("," in row for row in rows[1:])
    if commas and "," not in rows[0] and all(map(_DECIMAL_COMMA.fullmatch, rows[1:])):
        return ";"  # one column, whose commas are decimal marks
    sniffer = csv.Sniffer()
    sniffer.preferred = list(_DELIMITERS)
    for choices in (_DELIMITERS[:-1], " "):
        with suppress(csv.Error):
            return sniffer.sniff("\n".join(row[:1000] for row in sample), choices).delimiter
    return ","
