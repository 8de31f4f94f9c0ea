"""Delay taps and their monomials: the next-generation reservoir of Gauthier et al. (2021)."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import combinations_with_replacement
from math import comb
from typing import Any

from .._checks import check_int
from .._kernels import features
from .block import Block

# Past these, one tile of rows takes gigabytes.
MAX_DEGREE, _MAX_TERMS, _MAX_DELAYED = 64, 1 << 21, 1 << 22


@dataclass
class MonomialBlock(Block):
    """Which monomials of which taps. Variable i is channel i % channels, i // channels taps ago."""

    channels: int
    taps: int
    spacing: int
    degree: int
    cumulative: bool
    constant: bool
    linear: bool

    kind = "monomials"

    @property
    def warmup_length(self) -> int:
        return (self.taps - 1) * self.spacing

    @property
    def degrees(self) -> list[int]:
        nonlinear = range(1 if self.cumulative else self.degree, self.degree + 1)
        return sorted({*nonlinear, *[0] * bool(self.constant), *[1] * bool(self.linear)})

    @cached_property
    def size(self) -> int:
        return sum(comb(self.channels * self.taps + g - 1, g) for g in self.degrees)

    def terms(self) -> Iterator[tuple[int, ...]]:
        for degree in self.degrees:
            yield from combinations_with_replacement(range(self.channels * self.taps), degree)

    def name(self, term: tuple[int, ...], inputs: list[str]) -> str:
        """Such as `x0^2 x1[t-1]`."""
        factors = []
        for variable, power in Counter(term).items():
            tap, channel = divmod(variable, self.channels)
            lag = f"[t-{tap * self.spacing}]" if tap else ""
            factors.append(inputs[channel] + lag + (f"^{power}" if power > 1 else ""))
        return " ".join(factors) or "1"

    def names(self, inputs: list[str]) -> list[str]:
        return [self.name(term, inputs) for term in self.terms()]

    def _build_kernel(self) -> Any:
        check_int("p", self.degree, 1, MAX_DEGREE)
        built = comb(self.channels * self.taps + self.degree, self.degree)
        if built > _MAX_TERMS:
            raise ValueError(
                f"{self.size:,} features take {built:,} monomials to build, {8 * built:,} bytes a "
                f"row; the limit is {_MAX_TERMS:,} monomials"
            )
        check_int("(k - 1) * s * channels", self.warmup_length * self.channels, 0, _MAX_DELAYED)
        lowest = 2 if self.cumulative else max(2, self.degree)
        spacing = self.spacing if self.taps > 1 else 1
        return features.Monomials(
            self.channels, self.taps, spacing, lowest, self.degree, self.constant, 1 in self.degrees
        )


monomials = lru_cache(64)(MonomialBlock)
"""One block for equal settings, so that its size and its kernel are worked out once."""


def polynomial(channels: int, degree: int) -> MonomialBlock:
    """Every monomial of the current row from degree 1 to `degree`."""
    return monomials(channels, 1, 1, degree, True, False, True)
