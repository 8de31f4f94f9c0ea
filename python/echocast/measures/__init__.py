"""Chaos and predictability measures, which choose their own settings."""

from .correlation import correlation_dimension, correlation_sum
from .embedding import embedding_delay, embedding_dimension
from .entropy import block_entropy, correlation_entropy
from .hurst import hurst_exponent
from .lyapunov import LyapunovEstimate, lyapunov_exponent
from .noise import noise_factor
from .peaks import PeakCount, spectral_peaks
from .regularity import permutation_entropy, sample_entropy
from .report import Report, ReportTable, predictability
from .results import Curve, Estimate
from .significance import SurrogateTest, surrogate_test
from .spectrum import Spectrum, kaplan_yorke_dimension, lyapunov_spectrum
from .surrogates import surrogate_data

__all__ = [
    "Curve",
    "Estimate",
    "LyapunovEstimate",
    "PeakCount",
    "Report",
    "ReportTable",
    "Spectrum",
    "SurrogateTest",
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
    "permutation_entropy",
    "predictability",
    "sample_entropy",
    "spectral_peaks",
    "surrogate_data",
    "surrogate_test",
]
