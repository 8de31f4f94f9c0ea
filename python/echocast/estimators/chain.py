"""Feature blocks in layers, as one transformer."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from ..features import ChainBlock
from .transformers import Transformer, check_blocks

_MAX_FEATURES = 1 << 21  # as for one block; a layer's size may be a power of that of the one before


@dataclass(eq=False, repr=False)
class Chain(Transformer):
    """Blocks in layers: the first reads the input, and each other one the layer before it.

    The features are those of all layers in turn. A chain is itself a block, for a `FeatureModel`
    or another chain.

    Parameters
    ----------
    blocks : list of transformers
        The layers, at least one, such as `[Reservoir(100), Reservoir(100, leaking_rate=0.3)]`.
    dtype : {"float64", "float32"}, default="float64"
        The precision and the type of the features. Inside a model or a `Chain`, the outer `dtype`
        holds.
    n_jobs : int, optional
        The number of threads of `transform`. None uses the cores that the process may use.

    Attributes
    ----------
    blocks_ : list of transformers
        The layers, fitted.
    n_features_in_ : int
        The number of channels seen in `fit`.
    feature_names_in_ : ndarray of str
        The column names of X, if it had any.

    Examples
    --------
    >>> import echocast as ec
    >>> chain = ec.Chain([ec.Reservoir(20), ec.Reservoir(10)]).fit(ec.datasets.henon(100))
    >>> chain.blocks_[1].W_in_.shape  # 10 units read the 20 before them
    (10, 20)

    The first layer gives x and x^2, and the second those two and their products:

    >>> ec.Chain([ec.Polynomial(2), ec.Polynomial(2)]).fit_transform([2.0]).tolist()
    [[2.0, 4.0, 2.0, 4.0, 4.0, 8.0, 16.0]]
    """

    blocks: Sequence[Transformer] = ()
    dtype: Any = field(default="float64", kw_only=True)
    n_jobs: int | None = field(default=None, kw_only=True)

    @property
    def blocks_(self) -> list[Transformer]:
        block: Any = self._block
        pairs = zip(self._arguments()["blocks"], block.layers, strict=True)
        return [each._holding(layer) for each, layer in pairs]

    def _size(self, channels: int) -> int:
        return sum(self._widths(channels)[1:])

    def _build(self, channels: int) -> ChainBlock:
        pairs = zip(self._widths(channels), self.blocks, strict=False)
        return ChainBlock([each._build(inputs) for inputs, each in pairs])

    def _widths(self, channels: int) -> list[int]:
        """The number of channels, then that of each layer's features."""
        widths = [channels]
        for each in check_blocks(self.blocks):
            widths.append(each._size(widths[-1]))
            if (size := sum(widths[1:])) > _MAX_FEATURES:
                raise ValueError(f"the chain has {size:,} features; the limit is {_MAX_FEATURES:,}")
        return widths

    def _arguments(self) -> dict[str, Any]:
        """With copies of the layers, so that a fitted model does not follow later changes."""
        copies = [type(each)(**each._arguments()) for each in self.blocks]
        return super()._arguments() | {"blocks": copies}
