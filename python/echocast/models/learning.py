"""Fitting, at once or chunk by chunk."""

from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.base import RegressorMixin

from .._checks import Array, check_int, check_real, is_auto, is_dask
from .._progress import Progress
from .._runtime import thread_count
from .._scoring import one_step_score
from .._sequences import check_channels
from ..engine.examples import Examples
from ..engine.moments import needs_qr
from ..engine.network import Network
from ..engine.training import Training, train
from ..engine.tuning import tune
from ..features import Block
from ..features.block import check_columns
from .live import LiveModel
from .reading import check_time_order, names_of
from .units import bounds_of, units_of

_MIN_ROWS = 10
_LONGEST_WASHOUT = 1000
_MAX_FEATURES = 1 << 14


class Options(NamedTuple):
    """The fields of `Network` that a model sets."""

    clip: float = np.inf
    standardize: bool = True
    intercept: bool = True
    increments: bool = False


class EngineModel(RegressorMixin, LiveModel):
    """A subclass names its blocks in `_designs`. `FeatureModel` documents the arguments."""

    ridge_alpha: float | str
    noise: float | str = 0.0
    washout: int | str = 0
    output_bounds: Any = None
    input_stats: Any

    def fit(self, X: Any, y: Any = None, *, exog: Any = None) -> Self:
        """Learns y from X or, without y, each next row of X.

        X is (rows,) or (rows, channels); a list of 2-D arrays or a 3-D array is several sequences.
        `exog` holds regressors that are known in advance, row for row with X.
        """
        if y is None and self._fit_in_groups(X, exog):
            return self
        return self._start(X, y, exog, 1.0, whole=True)

    def partial_fit(
        self, X: Any, y: Any = None, *, exog: Any = None, forgetting: float = 1.0
    ) -> Self:
        """Goes on training with the rows that follow those seen, or with several new sequences.

        The first chunk fixes the scaling and any setting left at "auto". Each row weighs
        `forgetting` times as much as the next. The readout is solved when it is next needed.
        """
        forgetting = check_real("forgetting", forgetting, 0, 1, above=True)
        if "_training" not in vars(self) and self._groups is None:
            return self._start(X, y, exog, forgetting, whole=False)
        network, threads = self._fitted(), thread_count(self.n_jobs)
        X, exog = self._plain(X, exog, follows=True)
        examples = Examples.read(X, self._by_name("y", y), exog, threads, network.has_targets)
        self._check_matches(examples)
        self._check_near("the chunk", examples.inputs)
        before = self._training
        self._training = self._train(network, examples, before, forgetting, threads)
        self._step = None
        data, previous = examples.data, None if examples.several else before.recent[-1]
        self._remember_more(previous, data.rows[-1], data.exog and data.exog[-1])
        return self

    def score(self, X: Any, y: Any = None, sample_weight: Any = None, *, exog: Any = None) -> float:
        """R² of `predict(X)` against y or, without y, against the next rows of X."""
        self._fitted()
        X, exog = self._plain(X, exog)
        rows, y = self._rows("X", X, 1), self._by_name("y", y)
        return one_step_score(partial(self.predict, exog=exog), rows, y, sample_weight)

    @property
    def coef_(self) -> Array:
        """The readout's weights, (outputs, features), from scaled inputs to scaled outputs."""
        return self._readout()[0]

    @property
    def intercept_(self) -> Array:
        return self._readout()[1]

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        """The names of the columns of `coef_`."""
        inputs = self._input_names(input_features)
        return np.array([name for block in self.blocks_ for name in block._names(inputs)], object)

    @property
    def blocks_(self) -> list[Block]:
        return self._fitted().blocks

    @property
    def ridge_alpha_(self) -> float:
        return self._fitted().ridge

    @property
    def noise_(self) -> float:
        return self._fitted().noise

    @property
    def washout_(self) -> int:
        return self._fitted().washout

    @property
    def fenced_(self) -> bool:
        return self._fitted().fenced

    @property
    def solver_(self) -> str:
        self._fitted()
        return "qr" if self._training.moments.factored else "cholesky"

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = False
        tags.target_tags.multi_output = True
        tags.input_tags.three_d_array = True
        return tags

    def _designs(self, examples: Examples) -> list[list[Block]]:
        """Lists of blocks to choose from; just one if the ridge is fixed."""
        raise NotImplementedError

    def _options(self) -> Options:
        return Options()

    def _describe(self, network: Network) -> dict[str, Any]:
        """The settings of one trial, for `tuning_`."""
        return {"ridge_alpha": network.ridge, "noise": network.noise, "washout": network.washout}

    def _start(self, X: Any, y: Any, exog: Any, forgetting: float, whole: bool) -> Self:
        threads, tuned = thread_count(self.n_jobs), is_auto(self.ridge_alpha)
        rows, drivers, layout = self._read(X, exog) if y is None else (X, exog, None)
        examples = _read_examples(rows, y, drivers, whole, threads)
        networks = self._networks(examples, whole or tuned, tuned)

        def fit(network: Network) -> Training:
            return self._train(network, examples, None, forgetting, threads)

        if tuned:
            network, training, trials = tune(networks, is_auto(self.noise), fit, examples, threads)
            tuning = [self._describe(trial.network) | {"error": trial.error} for trial in trials]
        else:
            network, training, tuning = networks[0], fit(networks[0]), []
        if whole:
            training.fit(network, threads)

        check_columns(self, None if layout else X, reset=True)
        self._network, self._training, self._step = network, training, None
        self._had_y, self._flat = y is not None, examples.flat
        # A frame's dates and ids are not regressors.
        regressors = (
            [n for n in layout.exog_names if isinstance(n, str)] if layout else names_of(exog)
        )
        self._columns = {"y": names_of(y), "exog": regressors}
        self.__dict__.pop("report_", None)
        self.n_features_in_, self.tuning_ = network.channels, tuning
        data = examples.data
        self._remember(layout, None if data.targets else data.rows[-1], data.exog and data.exog[-1])
        return self

    def _networks(self, examples: Examples, complete: bool, tuned: bool) -> list[Network]:
        """One for each design. Unless the rows are `complete`, more may come in later chunks."""
        channels, inputs = examples.data.rows[0].shape[1], examples.inputs.shape[1]
        clip, standardize, intercept, increments = self._options()
        increments = increments and not examples.data.targets
        ridge = 0.0 if tuned else check_real("ridge_alpha", self.ridge_alpha)
        noise = 0.0 if is_auto(self.noise) else check_real("noise", self.noise, 0, 10)
        units = units_of(examples, self.input_stats, standardize, intercept)
        bounds = bounds_of(self.output_bounds, examples)
        settings = (
            channels,
            *units,
            bounds,
            clip,
            standardize,
            intercept,
            increments,
            ridge,
            noise,
        )

        networks = []
        for design in self._designs(examples):
            network = Network(_prepared(design, inputs, examples.outputs.shape[1]), *settings)
            network.washout = self._washout(network, examples.lengths, complete)
            if complete or examples.several:
                _check_lengths(examples.lengths, network.washout, tuned)
            networks.append(network)
        return networks

    def _washout(self, network: Network, lengths: list[int], complete: bool) -> int:
        if not is_auto(self.washout):
            return max(check_int("washout", self.washout, 0), network.warmup_length)
        washout = min(network.kernel.memory, _LONGEST_WASHOUT)
        if complete:
            ordered = sorted(lengths)
            washout = min(washout, ordered[len(ordered) // 2] // 5, ordered[0] // 2)
        return max(washout, network.warmup_length)

    def _train(
        self,
        network: Network,
        examples: Examples,
        before: Training | None,
        forgetting: float,
        threads: int,
    ) -> Training:
        rows = sum(examples.lengths)
        factored = needs_qr(network.ridge, rows)
        if chunks := getattr(examples, "chunks", None):
            from ..engine import distributed

            return distributed.train(network, examples, chunks, factored)
        with Progress("fit", rows, self.progress) as report:
            return train(network, examples, before, factored, forgetting, threads, report)

    def _check_matches(self, examples: Examples) -> None:
        network = self._network
        check_channels("X", examples.data.rows[0].shape[1], network.channels, self)
        if examples.inputs.shape[1] != network.input_units.shape[1]:
            raise ValueError(f"the model was fitted with {network.regressors} columns of exog")
        if examples.outputs.shape[1] != network.output_units.shape[1]:
            count = network.output_units.shape[1] - network.channels
            raise ValueError(
                f"y must have {count} columns, as in the first chunk"
                if count
                else "y must be the next row of X, or None, as in the first chunk"
            )
        if examples.several:
            _check_lengths(examples.lengths, network.washout, tuned=False)

    def _readout(self) -> tuple[Array, Array]:
        network = self._fitted()
        weights, intercept = self._training.fit(network, thread_count(self.n_jobs))
        return weights[network.shown], intercept[network.shown]

    def _input_names(self, given: Any) -> list[str]:
        network = self._fitted()
        if given is None:
            given = self._layout.names if self._layout else getattr(self, "feature_names_in_", [])
            if len(given) != network.channels or not all(isinstance(name, str) for name in given):
                given = [f"x{i}" for i in range(network.channels)]
        if len(given) != network.channels:
            raise ValueError(f"input_features must hold {network.channels} names, got {len(given)}")
        return [*map(str, given), *(f"exog{i}" for i in range(network.regressors))]


def _read_examples(X: Any, y: Any, exog: Any, whole: bool, threads: int) -> Examples:
    check_time_order(X)
    if whole and is_dask(X):
        from ..engine import distributed

        return distributed.read(X, y, exog)
    examples = Examples.read(X, y, exog, threads)
    # A first chunk at rest cannot show whether y is the next row.
    if y is not None and not whole and not examples.inputs[1].any():
        return Examples.read(X, y, exog, threads, separate=True)
    return examples


def _prepared(design: list[Block], inputs: int, outputs: int) -> list[Block]:
    """The blocks, ready for use. They are measured before any is built."""
    size = outputs
    for block in design:
        size += block._size(inputs)
    if size > _MAX_FEATURES:
        raise ValueError(
            f"{size - outputs:,} features would need {8 * size**2:,} bytes for their Gram matrix; "
            f"the limit is {_MAX_FEATURES:,} features and outputs"
        )
    return [block.prepared(inputs) for block in design]


def _check_lengths(lengths: list[int], washout: int, tuned: bool) -> None:
    need = (washout + 2) * 5 // 4 + 1 if tuned else washout + 2  # tuning holds a fifth out
    need, shortest = max(need, -(-_MIN_ROWS // len(lengths))), min(lengths)
    if shortest < need:
        which = "X" if len(lengths) == 1 else f"sequence {lengths.index(shortest)} of X"
        why = f" with a washout of {washout}" if washout > 1 else ""
        raise ValueError(f"{which} has {shortest} sample rows, but at least {need} are needed{why}")
