"""Blends that move on from their training rows, and their quantiles."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

import echocast as ec
from echocast._kernels import auto as kernel
from echocast.auto.blends import Blends, Settings
from echocast.sequences import Sequences

DRAWS = np.random.default_rng(0).uniform(-1, 1, kernel.draw_count)


def sequences(*series):
    return Sequences([x[:, None] for x in series])


def fit(*series, periods=(7,), hybrid=False):
    return Blends.fit(
        Settings(list(periods), False, True, True, hybrid, DRAWS), sequences(*series), 1
    )


def weekly(rows, seed=0):
    return 50 + 10 * (np.arange(rows) % 7 == 2) + np.random.default_rng(seed).normal(0, 0.3, rows)


def test_each_series_advances_by_its_own_rows_and_keeps_its_phase_past_the_window():
    y, ends = weekly(9100), [70, 73, 9001]
    moved = fit(y[:70], y[:70], y[:70]).advance(sequences(*(y[70:end] for end in ends)), 1)
    assert moved.history.lengths == [70, 73, 8000]
    forecasts = moved.generate(14, None, 1)
    np.testing.assert_allclose(forecasts[..., 0], [y[end : end + 14] for end in ends], atol=1.5)
    np.testing.assert_array_equal(forecasts[0], fit(y[:70]).generate(14, None, 1)[0])
    loaded = Blends.from_state(moved.to_state(True))
    np.testing.assert_array_equal(loaded.select([2]).generate(14, None, 1), forecasts[2:])


def test_rows_may_come_singly_or_together():
    y = weekly(80)
    singly = blends = fit(y[:70])
    for row in y[70:, None]:
        singly = singly.advance(sequences(row), 1)
    together = blends.advance(sequences(y[70:]), 1)
    np.testing.assert_array_equal(singly.generate(5, None, 1), together.generate(5, None, 1))
    with pytest.raises(ValueError, match="needed for 1 series, got 2"):
        blends.advance(sequences(y, y), 1)


def quantiles(blends, horizon, probabilities=(0.1, 0.9)):
    return blends.quantiles(blends.generate(horizon, None, 1), None, list(probabilities), 1)


GROWING = np.exp(np.arange(140) / 40) * weekly(140)


@pytest.mark.parametrize(
    ("training", "history"),
    [
        (GROWING, GROWING / 1000),
        (GROWING, GROWING - 3000),
        (weekly(400), weekly(400) / 1000),
        (weekly(400), weekly(400, 1) - 80),
        (weekly(400), weekly(900) + np.maximum(np.arange(900) - 400, 0) / 50),
    ],
    ids=["log, other units", "log, below zero", "other units", "other level", "drift"],
)
def test_a_history_is_followed_about_as_a_refit_would(training, history):
    followed = fit(training).restart(sequences(history), 1).generate(14, None, 1)
    refitted = fit(history).generate(14, None, 1)
    assert (
        np.abs(followed - refitted).mean()
        < (0.25 if training is GROWING else 0.15) * history[-14:].std()
    )


def test_dates_give_the_phase_of_a_history_that_does_not_show_it():
    days = pd.date_range("2020-01-01", periods=200)
    model = ec.AutoForecaster().fit(pd.Series(weekly(140), days[:140]))
    for end in 170, 173:
        forecast = model.forecast(7, history=pd.Series(50.0, days[end - 12 : end]))
        assert (end + np.argmax(forecast)) % 7 == 2


@pytest.mark.parametrize("hybrid", [False, True])
def test_origins_run_once_and_leave_no_trace(hybrid):
    blends = fit(GROWING, weekly(300), hybrid=hybrid)
    before = pickle.dumps(blends)
    blends.generate(30, None, 1)
    assert blends.calibrations.runs == 2 * hybrid
    with ThreadPoolExecutor(3) as pool:
        first, *others = pool.map(quantiles, [blends] * 3, [30] * 3)
    np.testing.assert_array_equal(others, [first, first])
    runs = blends.calibrations.runs
    for horizon in 1, 5, 11, 30:
        fresh = pickle.loads(before)
        np.testing.assert_array_equal(quantiles(blends, horizon), quantiles(fresh, horizon))
    quantiles(blends.advance(sequences(GROWING[-3:], weekly(2)), 1), 30, [0.3])
    quantiles(blends.select([1]).restart(sequences(weekly(99)), 1), 9)
    assert blends.calibrations.runs == runs
    assert pickle.dumps(blends) == before


def test_quantiles_never_cross_and_lean_as_the_errors_do():
    y = np.random.default_rng(0).gamma(1, 1, 1500) - 5
    lines = quantiles(fit(y, periods=()), 5, np.linspace(0.01, 0.99, 99))[:, 0, :, 0]
    assert (np.diff(lines, axis=0) >= 0).all()
    assert (lines[94] - lines[49] > 1.3 * (lines[49] - lines[4])).all()


def test_intervals_are_wider_at_volatile_phases_and_after_volatile_rows():
    noise, hours = np.random.default_rng(0).normal(size=1000), np.arange(1000)
    y = 9 * np.sin(np.pi * hours / 12) + noise * np.where(hours % 24 < 12, 0.3, 1.5)
    blends = fit(y[:960], periods=[24])
    (widths,) = np.diff(quantiles(blends, 24)[:, 0, :, 0], axis=0)
    assert widths[14:22].mean() > 2 * widths[2:10].mean()
    shaken = blends.advance(sequences(y[960:984] + 9 * noise[:24]), 1)
    assert np.diff(quantiles(shaken, 24), axis=0).mean() > 2 * widths.mean()


def test_direct_corrections_do_no_harm_where_there_is_nothing_to_correct():
    walks = np.random.default_rng(0).normal(size=(40, 130)).cumsum(axis=1)
    plain, hybrid = (
        fit(*walks[:, :120], periods=(), hybrid=each).generate(10, None, 1)[..., 0]
        for each in (False, True)
    )
    assert (plain != hybrid).any()
    assert np.abs(hybrid - walks[:, 120:]).mean() < 1.02 * np.abs(plain - walks[:, 120:]).mean()
