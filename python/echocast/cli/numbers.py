"""Columns of text to numbers, in the spellings that spreadsheets save."""

import re
import unicodedata
import warnings
from argparse import Namespace

import numpy as np
import pandas as pd

from .._checks import Array

_MISSING = {"", "-", "--", "?", ".", ".."}
_MISSING |= {"na", "n/a", "#n/a", "nan", "null", "none", "nat", "<na>"}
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


def is_missing(cell: str) -> bool:
    return cell.casefold() in _MISSING


def looks_like_number(cell: str) -> bool:
    number, _ = _split_unit(cell)
    return any(mark.fullmatch(number) for mark in _MARKS.values())


def _split_unit(cell: str) -> tuple[str, str]:
    """The signed number in `cell`, and the currency or unit beside it."""
    parts = _PARTS.fullmatch(unicodedata.normalize("NFKC", cell).replace("\u2212", "-"))
    if not parts:
        return cell, ""
    lead, currency, inner, digits, trail, unit, close = parts.groups("")
    signs = lead + inner + trail + close
    if signs not in ("", "+", "-", "()"):
        return cell, ""
    return "-" * (signs in ("-", "()")) + digits, currency.strip() + unit


def decimal_mark(table: pd.DataFrame) -> str | None:
    """The decimal mark of the file, if its cells show one and not the other."""
    cells = table.iloc[:: len(table) // 200 + 1].to_numpy().ravel()
    shown = set[str]()
    for cell in cells:
        if isinstance(cell, str):
            number, _ = _split_unit(cell)
            fits = [name for name, mark in _MARKS.items() if mark.fullmatch(number)]
            shown.update(fits if len(fits) == 1 else ())
    return shown.pop() if len(shown) == 1 else None


def read_numbers(cells: pd.Series, options: Namespace, file_mark: str | None = None) -> Array:
    """One column's values, with NaN for the missing."""
    if pd.api.types.is_numeric_dtype(cells):
        values = cells.to_numpy(np.float64, copy=True, na_value=np.nan)
    else:
        values = _parse(cells.astype(object).fillna("").map(str), options, file_mark)
    codes = pd.to_numeric(pd.Series(options.missing or [], dtype=object), errors="coerce")
    values[np.isin(values, codes)] = np.nan
    _refuse(cells, np.isinf(values), "is not finite", options, values)
    if options.missing is None and (code := _missing_code(values)) is not None:
        warnings.warn(
            f"took {code:g} as the mark of a missing value; pass --missing none to keep it",
            stacklevel=1,
        )
        values[values == code] = np.nan
    return values


def _parse(cells: pd.Series, options: Namespace, file_mark: str | None) -> Array:
    usual = options.decimal or file_mark or (None if options.delimiter == ";" else "point")
    if usual == "point":
        try:
            return cells.to_numpy().astype(np.float64)
        except ValueError:
            pass
    rows, texts = cells.factorize()
    marks = _MISSING | {text.casefold() for text in options.missing or ()}
    given = np.array([text.casefold() not in marks for text in texts])
    numbers, units = (pd.Series(part) for part in zip(*map(_split_unit, texts), strict=True))
    # A unit counts only if it is the column's own: "12k" among plain numbers is not 12.
    same_unit = units == units[rows[given[rows]]].mode().get(0, "")
    fits = {name: numbers.map(mark.fullmatch).notna() & given for name, mark in _MARKS.items()}
    lead = int(fits["point"][rows].sum()) - int(fits["comma"][rows].sum())
    mark = options.decimal or ("point" if lead > 0 else "comma" if lead < 0 else file_mark)
    doubtful = fits["point"] & numbers.str.contains("[.,]" if usual is None else ",")
    if mark is None and doubtful.any():
        row = int(doubtful.to_numpy()[rows].argmax())
        raise ValueError(
            f"{place(cells, row)} has a decimal mark or a thousands separator; "
            "pass --decimal point or --decimal comma"
        )
    good = (fits[mark or "point"] & (same_unit | (units == ""))).to_numpy()
    digits = numbers[good].str.replace(
        r"[ '\u2019.]" if mark == "comma" else r"[ '\u2019,]", "", regex=True
    )
    values = np.full(len(texts), np.nan)
    values[good] = digits.str.replace(",", ".").to_numpy(object).astype(np.float64)
    values = values[rows]
    _refuse(cells, (given & ~good)[rows], "is not a number", options, values)
    return values


def place(cells: pd.Series, position: int) -> str:
    """Names a cell for a message."""
    name = cells.name if re.fullmatch(r"column \d+", cells.name) else f"column {cells.name!r}"
    return f"row {cells.index[position]}, {name}: {str(cells.iloc[position])[:60]!r}"


def _refuse(cells: pd.Series, bad: np.ndarray, why: str, options: Namespace, values: Array) -> None:
    if bad.any() and not options.skip_unreadable:
        raise ValueError(
            f"{place(cells, int(bad.argmax()))} {why}; correct it, "
            "or pass --skip-unreadable to treat such cells as missing"
        )
    values[bad] = np.nan


def _missing_code(values: Array) -> float | None:
    """A value such as -200 or 9999 that lies where no measurement does."""
    distinct = np.unique(values[~np.isnan(values)])
    if len(distinct) < 12:
        return None
    for code, rest in ((distinct[0], distinct[1:]), (distinct[-1], distinct[:-1])):
        text = f"{code:.10g}"
        nines = re.fullmatch(r"-9{2,}(\.9+)?|9{3,}(\.9+)?|-32768", text)
        if nines or (re.fullmatch(r"-[12]00+", text) and (values == code).sum() > 2):
            apart = np.abs(rest - code).min() > rest[-1] - rest[0]
            if apart or code < 0 <= rest[0]:
                return float(code)
    return None
