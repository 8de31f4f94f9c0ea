"""Local models with shared weights, for fields on a grid."""

import math
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from .._checks import check_choice, check_int, check_real, is_auto, seed_of
from ..forecaster import Forecaster
from ..sequences import Sequences
from ..spatial.core import Field
from ..spatial.design import Arguments
from ..spatial.network import Blocks
from ..spatial.patches import BOUNDARIES, Grid, Patches, Sizes
from ..spatial.tuning import fit
from .engine_model import check_features, transformers_of
from .transformers import Transformer

_MAX_LAGS = 1000


@dataclass(eq=False, repr=False)
class SpatialModel(Forecaster, BaseEstimator):
    """Forecasts a field that follows the same local rule everywhere.

    The grid is cut into patches. Each reads its own sites and a halo around them, and predicts the
    change of its own. All share one scaling, one set of blocks and one readout. X is (rows, sites).
    Whatever is "auto" is chosen by the error of forecasts on held-out rows.

    Parameters
    ----------
    patch : int, tuple of int or "auto", default="auto"
        The sites of a patch along each axis: one number, or one for each axis. It need not divide
        the grid.
    halo : int, tuple of int or "auto", default="auto"
        The sites that a patch reads on each side of its own: one number, or one for each axis.
    blocks : list of transformers or "auto", default="auto"
        Such as `[Reservoir(500), Polynomial(1)]`; they read a patch's standardised inputs. "auto"
        is up to 1,000 tanh units beside the inputs, or else the inputs' quadratic monomials.
    periodic : bool or tuple of bool, default=True
        Whether the grid wraps round: one value, or one for each axis.
    shape : tuple of int, optional
        The grid's shape, such as `(64, 64)`; a row holds its sites in C order. None is a line.
        A row with a multiple of that many columns holds several fields, one after another.
    boundary : str, default="auto"
        The mirror image of the field that a halo reads beyond an edge. For a wall without flux it
        is "even" (the wall lies half a site beyond the last) or "even about the last site". For a
        wall at 0 it is "odd", "odd about the last site" or "odd about the next site".
    lags : int or "auto", default="auto"
        The number of rows that a patch reads: the latest and those before it.
    ridge_alpha : float or "auto", default="auto"
        The penalty on the weights of standardised features, against the squared errors of all
        patches at all rows.
    noise : float or "auto", default="auto"
        The standard deviation of noise added to the standardised training inputs, which steadies
        long forecasts.
    max_samples : int or None, default=100000
        About how many samples a fit or a chunk learns from, where a sample is one patch at one
        row. Every row gives at least one. None takes them all.
    random_state : int, NumPy generator or None, default=0
        The seed of the automatic blocks, the noise and the choice of samples.
    n_jobs : int, optional
        The number of threads. None uses the cores that the process may use, up to
        `OMP_NUM_THREADS`. Results do not depend on it.

    Attributes
    ----------
    patch_ : tuple of int
        The patch in use, for each axis.
    halo_ : tuple of int
        The halo in use, for each axis.
    boundary_ : str
        The boundary in use.
    lags_ : int
        The number of lags in use.
    blocks_ : list of transformers
        The fitted feature blocks.
    ridge_alpha_ : float
        The ridge penalty in use.
    noise_ : float
        The training noise in use.
    coef_ : ndarray of shape (outputs, features)
        The readout's weights, from a patch's features to the scaled change of its sites.
    intercept_ : ndarray of shape (outputs,)
        The readout's constant.
    tuning_ : list of dict
        The settings and held-out `error` of the trials, best first, in standard deviations.
    n_features_in_ : int
        The number of channels seen in `fit`.
    feature_names_in_ : ndarray of str
        The column names of X, only after `fit(X, y)` on a frame.
    report_ : DataReport
        What was done to a frame that needed it, such as averaging rows of one time.

    Examples
    --------
    >>> import echocast as ec
    >>> field = ec.datasets.lorenz96(320, dt=0.01)  # 40 sites on a ring
    >>> model = ec.SpatialModel(patch=1, halo=2, blocks=[ec.Polynomial(2)], lags=2)
    >>> ec.metrics.nrmse(field[300:], model.fit(field[:300]).forecast(20)) < 0.01
    True
    """

    patch: Any = "auto"
    halo: Any = "auto"
    blocks: Sequence[Transformer] | str = "auto"
    periodic: Any = True
    shape: Any = None
    _: KW_ONLY
    boundary: str = "auto"
    lags: int | str = "auto"
    ridge_alpha: float | str = "auto"
    noise: float | str = "auto"
    max_samples: int | None = 100_000
    random_state: Any = 0
    n_jobs: int | None = None

    _core_type = Field
    _takes_exog = False

    patch_ = property(lambda self: self._field.shared.patches.patch)
    halo_ = property(lambda self: self._field.shared.patches.halo)
    boundary_ = property(lambda self: self._field.shared.patches.boundary)
    lags_ = property(lambda self: self._field.shared.patches.lags)
    blocks_ = property(lambda self: transformers_of(self._field.shared.network))
    ridge_alpha_ = property(lambda self: self._field.shared.network.ridge)
    noise_ = property(lambda self: self._field.shared.network.noise)
    coef_ = property(lambda self: self._field.weights[0])
    intercept_ = property(lambda self: self._field.weights[1])
    tuning_ = property(lambda self: self._field.trials)

    @property
    def _field(self) -> Field:
        return self._single().core

    def _check_panel(self, data: Sequences) -> None:
        raise ValueError("SpatialModel takes a table with a column for each site, not a panel")

    def _fit_core(self, data: Sequences, threads: int, forgetting: float = 1) -> Field:
        if data.exog or data.targets:
            raise ValueError("SpatialModel takes no exog, and no y but the next row; ESN does")
        grid, most = self._grid(data.channels), self.max_samples
        given = Arguments(
            grid,
            _sizes("patch", self.patch, grid, 1),
            _sizes("halo", self.halo, grid, 0),
            None if is_auto(self.lags) else check_int("lags", self.lags, 1, _MAX_LAGS),
            self._boundary(grid),
            None if is_auto(self.blocks) else self._build,
            None if is_auto(self.ridge_alpha) else check_real("ridge_alpha", self.ridge_alpha),
            None if is_auto(self.noise) else check_real("noise", self.noise, 0, 10),
            math.inf if most is None else check_int("max_samples", most),
            seed_of(self.random_state),
        )
        return fit(given, data, forgetting, threads)

    def _grid(self, columns: int) -> Grid:
        given = columns if self.shape is None else self.shape
        shape = tuple(check_int("shape", sites) for sites in np.ravel(given).tolist())
        if not shape or columns % math.prod(shape):
            raise ValueError(
                f"X has {columns} columns, which is no multiple of the sites of shape={given}; "
                "reshape a grid to (rows, sites), with one field after another"
            )
        periodic = _for_axes("periodic", self.periodic, len(shape))
        if not all(isinstance(each, bool) for each in periodic):
            raise ValueError(f"periodic must be True or False, got {self.periodic!r}")
        return Grid(shape, periodic, columns // math.prod(shape))

    def _boundary(self, grid: Grid) -> str | None:
        if is_auto(check_choice("boundary", self.boundary, ["auto", *BOUNDARIES])):
            return "even" if all(grid.periodic) else None  # without edges any will do
        return self.boundary

    def _build(self, patches: Patches) -> Blocks:
        blocks = list(self.blocks) if isinstance(self.blocks, list | tuple) else []
        if not blocks or not all(isinstance(block, Transformer) for block in blocks):
            raise ValueError(f"blocks must be a list of feature blocks, got {self.blocks!r}")
        check_features(blocks, patches.inputs, patches.outputs)
        return [
            (own._build(patches.inputs), type(own).__name__, own._arguments()) for own in blocks
        ]


def _sizes(name: str, given: Any, grid: Grid, least: int) -> Sizes | None:
    if is_auto(given):
        return None
    pairs = zip(_for_axes(name, given, len(grid.shape)), grid.shape, strict=True)
    return tuple(check_int(name, size, least, sites) for size, sites in pairs)


def _for_axes(name: str, given: Any, axes: int) -> tuple[Any, ...]:
    values = tuple(np.ravel(given).tolist())
    if len(values) not in (1, axes):
        raise ValueError(f"{name} must be one value, or one for each of {axes} axes, got {given!r}")
    return values * (axes // len(values))
