"""What a measure returns: a number, how far to trust it, and the curve behind it."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .._checks import Array

STRETCHES = 8
"""A series is cut into this many, whose scatter gives an uncertainty."""


@dataclass(frozen=True, eq=False)
class Curve:
    """The points behind an `Estimate`.

    Attributes
    ----------
    x, y : ndarray
        Their coordinates.
    x_label, y_label : str
        What those measure.
    fitted : slice or None
        The points from which the value was read.

    Examples
    --------
    >>> import echocast as ec
    >>> curve = ec.measures.embedding_delay(ec.datasets.mso(2000, 1)).curve
    >>> curve.x_label, curve.y_label
    ('lag', 'autocorrelation')
    """

    x: Array
    y: Array
    x_label: str
    y_label: str
    fitted: slice | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Estimate:
    """A measured value, how far to trust it, and how it was found.

    Attributes
    ----------
    name : str
        Of the measure.
    value : float
        NaN if the series does not define it.
    uncertainty : float
        About one standard error; NaN if unknown.
    curve : Curve
        The points behind the value.
    settings : dict
        Those used, whether given or chosen.
    note : str
        Empty unless something limits the value, such as a curve with no scaling region.

    Examples
    --------
    >>> import echocast as ec
    >>> estimate = ec.measures.block_entropy(ec.datasets.logistic(5000), bins=2)
    >>> round(float(estimate), 1), estimate.settings["bins"]
    (0.7, 2)
    """

    name: str
    value: float
    uncertainty: float
    curve: Curve
    settings: dict[str, Any] = field(default_factory=dict)
    note: str = ""

    @property
    def fit_range(self) -> tuple[float, float] | None:
        """The first and last `curve.x` of the fitted stretch, or None if there is none."""
        if self.curve.fitted is None:
            return None
        first, last = self.curve.x[self.curve.fitted][[0, -1]]
        return float(first), float(last)

    def __float__(self) -> float:
        return float(self.value)

    def __repr__(self) -> str:
        return f"{self.name}: {self.summary()}"

    def summary(self) -> str:
        """The value, its uncertainty and the note, as one line.

        Returns
        -------
        str
            Such as "0.42 +/- 0.01".
        """
        text = "undefined" if math.isnan(self.value) else f"{self.value:.4g}"
        if self.uncertainty > 0:
            text += f" +/- {self.uncertainty:.2g}"
        return f"{text} ({self.note})" if self.note else text

    def plot(self, ax: Any = None) -> Any:
        """Draws the curve, and marks the points from which the value was read.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw. None makes a new figure.

        Returns
        -------
        matplotlib.axes.Axes
            The axes that were drawn on.
        """
        if ax is None:
            from matplotlib import pyplot

            ax = pyplot.subplots()[1]
        curve = self.curve
        ax.plot(curve.x, curve.y, marker="." if len(curve.x) <= 100 else None)
        if curve.fitted is not None:
            ax.plot(curve.x[curve.fitted], curve.y[curve.fitted], "o-", ms=4, label="fitted")
            ax.legend()
        ax.set(xlabel=curve.x_label, ylabel=curve.y_label)
        ax.set_title(repr(self), wrap=True)
        return ax


def slope(x: Array, y: Array) -> Any:
    """The least-squares slope of `y`, or of each of its rows, against `x`."""
    centred, level = x - x.sum() / len(x), y.sum(axis=-1, keepdims=True) / len(x)
    return ((y - level) * centred).sum(axis=-1) / (centred**2).sum()


def standard_error(values: Array) -> float:
    """Of the mean of independent values."""
    return float(np.std(values, ddof=1) / math.sqrt(len(values))) if len(values) > 1 else math.nan
