"""Columns of text to numbers, in the spellings that spreadsheets save."""

import re
import unicodedata
from argparse import Namespace
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa

from .._checks import Array
from ..frames.table import note
from .columns import MISSING, as_text, is_missing, mostly, refuse, sample

_GROUPED = r"(?:[1-9]\d{{0,2}}(?:[{0} '\u2019]\d{{2,3}})*[{0} '\u2019]\d{{3}}|\d+)"
_MARKS = {
    name: re.compile(
        rf"[-+]?(?:{_GROUPED.format(group)}(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?"
    )
    for name, mark, group in (("point", ".", ","), ("comma", ",", "."))
}
_PARTS = re.compile(
    r"(\(?[-+]?) ?([$€£¥₹]|[A-Z]{3} )? ?([-+(]?)"
    r"([\d.,](?:[\d.,'\u2019 ]{0,400}\d)?\.?(?:[eE][-+]?\d+)?)"
    r"([-)]?) ?([%$€£¥₹°]\w?|(?:[^\W\d_]|/){1,6}(?:(?<=m)[23])?)?(\)?)"
)
_FOOTNOTE = re.compile(r"[*#†]+$| [bep]$")
"""As weather services and statistical offices mark estimates."""
FLAGS = {"true": "1", "yes": "1", "false": "0", "no": "0"}
_FEWEST_LEVELS = 12
"""Among fewer distinct values, one that lies apart may well be real."""
_ROUND_CODE_REPEATS = 3
"""A value such as -200 can be a measurement, so it must repeat to count as a code."""


def looks_like_number(cell: str) -> bool:
    return bool(_fitting_marks(cell))


def _fitting_marks(cell: str) -> set[str]:
    """The decimal marks with which `cell` is a number."""
    number, _ = _split_unit(cell)
    return {name for name, mark in _MARKS.items() if mark.fullmatch(number)}


def _split_unit(cell: str) -> tuple[str, str]:
    """The signed number in `cell`, and the currency or unit beside it."""
    plain = unicodedata.normalize("NFKC", cell[:500]).replace("\u2212", "-")
    parts = _PARTS.fullmatch(_FOOTNOTE.sub("", plain))
    if not parts:
        return cell, ""
    lead, currency, inner, digits, trail, unit, close = parts.groups("")
    signs = lead + inner + trail + close
    if signs not in ("", "+", "-", "()"):
        return cell, ""
    return "-" * (signs in ("-", "()")) + digits, currency.strip() + unit


def decimal_mark(table: pd.DataFrame, keys: list[str]) -> str | None:
    """The decimal mark of the file, if its cells show one and not the other."""
    fitting = (_fitting_marks(cell) for key in keys for cell in sample(table[key]))
    shown = {marks.pop() for marks in fitting if len(marks) == 1}
    return shown.pop() if len(shown) == 1 else None


def read_values(cells: pd.Series, options: Namespace, file_mark: str | None) -> Array:
    """One column's values, with NaN for the missing."""
    if cells.dtype.kind == "O" and mostly(cells, lambda cell: cell.casefold() in FLAGS):
        cells = as_text(cells).str.lower().replace(FLAGS)
    values = read_numbers(cells, options, file_mark)
    for mark in options.missing or ():
        is_marked = (as_text(cells).str.lower() == mark.lower()).to_numpy(bool)
        values = np.where(is_marked | (values == pd.to_numeric(mark, "coerce")), np.nan, values)
    if options.skip_unreadable:
        values = np.where(np.isinf(values), np.nan, values)
    advice = "correct it, or pass --skip-unreadable to treat such cells as missing"
    refuse(cells, np.isinf(values), f"is not a number; {advice}")
    if options.missing is None and (code := _missing_code(values)) is not None:
        note(f"took {code:g} as the mark of a missing value; pass --missing none to keep it")
        values = np.where(values == code, np.nan, values)
    return values


def read_numbers(cells: pd.Series, options: Namespace, file_mark: str | None = None) -> Array:
    """One column's numbers, with NaN for the missing and infinity for the unreadable."""
    if pd.api.types.is_numeric_dtype(cells):
        return cells.to_numpy(np.float64, na_value=np.nan)
    cells = as_text(cells)
    usual = options.decimal or file_mark or (None if options.delimiter == ";" else "point")
    if usual == "point" or not cells.str.contains(".", regex=False).any():
        plain = cells.str.replace(",", ".") if usual == "comma" else cells
        plain = plain.mask(plain.isin([*MISSING, *map(str.upper, MISSING)]))
        with suppress(pa.ArrowInvalid):
            return np.asarray(pa.array(plain).cast(pa.float64()))
    rows, texts = cells.factorize()
    numbers, units = (pd.Series(part) for part in zip(*map(_split_unit, texts), strict=True))
    fits = {name: numbers.map(mark.fullmatch).notna() for name, mark in _MARKS.items()}
    lead = fits["point"][rows].sum() - fits["comma"][rows].sum()
    mark = options.decimal or ("point" if lead > 0 else "comma" if lead < 0 else file_mark)
    if mark is None:
        doubtful = fits["point"] & numbers.str.contains("[.,]" if usual is None else ",")
        advice = "pass --decimal point or --decimal comma"
        refuse(cells, doubtful[rows], f"has a decimal mark or a thousands separator; {advice}")
    # A unit counts only if it is the column's own: "12k" among plain numbers is not 12.
    good = fits[mark or "point"]
    good &= units.isin(["", *units[rows][good[rows]].mode()[:1]])
    grouping = "[ '\u2019.]" if mark == "comma" else "[ '\u2019,]"
    digits = numbers[good].str.replace(grouping, "", regex=True).str.replace(",", ".")
    values = np.where(list(map(is_missing, texts)), np.nan, np.inf)
    values[good] = digits.to_numpy(object).astype(np.float64)
    return values[rows]


def _missing_code(values: Array) -> float | None:
    """A value such as -200 or 9999 that lies where no measurement does."""
    for code in (np.fmin.reduce(values), np.fmax.reduce(values)):
        text = f"{code:.10g}"
        nines = re.fullmatch(r"(-99|999)9*(\.9+)?|(-9\.9|99\.)9+|-32768", text)
        is_round = re.fullmatch(r"-1|-[12]00+", text)
        if nines or (is_round and (values == code).sum() >= _ROUND_CODE_REPEATS):
            rest = np.unique(values[~np.isnan(values) & (values != code)])
            if len(rest) + 1 < _FEWEST_LEVELS or (code == -1 and rest[0] <= 0):
                continue
            if np.abs(rest - code).min() > rest[-1] - rest[0] or code < 0 <= rest[0]:
                return float(code)
    return None
