"""One function for each command."""

import re
import warnings
from argparse import Namespace
from typing import Any

import numpy as np
import pandas as pd

import echocast as ec

from .. import frames
from ..estimators.auto_shell import AutoShell
from ..frames.layout import FORECAST, ID, TARGET, TIME
from .columns import distinct
from .output import as_csv, check_targets, write
from .regressors import read_with_future
from .times import BY_ORDER

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]+")
"""What a terminal would obey. Joiners, which emoji and Persian need, stay."""
_FEW_VALUES = 1000
"""One thread fits fewer in less time than it takes to import joblib, which counts the cores."""


def forecast(options: Namespace) -> None:
    past, future, plot = _start(options)
    names, request = past.attrs["values"], _bounds(options)
    panel = _panel(past, options)
    model = _model(options, panel).fit(panel)
    if future is not None:
        request["exog"] = _long(future, names).drop(columns=TARGET).dropna()  # errors name the date
    try:
        result = model.forecast(options.horizon, **request)
    except ValueError as error:
        advice = "; give the regressors' next values in further rows, or with --future"
        raise ValueError(f"{error}{advice * str(error).startswith('exog')}") from None
    if plot:
        title = names[0] if len(names) == 1 else None
        history = _long(past, names).filter([ID, TIME, TARGET])
        _save(plot.forecast(history, result, title=title), options)
    write(as_csv(_side_by_side(result) if len(names) > 1 else result), options)


def backtest(options: Namespace) -> None:
    past, _, plot = _start(options)
    panel = _panel(past, options)
    rows = int(np.median(np.diff(panel.offsets)))
    season = min(options.season_length or panel.layout.seasons, default=10)
    horizon = options.horizon or max(1, min(season, rows // 4))
    windows = options.windows or max(1, min(3, rows // 2 // horizon))
    models = {"AutoForecaster": _model(options, panel)}
    result = ec.backtest(
        models, panel, horizon, windows, refit=not options.no_refit, **_bounds(options)
    )
    if plot:
        _save(plot.error_by_horizon(result), options)
    write(f"{result}\n", options)


def analyze(options: Namespace) -> None:
    past, _, plot = _start(options)
    panel = _panel(past, options)
    names = past.attrs["values"] if panel.layout.ids is None else panel.layout.labels
    line, dt = panel.layout.timeline, options.dt or 1.0
    if line and not (options.dt or line.stamps.per_day):
        dt = line.step / 10.0**line.stamps.digits
    columns, reports, failed = panel.split(panel.values[:, 0]), [], {}
    for number, (name, values) in enumerate(zip(names, columns, strict=True)):
        try:
            heading = _CONTROLS.sub(" ", name) + f", with rows {dt:g} apart in time" * (dt != 1)
            reports.append(f"Series {heading}\n{ec.measures.predictability(values, dt)}\n")
        except ValueError as error:
            failed[number] = str(error)
    panel.without(failed).report.warn()
    if plot:
        _save(plot.attractor(columns[0]), options)
    write("\n".join(reports), options)


def _start(options: Namespace) -> tuple[pd.DataFrame, pd.DataFrame | None, Any]:
    """The file's rows, the regressors of those to come, and the plotting module if it is wanted."""
    check_targets(options)
    if options.plot:
        import matplotlib

        matplotlib.use("agg")
    return *read_with_future(options), options.plot and ec.plot


def _long(frame: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """A long frame, in which the columns of values are the ids if there are several."""
    shared = {key: frame[key].array for key in frame if key not in names}
    parts = [pd.DataFrame(shared | {TARGET: frame.get(name)}, copy=False) for name in names]
    if len(parts) == 1:
        return parts[0]
    ids = pd.Categorical(names, names).repeat(len(frame))
    return pd.concat(parts, ignore_index=True).assign(**{ID: ids})


def _panel(frame: pd.DataFrame, options: Namespace) -> frames.Table:
    try:
        return frames.read(_long(frame, frame.attrs["values"]), resample=options.resample)
    except ValueError as error:
        if "dates are" not in str(error):
            raise
        raise ValueError(f"{error}; or {BY_ORDER}") from None


def _model(options: Namespace, panel: frames.Table) -> AutoShell:
    return AutoShell(options.season_length, n_jobs=1 if panel.values.size < _FEW_VALUES else None)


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
