"""The echo state network that classifies whole sequences."""

import os
from contextlib import nullcontext
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted, column_or_1d

from .._blas import serial_blas
from .._checks import Array, check_int, check_real, check_size, is_auto, seed_of
from .._kinds import by_name, names_of
from .._runtime import thread_count
from ..classify.core import Classifier
from ..classify.reading import TRANSPOSE, check_axes, encode_labels, read_sequences, unpacked
from ..core import State
from ..features import Block
from ..saving import archive
from ..sequences import Sequences
from .reservoir import Reservoir

# These were chosen by leave-one-out error on training sets; see docs/classifier.md.
_TIME_SCALES = np.repeat([0, 0.25, 0.5, 0.75], 2)  # as powers of the length; two directions each
_LINKS_A_UNIT = 2
_BIAS = 0.5
_MIN_GAIN, _MAX_GAIN = 0.4, 4.3  # the norms of the units' input weights are log-uniform in between
_CHANGE_WEIGHT = 0.5  # of a channel's change, beside its value

_FEW_SEQUENCES = 512  # up to this many, the ridge regression is quicker with BLAS on one thread
_MAX_UNITS = 1 << 16
_MAX_CLASSES = 4096  # each is a column of the regression; more are likely ids, given by mistake
_FITTED = "classes_", "n_features_in_", "feature_names_in_"


@dataclass(eq=False, repr=False)
class ESNClassifier(ClassifierMixin, BaseEstimator):
    """Gives each sequence a class. Sequences may have any lengths.

    Eight reservoirs read each sequence's rows and their changes, at four speeds, forwards and
    backwards. Four statistics of each unit over time go to a ridge regression, whose leave-one-out
    scores choose the ridge and calibrate the probabilities.

    Parameters
    ----------
    reservoir_size : int, default=512
        The units of all reservoirs together, at least 8.
    spectral_radius : float, default=0.9
        The largest absolute eigenvalue of each reservoir's recurrent weights.
    leaking_rate : float in (0, 1] or "auto", default="auto"
        The share of the state that each row replaces. "auto" gives four rates: the median
        training length to the powers 0, -1/4, -1/2 and -3/4.
    input_scaling : float, default=1.0
        Multiplies the input weights. Channels are standardised first.
    ridge_alpha : float or "auto", default="auto"
        The penalty on the weights of the standardised features. "auto" chooses it by leave-one-out
        error.
    class_weight : dict or "balanced", optional
        A weight for each label, or "balanced" for the inverse of each class's count. Each
        probability is multiplied by its weight, and they are scaled to sum to 1 again. None weighs
        all alike.
    random_state : int, NumPy generator or None, default=0
        The seed of the reservoirs. None draws new ones at each fit.
    n_jobs : int, optional
        Threads for the reservoirs. None is every usable core. Results do not depend on it.

    Attributes
    ----------
    classes_ : ndarray of shape (classes,)
        The labels, in the order of the columns of `predict_proba`.
    ridge_alpha_ : float
        The ridge penalty in use.
    n_channels_ : int
        The number of channels of a sequence.
    n_features_in_ : int
        The number of columns of X, if it was 2-D.
    feature_names_in_ : ndarray of str
        The column names of X or of its frames, if they had any.

    Examples
    --------
    >>> import numpy as np
    >>> import echocast as ec
    >>> waves = [np.sin(step * np.arange(n)) for n in range(40, 60) for step in (0.2, 0.5)]
    >>> model = ec.ESNClassifier().fit(waves, ["slow", "fast"] * 20)
    >>> new = [np.sin(0.48 * np.arange(70)), np.sin(0.21 * np.arange(45))]
    >>> model.predict(new).tolist()
    ['fast', 'slow']
    >>> model.classes_.tolist(), model.predict_proba(new).round().tolist()
    (['fast', 'slow'], [[1.0, 0.0], [0.0, 1.0]])
    >>> model.score(new, ["fast", "fast"])
    0.5
    """

    reservoir_size: int = 512
    _: KW_ONLY
    spectral_radius: float = 0.9
    leaking_rate: float | str = "auto"
    input_scaling: float = 1.0
    ridge_alpha: float | str = "auto"
    class_weight: Any = None
    random_state: Any = 0
    n_jobs: int | None = None

    ridge_alpha_ = property(lambda self: self._core.ridge)
    n_channels_ = property(lambda self: self._core.channels)

    def __init_subclass__(cls, **options: Any) -> None:
        archive.register(cls)
        super().__init_subclass__(**options)

    def fit(self, X: Any, y: Any) -> Self:
        """Learns the classes of labelled sequences.

        Parameters
        ----------
        X : list of arrays, or array
            A list of (rows,) or (rows, channels) arrays or frames, a 3-D array of (sequences,
            rows, channels), or a 2-D array with a series in each row.
        y : array of shape (sequences,)
            The label of each sequence, with at least two classes.

        Returns
        -------
        self
            The fitted model.
        """
        threads, auto = thread_count(self.n_jobs), is_auto(self.ridge_alpha)
        ridge = None if auto else check_real("ridge_alpha", self.ridge_alpha)
        names = names_of(X := unpacked(X))
        data = read_sequences(by_name("X", X, names), threads)
        check_axes(data)
        classes, codes = encode_labels(_labels(y, len(data)))
        if len(classes) < 2:
            raise ValueError(f"y holds only 1 class, {classes[0]}, but at least 2 are needed")
        if len(classes) > _MAX_CLASSES:
            raise ValueError(f"y holds {len(classes):,} classes; the limit is {_MAX_CLASSES:,}")
        weights = self._class_weights(classes, np.bincount(codes))
        with serial_blas() if len(data) <= _FEW_SEQUENCES else nullcontext():
            core = Classifier.fit(self._blocks(data), data, codes, weights, ridge, threads)
        # scikit-learn takes lists of numbers that have one length for a table too.
        is_nested = data.form == "list" and type(X[0]) is list and np.ndim(X[0]) == 1
        is_table = data.form == "table" or (is_nested and len(set(data.lengths)) == 1)
        columns = len(data.rows[0]) if is_table else None
        return self._holding(core, [classes, columns, np.array(names, object) if names else None])

    def predict(self, X: Any) -> Any:
        """The likeliest label of each sequence of X.

        Parameters
        ----------
        X : list of arrays, or array
            The sequences, in any form that `fit` takes.

        Returns
        -------
        ndarray of shape (sequences,)
            Labels from `classes_`.
        """
        places = self._logits(X).argmax(axis=1)
        return self.classes_[places]

    def predict_proba(self, X: Any) -> Array:
        """The probability of each class, for each sequence of X.

        Parameters
        ----------
        X : list of arrays, or array
            The sequences, in any form that `fit` takes.

        Returns
        -------
        ndarray of shape (sequences, classes)
            Each row sums to 1. The columns follow `classes_`.
        """
        return softmax(self._logits(X), axis=1)

    def decision_function(self, X: Any) -> Array:
        """The scores of the classes, whose softmax is `predict_proba`.

        Parameters
        ----------
        X : list of arrays, or array
            The sequences, in any form that `fit` takes.

        Returns
        -------
        ndarray of shape (sequences, classes) or (sequences,)
            For two classes, it is the log odds of the second alone.
        """
        logits = self._logits(X)
        return logits[:, 1] - logits[:, 0] if logits.shape[1] == 2 else logits

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The accuracy: the share of the sequences whose label is predicted.

        Parameters
        ----------
        X : list of arrays, or array
            The sequences, in any form that `fit` takes.
        y : array of shape (sequences,)
            Their true labels.
        sample_weight : array of shape (sequences,), optional
            The weight of each sequence. None weighs all alike.

        Returns
        -------
        float
            From 0 to 1.
        """
        predicted = self.predict(X)  # scikit-learn's own score refuses labels such as dates
        return float(np.average(predicted == _labels(y, len(predicted)), weights=sample_weight))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the model to one file, for `load`. It holds no training rows.

        Parameters
        ----------
        path : str or path-like
            The file to write. No suffix is added.
        """
        archive.write(self, path, training=True)

    def _blocks(self, data: Sequences) -> list[Block]:
        count, channels = len(_TIME_SCALES), data.channels
        units = check_int("reservoir_size", self.reservoir_size, count, _MAX_UNITS)
        check_size("the input weights", 8 * units * channels)
        gain = check_real("input_scaling", self.input_scaling, 0, 1e100, above=True)
        leaks: Any = [self.leaking_rate] * count
        if is_auto(self.leaking_rate):
            leaks = np.median(data.lengths) ** -_TIME_SCALES
        random = np.random.default_rng(seed_of(self.random_state))
        parts = np.array_split(gain * _input_weights(units, channels, random), count)
        return [
            Reservoir(
                spectral_radius=self.spectral_radius,
                density=min(1, _LINKS_A_UNIT / len(weights)),
                leaking_rate=leak,
                bias_scaling=_BIAS,
                W_in=weights,
                random_state=random,
            )._build(2 * channels)
            for weights, leak in zip(parts, leaks, strict=True)
        ]

    def _class_weights(self, classes: Any, counts: Any) -> Array:
        given = {} if self.class_weight is None else self.class_weight
        if isinstance(given, str) and given == "balanced":
            return counts.mean() / counts
        if not isinstance(given, dict):
            raise ValueError(f"class_weight must be None, 'balanced' or a dict, got {given!r}")
        # A fold of a cross-validation may lack a class, so a spare label alone is no mistake.
        if (spare := given.keys() - set(classes)) and set(classes) - given.keys():
            raise ValueError(f"class_weight names {spare.pop()!r}, which is not a label in y")
        weights = [given.get(label, 1) for label in classes]
        return np.array([check_real("class_weight", weight, above=True) for weight in weights])

    def _logits(self, X: Any) -> Array:
        check_is_fitted(self)
        threads, X, name = thread_count(self.n_jobs), unpacked(X), type(self).__name__
        columns = vars(self).get("n_features_in_")
        # Names stand for times in a table, and for channels in a list.
        if isinstance(X, list | tuple) == (columns is None):
            X = by_name("X", X, list(vars(self).get("feature_names_in_", ())))
        data = read_sequences(X, threads)
        rows = len(data.rows[0])
        if data.form == "table" and columns not in (None, rows):  # in scikit-learn's words
            raise ValueError(
                f"X has {rows} features, but {name} is expecting {columns} features as input. "
                "Pass series of another length as a list"
            )
        if data.channels != self.n_channels_:
            hint = "pass [X] for one sequence" if data.form == "table" else TRANSPOSE
            raise ValueError(
                f"the sequences of X have {data.channels} channels, but {name} was fitted on "
                f"{self.n_channels_}" + (f"; {hint}" if rows == self.n_channels_ else "")
            )
        with serial_blas():
            return self._core.logits(data, threads)

    def _holding(self, core: Classifier, fitted: list[Any]) -> Self:
        self._core = core
        for name, value in zip(_FITTED, fitted, strict=True):
            self.__dict__.pop(name, None)
            if value is not None:
                setattr(self, name, value)
        return self

    def _to_state(self, training: bool) -> State | None:
        if "_core" not in vars(self):
            return None
        return {"core": self._core.to_state()} | {name: vars(self).get(name) for name in _FITTED}

    def _from_state(self, state: State) -> Self:
        core = Classifier.from_state(state["core"])
        if state["classes_"].shape != core.intercept.shape:
            raise ValueError("the classes do not match the weights")
        return self._holding(core, [state[name] for name in _FITTED])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        return tags


archive.register(ESNClassifier)


def _labels(y: Any, count: int) -> Any:
    if y is None:  # in scikit-learn's words
        raise ValueError("a classifier requires y to be passed, but the target y is None")
    # NumPy would turn a mix of text and numbers into text.
    is_mixed = isinstance(y, list | tuple) and len({isinstance(own, str) for own in y}) > 1
    labels = column_or_1d(np.asarray(y, object if is_mixed else None), warn=True)
    if len(labels) != count:
        raise ValueError(f"X holds {count} sequences, but y has {len(labels)} labels")
    return labels


def _input_weights(units: int, channels: int, random: np.random.Generator) -> Array:
    """Weights on [row, change]. Each unit favours a few channels, so a noisy one spoils few."""
    heed = random.exponential(size=(units, channels)) ** 2
    weights = np.hstack([heed, _CHANGE_WEIGHT * heed]) * random.uniform(
        -1, 1, (units, 2 * channels)
    )
    gains = np.exp(random.uniform(np.log(_MIN_GAIN), np.log(_MAX_GAIN), (units, 1)))
    return weights * gains / np.linalg.norm(weights, axis=1, keepdims=True)
