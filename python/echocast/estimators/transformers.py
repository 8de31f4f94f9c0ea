"""Feature blocks as transformers, which are also how a `FeatureModel` is told its blocks."""

import os
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import _check_feature_names_in

from .._checks import check_channels, check_int, dtype_name, is_single
from .._kinds import by_name, names_of
from .._runtime import thread_count
from ..core import State
from ..features import Block, FourierBlock, load_block
from ..features.monomials import MAX_DEGREE, polynomial
from ..saving import archive
from ..sequences import Sequences

MAX_HARMONICS = 1 << 16


class Transformer(TransformerMixin, BaseEstimator):
    """A subclass stores its arguments and writes `_build`."""

    __dataclass_fields__: ClassVar[dict[str, Any]]
    n_jobs: int | None
    dtype: Any = "float64"

    def __init_subclass__(cls, **options: Any) -> None:
        archive.register(cls)
        super().__init_subclass__(**options)

    def _build(self, channels: int) -> Any:
        """Checks the arguments, draws any weights, and gives the block."""
        raise NotImplementedError

    def _size(self, channels: int) -> int:
        """The number of features, without drawing or allocating anything."""
        return self._build(channels).size

    def fit(self, X: Any, y: Any = None) -> Self:
        """Sets the block up for the channels of X. Its values do not matter."""
        is_single(self.dtype)
        self._holding(self._build(Sequences.read("X", X, thread_count(self.n_jobs)).channels))
        self.__dict__.pop("feature_names_in_", None)
        if names := names_of(X):
            self.feature_names_in_ = np.array(names, object)
        return self

    def transform(self, X: Any) -> Any:
        """The features of each row of X as given, from a zero state."""
        if "_block" not in vars(self):
            raise NotFittedError(f"this {type(self).__name__} is not fitted yet; call fit first")
        X = by_name("X", X, list(vars(self).get("feature_names_in_", ())))
        threads, name = thread_count(self.n_jobs), type(self).__name__
        data = Sequences.read("X", X, threads)
        check_channels("X", data.channels, self.n_features_in_, name, data.form == "flat")
        features, states = self._block.run(data.rows, None, threads, is_single(self.dtype))
        if not np.isfinite(states).all():  # once a state has overflowed, it stays so
            raise ValueError(
                "the states overflow; lower spectral_radius or use a bounded activation"
            )
        return data.split(features)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = [dtype_name(self.dtype)]
        return tags

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        inputs = list(_check_feature_names_in(self, input_features))
        return np.array(self._block.names(inputs), object)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the transformer to exactly `path`."""
        archive.write(self, path, training=True)

    def _arguments(self) -> dict[str, Any]:
        """As `get_params`, which is slow."""
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    def _holding(self, block: Block) -> Self:
        self._block, self.n_features_in_ = block, block.channels
        return self

    def _to_state(self, training: bool) -> State:
        block = self._block.to_state() if "_block" in vars(self) else None
        return {"block": block, "feature_names": vars(self).get("feature_names_in_")}

    def _from_state(self, state: State) -> Self:
        if state["feature_names"] is not None:
            self.feature_names_in_ = state["feature_names"]
        return self._holding(load_block(state["block"])) if state["block"] else self


def check_blocks(blocks: Any) -> list[Transformer]:
    is_list = isinstance(blocks, list | tuple)
    if not (is_list and blocks and all(isinstance(block, Transformer) for block in blocks)):
        raise ValueError(f"blocks must be a list of feature blocks, got {blocks!r}")
    return list(blocks)


@dataclass(eq=False, repr=False)
class Polynomial(Transformer):
    """Every monomial of the current row from degree 1 to `degree`. Degree 1 is the row itself.

    `dtype` and `n_jobs` are as for `Reservoir`.
    """

    degree: int = 2
    dtype: Any = field(default="float64", kw_only=True)
    n_jobs: int | None = field(default=None, kw_only=True)

    def _build(self, channels: int) -> Block:
        return polynomial(channels, check_int("degree", self.degree, 1, MAX_DEGREE))


@dataclass(eq=False, repr=False)
class Fourier(Transformer):
    """sin(2 pi k u) and cos(2 pi k u) for k = 1..`terms`, for each channel u.

    `dtype` and `n_jobs` are as for `Reservoir`.
    """

    terms: int = 5
    dtype: Any = field(default="float64", kw_only=True)
    n_jobs: int | None = field(default=None, kw_only=True)

    def _build(self, channels: int) -> Block:
        return FourierBlock(channels, check_int("terms", self.terms, 1, MAX_HARMONICS))
