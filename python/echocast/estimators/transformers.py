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
    """The base of the feature blocks. A subclass stores its arguments and writes `_build`."""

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
        """Sets the block up for the channels of X, and draws any weights.

        Parameters
        ----------
        X : array or frame of shape (rows,) or (rows, channels)
            A series, or several sequences. Only its number of channels and their names are kept.
        y : None
            Ignored. It is there for scikit-learn's pipelines.

        Returns
        -------
        self
            The fitted block.

        Examples
        --------
        >>> import echocast as ec
        >>> ec.Reservoir(10).fit(ec.datasets.lorenz63(50)).W_in_.shape
        (10, 3)
        """
        is_single(self.dtype)
        self._holding(self._build(Sequences.read("X", X, thread_count(self.n_jobs)).channels))
        self.__dict__.pop("feature_names_in_", None)
        if names := names_of(X):
            self.feature_names_in_ = np.array(names, object)
        return self

    def transform(self, X: Any) -> Any:
        """The features of each row of X. Each call starts from a zero state.

        Parameters
        ----------
        X : array or frame of shape (rows,) or (rows, channels)
            A series, which is not scaled. A list of 2-D arrays or a 3-D array is several.

        Returns
        -------
        ndarray of shape (rows, features)
            Several sequences give such an array for each.

        Examples
        --------
        >>> import echocast as ec
        >>> ec.Polynomial(3).fit([0.0]).transform([2.0, 3.0]).tolist()
        [[2.0, 4.0, 8.0], [3.0, 9.0, 27.0]]
        """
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
        """The names of the columns of `transform`.

        Parameters
        ----------
        input_features : list of str, optional
            A name for each channel. By default they are the column names seen in `fit`, or else
            "x0", "x1" and so on.

        Returns
        -------
        ndarray of str
            A name for each feature.

        Examples
        --------
        >>> import echocast as ec
        >>> ec.Polynomial(2).fit([[1.0, 2.0]]).get_feature_names_out(["a", "b"]).tolist()
        ['a', 'b', 'a^2', 'a b', 'b^2']
        """
        inputs = list(_check_feature_names_in(self, input_features))
        return np.array(self._block.names(inputs), object)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the block to one file, for `load`.

        Parameters
        ----------
        path : str or path-like
            The file to write. No suffix is added.

        Examples
        --------
        >>> import echocast as ec
        >>> ec.Polynomial(2).fit([0.0]).save("squares.echocast")
        >>> ec.load("squares.echocast").transform([3.0]).tolist()
        [[3.0, 9.0]]
        """
        archive.write(self, path, training=True)

    def _arguments(self) -> dict[str, Any]:
        """The constructor's arguments, without the slow inspection that `get_params` does."""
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
    """Every monomial of the current row, as a transformer or a block of a model.

    Parameters
    ----------
    degree : int, default=2
        The highest degree. The lowest is 1, so `Polynomial(1)` is the row itself.
    dtype : {"float64", "float32"}, default="float64"
        The precision and the type of the features. Inside a model or a `Chain`, the outer `dtype`
        holds.
    n_jobs : int, optional
        The number of threads of `transform`. None uses the cores that the process may use.

    Attributes
    ----------
    n_features_in_ : int
        The number of channels seen in `fit`.
    feature_names_in_ : ndarray of str
        The column names of X, if it had any.

    Examples
    --------
    >>> import echocast as ec
    >>> ec.Polynomial(2).fit_transform([[2.0, 3.0]]).tolist()  # a, b, a^2, a b, b^2
    [[2.0, 3.0, 4.0, 6.0, 9.0]]
    """

    degree: int = 2
    dtype: Any = field(default="float64", kw_only=True)
    n_jobs: int | None = field(default=None, kw_only=True)

    def _build(self, channels: int) -> Block:
        return polynomial(channels, check_int("degree", self.degree, 1, MAX_DEGREE))


@dataclass(eq=False, repr=False)
class Fourier(Transformer):
    """sin(2 pi k u) and cos(2 pi k u) of each channel u, as a transformer or a block of a model.

    They are harmonics of the value u, not of time.

    Parameters
    ----------
    terms : int, default=5
        k runs from 1 to this.
    dtype : {"float64", "float32"}, default="float64"
        The precision and the type of the features. Inside a model or a `Chain`, the outer `dtype`
        holds.
    n_jobs : int, optional
        The number of threads of `transform`. None uses the cores that the process may use.

    Attributes
    ----------
    n_features_in_ : int
        The number of channels seen in `fit`.
    feature_names_in_ : ndarray of str
        The column names of X, if it had any.

    Examples
    --------
    >>> import echocast as ec
    >>> ec.Fourier(1).fit_transform([1 / 12]).round(3).tolist()  # sin and cos of 30 degrees
    [[0.5, 0.866]]
    """

    terms: int = 5
    dtype: Any = field(default="float64", kw_only=True)
    n_jobs: int | None = field(default=None, kw_only=True)

    def _build(self, channels: int) -> Block:
        return FourierBlock(channels, check_int("terms", self.terms, 1, MAX_HARMONICS))
