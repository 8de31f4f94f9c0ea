"""pandas, polars and Arrow data to plain arrays, and results back. See docs/everyday.md.

panel = frames.read(data, exog)     # frames and arrays alike; sorted, evenly spaced, filled
panel.values[panel.offsets[i] : panel.offsets[i + 1]]     # series i, (rows, channels)
panel.layout.seasons                # the season lengths that the dates suggest
panel.layout.write({"": forecasts}) # (series, horizon, channels) as a frame with future dates
"""

from .layout import Layout
from .matching import in_training_order, read_following, read_future, split_exog
from .panel import DataWarning, Panel, Report
from .reading import read

__all__ = [
    "DataWarning",
    "Layout",
    "Panel",
    "Report",
    "in_training_order",
    "read",
    "read_following",
    "read_future",
    "split_exog",
]
