"""The values of a file's regressors for the rows to come."""

from argparse import Namespace

import pandas as pd

from ..frames.layout import ID, TIME
from .series import read_file


def read_with_future(options: Namespace) -> tuple[pd.DataFrame, pd.DataFrame | None]:
    """The rows up to each series' last value; and those after it, or those of `--future`."""
    if options.future and not options.regressor:
        raise ValueError("--future holds regressors; name them with --regressor")
    frame = read_file(Namespace(**vars(options) | {"future": None}))
    if not options.regressor:
        return frame, None
    known = frame[TIME].where(frame[frame.attrs["values"]].notna().any(axis=1))
    ends = known.groupby(frame.get(ID, lambda _: 0), observed=True).transform("max")
    past, future = frame[~(frame[TIME] > ends)], frame[frame[TIME] > ends]
    if not options.future:
        return past, future
    own = {"file": options.future, "column": None, "sheet": None, "id": frame.attrs["ids"]}
    try:
        future = read_file(
            Namespace(**vars(options) | own | {"regressor": frame.attrs["regressors"]})
        )
        if _keys_of(future) != _keys_of(frame):
            raise ValueError(f"it has {_keys_of(future)}, but the file has {_keys_of(frame)}")
    except ValueError as error:
        raise ValueError(f"--future {options.future}: {error}") from None
    if not frame.attrs["times"]:  # the rows count on from those of their series
        future[TIME] += (
            future[ID].astype(object).map(past[ID].value_counts()) if ID in past else len(past)
        )
    return past, future


def _keys_of(frame: pd.DataFrame) -> str:
    """What places the rows, in words. Two files can be matched only if it is the same."""
    times = frame[TIME].dtype
    kind = {"m": "durations", "i": "numbers", "f": "numbers"}.get(times.kind, "dates")
    kind += " with a time zone" * bool(getattr(times, "tz", None))
    return (kind if frame.attrs["times"] else "no times") + " and ids" * (ID in frame)
