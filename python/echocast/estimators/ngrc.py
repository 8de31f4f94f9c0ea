"""Next-generation reservoir computing."""

from collections import defaultdict
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from .._checks import Array
from ..sequences import Sequences
from .engine_model import EngineModel
from .ng_reservoir import NGReservoir
from .transformers import Transformer


@dataclass(eq=False, repr=False)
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

    k: int = 2
    s: int = 1
    p: int = 2
    cumulative: bool = False
    include_constant: bool = True
    standardize: bool = True
    ridge_alpha: float | str = "auto"
    _: KW_ONLY
    noise: float | str = "auto"
    washout: int | str = "auto"
    output_bounds: Any = None
    input_stats: Any = None
    dtype: Any = "float64"
    progress: bool = True
    n_jobs: int | None = None

    def coefficients(self, input_features: Any = None) -> dict[str, Array]:
        """The fitted polynomial in the data's own units, such as `{"x0 x1": [0.0, -0.02]}`.

        Each term has one coefficient for each output: the change to the next row, or y. With a
        `baseline_`, the variables are its errors, and the polynomial adds to its forecast.
        """
        network, names = self._engine.network, self._input_names(input_features)
        block: Any = network.blocks[0]
        scaling = network.input_scaling
        if network.baseline:
            scaling = scaling * [0 * network.baseline.errors, network.baseline.errors]
        centre, spread = np.tile(scaling, block.taps)
        offset, unit = network.output_scaling[:, network.shown]
        terms: dict[tuple[int, ...], Array] = defaultdict(lambda: np.zeros(len(unit)))
        terms[()] += self.intercept_ * unit + (0 if network.increments else offset)
        for term, weights in zip(block.terms(), self.coef_.T, strict=True):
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
        return {block.name(term, names): terms[term] for term in order}

    def _designs(self, data: Sequences) -> list[list[Transformer]]:
        return [
            [NGReservoir(None, self.k, self.s, self.p, self.cumulative, include_constant=False)]
        ]

    def _options(self) -> dict[str, Any]:
        standardize, intercept = bool(self.standardize), bool(self.include_constant)
        return {"standardize": standardize, "intercept": intercept, "increments": True}
