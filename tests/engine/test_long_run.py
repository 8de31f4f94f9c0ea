"""Long runs keep the data's statistics, or say that they do not."""

import numpy as np
import pytest

import echocast as ec
from echocast.engine import tuning
from echocast.engine.core import Engine
from echocast.engine.holdout import Holdout, Trial
from echocast.metrics import statistics_distance
from echocast.sequences import Sequences

WAVE = np.sin(np.arange(4000) / 3)


def test_distances_worked_by_hand():
    assert statistics_distance(WAVE, WAVE[17:2500]) < 0.02  # out of step, and shorter
    assert statistics_distance(WAVE, WAVE + 0.5 * WAVE.std()) == pytest.approx(0.5, abs=0.01)
    assert statistics_distance(WAVE, WAVE / 2) == pytest.approx(0.5)
    assert statistics_distance(WAVE, 0 * WAVE) == pytest.approx(1)
    faster = np.sin(np.arange(4000.0))  # the same values, and no frequency in common
    assert statistics_distance(WAVE, faster) == pytest.approx(2**0.5, abs=0.01)


def test_runs_of_one_system_are_close_in_any_units(lorenz):
    distance = statistics_distance(lorenz[:4000], lorenz[4000:])
    assert distance < 0.2
    for unit in 1e-200, 1e200:
        assert statistics_distance(unit * lorenz[:4000], unit * lorenz[4000:]) == pytest.approx(
            distance
        )


def test_short_or_constant_series_have_no_distance():
    with pytest.raises(ValueError, match="128"):
        statistics_distance(WAVE, WAVE[:100])
    with pytest.raises(ValueError, match="constant"):
        statistics_distance(np.ones(200), WAVE)


@pytest.mark.parametrize("training", [True, False])
def test_a_long_forecast_at_a_fixed_point_is_reported(training, tmp_path):
    ec.NGRC().fit(WAVE[:1500]).save(tmp_path / "model", training=training)
    model = ec.load(tmp_path / "model")
    assert statistics_distance(WAVE, model.forecast(5000)) < 0.05
    with pytest.warns(ec.DivergenceWarning, match="long-run statistics"):
        model.forecast(5000, history=np.zeros(5))


def test_noise_may_settle_at_its_mean():
    assert abs(ec.NGRC().fit(np.random.default_rng(0).normal(size=2000)).forecast(5000)[-1]) < 0.2


def test_of_two_close_trials_the_one_that_keeps_the_statistics_wins():
    data = Sequences.read("X", WAVE[:1500], 1)
    network = ec.NGRC(p=1, ridge_alpha=1).fit(WAVE[:1500])._engine.network
    fading, lasting = (network.with_settings(ridge=ridge) for ridge in (10, 1e-6))

    def chosen(error):
        trials = [Trial(fading, 0.01, 0.01), Trial(lasting, error, 0.01)]
        return tuning._steadiest(trials, lambda own: Engine.fit(own, data, 1), Holdout(data), 1)

    assert chosen(0.012).network.ridge == lasting.ridge
    assert chosen(0.1).network.ridge == fading.ridge
