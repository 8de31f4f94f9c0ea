"""What ESN, ESN-F, NG-RC and `FeatureModel` share: their arguments become candidate networks."""

import hashlib
import pickle
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator

from .._checks import Array, check_int, check_real, is_auto, is_single
from .._runtime import thread_count
from ..engine.core import Engine, check_lengths
from ..engine.holdout import HELD_OUT
from ..engine.kalman import is_plain_map
from ..engine.network import LONGEST_WASHOUT, Network
from ..engine.online import Learning, settled
from ..engine.readout import Readout
from ..engine.scaling import bounds_of, scalings_of, without_rounding
from ..engine.tuning import tune
from ..features import Block
from ..forecaster import Forecaster
from ..panel import Failures, Panel
from ..saving.archive import estimator_type
from ..sequences import Sequences
from . import online_learning
from .transformers import Transformer

_MIN_ROWS = 10
_MAX_FEATURES = 1 << 14  # 2 GiB for each Gram matrix
_MAX_PANEL_FEATURES = 1 << 25  # of all series together; their weights and states take about 1 GiB


class EngineModel(Forecaster, BaseEstimator):
    """The base of `ESN`, `EnhancedESN_FAN`, `NGRC` and `FeatureModel`.

    A subclass lists its candidate feature blocks in `_designs`. This class tunes and fits them.
    """

    _core_type = Engine

    ridge_alpha: float | str
    noise: float | str = 0.0
    washout: int | str = 0
    output_bounds: Any = None
    input_stats: Any
    dtype: Any = "float64"

    blocks_ = property(lambda self: transformers_of(self._engine.network))
    ridge_alpha_ = property(lambda self: self._engine.network.ridge)
    noise_ = property(lambda self: self._engine.network.noise)
    washout_ = property(lambda self: self._engine.network.washout)
    fenced_ = property(lambda self: self._engine.network.strays)
    solver_ = property(lambda self: "qr" if self._engine.readout.moments.factored else "cholesky")
    tuning_ = property(lambda self: self._engine.trials)

    @property
    def baseline_(self) -> dict[str, Any] | None:
        """The smoothing rates of the level, seasons and trend that the readout corrects, if any."""
        return baseline.describe() if (baseline := self._engine.network.baseline) else None

    @property
    def filter_(self) -> dict[str, Array] | None:
        """The noise that the Kalman filter assumes, if tuning chose one; otherwise None.

        `observation_noise` and `process_noise` (added at each row) each hold a standard deviation
        for each channel.
        """
        return self._engine.filter_noise()

    @property
    def coef_(self) -> Array:
        """The readout's weights, (outputs, features), from scaled inputs to scaled outputs."""
        engine = self._engine
        return engine.weights("predict", thread_count(self.n_jobs))[0][engine.network.shown]

    @property
    def intercept_(self) -> Array:
        """The readout's constant for each scaled output."""
        engine = self._engine
        return engine.weights("predict", thread_count(self.n_jobs))[1][engine.network.shown]

    def learn_online(self, X: Any, y: Any = None, forgetting: float = 1.0) -> Any:
        """Predicts each row, and then learns from it, by recursive least squares.

        A model that is not fitted tunes nothing, and takes its scaling from the first 100 rows
        after any constant start, unless it has `input_stats`. Until then, and in the washout, it
        predicts the last value.

        Parameters
        ----------
        X : array or frame of shape (rows,) or (rows, channels)
            The rows that follow those seen. One row may also be a number or, once the model has
            seen a row, a (channels,) array.
        y : array of shape (rows,) or (rows, outputs), optional
            Targets, row for row, if the model has them.
        forgetting : float in (0, 1], default=1.0
            Each row weighs this many times as much as the next. The ridge is not forgotten.

        Returns
        -------
        ndarray
            For each row, the prediction of its y or, without y, of the row itself, made before
            learning from it.

        Examples
        --------
        >>> import echocast as ec
        >>> series = ec.datasets.lorenz63(1000)
        >>> predictions = ec.ESN(50).learn_online(series, forgetting=0.999)
        >>> ec.metrics.nrmse(series[500:], predictions[500:]) < 0.01
        True
        """
        position: Any = self.__dict__.get("_position")
        # The kernel would read past the mask of a masked array.
        is_plain = type(X) is np.ndarray and (y is None or type(y) is np.ndarray)
        is_quick = is_plain and type(position) is Learning
        if is_quick and (out := position.learn_few(X, y, forgetting)) is not None:
            self._appended += len(out)
            is_flat = X.ndim == 1 if self._schema.targets is None else self._schema.flat
            return out[:, 0] if is_flat else out
        return online_learning.learn(self, X, y, forgetting)

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        if "_position" in state:  # copies must not share a kernel that learns in place
            state["_position"] = settled(state["_position"])
        return state

    def _to_state(self, training: bool) -> dict[str, Any] | None:
        state, opening = super()._to_state(training), self._opening
        return {"opening": opening} if state is None and opening else state

    def _from_state(self, state: dict[str, Any]) -> Self:
        if "opening" not in state:
            return super()._from_state(state)
        self._opening = state["opening"]
        return self

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        """The names of the columns of `coef_`.

        Parameters
        ----------
        input_features : list of str, optional
            A name for each channel. By default they are the column names seen in `fit`, or else
            "x0", "x1" and so on.

        Returns
        -------
        ndarray of str
            A name for each feature. Regressors are "exog0" and so on. With a `baseline_`, the
            inputs are its errors, such as "error(x0)".

        Examples
        --------
        >>> import echocast as ec
        >>> model = ec.NGRC(k=1, ridge_alpha=0).fit(ec.datasets.henon(100))
        >>> model.get_feature_names_out(["x", "y"]).tolist()
        ['x', 'y', 'x^2', 'x y', 'y^2']
        """
        blocks, inputs = self._engine.network.blocks, self._input_names(input_features)
        return np.array([name for block in blocks for name in block.names(inputs)], object)

    @property
    def _engine(self) -> Engine:
        return self._single().core

    def _designs(self, data: Sequences) -> list[list[Transformer]]:
        """The candidate designs, each a list of feature blocks; just one if the ridge is fixed."""
        raise NotImplementedError

    def _smaller_designs(self, data: Sequences, factor: int) -> list[list[Transformer]]:
        """The candidates with `factor` times fewer units, for a cheap first trial; or none."""
        return []

    def _spare_designs(self, data: Sequences) -> list[list[Transformer]]:
        """Further candidates, which tuning tries only on chaotic data with noise."""
        return []

    def _memoryless_designs(self, data: Sequences, input_scaling: float) -> list[list[Transformer]]:
        """Candidates that read the current row alone, to try with a Kalman filter."""
        return []

    def _options(self) -> dict[str, Any]:
        """The fields of `Network` that this model sets."""
        return {}

    def _fit_core(self, data: Sequences, threads: int, forgetting: float | None = None) -> Engine:
        """Tunes and fits one model. With `forgetting`, `data` is the first of several chunks."""
        tuned, whole = is_auto(self.ridge_alpha), forgetting is None
        data = without_rounding(data)
        networks = self._networks(self._designs(data), data, whole or tuned, tuned)

        def train(network: Network, rows: Sequences) -> Engine:
            return Engine.fit(network, rows, threads, forgetting or 1, self.progress)

        def smaller(factor: int) -> Network | None:
            designs = self._smaller_designs(data, factor)[:1]
            return self._networks(designs, data, True, True)[0] if designs else None

        def spares() -> list[Network]:
            return self._networks(self._spare_designs(data), data, True, True)

        def memoryless(input_scaling: float) -> Network | None:
            designs = self._memoryless_designs(data, input_scaling)
            found = filter(is_plain_map, self._networks(designs, data, True, True))
            return next((replace(network, increments=True) for network in found), None)

        if tuned:
            candidates = networks, smaller, spares, memoryless
            engine = tune(*candidates, is_auto(self.noise), train, data, threads)
        else:
            engine = train(networks[0], data)
        if whole:
            engine.weights("predict", threads)
        return engine

    def _check_panel(self, data: Sequences) -> None:
        inputs = data.channels + data.regressors
        size = max(sum(each._size(inputs) for each in own) for own in self._designs(data))
        if len(data) * size > _MAX_PANEL_FEATURES:
            raise ValueError(
                f"{len(data):,} series of {size:,} features each are past the limit of "
                f"{_MAX_PANEL_FEATURES:,} in all; use fewer features, or AutoForecaster"
            )

    def _fit_panel(self, data: Sequences, threads: int) -> tuple[Any, Failures]:
        """A panel only forecasts, so its members keep no statistics, and share equal blocks."""
        known: dict[bytes, Block] = {}

        def shared(block: Block) -> Block:
            return known.setdefault(hashlib.sha256(pickle.dumps(block)).digest(), block)

        def fit_one(series: Sequences, threads: int) -> Engine:
            engine = self._fit_core(series, threads)
            weights = {role: engine.weights(role, threads) for role in ("predict", "coarse")}
            network = replace(engine.network, blocks=list(map(shared, engine.network.blocks)))
            return engine.changed(network=network, readout=Readout(weights), trials=[])

        return Panel.fit(fit_one, data, threads)

    def _networks(
        self, designs: list[list[Transformer]], data: Sequences, complete: bool, tuned: bool
    ) -> list[Network]:
        """An untrained network for each design. Unless `complete`, more rows may come later."""
        options, lengths = self._options(), data.lengths
        if data.targets:
            options["increments"] = False
        options["single"] = is_single(self.dtype)
        options["ridge"] = 0.0 if tuned else check_real("ridge_alpha", self.ridge_alpha)
        options["noise"] = 0.0 if is_auto(self.noise) else check_real("noise", self.noise, 0, 10)
        flags = options.get("standardize", True), options.get("intercept", True)
        scalings = scalings_of(data, self.input_stats, *flags)
        inputs, outputs = scalings[0].shape[1], scalings[1].shape[1]
        bounds = bounds_of(self.output_bounds, data, outputs)

        networks = []
        for design in designs:
            check_features(design, inputs, outputs)
            blocks = [each._build(inputs) for each in design]
            network = Network(blocks, data.channels, *scalings, bounds, **options)
            network.design = [(type(each).__name__, each._arguments()) for each in design]
            if tuned and (data.targets or data.exog) and network.has_reservoir:
                # From zero, the bias would drown a weak input for as long as the memory lasts.
                (network.start,) = network.at_rest()
            network.washout = washout = self._washout(network, lengths, complete)
            if complete or data.several:
                need = (washout + 2) * HELD_OUT // (HELD_OUT - 1) + 1 if tuned else washout + 2
                check_lengths(lengths, max(need, -(-_MIN_ROWS // len(data))), washout)
            networks.append(network)
        return networks

    def _washout(self, network: Network, lengths: list[int], complete: bool) -> int:
        if not is_auto(self.washout):
            return max(check_int("washout", self.washout, 0), network.warmup_length)
        washout = min(network.kernel.memory, LONGEST_WASHOUT)
        if complete:  # at most a fifth of the usual sequence, and half of the shortest
            ordered = sorted(lengths)
            washout = min(washout, ordered[len(ordered) // 2] // 5, ordered[0] // 2)
        return max(washout, network.warmup_length)

    def _input_names(self, given: Any) -> list[str]:
        channels, schema = self._engine.network.channels, self._schema
        if given is None:
            given = schema.layout.names if schema.layout else getattr(self, "feature_names_in_", [])
            if len(given) != channels or not all(isinstance(name, str) for name in given):
                given = [f"x{i}" for i in range(channels)]
        if len(given) != channels:
            raise ValueError(f"input_features must hold {channels} names, got {len(given)}")
        names = [*map(str, given), *(f"exog{i}" for i in range(schema.regressors))]
        return [f"error({name})" for name in names] if self.baseline_ else names


def transformers_of(network: Network) -> list[Transformer]:
    pairs = zip(network.design, network.blocks, strict=True)
    return [estimator_type(name)(**own)._holding(block) for (name, own), block in pairs]


def check_features(design: list[Transformer], inputs: int, outputs: int) -> None:
    size = sum([each._size(inputs) for each in design], outputs)
    if size > _MAX_FEATURES:
        raise ValueError(
            f"{size - outputs:,} features would need {8 * size**2:,} bytes for their Gram matrix; "
            f"the limit is {_MAX_FEATURES:,} features and outputs"
        )
