"""Chaos and predictability measures, which choose their own settings."""

from .correlation import correlation_dimension, correlation_sum
from .embedding import embedding_delay, embedding_dimension
from .entropy import block_entropy, correlation_entropy
from .hurst import hurst_exponent
from .lyapunov import LyapunovEstimate, lyapunov_exponent
from .noise import noise_factor
from .peaks import PeakCount, spectral_peaks
from .report import Report, ReportTable, predictability
from .results import Curve, Estimate
from .spectrum import Spectrum, kaplan_yorke_dimension, lyapunov_spectrum

__all__ = [
    "Curve",
    "Estimate",
    "LyapunovEstimate",
    "PeakCount",
    "Report",
    "ReportTable",
    "Spectrum",
    "block_entropy",
    "correlation_dimension",
    "correlation_entropy",
    "correlation_sum",
    "embedding_delay",
    "embedding_dimension",
    "hurst_exponent",
    "kaplan_yorke_dimension",
    "lyapunov_exponent",
    "lyapunov_spectrum",
    "noise_factor",
    "predictability",
    "spectral_peaks",
]
