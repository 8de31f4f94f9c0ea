"""One function for each command."""

import re
import warnings
from argparse import Namespace
from typing import Any

import numpy as np
import pandas as pd

import echocast as ec

from .. import frames
from ..frames.layout import FORECAST, ID, TARGET, TIME
from .output import as_csv, check_targets, write
from .regressors import read_with_regressors
from .series import distinct
from .times import BY_ORDER

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]+")
"""What a terminal would obey. Joiners, which emoji and Persian need, stay."""


def forecast(options: Namespace) -> None:
    series, regressors, plot = _start(options)
    model, request = _model(options).fit(_panel(series, regressors)), _bounds(options)
    if len(regressors.columns):
        whole = _long(series.reindex(regressors.index), regressors)
        request["exog"] = whole.drop(columns=TARGET).dropna()  # the error then names the date
    try:
        result = model.forecast(options.horizon, **request)
    except ValueError as error:
        advice = "; give the regressors' next values in further rows, or with --future"
        raise ValueError(f"{error}{advice * str(error).startswith('exog')}") from None
    if plot:
        title = series.columns[0] if len(series.columns) == 1 else None
        _save(plot.forecast(_long(series), result, title=title), options)
    write(as_csv(_side_by_side(result) if len(series.columns) > 1 else result), options)


def backtest(options: Namespace) -> None:
    series, regressors, plot = _start(options)
    panel = _panel(series, regressors)
    rows = int(np.median(np.diff(panel.offsets)))
    season = min(options.season_length or panel.layout.seasons, default=10)
    horizon = options.horizon or max(1, min(season, rows // 4))
    windows = options.windows or max(1, min(3, rows // 2 // horizon))
    result = ec.backtest(
        _model(options), panel, horizon, windows, refit=not options.no_refit, **_bounds(options)
    )
    if plot:
        _save(plot.error_by_horizon(result), options)
    write(f"{result}\n", options)


def analyze(options: Namespace) -> None:
    series, regressors, plot = _start(options)
    panel = _panel(series, regressors)
    names = series.columns if panel.layout.ids is None else panel.layout.labels
    columns, reports, failed = panel.split(panel.values[:, 0]), [], {}
    for number, (name, values) in enumerate(zip(names, columns, strict=True)):
        try:
            heading = _CONTROLS.sub(" ", name)
            reports.append(f"Series {heading}\n{ec.measures.predictability(values)}\n")
        except ValueError as error:
            failed[number] = str(error)
    panel.without(failed).report.warn()
    if plot:
        _save(plot.attractor(columns[0]), options)
    write("\n".join(reports), options)


def _start(options: Namespace) -> tuple[pd.DataFrame, pd.DataFrame, Any]:
    """The file's series and regressors, and the plotting module if it is wanted."""
    check_targets(options)
    if options.plot:
        import matplotlib

        matplotlib.use("agg")
    return *read_with_regressors(options), options.plot and ec.plot


def _long(series: pd.DataFrame, regressors: pd.DataFrame | None = None) -> pd.DataFrame:
    """A long frame, in which the file's columns are the ids if there are several."""
    parts = [series[name].to_frame(TARGET) for name in series]
    if regressors is not None and len(regressors.columns):
        parts = [part.join(regressors.add_prefix("regressor ")) for part in parts]
    ids = pd.CategoricalIndex(series.columns, series.columns, name=ID)
    return (parts[0] if len(parts) == 1 else pd.concat(parts, keys=ids)).reset_index()


def _panel(series: pd.DataFrame, regressors: pd.DataFrame) -> frames.Table:
    try:
        return frames.read(_long(series, regressors))
    except ValueError as error:
        if "dates are" not in str(error):
            raise
        raise ValueError(f"{error}; {BY_ORDER}") from None


def _model(options: Namespace) -> Any:
    return ec.AutoForecaster(season_length=options.season_length)


def _bounds(options: Namespace) -> dict[str, Any]:
    return {"level": options.level, "quantiles": options.quantiles}


def _side_by_side(result: pd.DataFrame) -> pd.DataFrame:
    """The forecasts of a file's columns, which share their dates, under the columns' names."""
    parts = [result[TIME].drop_duplicates().reset_index(drop=True)]
    for name, rows in result.groupby(ID, observed=True, sort=False):
        values = rows.drop(columns=[ID, TIME]).reset_index(drop=True)
        parts.append(values.set_axis([name + key.removeprefix(FORECAST) for key in values], axis=1))
    table = pd.concat(parts, axis=1)
    return table.set_axis(distinct(list(table)), axis=1)


def _save(figure: Any, options: Namespace) -> None:
    from matplotlib import pyplot

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(options.plot, dpi=120)
    pyplot.close(figure)
