"""One small model of each kind. Run as a script, it writes them to a folder of saved files."""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd

import echocast as ec

_t = np.arange(150)
SERIES = np.column_stack([np.sin(_t / 3) + 0.1 * np.sin(_t**2), np.cos(_t / 5)])
DATED = pd.Series(SERIES[:, 0] + 5, pd.date_range("2020-01-01", periods=150, freq="MS"), name="y")
PANEL = pd.DataFrame(
    {"unique_id": np.repeat(["a", "b"], 75), "ds": np.tile(_t[:75], 2), "y": SERIES[:, 0]}
)


def models():
    stepped = ec.ESN(9).fit(DATED)
    stepped.step(5.0)
    return {
        "esn": ec.ESN(9, output_bounds=(-2, None)).fit(SERIES),
        "esn-dated": stepped,
        "esn-panel": ec.ESN(5, ridge_alpha=1).fit(PANEL),
        "esn-fan": ec.EnhancedESN_FAN(2, 9, fan_terms=1).fit(SERIES, SERIES[:, 0] ** 2),
        "ngrc-unsolved": ec.NGRC(ridge_alpha=0.1).partial_fit(SERIES, forgetting=0.99),
        "mixed": ec.FeatureModel([ec.Reservoir(5), ec.NGReservoir()], 0.1).fit(SERIES),
        "lrnn": ec.LRNN().fit(ec.datasets.mso(80, 2)),
        "lrnn-noisy": ec.LRNN().fit(np.cumsum(np.sin(_t**2))),
        "auto": ec.AutoForecaster().fit(DATED),
        "auto-panel": ec.AutoForecaster(19).fit(PANEL),
        "reservoir": ec.Reservoir(4).fit(SERIES),
    }


def outputs(model):
    result = model.forecast(5) if hasattr(model, "forecast") else model.transform(SERIES[:3])
    return np.asarray(result["forecast"] if isinstance(result, pd.DataFrame) else result)


if __name__ == "__main__":
    folder, fitted = Path(sys.argv[1]), models()
    folder.mkdir()
    for name, model in fitted.items():
        model.save(folder / f"{name}.echocast")
    expected = {name: outputs(model).tolist() for name, model in fitted.items()}
    (folder / "expected.json").write_text(json.dumps(expected) + "\n")
