"""Finds the order of a series with no tolerance given, by an information criterion."""

import cmath
import math
from collections.abc import Iterator

import numpy as np

from .._checks import Array
from .autoregression import NOISE_LEVELS, Autoregression, autoregression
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
_HELD_OUT = 0.2
"""The share of the rows, at the end, on which a forecast is checked."""
_MOST_CHANGE = 1 / 3
"""A forecast that changes by more of its size without those rows is not fixed by the data."""
_LONGEST_PLAIN_TREND, _MOST_POLYNOMIAL_CHANGE = 3, 0.05
"""A trend of more states than a parabola's can bend to any curve, so its forecast must be surer."""
_MOST_ERROR = 0.25
"""Growth shows in those rows if it leaves this share of the squared error of their last value."""
_EXACT_ERROR = 1e-10
"""Modes that were found without those rows, and leave only this share, are the true ones."""
_FEWEST_STEPS = 50
"""Even a short series may be asked for this many."""
_CLOSE_FIT, _FLEXIBLE = 1e-6, 3
"""With a mean squared error below the first, noise explains no block. But so many free modes as the
second then keep the shape of rows that are taken away, so they are sought afresh."""


def select(
    problem: Problem, distance: float, start: list[JordanBlock] | None
) -> Fit | Autoregression:
    """Blocks that explain the series up to white noise, or else an autoregression."""
    for longest_trend in (_LONGEST_TREND, _LONGEST_PLAIN_TREND):
        found = _search(problem, distance, start, longest_trend)
        if isinstance(found, Autoregression) or _holds_without_last_rows(problem, found, distance):
            return found
        if not _is_polynomial(problem, found):  # which may have hidden the true modes
            break
    return _steadiest_autoregression(problem)


def _search(
    problem: Problem, distance: float, start: list[JordanBlock] | None, longest_trend: int
) -> Fit | Autoregression:
    """A long series is searched on its first rows, then on eight times as many, and so on."""
    lengths = [problem.longest]
    while lengths[0] > _FIRST_STAGE_ROWS:
        lengths.insert(0, max(lengths[0] // _STAGE_GROWTH, _FIRST_STAGE_ROWS // 2))
    fit = None
    for rows in lengths:
        stage = problem.head(rows)
        fit = (
            _start(stage, distance, start, longest_trend)
            if fit is None
            else stage.refine(fit.blocks)
        )
        fit = _grow(stage, fit)
        rival = None if fit.error <= stage.rounding else autoregression(stage)
        # Simplifying saves at most the penalty, so a fit that loses without one is dropped now.
        if rival is None or stage.misfit(fit.error) < rival.cost:
            fit = simplify(stage, fit)
        loses = rival and rival.cost < stage.cost(fit) + _runaway_cost(stage, fit)
        if loses or not _growth_is_supported(stage, fit):
            return rival if rival and rows == problem.longest else autoregression(problem)
    assert fit
    return fit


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


def _start(
    problem: Problem, distance: float, blocks: list[JordanBlock] | None, longest_trend: int
) -> Fit:
    # Rounding scatters a polynomial's repeated root too widely for clustering to find it.
    sizes = range(1, min(longest_trend, problem.longest))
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


def _holds_without_last_rows(problem: Problem, fit: Fit, distance: float) -> bool:
    """Whether the blocks, fitted without the last rows, foretell those and go on as before.

    Modes approximate any smooth curve, such as an S or a bell, but only where they were fitted.
    """
    level, others = fit.blocks[: problem.has_level], fit.blocks[problem.has_level :]
    slowest = math.pi * _SLOW_BINS / problem.longest
    repeat = (b.freedom != FREE and b.size == 1 and cmath.phase(b.value) > slowest for b in others)
    if count_states(level) <= 2 and all(repeat):  # a line, and waves that were seen to repeat
        return True
    steps = max(problem.longest, _FEWEST_STEPS)
    head = _without_last_rows(problem)
    if head.longest <= count_states(fit.blocks):
        return fit.error <= problem.rounding
    is_close = fit.error < _CLOSE_FIT * problem.values
    is_flexible = is_close and sum(block.freedom == FREE for block in others) >= _FLEXIBLE
    refit = (
        _search(head, distance, None, _LONGEST_TREND) if is_flexible else head.refine(fit.blocks)
    )

    series = max(problem.sequences, key=len)
    known, held = np.split(series, [head.longest])
    early, path = _forecast(refit, known, len(held) + steps), _forecast(fit, series, steps)
    with np.errstate(invalid="ignore", over="ignore"):
        size = np.maximum.accumulate(np.abs(path - series[-1]).max(axis=1)).clip(np.ptp(series))
        change = np.max(np.abs(early[len(held) :] - path).max(axis=1) / size)
        error, naive = (np.square(each - held).sum() for each in (early[: len(held)], known[-1]))
    if is_flexible and error < _EXACT_ERROR * naive:
        return True
    if size.max() <= np.ptp(series):  # it stays near the data
        return bool(change < _MOST_CHANGE)
    shows_growth = error <= _MOST_ERROR * naive
    if _is_polynomial(problem, fit):
        return bool(change < _MOST_POLYNOMIAL_CHANGE and (shows_growth or is_close))
    return bool(change < _MOST_CHANGE and shows_growth)


def _is_polynomial(problem: Problem, fit: Fit) -> bool:
    return problem.has_level and fit.blocks[0].size > _LONGEST_PLAIN_TREND


def _steadiest_autoregression(problem: Problem) -> Autoregression:
    """For a smooth curve: tamed by the noise level that foretells its last rows best."""
    head, series = _without_last_rows(problem), max(problem.sequences, key=len)
    known, held = np.split(series, [head.longest])
    models = (autoregression(head, [noise]) for noise in NOISE_LEVELS)
    errors = [np.square(_forecast(model, known, len(held)) - held).sum() for model in models]
    return autoregression(problem, NOISE_LEVELS[np.argmin(errors) :])


def _without_last_rows(problem: Problem) -> Problem:
    return problem.head(problem.longest - max(round(_HELD_OUT * problem.longest), 2))


def _forecast(model: Fit | Autoregression, series: Array, steps: int) -> Array:
    window = series[-model.window :] if isinstance(model, Autoregression) else series
    return trajectory(model.blocks, window, len(window), steps)
