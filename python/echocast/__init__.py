"""Reservoir-computing forecasts and chaos analysis on fast C++ kernels."""

from importlib import import_module
from typing import Any

__version__ = "0.2.0"

# Names load on first use, because importing scikit-learn takes longer than most fits.
_SUBMODULES = ["chaotic_measures", "datasets", "enhanced_esn_fan", "measures", "metrics", "plot"]
_NAMES = {
    "_runtime": ["build_info"],
    "divergence": ["DivergenceError", "DivergenceWarning"],
    "estimators.auto": ["AutoForecaster"],
    "estimators.chain": ["Chain"],
    "estimators.classifier": ["ESNClassifier"],
    "estimators.direct": ["DirectForecaster"],
    "estimators.esn": ["ESN"],
    "estimators.esn_fan": ["EnhancedESN_FAN"],
    "estimators.feature_model": ["FeatureModel"],
    "estimators.lrnn": ["LRNN"],
    "estimators.ng_reservoir": ["NGReservoir"],
    "estimators.ngrc": ["NGRC"],
    "estimators.reservoir": ["Reservoir"],
    "estimators.spatial": ["SpatialModel"],
    "estimators.transformers": ["Fourier", "Polynomial"],
    "evaluation": ["backtest"],
    "frames": ["DataWarning"],
    "chaotic_measures": [
        "embedding_dimension",
        "fourier_harmonic_count",
        "hurst_trajectory",
        "ks_entropy",
        "max_lyapunov_exponent",
        "moving_least_squares",
        "noise_factor",
        "normalize_01",
    ],
    "saving.loading": ["load"],
}
_HOMES = {name: module for module, names in _NAMES.items() for name in names}
__all__ = [*_HOMES, *_SUBMODULES]


def __getattr__(name: str) -> Any:
    if name in _SUBMODULES:
        return import_module(f".{name}", __name__)
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    globals()[name] = getattr(import_module(f".{_HOMES[name]}", __name__), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
