"""Jobs that are large enough to start threads. tools/sanitize.sh looks for races in them."""

import copy
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import echocast as ec


@pytest.mark.parametrize(("units", "ridge"), [(200, 1e-2), (200, 1e-10), (500, 1e-2)])
def test_online_learning_gives_the_same_bits(lorenz, units, ridge):
    one, many = (ec.ESN(units, ridge_alpha=ridge, washout=20, n_jobs=n) for n in (1, 3))
    assert_array_equal(*(model.learn_online(lorenz[:700], None, 0.999) for model in (one, many)))
    assert_array_equal(one.coef_, many.coef_)


def test_a_model_can_be_read_while_it_learns_online(lorenz):
    model = ec.ESN(20, ridge_alpha=1e-2, washout=20)
    model.learn_online(lorenz[:300])
    twin, rows = copy.copy(model), lorenz[300:6300]
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(1) as pool:
            job = pool.submit(lambda: [model.learn_online(part) for part in np.split(rows, 600)])
            while not job.done():
                assert np.isfinite(model.coef_).all()
    finally:
        sys.setswitchinterval(interval)
    assert_allclose(np.vstack(job.result()), twin.learn_online(rows), atol=1e-6)


def test_a_long_forecast_gives_the_same_bits():
    hours, random = np.arange(3048), np.random.default_rng(0)
    heat, noise = random.normal(size=(2, len(hours)))
    dates = pd.date_range("2021-01-04", periods=len(hours), freq="h")
    load = 100 + 10 * np.sin(hours * np.pi / 12) + 3 * np.tanh(2 * heat) + noise
    frame = pd.DataFrame({"ds": dates, "y": load, "heat": heat})
    future = frame[3000:].drop(columns="y")
    one, many = (ec.AutoForecaster(n_jobs=n).fit(frame[:3000]) for n in (1, 3))
    assert "readout" in one.explain()
    pd.testing.assert_frame_equal(
        *(model.forecast(48, exog=future, level=80) for model in (one, many)), check_exact=True
    )


def test_sample_entropy_gives_the_same_bits(lorenz):
    assert len({ec.measures.sample_entropy(lorenz[:8000, 0], n_jobs=n).value for n in (1, 3)}) == 1


def test_ctrl_c_stops_online_learning_and_leaves_the_model(python):
    # The call would run for minutes.
    script = """
import os, signal, threading, numpy as np, echocast as ec
x = ec.datasets.lorenz63(300)
model = ec.ESN(1000, ridge_alpha=1, n_jobs=2)
model.learn_online(x)
before, rows = model.forecast(3), np.tile(x, (10_000, 1))
threading.Timer(0.5, os.kill, [os.getpid(), signal.SIGINT]).start()
try:
    model.learn_online(rows)
except KeyboardInterrupt:
    print((model.forecast(3) == before).all())"""
    assert python(script) == "True"
