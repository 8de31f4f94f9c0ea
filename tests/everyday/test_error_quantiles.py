"""The kernel that turns rolling-origin errors into quantiles, against analytic answers."""

import numpy as np
import pytest
from scipy.stats import norm

from echocast._kernels import intervals


def walk_quantiles(walks, probabilities, horizon):
    """From the errors of repeating the last value, at origins in the last third."""
    rows, steps = len(walks), min(horizon, len(walks) // 4)
    origins = np.unique(np.linspace(rows - rows // 3, rows - 1, 128).astype(int))[:, None]
    padded = np.pad(walks, ((0, steps), (0, 0)), constant_values=np.nan)
    errors = padded[origins + np.arange(steps)] - walks[origins - 1]
    return intervals.error_quantiles(errors, probabilities, horizon, rows // 3)


def quantiles(errors, probabilities, horizon, span=10**9):
    return intervals.error_quantiles(errors[..., None], probabilities, horizon, span)[..., 0]


def test_a_random_walk_has_the_analytic_quantiles():
    walks = np.random.default_rng(0).normal(size=(3000, 30)).cumsum(axis=0)
    probabilities = [0.025, 0.1, 0.5, 0.9, 0.975]
    expected = np.outer(norm.ppf(probabilities), np.arange(1, 21) ** 0.5)
    np.testing.assert_allclose(walk_quantiles(walks, probabilities, 20).mean(2), expected, rtol=0.1)


@pytest.mark.parametrize(("rows", "horizon"), [(20, 3), (40, 3), (120, 12), (100, 60)])
@pytest.mark.parametrize(("level", "slack"), [(0.8, 0.06), (0.95, 0.04)])
def test_coverage_on_short_walks(rows, horizon, level, slack):
    walks = np.random.default_rng(1).normal(size=(rows + horizon, 2000)).cumsum(axis=0)
    low, high = walk_quantiles(walks[:rows], [0.5 - level / 2, 0.5 + level / 2], horizon)
    moves = walks[rows:] - walks[rows - 1]
    assert np.mean((low <= moves) & (moves <= high)) == pytest.approx(level, abs=slack)


def test_a_constant_has_no_spread():
    assert not walk_quantiles(np.full((50, 1), 5.0), [0.01, 0.99], 30).any()


@pytest.mark.parametrize("unit", [1e-300, 1e300])
def test_quantiles_follow_the_units(unit):
    errors = np.random.default_rng(2).normal(size=(30, 4))
    np.testing.assert_allclose(
        quantiles(errors * unit, [0.9], 9) / unit, quantiles(errors, [0.9], 9)
    )


def test_missing_errors_may_lie_anywhere():
    errors = np.tile([1.0, 2, 3, 4, 5], (100, 1))
    errors[::3], errors[:, [0, 2]], errors[1, 1] = np.nan, np.nan, np.inf
    np.testing.assert_allclose(quantiles(errors, [0.9], 5), [[2, 2, 4, 4, 5]])


def test_widths_never_fall_and_grow_no_faster_than_the_step():
    falling = np.tile([[3.0, 1], [-3, -1]], (50, 1))
    np.testing.assert_allclose(quantiles(falling, [0.9], 2), [[3, 3]])
    np.testing.assert_allclose(
        quantiles(np.tile([1.0, 99], (99, 1)), [0.9], 4), [[1, 99, 148.5, 198]]
    )


def test_a_few_errors_are_taken_as_exponential():
    np.testing.assert_allclose(quantiles(np.ones((3, 1)), [0.95], 1), np.log(10))


def test_errors_from_a_few_rows_do_not_show_the_tail():
    errors = np.ones((20, 20))
    half, most = quantiles(errors, [0.75, 0.975], 1 + 20, span=20)[:, 0]
    assert most > 2 * half


def test_a_short_span_widens_an_interval_only_so_far():
    widths = quantiles(np.ones((50, 50)), [0.75], 50, span=4)[0]
    assert 1 < widths[0] < widths[-1] < 2


@pytest.mark.parametrize(
    ("errors", "probability", "horizon", "why"),
    [
        (np.full((3, 2), np.nan), 0.9, 2, "one finite error"),
        (np.ones((0, 2)), 0.9, 2, "one finite error"),
        (np.ones(3), 0.9, 2, "origins, steps, channels"),
        (np.ones((3, 2)), np.nan, 2, "between 0 and 1"),
        (np.ones((3, 2)), 0.9, 0, "at least 1"),
    ],
)
def test_bad_arguments_are_refused(errors, probability, horizon, why):
    with pytest.raises(ValueError, match=why):
        quantiles(errors, [probability], horizon)
