"""Regressors from a file, and their values for the rows to come."""

from argparse import Namespace

import pandas as pd

from ..frames.layout import ID, TIME
from .series import read_file


def read_with_regressors(options: Namespace) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The series, and the regressors of their rows and of later ones.

    Later ones are in the file `--future`, or in rows that follow a series' last value.
    """
    table = read_file(Namespace(**vars(options)))  # a copy, as reading notes the delimiter in it
    names = table.attrs["regressors"]
    series, regressors = table.drop(columns=names), table[names]
    if not names:
        if options.future:
            raise ValueError("--future holds regressors; name them with --regressor")
        return series, regressors
    keys = series.index.to_frame(index=False)
    known = keys[TIME].where(series.notna().any(axis=1).to_numpy())
    ends = known.groupby(keys.get(ID, lambda _: 0), observed=True).transform("max")
    is_past = ~(keys[TIME] > ends).to_numpy()
    if options.future:
        later = _read_future(options, names)
        if (own := _keys_of(later)) != (wanted := _keys_of(table)):
            raise ValueError(f"--future {options.future} has {own}, but the file has {wanted}")
        if not table.attrs["dated"]:
            later = _after(later, keys[is_past])
        elif zone := getattr(keys[TIME].dtype, "tz", None):
            later = later.tz_convert(zone, level=TIME)
        regressors = pd.concat([regressors[is_past], later])
    return series[is_past], regressors[~regressors.index.duplicated()]


def _read_future(options: Namespace, names: list[str]) -> pd.DataFrame:
    own = vars(options) | {"file": options.future, "column": names, "regressor": None}
    try:
        return read_file(Namespace(**own)).set_axis(names, axis=1)
    except ValueError as error:
        raise ValueError(f"--future {options.future}: {error}") from None


def _keys_of(table: pd.DataFrame) -> str:
    """What places the rows, in words. Two files can be matched only if it is the same."""
    times = table.index.get_level_values(TIME)
    kind = {"M": "dates", "m": "durations"}.get(times.dtype.kind, "numbers as times")
    kind += " with a time zone" * bool(getattr(times, "tz", None))
    return (kind if table.attrs["dated"] else "no times") + " and ids" * (ID in table.index.names)


def _after(later: pd.DataFrame, keys: pd.DataFrame) -> pd.DataFrame:
    """Without times, the rows of `later` count on from those of their series."""
    own = later.index.to_frame(index=False)
    own[TIME] += own[ID].astype(object).map(keys[ID].value_counts()) if ID in own else len(keys)
    return later.set_axis(own.set_index(list(own)).index)
