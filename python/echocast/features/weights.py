"""Random weights, and their size."""

import math
from typing import Any

import numpy as np
from scipy import sparse

from .. import _kernels
from .._checks import as_series, check_size

_HEIGHT = 8  # rows that the kernels treat together
_DENSE_LIMIT = 4096  # units whose dense eigenvalues take under a minute
FEW_CHANNELS = 4
"""The most on which the usual input scalings were tuned. More would saturate the units."""


def shared_among(channels: int, scaling: float) -> float:
    """The input scaling at which that many channels drive a unit as hard as a few at `scaling`."""
    return scaling * min(1, FEW_CHANNELS / channels) ** 0.5


def draw_links(units: int, density: float, random: np.random.Generator) -> sparse.csr_array:
    """A random matrix with this share of links, and at least one into each unit.

    Eight neighbouring units draw their sources together, as eight neighbouring units, so that the
    kernels load them in one go. Every weight is drawn alone, and none is near zero: scaling a
    matrix whose only cycle has such a weight would blow the others up.
    """
    per_unit = max(1.0, density * units)
    most, slices = math.ceil(per_unit - 1e-9), math.ceil(units / _HEIGHT)
    check_size(f"{units * most:,} links", 8 * units * most)
    # One source from each of `most` stretches, so that a unit's sources differ.
    edges = np.arange(most + 1) * units // most
    draws = random.random((slices, most + 1))
    sources = (edges[:-1] + draws[:, 1:] * (edges[1:] - edges[:-1])).astype(np.int32)
    sources += (draws[:, :1] * units).astype(np.int32)
    columns = (sources[:, None] + np.arange(_HEIGHT, dtype=np.int32)[:, None]).reshape(-1, most)[
        :units
    ]
    # Some slices drop their last link, to meet the density on average.
    totals = np.rint(np.arange(slices + 1) * per_unit).astype(np.int32)
    counts = np.minimum(totals[1:] - totals[:-1], most).repeat(_HEIGHT)[:units]
    columns = columns[np.arange(most) < counts[:, None]] % np.int32(units)
    values = random.uniform(-0.8, 0.8, len(columns))
    values += np.copysign(0.2, values)
    offsets = np.concatenate([totals[:1], counts.cumsum(dtype=np.int32)])
    return sparse.csr_array((values, columns, offsets), shape=(units, units))


def ring(units: int) -> sparse.csr_array:
    """Each unit reads the one before it with a weight of 1 (Rodan and Tino 2011)."""
    sources = np.roll(np.arange(units), 1)
    return sparse.csr_array((np.ones(units), sources, np.arange(units + 1)), shape=(units, units))


def draw_orthogonal(units: int, density: float, random: np.random.Generator) -> sparse.csr_array:
    """A random orthogonal matrix with about this share of links.

    The units are dealt in turn into 1 / density groups. Each group is mixed by an orthogonal matrix
    of its own, and the groups form a ring. If they are of one size, the links come in stripes.
    """
    groups = round(min(units, 1 / density))
    size, larger = divmod(units, groups)
    check_size(f"{units * size:,} links", 8 * units * size)
    parts = []
    for firsts, count in (np.arange(larger), size + 1), (np.arange(larger, groups), size):
        q, r = np.linalg.qr(random.normal(size=(len(firsts), count, count)))
        q *= np.sign(r.diagonal(axis1=1, axis2=2))[:, None]  # makes all such matrices as likely
        members = firsts[:, None] + groups * np.arange(count)
        rows, columns = np.broadcast_arrays(members[:, :, None], (members[:, None] - 1) % units)
        parts.append(sparse.csr_array((q.ravel(), (rows.ravel(), columns.ravel())), (units, units)))
    return parts[0] + parts[1]


def spectral_radius(links: sparse.csr_array) -> float:
    radius = _kernels.features.spectral_radius(links.indptr, links.indices, links.data)
    if radius > 0 or links.nnz == 0:
        return radius
    # Long cycles have many eigenvalues of one size. Each lies within a connected part.
    from scipy.sparse.csgraph import connected_components

    _, labels = connected_components(links, connection="strong")
    radius = float(np.abs(links.diagonal()[np.bincount(labels)[labels] == 1]).max(initial=0))
    for label in np.flatnonzero(np.bincount(labels) > 1):
        members = np.flatnonzero(labels == label)
        part = links[members][:, members]
        if part.nnz == len(members):
            own = np.exp(np.log(np.abs(part.data)).mean())
        elif len(members) <= _DENSE_LIMIT:
            own = np.abs(np.linalg.eigvals(part.toarray())).max()
        else:
            raise ValueError("the spectral radius did not converge; try normalization='infinity'")
        radius = max(radius, float(own))
    return radius


def infinity_norm(links: sparse.csr_array) -> float:
    return float(abs(links).sum(axis=1).max())


def as_links(name: str, matrix: Any, units: int) -> sparse.csr_array:
    """A checked copy of a dense or sparse square matrix."""
    if sparse.issparse(matrix):
        if hasattr(matrix, "check_format"):
            matrix.copy().check_format()
        links = sparse.csr_array(matrix, copy=True)
        links.data = as_series(f"the values of {name}", links.data, 0)[:, 0]
        links.eliminate_zeros()
    else:
        links = sparse.csr_array(as_series(name, matrix))
    if links.shape != (units, units):
        raise ValueError(f"{name} must be square, got shape {links.shape}")
    return links
