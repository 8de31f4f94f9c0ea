"""How tuning ranks candidates. Each case is one that a threshold is there to get right."""

import numpy as np
import pytest

import echocast as ec
from echocast.engine.holdout import Trial, loop_errors, ranked, trends
from echocast.engine.readout import Readout
from echocast.engine.stability import limits_of

EXTENT = np.array([[-1.0], [1.0]])


def errors(squares, peaks=(0, 0), limits=None):
    """Of two candidates, whose first runs reach `peaks` at their last step."""
    squares = np.array([np.broadcast_to(own, (8, 256)) for own in squares], float)
    runs = np.zeros((*squares.shape, 1))
    runs[:, 0, -1, 0] = peaks
    return loop_errors(runs, squares, EXTENT, limits)[0]


def test_early_skill_beats_the_mean_on_a_long_horizon():
    skilful, mean = errors([np.where(np.arange(256) < 4, 0.01, 2), 1])
    assert skilful < mean


def test_a_run_that_leaves_the_range_ranks_last():
    accurate, poor = errors([1e-6, 3], peaks=(50, 0))
    assert poor < accurate


def test_needing_the_limits_costs_digits_but_not_all():
    limits = limits_of(EXTENT)
    slides, steady = errors([1e-10, 1e-9], peaks=(limits[1, 0], 0), limits=limits)
    assert steady < slides < 1e-6


def test_a_lost_run_within_the_limits_counts_no_more_than_one_out_of_step():
    once_lost = np.full((8, 256), 0.05)
    once_lost[0] = 1000  # of a spiky series, whose range is many standard deviations
    usually_good, mediocre = errors([once_lost, 0.5], limits=limits_of(EXTENT))
    assert usually_good < mediocre


def test_the_worst_origins_count_beside_the_usual_one():
    erratic = np.full((8, 256), 1e-4)
    erratic[0] = 1
    usually_better, reliable = errors([erratic, 1e-3])
    assert reliable < usually_better


def test_near_ties_go_to_the_larger_ridge(lorenz):
    network = ec.NGRC().fit(lorenz[:200])._engine.network
    small, large = (network.with_settings(ridge=ridge) for ridge in (1e-12, 1e-2))
    assert ranked([Trial(small, 1, 0), Trial(large, 1.01, 0)])[0].network is large
    assert ranked([Trial(small, 1, 0), Trial(large, 1.1, 0)])[0].network is small


@pytest.mark.parametrize(("growth", "expected"), [(0, False), (0.05, False), (1, True)])
def test_only_clear_new_records_are_a_trend(growth, expected):
    time = np.arange(500.0)
    assert trends((np.sin(time) * (1 + growth * time / 500))[:, None]) == expected


def test_tiny_ridges_are_tried_on_clean_data_alone_and_not_beside_noise(lorenz):
    def least(model, rows):
        return min(trial["ridge_alpha"] for trial in model.fit(rows).tuning_) / len(rows)

    rows = lorenz[:1000]
    assert least(ec.ESN(60), rows) < 1e-20
    assert least(ec.ESN(60), rows + np.random.default_rng(0).normal(size=rows.shape)) > 1e-13
    assert least(ec.ESN(60, noise=1e-4), rows) > 1e-19


def test_the_search_stops_at_an_exact_model():
    trials = ec.NGRC(k=1).fit(np.exp(-np.arange(200) / 50)).tuning_
    assert {trial["noise"] for trial in trials} == {0}


def test_the_readout_can_be_exchanged(lorenz):
    model = ec.NGRC(k=1, p=1, standardize=False, ridge_alpha=1e9).fit(lorenz[:500])
    design = np.column_stack([lorenz[:499], np.ones(499)])
    solution = np.linalg.lstsq(design, np.diff(lorenz[:500], axis=0))[0].T
    engine = model._engine.changed(readout=Readout({"predict": (solution[:, :3], solution[:, 3])}))
    expected = lorenz[499] + solution @ [*lorenz[499], 1]
    np.testing.assert_allclose(engine.generate(1, None, 1)[0, 0], expected)
