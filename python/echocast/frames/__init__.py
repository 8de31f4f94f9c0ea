"""pandas, polars and Arrow data to plain arrays, and results back. See docs/everyday.md.

table = frames.read(data, exog)     # frames and arrays alike; sorted, evenly spaced, filled
table.sequences                     # what a core takes
table.layout.write({"": forecasts}) # (series, horizon, channels) as a frame with future dates
"""

from .layout import Layout
from .matching import read_following, read_future, read_history, read_regressors
from .new_rows import read_new_rows
from .reading import read
from .table import DataReport, DataWarning, Table, warn_of_unbounded

__all__ = [
    "DataReport",
    "DataWarning",
    "Layout",
    "Table",
    "read",
    "read_following",
    "read_future",
    "read_history",
    "read_new_rows",
    "read_regressors",
    "warn_of_unbounded",
]
