"""Reservoir-computing forecasts and chaos analysis on fast C++ kernels."""

from importlib import import_module
from typing import Any

__version__ = "0.1.1"

# Names load on first use, because importing scikit-learn takes longer than most fits.
_SUBMODULES = ["datasets", "measures", "metrics", "plot"]
_HOMES = {
    "AutoForecaster": "auto",
    "backtest": "evaluation",
    "build_info": "_runtime",
    "DivergenceError": "divergence",
    "DivergenceWarning": "divergence",
    "EnhancedESN_FAN": "models",
    "ESN": "models",
    "FeatureModel": "models",
    "Fourier": "features",
    "load": "persistence",
    "LRNN": "lrnn",
    "NGRC": "models",
    "NGReservoir": "features",
    "Polynomial": "features",
    "Reservoir": "features",
    **dict.fromkeys(
        [
            "embedding_dimension",
            "fourier_harmonic_count",
            "hurst_trajectory",
            "ks_entropy",
            "max_lyapunov_exponent",
            "moving_least_squares",
            "noise_factor",
            "normalize_01",
        ],
        "measures.chaotic_library",
    ),
}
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
