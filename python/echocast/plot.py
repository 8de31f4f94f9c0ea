"""Pictures of forecasts, backtests, attractors and fields. They need the extra `plot`.

Each function draws on `ax`, or else on a new pyplot figure, and returns the figure.
"""

import math
import re
from collections.abc import Mapping
from itertools import pairwise
from typing import Any

import numpy as np

from . import frames
from ._checks import Array, as_series, check_int, check_real
from .frames.columns import read_table
from .frames.layout import FORECAST, TARGET
from .measures import embedding_delay

try:
    from matplotlib import dates, pyplot
    from matplotlib.ticker import MaxNLocator
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        "plots need matplotlib; run: pip install 'echocast[plot]'", name="matplotlib"
    ) from error

_BOUND = re.compile(r"(.*)-(lo|hi|q)-([\d.]+)")
_TICKS = "ticks"
_Curve = dict[str, Any]
"""Values under "", bounds under "lo-80" and so on, and any dates under `_TICKS`."""
_PAST, _AHEAD, _MAX_PANES, _MAX_POINTS = "0.25", "C0", 8, 20_000


def forecast(
    history: Any,
    result: Any,
    *,
    actual: Any = None,
    rows: int | None = None,
    ids: Any = None,
    title: str | None = None,
    ax: Any = None,
) -> Any:
    """Draws the end of a series, and then its forecast with any intervals.

    There is a pane for each channel, or for each series of a panel. Dated data is matched by date,
    so `history` and `actual` may both be the whole series.

    Parameters
    ----------
    history : array or frame
        The series or panel that the forecast follows.
    result : array, frame or dict
        What the model's `forecast` returned.
    actual : array or frame, optional
        What came true, to draw over the forecast.
    rows : int, optional
        How many rows of the history to draw. None is five horizons, and at least 100 rows.
    ids : list, optional
        The series or channels to draw, by id or name. None is the first eight.
    title : str, optional
        The title of the pane or, with several, of the figure.
    ax : matplotlib.axes.Axes or a list of them, optional
        Where to draw, one for each pane. None makes a new figure.

    Returns
    -------
    matplotlib.figure.Figure
        The figure that was drawn on.

    Examples
    --------
    >>> import echocast as ec
    >>> series = ec.datasets.mackey_glass(200)
    >>> result = ec.AutoForecaster().fit(series[:180]).forecast(20, level=80)
    >>> figure = ec.plot.forecast(series[:180], result, actual=series[180:])
    >>> figure.axes[0].get_legend_handles_labels()[1]
    ['history', 'forecast', 'actual', '80%']
    """
    past = frames.read(history, name="history")
    curves = _curves(result, past.layout)
    truth = {} if actual is None else _curves(actual, past.layout)
    channels = [str(name) for name in past.layout.names]
    labels = past.layout.labels if past.layout.ids is not None else channels
    places = {label: i for i, label in enumerate(labels)}
    if past.layout.ids is None and len(curves) == len(labels):
        curves, truth = _named(curves, labels), _named(truth, labels)
    drawable = [label for label in labels if label in curves]
    shown = drawable[:_MAX_PANES] if ids is None else [str(each) for each in np.ravel(ids)]
    if not shown or not set(shown) <= set(drawable):
        raise ValueError(f"the history and the forecast share {drawable[:_MAX_PANES]}, not {shown}")

    figure, axes = _panes(ax, len(shown))
    for label, pane in zip(shown, axes, strict=False):
        series, channel = (0, places[label]) if past.layout.ids is None else (places[label], 0)
        values = past.given[past.offsets[series] : past.offsets[series + 1], channel]
        curve, true = curves[label], truth.get(label)
        horizon = len(curve[""])
        start = _rows_before(past.layout, series, len(values), curve)
        count = min(start, max(100, 5 * horizon) if rows is None else check_int("rows", rows))
        steps = np.arange(start - count, start + horizon) + 1 - len(values)
        times = _times(past.layout, series, steps, len(values), curve)
        came_true = None if true is None else _came_true(past.layout, true, curve)
        _draw_forecast(pane, times, values[start - count : start], curve, came_true)
        named = past.layout.ids is not None or len(labels) > 1 or label not in ("0", "None", "y")
        heading = label if named else ""
        pane.set_title(
            title if title and len(shown) == 1 else heading, loc="left", parse_math=False
        )
    if ax is None:
        entries = axes[0].get_legend_handles_labels()
        figure.legend(*entries, frameon=False, ncols=6, loc="outside lower center")
    else:
        axes[0].legend(frameon=False)
    if title and len(shown) > 1:
        figure.suptitle(title, parse_math=False)
    return figure


def error_by_horizon(backtest: Any, *, ax: Any = None) -> Any:
    """Draws the mean absolute error of the models and the baselines at each step ahead.

    Parameters
    ----------
    backtest : Backtest
        What `echocast.backtest` returned.
    ax : matplotlib.axes.Axes, optional
        Where to draw. None makes a new figure.

    Returns
    -------
    matplotlib.figure.Figure
        The figure that was drawn on.

    Examples
    --------
    >>> import echocast as ec
    >>> result = ec.backtest(ec.NGRC(), ec.datasets.henon(300), horizon=10)
    >>> ec.plot.error_by_horizon(result).axes[0].get_legend_handles_labels()[1]
    ['NGRC', 'persistence', 'seasonal naive']
    """
    figure, (pane,) = _panes(ax, 1)
    for name, errors in backtest.error_by_horizon().items():
        is_baseline = name == "persistence" or name.startswith("seasonal_naive")
        style: dict[str, Any] = {"ls": "--", "lw": 1} if is_baseline else {"lw": 2}
        label, marker = (
            name.replace("_", " ").replace("$", r"\$"),
            "." if len(errors) <= 30 else None,
        )
        pane.plot(np.arange(len(errors)) + 1, errors, label=label, marker=marker, **style)
    pane.set(xlabel="steps ahead", ylabel="mean absolute error", ylim=(0, None))
    pane.xaxis.set_major_locator(MaxNLocator(integer=True))
    pane.legend(frameon=False)
    return figure


def attractor(series: Any, forecast: Any = None, *, lag: int | None = None, ax: Any = None) -> Any:
    """Draws the path of a series through its first three channels.

    A single channel is drawn against itself `lag` and 2 `lag` rows earlier.

    Parameters
    ----------
    series : array or frame of shape (rows,) or (rows, channels)
        One series. Its last 20,000 rows are drawn.
    forecast : array or frame, optional
        A forecast of the same channels, to draw over it.
    lag : int, optional
        The delay for a single channel, in rows. None is half of `measures.embedding_delay`.
    ax : matplotlib.axes.Axes, optional
        Where to draw; flat axes show two coordinates. None makes a new figure.

    Returns
    -------
    matplotlib.figure.Figure
        The figure that was drawn on.

    Examples
    --------
    >>> import echocast as ec
    >>> (ax,) = ec.plot.attractor(ec.datasets.mackey_glass(1000), lag=8).axes
    >>> ax.get_xlabel(), ax.get_ylabel(), ax.get_zlabel()
    ('x(t)', 'x(t - 8)', 'x(t - 16)')
    """
    panel = frames.read(series)
    if len(panel) > 1:
        raise ValueError("an attractor is drawn from one series, not from a panel")
    paths = [as_series("the series", panel.values[-_MAX_POINTS:], min_rows=4)]
    if forecast is not None:
        paths.append(frames.read(forecast, name="forecast").values)
        if paths[1].shape[1] != paths[0].shape[1]:
            raise ValueError("the forecast must have the channels of the series")
    names = [name if isinstance(name, str) else f"x{name}" for name in panel.layout.names[:3]]
    if len(names) == 1:
        lag = _lag(paths[0][:, 0]) if lag is None else check_int("lag", lag, 1, len(paths[0]) // 3)
        paths[1:] = [np.vstack([paths[0][-2 * lag :], path]) for path in paths[1:]]
        paths = [np.hstack([path[2 * lag :], path[lag:-lag], path[: -2 * lag]]) for path in paths]
        names = ["x(t)", f"x(t - {lag})", f"x(t - {2 * lag})"]
    if ax is None:
        figure = pyplot.figure(figsize=(7, 6), layout="constrained")
        ax = figure.add_subplot(projection="3d" if len(names) == 3 else None)
    axes = "xyz" if ax.name == "3d" and len(names) == 3 else "xy"
    # The points of a map jump about, and lines between them would hide its shape.
    steps = np.diff(paths[0], axis=0)
    jumps = (steps.std(axis=0) > paths[0].std(axis=0)).any()
    style = {"ls": "", "marker": ".", "ms": 2} if jumps else {"lw": 0.5}
    for path, label, color in zip(paths, ("series", "forecast"), (_AHEAD, "C1"), strict=False):
        ax.plot(*path.T[: len(axes)], label=label, color=color, alpha=0.8, **style)
    for axis, name in zip(axes, names, strict=False):
        getattr(ax, f"set_{axis}label")(name, parse_math=False)
    if len(axes) == 3:
        ax.set_box_aspect(None, zoom=0.9)
    if forecast is not None:
        ax.legend(frameon=False)
    return ax.figure


def space_time(
    field: Any, forecast: Any = None, *, dt: float = 1, sites: Any = None, ax: Any = None
) -> Any:
    """Draws a field as a picture, with time across and the sites upwards.

    Parameters
    ----------
    field : array or frame of shape (rows, sites)
        The values to draw.
    forecast : array or frame of shape (rows, sites), optional
        A forecast of the same rows. It and its error get a pane each, on the field's colour scale.
    dt : float, default=1
        The time between rows. Multiply it by the largest Lyapunov exponent for Lyapunov times.
    sites : slice or list of int, optional
        The columns to draw, such as `slice(64)` for the first line of a grid. None is all.
    ax : matplotlib.axes.Axes or a list of them, optional
        Where to draw, one for each pane. None makes a new figure.

    Returns
    -------
    matplotlib.figure.Figure
        The figure that was drawn on.

    Examples
    --------
    >>> import echocast as ec
    >>> figure = ec.plot.space_time(ec.datasets.lorenz96(200), dt=0.05)
    >>> float(figure.axes[0].get_xlim()[1])  # 200 rows of 0.05
    10.0
    """
    dt, true = check_real("dt", dt, above=True), frames.read(field, name="field").values
    images = {"field": true}
    if forecast is not None:
        predicted = frames.read(forecast, name="forecast").values
        if predicted.shape != true.shape:
            raise ValueError(
                f"the forecast has shape {predicted.shape}, but the field {true.shape}"
            )
        images |= {"forecast": predicted, "error": predicted - true}
    columns = (
        slice(None) if sites is None else sites if isinstance(sites, slice) else np.ravel(sites)
    )
    low, high = true[:, columns].min(), true[:, columns].max()
    figure, axes = _panes(ax, len(images))
    for (name, values), pane in zip(images.items(), axes, strict=True):
        shown, shift = values[:, columns].T, (low + high) / 2 if name == "error" else 0
        scale = {"vmin": low - shift, "vmax": high - shift, "cmap": "RdBu_r"}
        extent = 0, dt * len(values), -0.5, len(shown) - 0.5
        figure.colorbar(
            pane.imshow(shown, origin="lower", aspect="auto", extent=extent, **scale), pad=0.01
        )
        pane.set_title(name if forecast is not None else "", loc="left")
        pane.set_ylabel("site")
        pane.grid(False)
    axes[-1].set_xlabel("row" if dt == 1 else "time")
    return figure


def _lag(series: Array) -> int:
    try:
        return max(1, min(int(embedding_delay(series).value), len(series) // 4) // 2)
    except ValueError:  # too short or constant
        return 1


def _curves(result: Any, history: frames.Layout) -> dict[str, _Curve]:
    """The curve of each series or channel, in time order."""
    if isinstance(result, Mapping):
        columns = {
            f"{channel}{key.removeprefix(FORECAST)}": values
            for key, part in result.items()
            for channel, values in enumerate(np.reshape(part, (len(part), -1)).T)
        }
        return _by_name(columns)
    table = read_table("the forecast", result, wide=True)
    curves = _by_name(dict(zip(map(str, table.layout.names), table.values.T, strict=True)))
    if table.ticks is None or table.stamps is None:
        return curves
    if history.dated and history.timeline:
        ticks = history.timeline.stamps.convert(table.ticks, table.stamps)
        curves = {name: curve | {_TICKS: ticks} for name, curve in curves.items()}
    if table.layout.ids is None:
        return curves
    curve = curves.get(FORECAST) or curves.get(TARGET) or next(iter(curves.values()))
    return {
        label: {key: values[start:end] for key, values in curve.items()}
        for label, (start, end) in zip(table.layout.labels, pairwise(table.offsets), strict=True)
    }


def _by_name(columns: dict[str, Array]) -> dict[str, _Curve]:
    curves: dict[str, _Curve] = {}
    for name, values in columns.items():
        if (bound := _BOUND.fullmatch(name)) and bound[1] in curves:
            curves[bound[1]][f"{bound[2]}-{bound[3]}"] = values
        else:
            curves[name] = {"": values}
    return curves


def _named(curves: dict[str, _Curve], channels: list[str]) -> dict[str, _Curve]:
    """`curves` under the history's names: by name if they have them all, or else in order."""
    if set(channels) <= set(curves):
        return curves
    return dict(zip(channels, curves.values(), strict=False))


def _rows_before(layout: frames.Layout, series: int, length: int, curve: _Curve) -> int:
    """How many of the history's rows come before the forecast."""
    if _TICKS not in curve or not layout.timeline:
        return length
    line = layout.timeline.select(np.array([series]))
    earlier = line.ticks(np.arange(1 - length, 1)) < curve[_TICKS][0] - line.slack
    if not earlier.any():
        raise ValueError("the history has no rows before the forecast")
    return int(earlier.sum())


def _came_true(layout: frames.Layout, true: _Curve, curve: _Curve) -> Array:
    """The true value for each row of the forecast; NaN for dates that have none."""
    if _TICKS not in true or _TICKS not in curve or not layout.timeline:
        return true[""][: len(curve[""])]
    due, slack = curve[_TICKS], layout.timeline.slack
    rows = np.searchsorted(true[_TICKS], due - slack).clip(max=len(true[""]) - 1)
    return np.where(np.abs(true[_TICKS][rows] - due) <= slack, true[""][rows], np.nan)


def _times(layout: frames.Layout, series: int, steps: Any, length: int, curve: _Curve) -> Any:
    if not layout.timeline:
        return steps + length - 1
    line = layout.timeline.select(np.array([series]))
    ticks = line.ticks(steps)[0]
    if _TICKS in curve:  # after `update`, a forecast starts later than the history ends
        ticks[-len(curve[_TICKS]) :] = curve[_TICKS]
    ticks = line.stamps.to_wall(ticks)
    if line.stamps.dtype.startswith("timedelta"):
        return ticks.view(line.stamps.dtype) / np.timedelta64(1, "s")
    return (
        ticks.view(line.stamps.dtype) if line.stamps.per_day else ticks / 10.0**line.stamps.digits
    )


def _draw_forecast(pane: Any, times: Any, past: Array, curve: _Curve, true: Array | None) -> None:
    def joined(values: Array) -> Array:
        return np.concatenate([past[-1:], values])

    ahead = times[len(past) - 1 :]
    pane.plot(times[: len(past)], past, color=_PAST, lw=1, label="history")
    pane.plot(ahead, joined(curve[""]), color=_AHEAD, lw=1.5, label="forecast", zorder=3)
    if true is not None:
        pane.plot(ahead[: len(true) + 1], joined(true), color="C1", lw=1, label="actual", zorder=4)
    for key in [key for key in curve if key.startswith("q-")]:  # those that pair up make a band
        share, other = float(key[2:]), f"q-{100 - float(key[2:]):.10g}"
        if share < 50 and other in curve:
            level = f"{100 - 2 * share:.10g}"
            curve = curve | {f"lo-{level}": curve[key], f"hi-{level}": curve[other]}
        elif other not in curve:
            pane.plot(ahead, joined(curve[key]), color=_AHEAD, lw=1, ls=":", label=f"{share:g}%")
    levels = sorted((key[3:] for key in curve if key.startswith("lo-")), key=float)
    for rank, level in enumerate(levels):
        low, high = joined(curve[f"lo-{level}"]), joined(curve[f"hi-{level}"])
        shade = {"color": _AHEAD, "alpha": 0.28 / (1 + rank), "lw": 0}
        pane.fill_between(ahead, low, high, label=f"{level}%", **shade)
    if times.dtype.kind == "M":
        locator = dates.AutoDateLocator(minticks=3, maxticks=8)
        pane.xaxis.set(major_locator=locator, major_formatter=dates.ConciseDateFormatter(locator))


def _panes(ax: Any, count: int) -> tuple[Any, list[Any]]:
    if ax is not None:
        axes = list(np.ravel(ax))
        if len(axes) < count:
            raise ValueError(f"there are {count} panes to draw; pass that many axes, or choose ids")
        return axes[0].figure, axes[:count]
    across = 1 if count <= 3 else 2
    down = math.ceil(count / across)
    figure = pyplot.figure(figsize=(6 + 3 * across, 2 + 2 * down), layout="constrained")
    axes = [figure.add_subplot(down, across, i + 1) for i in range(count)]
    for pane in axes:
        pane.spines[["top", "right"]].set_visible(False)
        pane.grid(alpha=0.25)
    return figure, axes
