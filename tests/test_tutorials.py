"""Runs each tutorial, and checks the results that it shows."""

import runpy
from pathlib import Path

import numpy as np
import pytest
from matplotlib import pyplot

from echocast.frames import DataWarning

TUTORIALS = Path(__file__).parents[1] / "docs" / "tutorials"
LORENZ_EXPONENT, LORENZ_DIMENSION = 0.9056, 2.05
pytestmark = pytest.mark.filterwarnings("ignore:.*non-interactive")  # from plt.show()


def run(name):
    """The tutorial's variables. Each of its pictures must draw."""
    pyplot.switch_backend("agg")
    pyplot.close("all")
    names = runpy.run_path(str(TUTORIALS / f"{name}.py"))
    assert pyplot.get_fignums()
    for number in pyplot.get_fignums():
        pyplot.figure(number).canvas.draw()
    pyplot.close("all")
    return names


def test_every_tutorial_has_a_test():
    for script in TUTORIALS.glob("*.py"):
        assert f'run("{script.stem}")' in Path(__file__).read_text()


def test_load():
    names = run("1_load")
    scores = names["result"].scores
    own = scores.pop("AutoForecaster")
    assert own["mae"] < 0.55 * min(baseline["mae"] for baseline in scores.values())
    assert own["mae"] < 0.8 * names["without"].scores["AutoForecaster"]["mae"]
    assert 72 < own["in-80"] < 88
    assert names["tomorrow"]["ds"].iloc[0] == names["future"]["ds"].iloc[48]


def test_sales():
    with pytest.warns(DataWarning, match="missing values"):
        names = run("2_sales")
    scores = names["result"].scores
    own = scores.pop("AutoForecaster")
    assert own["mase"] < 0.9 * min(baseline["mase"] for baseline in scores.values())
    assert 72 < own["in-80"] < 92
    assert len(names["forecast"]) == 46 * 12
    assert (names["ratio"] < 1).mean() > 0.8


def test_chaos():
    names = run("3_chaos")
    report = names["report"]
    assert (report.verdict, names["control"].verdict) == ("chaotic", "noise")
    assert report.lyapunov_exponent.value == pytest.approx(LORENZ_EXPONENT, rel=0.06)
    assert report.correlation_dimension.value == pytest.approx(LORENZ_DIMENSION, abs=0.1)
    assert np.median(names["valid"]["ESN"]) > 7
    assert np.median(names["valid"]["persistence"]) < 0.5
    assert names["spectrum"].exponents == pytest.approx([LORENZ_EXPONENT, 0], abs=0.04)


def test_field():
    names = run("4_field")
    assert names["valid"]["SpatialModel"] > 10 * names["valid"]["persistence"] > 0
    assert names["run"].std() == pytest.approx(names["past"].std(), rel=0.1)
    ratio = names["power"](names["run"]) / names["power"](names["past"])
    assert np.median(np.abs(np.log(ratio))) < 0.3


def test_speakers():
    names = run("5_speakers")
    assert names["accuracy"] > 0.97
    assert names["baseline"] == 88 / 370
    online, frozen = np.mean(names["right"][-100:]), np.mean(names["frozen_right"][-100:])
    assert online > 0.93
    assert online > frozen + 0.1
