import pickle

import numpy as np
import pytest
from scipy.stats import norm

import echocast as ec
from toy_forecasters import Drift, Line


def half_width(model, horizon, level):
    result = model.forecast(horizon, level=level)
    return result[f"forecast-hi-{level}"] - result["forecast"]


@pytest.mark.parametrize("level", [80, 95])
def test_a_random_walk_has_the_analytic_widths(level):
    walks = np.random.default_rng(0).normal(size=(3000, 30)).cumsum(axis=0)
    widths = half_width(Drift().fit(walks), 20, level).mean(axis=1)
    np.testing.assert_allclose(
        widths, norm.ppf(0.5 + level / 200) * np.arange(1, 21) ** 0.5, rtol=0.1
    )


@pytest.mark.parametrize(("rows", "horizon"), [(40, 3), (120, 12), (100, 60)])
def test_coverage_on_short_walks(rows, horizon):
    walks = np.random.default_rng(1).normal(size=(rows + horizon, 500)).cumsum(axis=0)
    widths = half_width(Drift().fit(walks[:rows]), horizon, 80)
    assert 0.7 < np.mean(np.abs(walks[rows:] - walks[rows - 1]) <= widths) < 0.87


def test_intervals_follow_the_units_and_leave_the_model_alone():
    walk = np.random.default_rng(2).normal(size=200).cumsum()
    model = Drift().fit(walk)
    before = pickle.dumps(model)
    scaled = half_width(Drift().fit(walk * 1e-9 + 1e-6), 5, 80)
    np.testing.assert_allclose(scaled, half_width(model, 5, 80) * 1e-9)
    assert pickle.dumps(model) == before


def test_the_kept_rows_are_a_bounded_copy():
    walk = np.random.default_rng(3).normal(size=50_000).cumsum()
    model = Drift().fit(walk)
    before = half_width(model, 3, 80)
    walk[:] = 0
    assert half_width(model, 3, 80).tolist() == before.tolist()
    assert model._position.core.tail.lengths == [8192]


def test_a_constant_has_no_spread():
    assert not half_width(Drift().fit(np.full(50, 5.0)), 30, 95).any()


def test_runs_that_overflow_give_wide_but_finite_intervals():
    class Overflowing(Line):
        def generate(self, steps, future, threads):
            return np.where(self.last % self.slope > 2, np.inf, self.last + np.zeros((steps, 1)))

    class Fragile(Drift):
        def _fit_core(self, data, threads):
            return Overflowing(self.slope).restart(data, threads)

    wave = 5 + 5 * np.sin(np.arange(901))
    result = Fragile(10).fit(np.append(wave, 1)).forecast(2, level=80)
    assert 10 < np.ptp([result["forecast-lo-80"], result["forecast-hi-80"]]) < 25


def test_too_few_rows():
    with pytest.raises(ValueError, match="at least 20 training rows, got 10"):
        Drift().fit(np.arange(10)).forecast(1, level=80)
    with pytest.raises(ValueError, match=r"second fit on 20 of the last 30 .* failed"):
        ec.NGRC(k=22, p=1, ridge_alpha=1).fit(np.sin(np.arange(30))).forecast(1, level=80)


def test_quantiles_stand_beside_levels():
    walk = np.random.default_rng(4).normal(size=300).cumsum()
    result = Drift().fit(walk).forecast(3, level=80, quantiles=[0.9, 0.025, 0.1])
    assert list(result)[3:] == ["forecast-q-2.5", "forecast-q-10", "forecast-q-90"]
    np.testing.assert_allclose(result["forecast-q-10"], result["forecast-lo-80"])
    for bad in 0, 1, 90, [0.5, np.nan], "0.5":
        with pytest.raises(ValueError, match="quantiles must lie between"):
            Drift().fit(walk).forecast(3, quantiles=bad)


def test_errors_are_measured_once(monkeypatch):
    model = Drift().fit(np.random.default_rng(5).normal(size=300).cumsum())
    first = half_width(model, 5, 80)
    monkeypatch.setattr(Line, "refit", None)
    half_width(model, 9, 50)
    np.testing.assert_allclose(half_width(model.update([1.0]), 5, 80), first)


@pytest.mark.parametrize("model", [ec.ESN(30), ec.NGRC(), ec.LRNN()], ids=repr)
@pytest.mark.filterwarnings("ignore::echocast.DivergenceWarning")
def test_intervals_after_a_spike_cover_the_level_before_it(model):
    series = 100 + np.convolve(np.random.default_rng(0).normal(size=330), 0.8 ** np.arange(31))
    series = series[30:330] + 50 * (np.arange(300) == 299)
    lines = model.fit(series).forecast(4, quantiles=[0.1, 0.5, 0.9])
    low, middle, high = (lines[f"forecast-q-{share}"] for share in (10, 50, 90))
    assert (low < series[-2]).all() and (series[-2] < high).all()
    assert (low <= middle).all() and (middle <= high).all()
