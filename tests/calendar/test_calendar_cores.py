"""What the wrappers find, and what they show to the core inside."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest

from echocast import frames
from echocast.calendar.core import OnCalendar
from echocast.calendar.effects import Effects
from echocast.calendar.wrapper import unwrap
from echocast.core import Core
from echocast.sequences import Sequences


@dataclass
class Recorder(Core):
    """Keeps the rows that it is shown, and forecasts the regressors."""

    data: Sequences

    def select(self, numbers):
        return self

    def restart(self, history, threads):
        return Recorder(history)

    def advance(self, data, threads):
        rows = [np.vstack(pair) for pair in zip(self.data.rows, data.rows, strict=True)]
        return Recorder(Sequences(rows, timeline=data.timeline))

    def generate(self, steps, future, threads):
        assert len(future[0]) == steps
        return np.array(future)


def record(data, threads):
    return Recorder(data)


def dated(values, dates):
    line = frames.read(pd.Series(0.0, dates), None, fill=True, lists=True).sequences.timeline
    rows = [np.array(own, float)[:, None] for own in values]
    return Sequences(rows, timeline=line.select(np.zeros(len(rows), int)))


@pytest.mark.parametrize(("freq", "rows"), [("D", 200), ("D", 730), ("D", 1500), ("W", 130)])
def test_false_finds_are_rare(freq, rows):
    rng, t, shape = np.random.default_rng(0), np.arange(rows), (100, rows)
    noise, when = rng.normal(size=shape), rng.uniform(0, rows, (100, 1))
    kinds = [
        noise,
        noise.cumsum(1),
        noise + 100 / (1 + np.exp(10 * (when - t) / rows)),
        noise + 10 * (t > when),
        noise + 30 * (rng.random(shape) < 0.01),
        np.exp(noise),
        rng.poisson(0.5, shape),
    ]
    dates = pd.date_range("2018-01-01", periods=rows, freq=freq)
    effects = Effects.fit(dated(np.vstack(kinds), dates), 1)
    assert effects is None or effects.exist.mean() < 0.01


@pytest.mark.parametrize("period", [10, 28, 30, 31, 45])
def test_a_season_near_a_month_is_no_calendar(period):
    y = np.random.default_rng(0).normal(size=900) + 20 * (np.arange(900) % period == 0)
    assert Effects.fit(dated([y], pd.date_range("2018-01-01", periods=900)), 1) is None


@pytest.mark.parametrize(
    ("freq", "zone"), [("MS", None), ("D", "Europe/Berlin"), ("h", "UTC"), ("h", "Asia/Tokyo")]
)
def test_with_nothing_to_do_the_inner_core_comes_back(freq, zone):
    dates = pd.date_range("1950-01-01" if freq == "MS" else "2020", periods=900, freq=freq, tz=zone)
    data = dated([np.random.default_rng(0).normal(size=900), np.ones(900), np.arange(900)], dates)
    assert OnCalendar.fit(record, data, 1).data is data


@pytest.mark.parametrize("change", ["2024-03-31", "2024-10-27"])
def test_advancing_shows_the_inner_core_what_a_restart_would(change):
    dates = pd.date_range(end=f"{change} 09:00", periods=12_000, freq="30min", tz="Europe/Berlin")
    y = (50 + dates.hour + np.random.default_rng(0).normal(size=12_000)) * (dates.day != 27)
    whole = dated([y, y], dates)
    core = OnCalendar.fit(record, dated([y[:-20]] * 2, dates[:-20]), 1)
    at_once = unwrap(core.advance(whole.cut(-20, None), 1)).data
    for row in whole.rows[0][-20:]:
        core = core.advance(Sequences([row[None], np.empty((0, 1))]), 1)
    stepped = unwrap(core).data
    np.testing.assert_array_equal(stepped.rows[0], at_once.rows[0])
    assert len(stepped.rows[1]) < len(stepped.rows[0])
    assert stepped.rows[0].min() > 40  # the closed days are filled
    hours = stepped.timeline.local_days(np.arange(-99, 1))[0] % 1 * 24
    assert np.median(np.abs(stepped.rows[0][-100:, 0] - 50 - np.floor(hours + 1e-6))) < 1


def test_future_regressors_stay_with_their_rows():
    dates = pd.date_range(end="2024-03-30", periods=500, freq="h", tz="Europe/Berlin")
    data, future = dated([dates.hour], dates), np.arange(60.0)[:, None]
    np.testing.assert_array_equal(
        OnCalendar.fit(record, data, 1).generate(60, [future], 1), [future]
    )
    assert OnCalendar.fit(record, data, 1, clock=False).data is data


@pytest.mark.parametrize("unit", [1e-3, 1, 1e3])
def test_sums_follow_a_history_in_other_units(unit):
    dates, t = pd.date_range("2021-01-01", periods=1000), np.arange(1000)
    y = np.random.default_rng(1).normal(100, 2, 1000) + 20 * np.sin(t / 58.13)
    y += 500 * (dates.day.to_numpy() == 1)
    core = OnCalendar.fit(record, dated([y], dates), 1)
    shown = unwrap(core.restart(dated([y[-365:] * unit], dates[-365:]), 1)).data.rows[0]
    np.testing.assert_allclose(shown, 100 * unit, rtol=0.1)


def test_threads_and_units_change_nothing():
    dates = pd.date_range("2020-01-01", periods=800)
    y = np.random.default_rng(0).normal(size=(8, 800)) + np.sin(np.arange(800) / 58.13)
    y += 9 * (dates.day.to_numpy() == 3)
    one, two = (Effects.fit(dated(y, dates), threads) for threads in (1, 2))
    np.testing.assert_array_equal(one.cycles, two.cycles)
    for unit in (1e-200, 1e200):
        other = Effects.fit(dated(y * unit, dates), 1)
        np.testing.assert_allclose(other.events[:, 2] / unit, one.events[:, 2])


@pytest.mark.parametrize(
    "damage",
    [
        {"events": np.array([[999.0, 1, 1]])},
        {"events": np.array([[np.nan, 1, 1]])},
        {"spans": np.array([[[0, 5]]])},
        {"cycles": np.zeros((1, 1, 3))},
    ],
)
def test_damaged_effects_are_refused(damage):
    dates = pd.date_range("2020-01-01", periods=400)
    data = dated([dates.day == 1], dates)
    with pytest.raises(ValueError, match=r"effects|span"):
        replace(Effects.fit(data, 1), **damage).restore(data.rows, data.timeline, 1)
