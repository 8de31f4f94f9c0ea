"""What every feature block shares."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import _check_feature_names_in, validate_data

from .. import _kernels
from .._checks import Array, check_size
from .._kinds import is_frame
from .._runtime import thread_count
from .._sequences import Sequences
from ..persistence import Saveable


class Block(Saveable, TransformerMixin, BaseEstimator):
    """A subclass writes `_prepare`, `_kernel` and `_names`."""

    n_jobs: int | None
    n_features_in_: int

    @property
    def warmup_length(self) -> int:
        """Leading rows whose features hold empty delay taps."""
        return 0

    def fit(self, X: Any, y: Any = None) -> Self:
        """Sets the block up for the channels of X. Its values do not matter."""
        channels = Sequences.read("X", X, thread_count(self.n_jobs)).channels
        self.__dict__.update(vars(self.prepared(channels)))
        check_columns(self, X, reset=True)
        return self

    def transform(self, X: Any) -> Any:
        """The features of each row of X as given, from a zero state."""
        if "n_features_in_" not in vars(self):
            raise NotFittedError(f"this {type(self).__name__} is not fitted yet; call fit first")
        check_columns(self, X)
        threads = thread_count(self.n_jobs)
        rows = Sequences.read("X", X, threads).expect("X", self.n_features_in_, self)
        return rows.split(run_block(self._kernel(), rows.arrays, None, threads)[0])

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        return np.array(self._names(list(_check_feature_names_in(self, input_features))), object)

    def prepared(self, channels: int) -> Self:
        """A copy that is ready for this many channels."""
        block = object.__new__(type(self))
        block.__dict__.update(vars(self), n_features_in_=channels)
        block._prepare(channels)
        return block

    def _prepare(self, channels: int) -> None:
        """Checks the arguments and draws any weights."""
        raise NotImplementedError

    def _size(self, channels: int) -> int:
        """The number of features, without building anything."""
        raise NotImplementedError

    def _kernel(self) -> "_kernels.features.Block":
        raise NotImplementedError

    def _names(self, inputs: list[str]) -> list[str]:
        raise NotImplementedError

    def _check_loaded(self) -> None:
        if "n_features_in_" in vars(self):
            self._kernel()


def run_block(
    kernel: "_kernels.features.Block", sequences: list[Any], states: Array | None, threads: int
) -> tuple[Array, Array]:
    """The features of unscaled sequences, one after another, and each one's last state."""
    rows, size = sum(map(len, sequences)), kernel.size
    check_size(f"{size:,} features for {rows:,} rows", rows * size)
    if states is None:
        check_size("the states", len(sequences) * kernel.state_size)
        states = np.zeros((len(sequences), kernel.state_size))
    return _kernels.engine.transform(kernel, [sequences], states, threads)[:2]


def check_columns(estimator: Any, X: Any, reset: bool = False) -> None:
    """Records or checks a frame's column names, so that reordered columns do not pass."""
    if reset:
        vars(estimator).pop("feature_names_in_", None)
    if is_frame(X) and len(X.shape) == 2 and (reset or "feature_names_in_" in vars(estimator)):
        validate_data(estimator, X, reset=reset, skip_check_array=True)
