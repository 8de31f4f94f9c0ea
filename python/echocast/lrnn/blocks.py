"""Real Jordan blocks: how eigenvalues become blocks, and blocks a transition matrix."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Spectrum = NDArray[np.complex128]

FIXED, UNDAMPED, FREE = range(3)
_ZERO = 1e-8
"""Rounding scatters a double eigenvalue 0 this far."""


class JordanBlock(NamedTuple):
    """A chain of `size` equal eigenvalues. One above the real axis stands for its pair too."""

    value: complex
    size: int = 1
    freedom: int = FREE
    """What refinement may change: nothing, the angle alone, or the modulus as well."""

    @property
    def parts(self) -> int:
        return 2 if self.value.imag > 0 else 1

    @property
    def states(self) -> int:
        return self.parts * self.size

    @property
    def parameters(self) -> int:
        return max(self.freedom + self.parts - 2, 0)


LEVEL = JordanBlock(1 + 0j, 1, FIXED)
"""The constant. As a longer chain it is a polynomial trend."""


def count_states(blocks: Iterable[JordanBlock]) -> int:
    return sum(block.states for block in blocks)


def spectrum(blocks: Iterable[JordanBlock]) -> Spectrum:
    """Every eigenvalue, with its conjugate and its repeats."""
    chains = ([b.value, b.value.conjugate()][: b.parts] * b.size for b in blocks)
    return np.array([value for chain in chains for value in chain], dtype=complex)


def cluster(values: Spectrum, distance: float = 0) -> list[JordanBlock]:
    """One block for each group of eigenvalues that steps shorter than `distance` connect."""
    values = np.where(np.abs(values) < _ZERO, 0j, values)
    # Equal eigenvalues always join: as separate blocks they would repeat one trajectory.
    gaps = np.abs(values[:, None] - values)
    near = (gaps < distance) | (gaps == 0)
    if np.count_nonzero(near) == len(values):
        return [JordanBlock(value) for value in values.tolist() if value.imag >= 0]
    labels = np.arange(len(values))
    while ((lowest := np.where(near, labels, len(values)).min(axis=1)) != labels).any():
        labels = lowest[lowest]
    blocks = []
    for label in np.unique(labels):
        members = values[labels == label]
        mean = complex(members.mean())
        if members.imag.max() >= 0:
            blocks.append(
                JordanBlock(mean if members.imag.min() > 0 else mean.real + 0j, len(members))
            )
    return blocks


def transition_matrix(blocks: list[JordanBlock]) -> Any:
    """The block-diagonal J as a SciPy CSR array."""
    from scipy import sparse

    def real_form(block: JordanBlock) -> Any:
        a, b = block.value.real, block.value.imag
        link = np.array([[a, b], [-b, a]])[: block.parts, : block.parts]
        return sparse.csr_array(
            np.kron(np.eye(block.size), link) + np.eye(block.states, k=len(link))
        )

    if not blocks:
        return sparse.csr_array((0, 0))
    return sparse.csr_array(sparse.block_diag([real_form(block) for block in blocks]))
