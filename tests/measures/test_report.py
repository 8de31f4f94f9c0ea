"""Reports, and the inputs on which other libraries fail."""

import multiprocessing
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from matplotlib import pyplot

from echocast import datasets, measures

HENON = datasets.henon(600)[:, 0]
ESTIMATORS = [getattr(measures, name) for name in measures.predictability(HENON).estimates]


def values(x, **options):
    return measures.predictability(x, **options).to_dict()


def test_a_report_holds_what_each_function_gives():
    report = measures.predictability(HENON)
    for name, estimate in report.estimates.items():
        assert float(estimate) == getattr(measures, name)(HENON).value
        assert estimate.summary() in str(report)
    assert str(report).split()[:2] == ["Verdict", "chaotic:"]
    assert report.lyapunov_time == 1 / report.lyapunov_exponent.value
    assert str(pickle.loads(pickle.dumps(report))) == str(report)


def test_rates_follow_dt():
    slow, quick = values(HENON), values(HENON, dt=0.25)
    for name in ("lyapunov_exponent", "correlation_entropy", "block_entropy"):
        slow[name] *= 4
    assert quick == pytest.approx(slow)


def test_plots_show_the_curve_and_its_fitted_stretch():
    pyplot.switch_backend("agg")
    report = measures.predictability(HENON)
    whole, fitted = report.correlation_dimension.plot().lines
    np.testing.assert_array_equal(whole.get_ydata(), report.correlation_dimension.curve.y)
    assert tuple(fitted.get_xdata()[[0, -1]]) == report.correlation_dimension.fit_range
    assert all(ax.lines for ax in report.plot().axes)
    pyplot.close("all")


def test_a_table_lists_what_it_cannot_measure():
    sine = np.sin(0.3 * np.arange(400))
    table = measures.predictability(
        {"map": HENON, "flat": np.ones(99), "sine": sine, "few": [1, 2], "odd": [{}] * 99}
    )
    frame = pd.DataFrame(table.to_records()).set_index("series")
    assert frame["verdict"].to_dict() == {"map": "chaotic", "sine": "regular"}
    assert "flat: not measured, as the series is constant" in str(table)
    assert list(table.refused) == ["flat", "few", "odd"]
    assert "2 rows" in table.refused["few"]
    for several in ([HENON, sine], np.stack([HENON[:400], sine])[..., None]):
        assert measures.predictability(several)[1].to_dict() == table["sine"].to_dict()


@pytest.mark.parametrize(("scale", "offset"), [(1, 1e9), (1e-9, 0), (1e300, 0), (1e-300, 0)])
def test_units_do_not_matter(scale, offset):
    found, expected = values(scale * HENON + offset), values(HENON)
    assert found.pop("verdict") == expected.pop("verdict")
    assert found == pytest.approx(expected, rel=1e-3)


def test_containers_and_layouts(tmp_path):
    x = np.round(25_000 * HENON)
    expected, frozen = values(x), x.copy()
    frozen.flags.writeable = False
    np.save(tmp_path / "x.npy", x)
    for same in [
        x.astype(np.int16),
        x.astype(np.float32),
        np.repeat(x, 2)[::2],
        x[::-1].copy()[::-1],
        frozen,
        np.load(tmp_path / "x.npy", mmap_mode="r"),
        x.tolist(),
        x[:, None].tolist(),
        pd.Series(x),
        pl.DataFrame({"x": x}),
        np.asfortranarray(np.column_stack([x, np.full(len(x), 5.0)])),
    ]:
        assert values(same) == expected
    np.testing.assert_array_equal(x, frozen)


def test_threads_give_the_same_bits():
    x = datasets.lorenz63(10_000, 0.05)[:, 0]
    assert values(x, n_jobs=1) == values(x, n_jobs=3)


@pytest.mark.filterwarnings("ignore:This process:DeprecationWarning")
def test_a_forked_child_gives_the_same_bits():
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply(measures.predictability, [HENON]).to_dict() == values(HENON)


def test_many_channels():
    x = datasets.lorenz63(3000, 0.05) @ np.random.default_rng(0).standard_normal((3, 40))
    report = measures.predictability(x, 0.05)
    assert report.lyapunov_exponent.value == pytest.approx(0.9056, rel=0.1)
    assert report.hurst_exponent.value == measures.hurst_exponent(x).value
    assert report.noise_factor.value == measures.noise_factor(x).value


@pytest.mark.parametrize("measure", [*ESTIMATORS, measures.predictability])
def test_bad_series_are_named(measure):
    with pytest.raises(ValueError, match="NaN at row 7, column 0"):
        measure(np.where(np.arange(600) == 7, np.nan, HENON))
    with pytest.raises(ValueError, match="constant"):
        measure(np.full(100, 5.0))
    with pytest.raises(ValueError, match=r"2 rows, but at least \d+"):
        measure(HENON[:2])


@pytest.mark.parametrize(
    "bad",
    [
        {"dt": 0},
        {"dim": 0},
        {"dim": 10**9},
        {"lag": -1},
        {"lag": 600},
        {"theiler": 300},
        {"horizon": 0},
        {"horizon": 600},
        {"method": "wolf"},
        {"n_jobs": 0},
    ],
)
def test_bad_settings_are_named(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        measures.lyapunov_exponent(HENON, **bad)


def test_bad_correlation_sums_are_named():
    for radii in ([-1], [np.nan]):
        with pytest.raises(ValueError, match="radii"):
            measures.correlation_sum(HENON, radii)
    with pytest.raises(ValueError, match="at least 602"):
        measures.correlation_sum(HENON, [1], theiler=600)


@pytest.mark.parametrize("rows", [50, 51, 80])
def test_the_shortest_series_get_a_report(rows):
    time = np.arange(rows)
    for x in (time, time % 2, time == 9, time > 9, np.sin(time), np.exp(time)):
        report = measures.predictability(x)
        assert report.verdict != "chaotic"
        assert all(np.isfinite(e.value) or e.note for e in report.estimates.values())
