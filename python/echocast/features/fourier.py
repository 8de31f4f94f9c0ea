"""The Fourier block of Kovantsev and Vysotskiy (2025)."""

from .. import _kernels
from .._checks import check_int
from .block import Block


class Fourier(Block):
    """sin(2 pi k u) and cos(2 pi k u) for k = 1..`terms`, for each channel u."""

    def __init__(self, terms: int = 5, *, n_jobs: int | None = None) -> None:
        self.terms = terms
        self.n_jobs = n_jobs

    def _size(self, channels: int) -> int:
        return 2 * check_int("terms", self.terms, 1, 1 << 16) * channels

    def _prepare(self, channels: int) -> None:
        self.terms_ = self._size(1) // 2

    def _kernel(self) -> "_kernels.features.Block":
        return _kernels.features.Fourier(self.n_features_in_, self.terms_)

    def _names(self, inputs: list[str]) -> list[str]:
        harmonics = range(1, self.terms_ + 1)
        return [f"{f}({2 * k} pi {u})" for u in inputs for k in harmonics for f in ("sin", "cos")]
