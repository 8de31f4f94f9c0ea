"""The accuracy tables of docs/auto-forecaster.md.

python bench/accuracy_auto.py [--data DIR] [competitions] [intermittent] [parts] [classes]

Without DIR, M4 hourly, the car parts and the laser are left out.
"""

import argparse
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import echocast as ec
from competition_data import Collection, competition, m4_hourly


def print_table(headings: list[str], rows: Any) -> None:
    print("\n| " + " | ".join(headings) + " |\n" + "|---" * len(headings) + "|")
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)


def scores(data: Collection, forecast: np.ndarray) -> str:
    return f"{ec.metrics.smape(data.test, forecast):.2f} / {data.mase(forecast).mean():.3f}"


def auto(data: Collection, level: Any = None, **settings: Any) -> Any:
    model = ec.AutoForecaster(**{"season_length": data.seasons} | settings).fit(data.train)
    return model.forecast(data.test.shape[1], level=level)


def auto_ets(data: Collection) -> np.ndarray:
    from statsforecast.models import AutoETS

    model = AutoETS(season_length=data.seasons[0])
    return np.array([model.forecast(x, data.test.shape[1])["mean"] for x in data.train])


def headline_sets(folder: Path | None) -> list[Collection]:
    return [competition("M3", "monthly"), *([m4_hourly(folder)] if folder else [])]


def competitions(folder: Path | None) -> None:
    """AutoETS is left out where it would take minutes."""

    def row(data: Collection) -> list[Any]:
        result, held = auto(data, [80, 95]), []
        for level in 80, 95:
            low, high = result[f"forecast-lo-{level}"], result[f"forecast-hi-{level}"]
            held.append(f"{np.mean((low <= data.test) & (data.test <= high)):.1%}")
        slow = data.name in ("M3 monthly", "M4 hourly")
        peer = "" if slow else scores(data, auto_ets(data))
        return [data.name, len(data.train), scores(data, result["forecast"]), peer, *held]

    sets = headline_sets(folder)
    sets += [competition("M3", subset) for subset in ("quarterly", "yearly", "other")]
    untuned = slice(1, None, 2)
    for source in "M1", "Tourism":
        sets += [competition(source, each, untuned) for each in ("monthly", "quarterly", "yearly")]
    print_table(["Data", "Series", "AutoForecaster", "AutoETS", "In 80%", "In 95%"], map(row, sets))


def intermittent(folder: Path | None) -> None:
    """The RMSE on the last 12 months of sales of car parts."""
    if not folder:
        return
    from statsforecast.models import IMAPA, CrostonClassic, HistoricAverage

    train, test = np.split(np.load(folder / "carparts.npy").astype(float), [-12], axis=1)
    forecasts = {"AutoForecaster": ec.AutoForecaster(12).fit(list(train)).forecast(12)}
    for model in IMAPA(), CrostonClassic(), HistoricAverage():
        forecasts[str(model)] = np.array([model.forecast(x, 12)["mean"] for x in train])
    errors = [f"{np.sqrt(np.mean((test - each) ** 2)):.3f}" for each in forecasts.values()]
    print_table(["Series", *forecasts], [[len(train), *errors]])


def parts(folder: Path | None) -> None:
    sets = headline_sets(folder)
    variants: dict[str, dict[str, Any]] = {
        "defaults": {},
        '`members="reservoirs"`': {"members": "reservoirs"},
        '`members="no-reservoirs"`': {"members": "no-reservoirs"},
        '`strategy="hybrid"`': {"strategy": "hybrid"},
        "`season_length=None`, no dates": {"season_length": None},
    }
    rows = ([name, *(scores(d, auto(d, **each)) for d in sets)] for name, each in variants.items())
    print_table(["Setting", *(data.name for data in sets)], rows)
    rows = (
        [data.name, *(scores(data, auto(data, strategy=each)) for each in ("recursive", "hybrid"))]
        for data in map(Collection.held_back, sets)
    )
    print_table(["Held-out data", "Recursive", "Hybrid"], rows)


def lightgbm(x: np.ndarray, horizon: int, season: int) -> np.ndarray:
    """Recursive forecasts from boosted trees on the last 12 rows, or the last season."""
    from lightgbm import Dataset, train

    lags = max(12, season)
    windows = np.lib.stride_tricks.sliding_window_view(x, lags + 1)
    settings = {"objective": "l2", "min_data_in_leaf": 5, "num_threads": 1, "verbose": -1}
    trees, path = train(settings, Dataset(windows[:, :-1].copy(), windows[:, -1].copy())), list(x)
    for _ in range(horizon):
        path.append(trees.predict(np.array([path[-lags:]]), num_threads=1)[0])
    return np.array(path[-horizon:])


def own(make: Callable[..., Any], x: np.ndarray, horizon: int, season: int) -> np.ndarray:
    return (make(season) if make is ec.AutoForecaster else make()).fit(x).forecast(horizon)


def classes(folder: Path | None) -> None:
    """One model a series. ESN-F and the plain ESN share a reservoir and a ridge."""
    tasks = []
    for data, step in zip(headline_sets(folder), (8, 14), strict=False):
        tasks += [(x, y, data.seasons[0]) for x, y in zip(data.train, data.test, strict=True)][
            ::step
        ]
    chaotic = [
        (ec.datasets.lorenz63(8400, dt=0.02)[:, 0], 50),
        (ec.datasets.mackey_glass(8400).ravel(), 100),
        (ec.datasets.henon(8400)[:, 0], 5),
    ]
    if folder:
        chaotic.append((np.load(folder / "santafe_laser.npy").ravel()[:8400].astype(float), 50))
    for series, horizon in chaotic:
        tasks += [(x[:2000], x[2000 : 2000 + horizon], 1) for x in np.split(series, 4)]

    fixed = {"reservoir_size": 100, "spectral_radius": 0.9, "ridge_alpha": 1.0, "random_state": 42}
    models = {
        "Plain ESN": partial(own, partial(ec.ESN, density=0.1, progress=False, **fixed)),
        "ESN-F": partial(own, partial(ec.EnhancedESN_FAN, progress=False, **fixed)),
        "LightGBM": lightgbm,
        "AutoForecaster": partial(own, ec.AutoForecaster),
    }
    errors: dict[str, list[list[float]]] = {}
    for x, y, season in tasks:
        chosen = ec.AutoForecaster(season).fit(x).choices_[0]
        name = chosen.kind
        if name == "noisy":
            name += (
                f", one-step error {'under' if chosen.noise < 0.25 else 'over'} 25% of the variance"
            )
        forecasts = [model(x, len(y), season) for model in models.values()]
        errors.setdefault(name, []).append([ec.metrics.mase(y, f, x, season) for f in forecasts])
    rows = []
    for name, each in sorted(errors.items()):
        table = np.array(each)
        medians = [f"{value:.3g}" for value in np.median(table, axis=0)]
        rows.append([name, len(table), *medians, f"{np.mean(table[:, 1] < table[:, 2]):.0%}"])
    print_table(["Class", "Series", *models, "ESN-F beats LightGBM"], rows)


if __name__ == "__main__":
    tables = {table.__name__: table for table in (competitions, intermittent, parts, classes)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="the folder of M4, car part and laser files")
    parser.add_argument("tables", nargs="*", default=list(tables))
    options = parser.parse_args()
    warnings.simplefilter("ignore")  # a fixed closed loop may warn that it left the data's range
    for table in options.tables:
        tables[table](options.data)
