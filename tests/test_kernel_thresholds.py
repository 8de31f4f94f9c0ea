"""Each threshold of the engine's kernels, on input that lies to either side of it."""

import numpy as np
import pytest
from scipy import sparse

from echocast._kernels import engine, features, readout, rows

VARIED = np.random.default_rng(0).normal(size=(200_000, 1))


def linear_network(channels, standardize=False):
    """Its features are its inputs, and nothing is scaled or bounded."""
    block = features.Monomials(channels, 1, 1, 2, 1, False, True)
    scaling, bounds = (np.repeat(two, channels, 1) for two in ([[0], [1]], [[-np.inf], [np.inf]]))
    return engine.Network(
        [block], channels, scaling, scaling, bounds, np.inf, standardize, True, False
    )


def weights(scatter, mean=0.0, ridge=0.0, factored=False, standardize=False):
    """Those of the first output, from the moments of one sample's weight."""
    size = len(scatter)
    moments = factored, 1.0, np.full(size, mean), np.array(scatter, float)
    return linear_network(size // 2, standardize).solve(moments, [ridge], 1)[0][0][0]


def is_replay(training, given):
    return rows.replays(rows.openings([training]), given)


@pytest.mark.parametrize(
    ("trained", "given", "expected"),
    [(5, 20, False), (6, 6, True), (7, 20, True), (7, 6, False), (50, 7, False), (50, 8, True)],
)
def test_a_replay_needs_eight_rows_or_all_of_six(trained, given, expected):
    assert is_replay(VARIED[:trained], VARIED[:given]) == expected


def test_a_replay_is_judged_on_the_opening_alone():
    assert is_replay(VARIED[:50], np.r_[VARIED[:32], VARIED[:5]])
    assert not is_replay(VARIED[:50], np.r_[VARIED[:31], VARIED[:5]])


@pytest.mark.parametrize(("changes", "expected"), [(3, False), (4, True)])
def test_an_opening_at_rest_is_no_replay(changes, expected):
    series = np.r_[np.minimum(np.arange(32.0), changes)[:, None], VARIED[:20]]
    assert is_replay(series, series) == expected


@pytest.mark.parametrize("period", [20, 50, 150_000])
@pytest.mark.parametrize(("again", "expected"), [(7, True), (8, False), (20, False), (99, False)])
def test_an_opening_that_comes_round_again_is_no_replay(period, again, expected):
    series = np.resize(VARIED[:period], (period + again, 1))
    assert is_replay(series, series) == expected


def test_a_series_that_starts_and_ends_at_rest_is_replayed():
    series = np.pad(VARIED[:50], [(10, 10), (0, 0)])
    assert is_replay(series, series)


def test_the_middle_of_a_long_series_is_not_searched():
    series = np.r_[VARIED[:100_000], VARIED[:32], VARIED[100_000:]]
    assert is_replay(series, series)


@pytest.mark.parametrize("place", [0, 4095, 4096, 8998])
def test_one_wrong_target_anywhere_is_not_the_next_row(place):
    later = VARIED[1:9001].copy()
    assert rows.is_next(VARIED[:9000], later)
    later[place] += 1
    assert not rows.is_next(VARIED[:9000], later)


def test_ctrl_c_stops_the_search_for_next_rows(python):
    # The search would run for days, and the timer's thread needs the GIL.
    script = """
import os, signal, threading, numpy as np
from echocast._kernels import rows
endless = np.broadcast_to(1.0, (10**15, 1))
try:
    threading.Timer(0.1, os.kill, [os.getpid(), signal.SIGINT]).start()
    rows.is_next(endless, endless)
except KeyboardInterrupt:
    print("stopped")"""
    assert python(script) == "stopped"


@pytest.mark.parametrize(
    ("seen", "run"),
    [([0, 1], [2.99, -1.99, 3.01]), ([5, 5], [5 + 1e-12, 5 - 1e-12, 5 + 1e-10])],
)
def test_a_plausible_run_stays_within_two_widths_or_rounding(seen, run):
    assert rows.steps_near(np.reshape(run, (1, -1, 1)), np.reshape(seen, (-1, 1))) == [2]


def test_a_constant_has_a_summary():
    assert rows.summarise([np.full((9, 1), 3.0)], np.inf, 1).ravel().tolist() == [3, 0, 3, 3]


def test_a_seam_allows_rounding_and_no_more():
    state = np.array([100.0, 0.0])
    assert engine.seam_holds(state + 1e-11, state)
    assert not engine.seam_holds(state + 1e-10, state)


def test_a_step_refuses_a_row_whose_features_might_overflow():
    fit = np.ones((1, 1)), np.zeros(1)
    stepper = linear_network(1).stepper(fit, np.zeros(0), np.zeros((1, 1)), True)
    assert stepper.step(1e29) == 1e29
    assert stepper.step(1e31) is None


def test_a_closed_loop_keeps_to_the_bounds_that_it_is_given():
    doubling, start = (np.full((1, 1), 2.0), np.zeros(1)), (np.zeros((1, 0)), np.ones((1, 1)))
    run = linear_network(1).generate([doubling], np.array([[0.0], [5.0]]), *start, [], 4, 1)
    assert run.ravel().tolist() == [2, 4, 5, 5]
    with pytest.raises(ValueError, match="bounds do not match"):
        linear_network(1).generate([doubling], np.zeros((2, 3)), *start, [], 4, 1)


@pytest.mark.parametrize(
    ("mean", "spread", "used"), [(1, 1e-13, 1), (1, 1e-15, 0), (0, 1e-130, 1), (0, 1e-160, 0)]
)
def test_a_feature_that_barely_varies_is_left_out(mean, spread, used):
    scatter = [[spread**2, spread], [0, 1]]
    assert weights(scatter, mean, standardize=True) * spread == pytest.approx([used])


def test_features_that_differ_by_rounding_share_their_weight():
    gram, factor = np.zeros((2, 4, 4))
    gram[:2, :3] = [[1, 1, 1], [0, 1 + 2e-16, 1 + 1e-15]]
    factor[:2, :3] = [[1, 1, 1], [0, 1e-17, 1e-16]]
    assert weights(gram) == pytest.approx([0.5, 0.5])
    assert weights(factor, ridge=1e-36, factored=True) == pytest.approx([0.5, 0.5])


def test_a_variable_that_underflows_spoils_no_other():
    empty, tiny = np.zeros((2, 2)), np.array([[1e-161, 1], [0, 1]])
    factor = readout.merged(*((True, 1.0, np.zeros(2), each) for each in (empty, tiny)))[3]
    assert np.sum(factor[:, 1] ** 2) == pytest.approx(2, rel=1e-12)


def spectral_radius(matrix):
    links = sparse.csr_array(matrix)
    return features.spectral_radius(links.indptr, links.indices, links.data)


def test_a_spectral_radius_is_exact_or_settled_or_not_given():
    assert spectral_radius(0.5 * np.eye(50)) == pytest.approx(0.5, rel=1e-12)
    assert spectral_radius(np.diag(np.linspace(0.9, 1, 200))) == pytest.approx(1, rel=1e-6)
    assert np.isnan(spectral_radius(np.roll(np.eye(50), 1, axis=0)))
