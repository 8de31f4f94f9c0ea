"""A quick part of bench/accuracy_sweep.py: no default forecaster gives a wild answer."""

import numpy as np
import pytest

import echocast as ec
from synthetic import WILD, case_of, outcome_of


def outcomes(model, seeds):
    return [each for seed in seeds if (each := outcome_of(model, case_of(seed)))]


def test_the_automatic_forecaster_is_never_wild_and_its_intervals_hold():
    found = outcomes(ec.AutoForecaster(), range(320))
    assert len(found) == 320
    assert not [str(each.case) for each in found if each.reach > WILD]
    assert 0.7 < np.mean([each.coverage for each in found]) < 0.9


@pytest.mark.parametrize(
    "model", [ec.DirectForecaster(24), ec.ESN(50), ec.NGRC(), ec.LRNN()], ids=repr
)
def test_no_other_forecaster_is_wild(model):
    found = outcomes(model, [*range(0, 240, 3), 4743])  # the last has two records by chance
    assert len(found) > 40
    assert not [str(each.case) for each in found if each.reach > WILD]
