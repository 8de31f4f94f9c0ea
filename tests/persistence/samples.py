"""One small model of each kind. Run as a script, it adds those missing from a folder of files."""

import json
import sys
import warnings
from copy import deepcopy
from functools import partial
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
from sklearn.base import clone

import echocast as ec
from echocast.frames import DataWarning

# Files hold every argument, so these state the defaults of the release that wrote format 1.
ESN, Reservoir = partial(ec.ESN, bias_scaling=1.0), partial(ec.Reservoir, input_scaling=0.5)

_t = np.arange(150)
SERIES = np.column_stack([np.sin(_t / 3) + 0.1 * np.sin(_t**2), np.cos(_t / 5)])
DATED = pd.Series(SERIES[:, 0] + 5, pd.date_range("2020-01-01", periods=150, freq="MS"), name="y")
PANEL = pd.DataFrame(
    {"unique_id": np.repeat(["a", "b"], 75), "ds": np.tile(_t[:75], 2), "y": SERIES[:, 0]}
)
# Regressors for the rows of SERIES and five more.
EXOG = pd.DataFrame({"price": np.cos(np.arange(155) / 2), "offer": np.arange(155) % 4 // 3})
DRIVEN = SERIES + EXOG[:150].to_numpy()
FILTERED = np.convolve(SERIES[:, 0], [0.5, -0.3, 0.2])[:150]
_hours = np.arange(305)
HOURLY = pd.DataFrame(
    {
        "ds": pd.date_range("2020-01-01", periods=305, freq="h", tz="Europe/Berlin"),
        "y": 9 + np.sin(_hours * np.pi / 12) + np.tanh(3 * np.sin(_hours**2)),
        "heat": np.sin(_hours**2),
    }
)
# So coarse that a small network cannot follow it for long without bounds.
COARSE = np.round(ec.datasets.lorenz63(150, 0.1)[:, 2] * 6)
SEQUENCES = [SERIES[:90], SERIES[90:]]
DRIVEN_FITS = {
    "esn-exog": lambda model: model.fit(pd.DataFrame(DRIVEN, columns=["u", "v"]), exog=EXOG[:150]),
    "esn-sequences": lambda model: model.fit(SEQUENCES, [rows.prod(axis=1) for rows in SEQUENCES]),
}


def models():
    stepped = ESN(9).fit(DATED)
    stepped.step(5.0)
    delayed = ec.NGReservoir(2, k=3, s=2)
    delayed(SERIES[None, :20])
    with warnings.catch_warnings(action="ignore", category=DataWarning):
        listed = ec.AutoForecaster().fit([SERIES[:40, 0], SERIES[:1, 0], SERIES[:30, 1]])
    modes = ec.datasets.mso(80, 2)
    partitioned = dd.from_pandas(PANEL, 2)
    categorical = pl.from_pandas(PANEL).with_columns(pl.col("unique_id").cast(pl.Categorical))
    return {
        "esn": ESN(9, output_bounds=(-2, None)).fit(SERIES),
        "esn-dated": stepped,
        "esn-panel": ESN(5, ridge_alpha=1).fit(PANEL),
        "esn-fan": ec.EnhancedESN_FAN(2, 9, fan_terms=1).fit(SERIES, SERIES[:, 0] ** 2),
        "ngrc-unsolved": ec.NGRC(ridge_alpha=0.1).partial_fit(SERIES, forgetting=0.99),
        "mixed": ec.FeatureModel([Reservoir(5), ec.NGReservoir()], 0.1).fit(SERIES),
        "lrnn": ec.LRNN().fit(modes),
        "lrnn-noisy": ec.LRNN().fit(np.cumsum(np.sin(_t**2))),
        "auto": ec.AutoForecaster().fit(DATED),
        "auto-panel": ec.AutoForecaster(19).fit(PANEL),
        "reservoir": Reservoir(4).fit(SERIES),
        "lrnn-reservoir": ec.LRNN(30, 1e-3, init="reservoir").fit(modes),
        "lrnn-delay-line": ec.LRNN().fit(SERIES[:, :1], FILTERED),
        "lrnn-next-row": ec.LRNN().fit(modes[:-1, None], modes[1:]),
        "esn-exog": DRIVEN_FITS["esn-exog"](ESN(9)),
        "esn-next-row": ESN(9).fit(SERIES[:-1], SERIES[1:]),
        "esn-sequences": DRIVEN_FITS["esn-sequences"](ESN(9)),
        "esn-fenced": ESN(9).fit(COARSE),
        "esn-dask-panel": ESN(5, ridge_alpha=1).fit(partitioned),
        "esn-polars-panel": ESN(5, ridge_alpha=1).fit(categorical),
        "esn-unfitted": ESN(7, 0.8, output_bounds=(None, 2), random_state=3),
        "mixed-unfitted": ec.FeatureModel([Reservoir(5), ec.Fourier(1)], 0.1),
        "auto-chaotic": ec.AutoForecaster().fit(ec.datasets.logistic(400)),
        "auto-exog": ec.AutoForecaster().fit(DRIVEN, exog=EXOG[:150].to_numpy()),
        "auto-list": listed,
        "auto-dask-panel": ec.AutoForecaster(19).fit(partitioned),
        "direct": ec.DirectForecaster(4).fit(SERIES),
        "direct-panel": ec.DirectForecaster(5).fit(PANEL[:80]),
        "direct-exog": ec.DirectForecaster(5).fit(HOURLY[:300]),
        "ng-reservoir": delayed,
        "polynomial": ec.Polynomial(3).fit(SERIES),
        "fourier": ec.Fourier(2).fit(SERIES),
    }


NOISY = ec.datasets.lorenz63(1510) + np.random.default_rng(0).normal(0, 0.2, (1510, 3))
SHAPES = np.sin(np.arange(240.0) ** 2).reshape(12, 10, 2)


def dated(rows, frequency):
    """Seasons, a payday and a regressor, in a zone whose clocks change."""
    times = pd.date_range("2021-03-20", periods=rows, freq=frequency, tz="Europe/Berlin")
    price, noise = np.random.default_rng(0).normal(size=(2, rows))
    seasons = 9 * np.sin(times.hour / 3.8) + 5 * (times.day_of_week > 4) + 30 * (times.day == 1)
    return pd.DataFrame({"ds": times, "y": 50 + seasons + 3 * price + noise, "price": price})


LOAD = dated(1705, "h")


def later_models():
    """Those with a core or a state that format 1 did not have."""
    online, opening = ec.ESN(9, washout=5), ec.ESN(9, washout=5)
    online.learn_online(SERIES, forgetting=0.99)
    opening.learn_online(SERIES[:40])
    field = ec.datasets.lorenz96(200, dt=0.01, channels=8)
    return {
        "auto-long": ec.AutoForecaster().fit(LOAD[:1690]).update(LOAD[1690:1700]),
        "auto-calendar": ec.AutoForecaster().fit(dated(800, "D").drop(columns="price")),
        "auto-hybrid": ec.AutoForecaster(strategy="hybrid", point="mean", bounds=(0, 9)).fit(DATED),
        "esn-baseline": ec.ESN(9).fit(DATED + _t / 10),
        "esn-filter": ec.ESN(100).fit(NOISY[:1500]),
        "esn-deep": ec.ESN(5, ridge_alpha=0.1, layers=2, activation="relu").fit(SERIES),
        "esn-float32": ec.ESN(9, ridge_alpha=0.1, dtype="float32").fit(SERIES),
        "esn-online": online,
        "esn-opening": opening,
        "spatial": ec.SpatialModel(patch=2, halo=2, blocks=[ec.Reservoir(9)]).fit(field),
        "classifier": ec.ESNClassifier(8).fit(SHAPES, list("abc") * 4),
    }


# How to use the models that need more than `forecast(5)` or `transform`. None is changed by it.
_USES = {
    "lrnn-delay-line": lambda model: model.predict(SERIES[50:55, 1:]),
    "esn-exog": lambda model: model.forecast(5, exog=EXOG[150:][["offer", "price"]]),
    "esn-sequences": lambda model: model.predict(SERIES[50:55]),
    "esn-fenced": lambda model: model.forecast(100)[::10],
    "esn-unfitted": lambda model: clone(model).fit(SERIES).forecast(5),
    "mixed-unfitted": lambda model: clone(model).fit(SERIES).forecast(5),
    "auto-exog": lambda model: model.forecast(5, exog=EXOG[150:].to_numpy()),
    "direct-exog": lambda model: model.forecast(5, exog=HOURLY[300:].drop(columns="y")),
    "auto-long": lambda model: model.forecast(5, exog=LOAD[1700:].drop(columns="y")),
    "esn-filter": lambda model: deepcopy(model).update(NOISY[1500:]).forecast(5),
    "esn-online": lambda model: deepcopy(model).learn_online(DRIVEN[:5], forgetting=0.99),
    "esn-opening": lambda model: deepcopy(model).learn_online(SERIES[40:])[-5:],
    "classifier": lambda model: model.predict_proba(SHAPES[:3]),
    "ng-reservoir": lambda model: deepcopy(model)(SERIES[None, 20:22]),
}


def outputs(model, name=None):
    if name in _USES:
        result = _USES[name](model)
    else:
        result = model.forecast(5) if hasattr(model, "forecast") else model.transform(SERIES[:3])
    if isinstance(result, dd.DataFrame):
        result = result.compute().sort_values(["unique_id", "ds"])
    return np.asarray(
        result["forecast"] if "forecast" in getattr(result, "columns", ()) else result
    )


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir(exist_ok=True)
    record = folder / "expected.json"
    expected = json.loads(record.read_text()) if record.exists() else {}
    for name, model in (models() | later_models()).items():
        if name not in expected:
            model.save(folder / f"{name}.echocast")
            expected[name] = outputs(model, name).tolist()
    record.write_text(json.dumps(expected) + "\n")
