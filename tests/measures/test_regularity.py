"""Sample and permutation entropy against plain NumPy, analytic values and antropy."""

import math

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from scipy.spatial.distance import pdist

from echocast import datasets
from echocast.measures import permutation_entropy, sample_entropy

BOTH = pytest.mark.parametrize("entropy", [sample_entropy, permutation_entropy])


def noise(rows):
    return np.random.default_rng(0).standard_normal(rows)


def windows(x, dim, lag):
    return sliding_window_view(x, (dim - 1) * lag + 1)[:, ::lag]


@pytest.mark.parametrize("strict", [True, False])
@pytest.mark.parametrize(("dim", "lag"), [(1, 1), (2, 1), (3, 4)])
@pytest.mark.parametrize("step", [1, 0.1])
def test_sample_entropy_with_distances_at_the_tolerance(step, dim, lag, strict):
    x, within = (2 * noise(700)).round() * step, np.less if strict else np.less_equal
    long = windows(x, dim + 1, lag)
    a, b = (within(pdist(v, "chebyshev"), 2 * step).sum() for v in (long, long[:, :-1]))
    found = sample_entropy(x, dim=dim, lag=lag, tolerance=2 * step, strict=strict)
    assert found.value == pytest.approx(-math.log(a / b), rel=1e-12)


@pytest.mark.parametrize("rows", [70, 9001])
@pytest.mark.parametrize(("dim", "lag"), [(2, 1), (3, 1), (4, 7), (5, 2), (8, 1), (20, 3)])
def test_permutation_entropy_with_ties(dim, lag, rows):
    x = noise(rows).cumsum().round()
    ranks = windows(x, dim, lag).argsort(kind="stable").argsort()
    shares = np.unique(ranks, axis=0, return_counts=True)[1] / len(ranks)
    found = permutation_entropy(x, dim=dim, lag=lag)
    np.testing.assert_allclose(found.curve.y, shares)
    assert found.value == pytest.approx(-shares @ np.log2(shares))


@pytest.mark.parametrize("rows", [200, 4999, 5000])
def test_both_equal_antropy(rows):
    antropy = pytest.importorskip("antropy")
    for x, tolerance in [(datasets.henon(rows)[:, 0], None), ((3 * noise(rows)).round(), 1.0)]:
        theirs = antropy.sample_entropy(x.copy(), tolerance=tolerance)
        assert sample_entropy(x, tolerance=tolerance).value == pytest.approx(theirs, rel=1e-12)
        for dim in range(2, 8):
            ours = permutation_entropy(x, dim=dim, lag=2, normalize=True).value
            assert ours == pytest.approx(antropy.perm_entropy(x, dim, 2, True), rel=1e-12)


def test_analytic_values():
    x = noise(50_000)
    assert sample_entropy(x).value == pytest.approx(-math.log(math.erf(0.1)), abs=0.01)
    assert permutation_entropy(x, dim=4).value == pytest.approx(math.log2(24), abs=0.002)
    assert sample_entropy(np.arange(300) % 3).value == 0
    rising = permutation_entropy(np.arange(50_000))
    assert (rising.value, rising.curve.y.tolist()) == (0, [1])


def test_too_few_matches_or_patterns_get_a_note():
    none, brief = (sample_entropy(x, tolerance=0.5) for x in (range(9), [0, 0, 1, 0, 0, 2, 3]))
    assert math.isnan(none.value)
    assert brief.value == math.inf
    assert all("too few" in e.note for e in (none, brief, permutation_entropy(noise(99), dim=6)))


@BOTH
def test_units_layouts_and_channels(entropy):
    x = (100 * noise(600)).round()
    expected = entropy(x).value
    strided = np.repeat(x, 2)[::2]
    strided.flags.writeable = False
    for same in (x + 1e9, x * 1e-300, x * 1e300, x.astype(np.int16), list(x), strided):
        assert entropy(same).value == expected
    table = np.column_stack([x, np.ones(600), x.cumsum()])
    assert entropy(table).value == pytest.approx((expected + entropy(x.cumsum()).value) / 2)


@BOTH
def test_bad_input_is_refused(entropy):
    for x, options, cause in [
        (np.full(100, 5.0), {}, "constant"),
        (np.r_[noise(50), np.nan], {}, "NaN at row 50"),
        (noise(5), {}, "at least 7"),
        (noise(500), {"dim": 101}, "dim"),
        (noise(500), {"lag": 10**15}, "rows"),
    ]:
        with pytest.raises(ValueError, match=cause):
            entropy(x, **options)
