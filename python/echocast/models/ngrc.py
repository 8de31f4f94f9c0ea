"""Next-generation reservoir computing."""

from collections import defaultdict
from typing import Any

import numpy as np

from .._checks import Array
from ..engine.examples import Examples
from ..features import Block, NGReservoir
from .learning import EngineModel, Options


class NGRC(EngineModel):
    """A linear readout of delay taps and their monomials (Gauthier et al. 2021).

    It forecasts by learning the change to the next row. Given another y, it learns that as it is.
    `k`, `s`, `p` and `cumulative` are as in `NGReservoir`, and the rest as in `FeatureModel`.

    Parameters
    ----------
    include_constant
        Fit an intercept, which is never penalised.
    standardize
        Standardise inputs and features. Without it, the ridge acts in the data's own units.
    """

    def __init__(
        self,
        k: int = 2,
        s: int = 1,
        p: int = 2,
        cumulative: bool = False,
        include_constant: bool = True,
        standardize: bool = True,
        ridge_alpha: float | str = "auto",
        *,
        noise: float | str = "auto",
        washout: int | str = "auto",
        output_bounds: Any = None,
        input_stats: Any = None,
        progress: bool = True,
        n_jobs: int | None = None,
    ) -> None:
        self.k = k
        self.s = s
        self.p = p
        self.cumulative = cumulative
        self.include_constant = include_constant
        self.standardize = standardize
        self.ridge_alpha = ridge_alpha
        self.noise = noise
        self.washout = washout
        self.output_bounds = output_bounds
        self.input_stats = input_stats
        self.progress = progress
        self.n_jobs = n_jobs

    def coefficients(self, input_features: Any = None) -> dict[str, Array]:
        """The fitted polynomial in the data's own units, such as `{"x0 x1": [0.0, -0.02]}`.

        Each term has one coefficient for each output: the change to the next row, or y.
        """
        network, names = self._fitted(), self._input_names(input_features)
        basis = network.blocks[0].basis_
        centre, spread = np.tile(network.input_units, basis.taps)
        offset, unit = network.output_units[:, network.shown]
        terms: dict[tuple[int, ...], Array] = defaultdict(lambda: np.zeros(len(unit)))
        terms[()] += self.intercept_ * unit + (0 if network.increments else offset)
        for term, weights in zip(basis.terms(), self.coef_.T, strict=True):
            # Multiply out the product of (x - centre) / spread.
            expansion: dict[tuple[int, ...], float] = {(): 1.0}
            for variable in term:
                expansion, shorter = defaultdict(float), expansion
                for part, factor in shorter.items():
                    expansion[*part, variable] += factor / spread[variable]
                    if centre[variable]:
                        expansion[part] -= factor * centre[variable] / spread[variable]
            for part, factor in expansion.items():
                terms[part] += factor * weights * unit
        order = sorted(terms, key=lambda term: (len(term), term))
        return {basis.name(term, names): terms[term] for term in order}

    def _designs(self, examples: Examples) -> list[list[Block]]:
        return [
            [NGReservoir(None, self.k, self.s, self.p, self.cumulative, include_constant=False)]
        ]

    def _options(self) -> Options:
        return Options(np.inf, bool(self.standardize), bool(self.include_constant), increments=True)
