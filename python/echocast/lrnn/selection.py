"""Finds the order of a series with no tolerance given, by an information criterion."""

import cmath
import math
from collections.abc import Iterator

import numpy as np

from .autoregression import RUNAWAY, Autoregression, autoregression
from .blocks import FIXED, FREE, LEVEL, UNDAMPED, JordanBlock, cluster, count_states, spectrum
from .problem import Fit, Problem, trajectory
from .reduction import TRIAL_STEPS, descend, removals
from .windows import WIDEST, Hankel

_FIRST_STAGE_ROWS, _STAGE_GROWTH = 2048, 8
"""Each stage leaves the frequencies precise enough for one this much longer to converge."""
_MOST_ADDITIONS = 12
"""A residual that goes on yielding modes is coloured noise, which an autoregression fits better."""
_LONGEST_TREND = 16
"""Polynomials of a higher degree approximate any smooth curve."""
_EXACT_TREND, _ROUNDING_MARGIN = 1e-18, 16
"""A trend whose mean squared error is this low leaves only rounding, which varies by the margin."""
_SLOW_BINS = 4
"""A peak this near an end of the spectrum has under two cycles, so it may be a real eigenvalue."""
_MERGE_DISTANCES = (3, 0.3, 0.03)
"""In radians over the whole series: modes that drift apart by less than pi look like one."""
_BARELY_DAMPED = 3
"""A mode that changes by less than e to this power over the series may be undamped."""
_SINGLE_PINS = 3
"""Each trial is a refinement, so only this many blocks are pinned on their own."""
_RUNAWAY_WEIGHT = 4
"""The cost of each state for each factor of e by which a forecast leaves the series' range."""
_CLOSE_FIT, _ERROR_LEAP = 1e-8, 1e10
"""Without a true mode, the mean squared error passes the first or grows by the second."""
_SAME_FORECAST = 1e-3
"""Forecasts that differ by less than this share do not hang on the block between them."""


def select(
    problem: Problem, distance: float, start: list[JordanBlock] | None
) -> Fit | Autoregression:
    """Blocks that explain the series up to white noise, or else an autoregression.

    A long series is searched on its first rows, then on eight times as many, and so on.
    """
    lengths = [problem.longest]
    while lengths[0] > _FIRST_STAGE_ROWS:
        lengths.insert(0, max(lengths[0] // _STAGE_GROWTH, _FIRST_STAGE_ROWS // 2))
    fit = None
    for rows in lengths:
        stage = problem.head(rows)
        fit = _start(stage, distance, start) if fit is None else stage.refine(fit.blocks)
        fit = _grow(stage, fit)
        rival = None if fit.error <= stage.rounding else autoregression(stage)
        # Simplifying saves at most the penalty, so a fit that loses without one is dropped now.
        if rival is None or stage.misfit(fit.error) < rival.cost:
            fit = simplify(stage, fit)
        loses = rival and rival.cost < stage.cost(fit) + _runaway_cost(stage, fit)
        if loses or not _growth_is_supported(stage, fit):
            return rival if rival and rows == problem.longest else autoregression(problem)
    assert fit
    return autoregression(problem) if _only_approximates(problem, fit) else fit


def cheapest_prefix(problem: Problem, blocks: list[JordanBlock]) -> Fit:
    return min(problem.prefixes(problem.eliminated(blocks)), key=problem.cost)


def simplify(problem: Problem, fit: Fit) -> Fit:
    """Drops, merges and pins refined blocks for as long as that lowers the cost."""
    simpler = cheapest_prefix(problem, fit.blocks)
    if len(simpler.blocks) < len(fit.blocks):
        fit = problem.refine(simpler.blocks)
    while (simpler := descend(problem, fit, _simplifications, problem.break_even)) is not fit:
        fit = problem.refine(simpler.blocks)
    return fit


def _start(problem: Problem, distance: float, blocks: list[JordanBlock] | None) -> Fit:
    # Rounding scatters a polynomial's repeated root too widely for clustering to find it.
    sizes = range(1, min(_LONGEST_TREND, problem.longest))
    trends = [problem.fit([LEVEL._replace(size=size)]) for size in sizes]
    # A smooth series can carry more rounding than its values suggest, left by cancellation.
    if trends[-1].error < _EXACT_TREND * problem.values:
        problem.rounding = max(problem.rounding, _ROUNDING_MARGIN * trends[-1].error)

    if blocks is not None:
        fit = problem.refine(cheapest_prefix(problem, blocks).blocks)
    else:
        fit = _hankel_fit(problem, distance, WIDEST // 2)
        if fit.error > problem.rounding and problem.longest > WIDEST:
            fit = min(fit, _hankel_fit(problem, distance, WIDEST), key=problem.cost)
    fit = descend(problem, cheapest_prefix(problem, fit.blocks), _merges, problem.break_even)
    return min(*trends, problem.refine(fit.blocks), key=problem.cost)


def _hankel_fit(problem: Problem, distance: float, widest: int) -> Fit:
    hankel = Hankel(problem, widest)
    return problem.refine(problem.base + hankel.blocks(hankel.order, distance))


def _grow(problem: Problem, fit: Fit) -> Fit:
    """Adds what the residual still holds: weak, slow or close modes that the start missed."""
    for _ in range(_MOST_ADDITIONS):
        if fit.error <= problem.rounding:
            break
        for blocks in _additions(problem, fit):
            goal = problem.break_even(fit, blocks)
            trial = problem.refine(blocks, goal, TRIAL_STEPS)
            if trial.error < goal:
                fit = problem.refine(trial.blocks)
                break
        else:
            break
    return fit


def _additions(problem: Problem, fit: Fit) -> Iterator[list[JordanBlock]]:
    from scipy import fft

    # More rows may show damping that fewer could not.
    level, others = fit.blocks[: problem.has_level], fit.blocks[problem.has_level :]
    if any(block.freedom != FREE for block in others):
        yield level + [block._replace(freedom=FREE) for block in others]
    size = fft.next_fast_len(2 * problem.longest, real=True)
    power = sum(
        (np.abs(fft.rfft(each, size, axis=0)) ** 2).sum(axis=1)
        for each in problem.residuals(fit.blocks)
    )
    peak = 1 + int(np.argmax(np.asarray(power)[1:-1]))
    slow = peak <= _SLOW_BINS
    if problem.has_level and slow:
        yield [fit.blocks[0]._replace(size=fit.blocks[0].size + 1), *fit.blocks[1:]]
    if slow or peak >= size // 2 - _SLOW_BINS // 2:
        decay = 1 - 2 / problem.longest
        yield [*fit.blocks, JordanBlock(complex(decay if slow else -decay))]
    for freedom in (UNDAMPED, FREE):
        yield [*fit.blocks, JordanBlock(cmath.exp(2j * math.pi * peak / size), 1, freedom)]


def _simplifications(problem: Problem, fit: Fit) -> Iterator[list[JordanBlock]]:
    yield from _merges(problem, fit)
    yield from removals(problem, fit)
    yield from _pins(problem, fit)


def _merges(problem: Problem, fit: Fit) -> Iterator[list[JordanBlock]]:
    """Close eigenvalues as one chain, which is how a repeated root shows in rounded data."""
    values, seen = spectrum(fit.blocks), {len(fit.blocks)}
    for distance in _MERGE_DISTANCES:
        blocks = cluster(values, distance / problem.longest)
        if len(blocks) in seen or count_states(blocks) != len(values):
            continue
        seen.add(len(blocks))
        unchanged = {(block.value, block.size): block for block in fit.blocks}
        blocks = [unchanged.get((block.value, block.size), block) for block in blocks]
        if problem.has_level:
            blocks[0] = LEVEL._replace(size=blocks[0].states)
        if problem.block_penalty(blocks) < problem.block_penalty(fit.blocks):
            yield blocks


def _pins(problem: Problem, fit: Fit) -> Iterator[list[JordanBlock]]:
    """Barely damped modes on the unit circle: all at once, then each alone."""
    pinned = {}
    for i, block in enumerate(fit.blocks):
        # A second block at 1 would repeat the level; merging tries that case.
        at_level = problem.has_level and block.parts == 1 and block.value.real > 0
        if block.freedom == FREE and not at_level and block.value:
            growth = abs(math.log(abs(block.value))) * problem.longest
            if growth < _BARELY_DAMPED:
                freedom = UNDAMPED if block.parts == 2 else FIXED
                pinned[i] = growth, JordanBlock(block.value / abs(block.value), block.size, freedom)
    order = sorted(pinned, key=lambda i: pinned[i][0])
    together = [order, order[: len(order) // 2]] if len(order) > _SINGLE_PINS else []
    for group in together + [[i] for i in order[:_SINGLE_PINS]]:
        yield [pinned[i][1] if i in group else block for i, block in enumerate(fit.blocks)]


def _runaway_cost(problem: Problem, fit: Fit) -> float:
    """Extra cost for blocks that would soon leave the series' range, by how far they would.

    Modes that grow or cancel fit the end of a noisy series closely, and forecast it badly.
    """
    reach = max(problem.reach(fit.blocks, problem.longest), 1)
    return _RUNAWAY_WEIGHT * max(count_states(fit.blocks), 2) * math.log(reach)


def _growth_is_supported(problem: Problem, fit: Fit) -> bool:
    """Whether growing modes stand above the noise in more rows than they have parameters.

    Any last k rows, an outlier among them, are fitted exactly by k modes that grow fast enough.
    """
    span = 0.5 * math.log(problem.values / max(fit.error, problem.rounding)) + 2
    rates = np.sort(np.log(np.maximum(np.abs(spectrum(fit.blocks)), 1)))[::-1]
    return bool(np.all(rates * (2 * np.arange(len(rates)) + 3) <= max(span, 0)))


def _only_approximates(problem: Problem, fit: Fit) -> bool:
    """Whether the forecast runs away on the strength of a block that the data hardly show.

    Modes approximate any smooth curve, such as an S or a bell, each adding a few digits. True
    modes end in a cliff instead: the error leaps without the last.
    """
    if len(fit.blocks) < 3 or problem.reach(fit.blocks, problem.longest) < RUNAWAY:
        return False
    fewer = problem.refine(problem.ranked(fit.blocks)[:-1])
    leaps = fewer.error > _ERROR_LEAP * max(fit.error, problem.rounding)
    if leaps or fewer.error > _CLOSE_FIT * problem.values:
        return False
    last = problem.sequences[-1]
    path, other = (trajectory(each.blocks, last, len(last), len(last)) for each in (fit, fewer))
    with np.errstate(invalid="ignore"):
        return not np.abs(path - other).max() < _SAME_FORECAST * np.abs(path).max()
