"""Long horizons on ETTh1, and forecasts with regressors beside LightGBM.

python bench/accuracy_direct.py [--data DIR] [--only ett|victoria|beijing|shops] [--every N]

DIR holds ETTh1.csv, victoria-demand.parquet and beijing-pm25.parquet.
docs/direct.md has the methods.
"""

import argparse
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

import echocast as ec

ETT_TRAINING, ETT_TEST, ETT_CONTEXT = 8640, (11520, 14400), 1024


def ett_errors(rows: np.ndarray, horizon: int) -> float:
    """The mean squared error over every test origin, of channels standardised on training rows."""
    rows = (rows - rows[:ETT_TRAINING].mean(axis=0)) / rows[:ETT_TRAINING].std(axis=0)
    model = ec.DirectForecaster(horizon).fit(rows[:ETT_TRAINING])
    tested = rows[ETT_TEST[0] - ETT_CONTEXT : ETT_TEST[1]]
    windows = sliding_window_view(tested, ETT_CONTEXT + horizon, 0).swapaxes(1, 2)
    forecasts = model.forecast(horizon, history=windows[:, :ETT_CONTEXT])
    return float(np.mean((forecasts - windows[:, ETT_CONTEXT:]) ** 2))


@dataclass
class Task:
    """Fit on the rows before `split`, then forecast every `stride` rows, with true regressors."""

    frame: pd.DataFrame
    """`ds`, `y` and regressors."""
    split: int
    horizon: int
    stride: int
    day: int
    """Rows in a day."""

    @property
    def origins(self) -> np.ndarray:
        return np.arange(self.split, len(self.frame) - self.horizon + 1, self.stride)

    def at_targets(self, values: Any) -> np.ndarray:
        """A column as (origins, steps)."""
        return np.asarray(values)[self.origins[:, None] + np.arange(self.horizon)]


def rolled(model: Any, task: Task, level: int | None = None) -> dict[str, np.ndarray]:
    """Each column of the forecasts of any of our estimators, which moves on with `update`."""
    frame, seen, results = task.frame, task.split, []
    model.fit(frame[:seen])
    for origin in task.origins:
        if origin > seen:
            model.update(frame[seen:origin])
        future, seen = frame[origin : origin + task.horizon].drop(columns="y"), origin
        results.append(pd.DataFrame(model.forecast(task.horizon, exog=future, level=level)))
    names = [name for name in results[0] if str(name).startswith("forecast")]
    return {name: np.array([own[name] for own in results]) for name in names}


def boosted(task: Task) -> np.ndarray:
    """Untuned LightGBM on the step, the calendar, known lags and smoothed regressors."""
    from lightgbm import LGBMRegressor

    frame, y, week = task.frame, task.frame.y.to_numpy(), 7 * task.day
    regressors, dates = frame.drop(columns=["ds", "y"]).astype(float), frame.ds.dt
    smoothed = [regressors.ewm(span=span).mean() for span in (4, 16, 64)]
    calendar = [dates.hour + dates.minute / 60, dates.day_of_week, dates.dayofyear]
    known = np.column_stack([regressors, *smoothed, *calendar])
    levels = np.column_stack([y, *(frame.y.rolling(n, 1).mean() for n in (task.day, week))])

    def features(origins: np.ndarray, steps: np.ndarray) -> np.ndarray:
        at = origins + steps
        lags = [y[at - (steps // n + k) * n] for n in (task.day, week) for k in (1, 2)]
        return np.column_stack([steps, known[at], levels[origins - 1], *lags])

    random, pairs = np.random.default_rng(0), min(100_000, task.split * task.horizon)
    origins = random.integers(2 * week, task.split - task.horizon, pairs)
    steps = random.integers(0, task.horizon, pairs)
    model = LGBMRegressor(n_estimators=300, verbose=-1, n_jobs=1)
    model.fit(features(origins, steps), y[origins + steps])
    grid = np.broadcast_arrays(task.origins[:, None], np.arange(task.horizon))
    return model.booster_.predict(features(*map(np.ravel, grid))).reshape(grid[0].shape)


def victoria(data: Path, every: int = 1) -> Task:
    frame = pd.read_parquet(data / "victoria-demand.parquet")
    return Task(frame, int((frame.ds.dt.year < 2014).sum()), 336, 48 * every, 48)


def victoria_scores(task: Task, forecasts: dict[str, np.ndarray]) -> str:
    truth, hours = task.at_targets(task.frame.y), task.at_targets(task.frame.ds.dt.hour)
    errors = 100 * np.abs(forecasts["forecast"] / truth - 1)
    text = f"MAPE {errors[:, : task.day].mean():.2f} on the first day, {errors.mean():.2f} in all"
    if "forecast-lo-80" not in forecasts:
        return text
    held = (forecasts["forecast-lo-80"] <= truth) & (truth <= forecasts["forecast-hi-80"])
    cases = {
        "in all": hours >= 0,
        "from 0 to 6 h": hours < 6,
        "from 12 to 18 h": (hours >= 12) & (hours < 18),
        "above 30 °C": task.at_targets(task.frame.temperature) > 30,
    }
    shares = ", ".join(f"{held[case].mean():.0%} {name}" for name, case in cases.items())
    return f"{text}; 80% intervals hold {shares}"


def beijing(data: Path, every: int = 1) -> Task:
    """Holes are interpolated for the models, and scored too."""
    frame = pd.read_parquet(data / "beijing-pm25.parquet")
    frame = pd.get_dummies(frame.assign(y=np.log1p(frame.y.interpolate())))
    return Task(frame, int((frame.ds.dt.year < 2014).sum()), 48, 24 * every, 24)


def shop(seed: int, days: int = 1200) -> Task:
    """Made-up daily sales that drift, with prices, holidays, and promotions with a dip after."""
    random, dates = np.random.default_rng(seed), pd.date_range("2020-01-01", periods=days)
    promotion = random.random(days) < 0.08
    price = np.exp(random.normal(0, 0.1, days // 10 + 1)).repeat(10)[:days]
    holiday = np.isin(dates.dayofyear, random.integers(1, 366, 8))
    logs = random.normal(0, 0.01, days).cumsum() + random.normal(0, 0.2, 7)[dates.day_of_week]
    logs += 0.2 * np.sin(2 * np.pi * dates.dayofyear.to_numpy() / 365.25) - 1.5 * np.log(price)
    logs += 0.5 * promotion - 0.15 * np.roll(promotion, 1) - 0.7 * holiday
    sales = random.poisson(200 * np.exp(logs + random.normal(0, 0.05, days))).astype(float)
    columns = {"ds": dates, "y": sales, "price": price, "promotion": promotion, "holiday": holiday}
    return Task(pd.DataFrame(columns), days - 200, 28, 14, 1)


def absolute_error(task: Task, forecasts: dict[str, np.ndarray]) -> str:
    return f"MAE {np.abs(forecasts['forecast'] - task.at_targets(task.frame.y)).mean():.4g}"


def compare(name: str, task: Task, score: Callable[..., str]) -> None:
    print(f"{name}, {len(task.origins)} origins")
    for model in ec.DirectForecaster(task.horizon), ec.AutoForecaster():
        print(f"  {type(model).__name__:18}{score(task, rolled(model, task, 80))}", flush=True)
    print(f"  {'LightGBM':18}{score(task, {'forecast': boosted(task)})}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path)
    parser.add_argument("--only", choices=["ett", "victoria", "beijing", "shops"])
    parser.add_argument("--every", type=int, default=1, help="days between origins")
    arguments = parser.parse_args()
    data, only, every = arguments.data, arguments.only, arguments.every
    if data and only in (None, "ett"):
        rows = pd.read_csv(data / "ETTh1.csv", index_col=0).to_numpy()
        errors = {horizon: ett_errors(rows, horizon) for horizon in (96, 192, 336, 720)}
        each = ", ".join(f"{error:.3f} at {horizon}" for horizon, error in errors.items())
        print(f"ETTh1: MSE {np.mean(list(errors.values())):.4f}; {each}")
    if data and only in (None, "victoria"):
        compare("Victoria's demand", victoria(data, every), victoria_scores)
    if data and only in (None, "beijing"):
        compare("Beijing's air, log(1 + PM2.5)", beijing(data, every), absolute_error)
    if only in (None, "shops"):
        for seed in range(3):
            compare(f"Made-up shop {seed}", shop(seed), absolute_error)


if __name__ == "__main__":
    main()
