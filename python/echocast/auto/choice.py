"""What was chosen for a series, and why."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from .blends import Settings

if TYPE_CHECKING:
    from ..long.core import Readouts

KINDS = ("constant", "short", "intermittent", "noisy", "regular", "long")
"""In the order of `Kind` in cpp/include/echocast/auto/candidates.hpp."""

_MEMBERS = (
    "smoothed level",
    "mean rate",
    "theta line",
    "damped trend",
    "linear autoregression",
    "reservoirs",
)
_REASONS = {
    "constant": "every value is the same",
    "short": "under 12 rows are too few to train a readout",
    "intermittent": "at least 30% of the values are zero",
    "noisy": "under 200 rows cannot rank close methods, so they share the weight",
    "regular": "its past predicts it at least twice as closely as smoothing does",
    "long": "there are rows to spare, so errors on held-out rows set the weights",
    "chaotic": "nearby states part exponentially, and a closed loop won on held-out rows",
}


@dataclass(frozen=True)
class Choice:
    """The model of one channel of one series, in `AutoForecaster.choices_`. `str` puts it in words.

    Attributes
    ----------
    series : str
        The `unique_id` as text, the position in a list, or "y" for a single series.
    channel : str, int or None
        The column's name or number; None if there is only one.
    kind : str
        The class: "constant", "short", "intermittent", "noisy", "regular", "long" or "chaotic".
    rows : int
        The length of the series.
    seasons : dict of int to float
        Each season length, with the share of the variance about the local level that it explains.
    season_source : str
        Where the seasons came from: "given", "dates" or "spectrum".
    dropped_seasons : list of int
        Lengths that were given or suggested by the dates, but not used.
    log : bool
        Whether the logarithm of the values is forecast.
    log_evidence : float
        The log-likelihood by which a log scale beats a linear one; 0 if it was not measured.
    noise : float
        The least one-step squared error of any method, as a share of the series' variance.
    nonlinearity : float
        The one-step error of a linear autoregression over that of reservoirs; 1 if not measured.
    weights : dict of str to float
        The weight of each method. For a long series, they are means over the ranges of steps.
    root : bool
        Whether the square root of the values is forecast.
    known_inputs : tuple of str
        For a long series, the groups of known inputs whose effects are taken out first.
    calendar : str
        The effects of the calendar that are taken out first, in words.
    open_rows : int
        The last rows that break with the level, if they are too few to tell a blip from a shift.
    followed : float
        The share of that break which the forecast follows.

    Examples
    --------
    >>> import numpy as np
    >>> import echocast as ec
    >>> (choice,) = ec.AutoForecaster().fit(np.tile([10.0, 20.0, 30.0, 20.0], 12)).choices_
    >>> choice.rows, list(choice.seasons)
    (48, [4])
    """

    series: str
    channel: Any
    kind: str
    rows: int
    seasons: dict[int, float]
    season_source: str
    dropped_seasons: list[int]
    log: bool
    log_evidence: float
    noise: float
    nonlinearity: float
    weights: dict[str, float]
    root: bool = False
    known_inputs: tuple[str, ...] = ()
    calendar: str = ""
    open_rows: int = 0
    followed: float = 1.0

    @classmethod
    def of(
        cls, summary: Any, names: tuple[str, Any], rows: int, settings: Settings, chaotic: bool
    ) -> "Choice":
        """From a `Summary` record of the kernel.

        :meta private:
        """
        pairs = zip(summary["periods"].tolist(), summary["strengths"].tolist(), strict=True)
        seasons = {period: strength for period, strength in pairs if period and not chaotic}
        weights = zip(_MEMBERS, summary["weights"].tolist(), strict=True)
        return cls(
            *names,
            kind="chaotic" if chaotic else KINDS[summary["kind"]],
            rows=rows,
            **_season_fields(seasons, settings),
            log=bool(summary["log"]) and not chaotic,
            log_evidence=float(summary["log_evidence"]),
            noise=float(summary["noise"]),
            nonlinearity=float(summary["nonlinearity"]),
            weights={"closed-loop ESN": 1.0} if chaotic else {k: w for k, w in weights if w},
            open_rows=0 if chaotic else int(summary["open_rows"]),
            followed=1.0 if chaotic else float(summary["followed"]),
        )

    @classmethod
    def of_readouts(
        cls, core: "Readouts", channel: int, names: tuple[str, Any], settings: Settings
    ) -> "Choice":
        """From the readouts of a long series.

        :meta private:
        """
        own, known = core.channels[channel], core.known
        share = float(own.shares.mean())
        weights = {"profile readout": 1 - share, "lag readout": share}
        return cls(
            *names,
            kind="long",
            rows=core.rows,
            **_season_fields({p: strength for p, strength in own.seasons.strengths}, settings),
            log=bool(known and known.link.bend[channel]),
            log_evidence=0.0,
            noise=own.noise,
            nonlinearity=1.0,
            weights={member: weight for member, weight in weights.items() if weight},
            root=bool(core.roots[channel]),
            known_inputs=tuple(known.penalties) if known else (),
            open_rows=own.open_shock[0],
            followed=own.open_shock[1],
        )

    def __str__(self) -> str:
        name = self.series if self.channel is None else f"{self.series}, column {self.channel}"
        lines = [f"{name}: {self.rows:,} rows, class {self.kind} ({_REASONS[self.kind]})"]
        if self.kind not in ("constant", "chaotic"):
            lines += [f"seasons: {self._season_words()}", f"scale: {self._scale_words()}"]
        if self.calendar:
            lines.append(self.calendar)
        if self.followed < 1:
            lines.append(f"set aside: {open_shock_words(self.open_rows, self.followed)}")
        if self.known_inputs:
            lines.append(f"known inputs: {', '.join(self.known_inputs)}")
        if self.kind != "constant":
            share = f"{100 * self.noise:.2g}" if self.noise < 0.1 else f"{100 * self.noise:.0f}"
            rest = " that the known inputs leave" if self.known_inputs else ""
            lines.append(f"one-step error: {share}% of the variance{rest}")
        shares = (f"{member} {weight:.0%}" for member, weight in self.weights.items())
        return "\n  ".join([*lines, f"forecast: {', '.join(shares)}"])

    def _season_words(self) -> str:
        source = "as given" if self.season_source == "given" else f"from the {self.season_source}"
        used = [f"{period} (explains {share:.0%})" for period, share in self.seasons.items()]
        words = [f"{' and '.join(used)}, {source}" if used else "none"]
        for period in self.dropped_seasons:
            why = (
                "needs two whole cycles" if 2 * period > self.rows else "does not show in the data"
            )
            words.append(f"{period} {why}")
        return "; ".join(words)

    def _scale_words(self) -> str:
        if self.root:
            return "square root, as the values are never negative"
        if self.log and self.known_inputs:
            return "log, as the known inputs explain more on it"
        if self.log:
            return f"log, as changes grow with the level (log-likelihood +{self.log_evidence:.1f})"
        return "linear, as a log scale fits no better or does not apply"


def open_shock_words(rows: int, followed: float) -> str:
    last = "the last row breaks" if rows == 1 else f"the last {rows} rows break"
    return (
        f"{last} with the level, as an unfinished period would; "
        f"the forecast follows {followed:.0%} of the change, and the intervals cover all of it"
    )


def _season_fields(seasons: dict[int, float], settings: Settings) -> dict[str, Any]:
    found = "dates" if seasons.keys() & settings.periods else "spectrum"
    return {
        "seasons": seasons,
        "season_source": found if settings.detect else "given",
        "dropped_seasons": [period for period in settings.periods if period not in seasons],
    }
