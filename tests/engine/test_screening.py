"""The first candidate is screened with a quarter of its units."""

import numpy as np
import pytest

import echocast as ec
from echocast.engine.holdout import Holdout

LORENZ = ec.datasets.lorenz63(2600, random_state=3)


@pytest.fixture
def tried(monkeypatch):
    """The units of each network that a search tries."""
    units, learn = [], Holdout._learn

    def spy(self, network, *arguments):
        units.append(len(network.blocks[0].bias))
        return learn(self, network, *arguments)

    monkeypatch.setattr(Holdout, "_learn", spy)
    return units


def test_an_exact_model_needs_one_trial_in_full(tried):
    assert ec.ESN(400).fit(LORENZ).tuning_[0]["error"] < 1e-7
    assert tried.count(400) == 1


def test_a_filter_that_wins_by_far_needs_none(tried):
    noisy = LORENZ + 0.1 * np.random.default_rng(0).normal(size=LORENZ.shape)
    assert ec.ESN(400).fit(noisy).filter_
    assert set(tried) == {100}


def test_given_settings_hold_in_the_screen():
    model = ec.ESN(400, 0.77, leaking_rate=0.6, noise=1e-5).fit(LORENZ[:, 0])
    shown = {(own["spectral_radius"], own["leaking_rate"], own["noise"]) for own in model.tuning_}
    assert shown == {(0.77, 0.6, 1e-5)}


@pytest.mark.parametrize(("settings", "rows"), [({"bias": np.ones(400)}, 2600), ({}, 1000)])
def test_given_weights_and_few_rows_are_not_screened(tried, settings, rows):
    ec.ESN(400, **settings).fit(LORENZ[:rows])
    assert set(tried) == {400}
