"""Makes a set of blocks as small as a given error allows."""

from collections.abc import Callable, Iterator

from .blocks import JordanBlock, count_states
from .problem import Fit, Problem

Moves = Callable[[Problem, Fit], Iterator[list[JordanBlock]]]
"""Yields simpler sets of blocks to try, the most promising first."""

TRIAL_STEPS = 20
"""A move that is any good shows it within this many steps of refinement."""


def shortest_prefix(problem: Problem, ordered: list[JordanBlock], limit: float) -> Fit | None:
    """Every prefix is checked, which is what the paper's binary search and audit arrive at."""
    return next((fit for fit in problem.prefixes(ordered) if fit.error <= limit), None)


def reduce_to(
    problem: Problem, blocks: list[JordanBlock], limit: float, refine: bool, prune: bool
) -> Fit:
    """The fewest blocks found with an error within `limit`, or else the best fit of them all."""
    fit = shortest_prefix(problem, problem.ranked(blocks), limit)
    if fit is None:
        fit = problem.refine(blocks, limit) if refine else problem.fit(blocks)
        if not fit.error <= limit:
            return fit
    if prune:
        rival = shortest_prefix(problem, problem.eliminated(blocks), limit) or fit
        fit = min(fit, rival, key=lambda each: count_states(each.blocks))
    while True:
        fit = problem.refine(fit.blocks) if refine else fit
        if not prune:
            return fit
        smaller = shortest_prefix(problem, problem.eliminated(fit.blocks), limit) or fit
        smaller = descend(problem, smaller, removals, lambda *_: limit, refine)
        if count_states(smaller.blocks) == count_states(fit.blocks):
            return fit
        fit = smaller


def descend(
    problem: Problem,
    fit: Fit,
    moves: Moves,
    allowed: Callable[[Fit, list[JordanBlock]], float],
    refine: bool = True,
) -> Fit:
    """Takes the first move whose error, once refined, is `allowed`, until there is none."""
    while True:
        for blocks in moves(problem, fit):
            goal = allowed(fit, blocks)
            trial = problem.refine(blocks, goal, TRIAL_STEPS * refine)
            if trial.error <= goal:
                fit = trial
                break
        else:
            return fit


def removals(problem: Problem, fit: Fit) -> Iterator[list[JordanBlock]]:
    """Without one of the two least important blocks, or with one chain a link shorter."""
    ranked = problem.ranked(fit.blocks)
    for i in reversed(range(problem.has_level, len(ranked))[-2:]):
        yield ranked[:i] + ranked[i + 1 :]
    for i, block in enumerate(ranked):
        if block.size > 1:
            yield [*ranked[:i], block._replace(size=block.size - 1), *ranked[i + 1 :]]
