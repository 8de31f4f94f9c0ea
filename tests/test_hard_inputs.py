"""Kinds of input on which other libraries fail, across every model."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

import echocast as ec

ENGINE = [
    ec.ESN(40),
    ec.ESN(40, ridge_alpha=1e-2),
    ec.EnhancedESN_FAN(),
    ec.NGRC(k=4),
    ec.FeatureModel([ec.Reservoir(20), ec.Fourier(2)], 1.0),
]
engine_models = pytest.mark.parametrize("model", ENGINE, ids=lambda model: type(model).__name__)
all_models = pytest.mark.parametrize(
    "model", [*ENGINE, ec.LRNN(), ec.AutoForecaster()], ids=lambda model: type(model).__name__
)

_t = np.arange(400)[:, None]
# Whole numbers, so that every dtype and a shift by 1e9 hold them exactly.
SERIES = np.round(
    9000 * np.sin(_t / [4.0, 7.0]) + np.random.default_rng(0).normal(0, 200, (400, 2))
)


def forecast(model, series):
    return np.asarray(clone(model).fit(series).forecast(10))


@pytest.mark.parametrize("model", [*ENGINE, ec.LRNN()], ids=lambda model: type(model).__name__)
@pytest.mark.parametrize(
    ("scale", "offset"), [(1, 1e9), (1e-9, 0), (1e100, 0), (3e-120, 0), ([1e6, 1e-6], [0, 1])]
)
def test_units_do_not_matter(model, scale, offset):
    if isinstance(model, ec.LRNN) and np.ndim(scale):
        pytest.skip("LRNN's tolerance is shared by its channels")
    moved = (forecast(model, SERIES * scale + offset) - offset) / scale
    np.testing.assert_allclose(moved, forecast(model, SERIES), atol=0.05)


@engine_models
@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
def test_a_bad_value_is_named_and_changes_nothing(model, bad):
    model, rows = clone(model).fit(SERIES), SERIES.copy()
    model.step(SERIES[0])
    before, rows[37, 1] = model.forecast(5), bad
    for call in model.fit, model.partial_fit, model.predict, model.update:
        with pytest.raises(ValueError, match="row 37, column 1"):
            call(rows)
    if np.isinf(bad):  # these two step over NaN
        with pytest.raises(ValueError, match="row 37, column 1"):
            model.forecast(1, history=rows)
        with pytest.raises(ValueError, match="row 0, column 1"):
            model.step(rows[37])
    with pytest.raises(ValueError, match=r"y contains .* row 37, column 1"):
        model.fit(SERIES, rows)
    np.testing.assert_array_equal(model.forecast(5), before)


@all_models
def test_constants_are_forecast_as_themselves(model):
    np.testing.assert_allclose(forecast(model, np.full(100, 5.0)), 5.0, rtol=1e-12)
    mixed = forecast(model, np.column_stack([np.sin(np.arange(400) / 4), np.full(400, 0.1)]))
    np.testing.assert_allclose(mixed[:, 1], 0.1, rtol=1e-9)
    np.testing.assert_allclose(mixed[:, 0], np.sin(np.arange(400, 410) / 4), atol=0.1)


@engine_models
def test_too_few_rows_give_the_length_needed(model):
    with pytest.raises(ValueError, match="5 sample rows, but at least 10 are needed"):
        clone(model).fit(SERIES[:5])
    if "washout" in model.get_params():
        with pytest.raises(ValueError, match=r"at least \d+ are needed with a washout of 500"):
            clone(model).set_params(washout=500).fit(SERIES)


@all_models
def test_every_container_gives_the_same_forecast(model, tmp_path):
    np.save(tmp_path / "rows.npy", SERIES)
    frozen = SERIES.copy()
    frozen.flags.writeable = False
    unaligned = np.frombuffer(b"\0" + SERIES.tobytes(), offset=1).reshape(SERIES.shape)
    expected = forecast(model, SERIES.copy())
    for rows in [
        SERIES.astype(np.int16),
        SERIES.astype(np.float32),
        SERIES.astype(">f8"),
        np.asfortranarray(SERIES),
        np.repeat(SERIES, 2, axis=0)[::2],
        SERIES[::-1, ::-1].copy()[::-1, ::-1],
        frozen,
        unaligned,
        np.load(tmp_path / "rows.npy", mmap_mode="r"),
        SERIES.tolist(),
        pd.DataFrame(SERIES),
        pl.DataFrame(SERIES),
    ]:
        np.testing.assert_array_equal(forecast(model, rows), expected)
        np.testing.assert_array_equal(np.asarray(rows), SERIES)


@all_models
def test_refitting_pickling_and_threads_give_the_same_bits(model):
    model = clone(model)
    first = model.fit(SERIES).forecast(10)
    model.fit(SERIES[:99, 0]).fit(SERIES)
    with ThreadPoolExecutor(4) as pool:
        for again in pool.map(
            lambda own: own.forecast(10), [*[model] * 6, pickle.loads(pickle.dumps(model))]
        ):
            np.testing.assert_array_equal(again, first)


@given(
    st.sampled_from([17, 64, 130]),
    st.sampled_from([1, 3, 11]),
    st.integers(500, 3500),
    st.sampled_from([1e-3, 1e-12]),
    st.integers(2, 5),
)
def test_any_thread_count_gives_the_same_bits(lorenz, units, sequences, rows, ridge, threads):
    data = (
        lorenz[: 11 * rows].reshape(sequences, -1, 3)
        if sequences != 3
        else [lorenz[: rows * i] for i in (1, 2, 7)]
    )
    one, many = (
        ec.ESN(units, ridge_alpha=ridge, noise=1e-4, n_jobs=n).fit(data) for n in (1, threads)
    )
    np.testing.assert_array_equal(one.coef_, many.coef_)
    np.testing.assert_array_equal(one.predict(lorenz), many.predict(lorenz))


@pytest.mark.parametrize(
    ("kind", "name", "value"),
    [
        *[
            (ec.ESN, name, value)
            for name, values in {
                "ridge_alpha": [-1, "big", np.nan, None],
                "leaking_rate": [0, 1.5],
                "reservoir_size": [0, 2.5, 10**9],
                "density": [0, 2],
                "spectral_radius": [-1, np.inf],
                "washout": [-1, 0.5],
                "n_jobs": [0, "two"],
                "output_bounds": [(1, 0), 3, (0, [1, 2, 3])],
                "input_stats": [(0, 0), (0,)],
                "noise": [-1],
                "normalization": ["l2"],
                "random_state": [-1],
                "input_scaling": [-1],
            }.items()
            for value in values
        ],
        (ec.NGRC, "k", 0),
        (ec.NGRC, "s", 0),
        (ec.NGRC, "p", 0),
        (ec.NGRC, "p", 10**9),
        (ec.EnhancedESN_FAN, "sparsity", -0.1),
        (ec.EnhancedESN_FAN, "fan_terms", -1),
        (ec.EnhancedESN_FAN, "clip_value", 0),
        (ec.FeatureModel, "blocks", [3]),
    ],
)
def test_bad_arguments_are_named(kind, name, value):
    with pytest.raises(ValueError, match=f"^{name} must"):
        kind(**{name: value}).fit(SERIES)


@engine_models
def test_misuse_gets_a_clear_error(model):
    with pytest.raises(NotFittedError):
        clone(model).predict(SERIES)
    model = clone(model).fit(SERIES)
    for call, cause in [
        (lambda: model.predict(SERIES[:, :1]), "expecting 2 features"),
        (lambda: model.step([1.0]), "expecting 2 features"),
        (lambda: model.predict([]), "empty"),
        (lambda: model.predict([["a", "b"]]), "real numbers"),
        (lambda: model.predict(np.zeros((2, 2, 2, 2))), "dimensions"),
        (lambda: model.fit(SERIES, SERIES[1:]), "y has 399 rows"),
        (lambda: model.partial_fit(SERIES, SERIES), "next row"),
        (lambda: model.forecast(0), "horizon"),
        (lambda: model.forecast(10**12), "limit"),
        (lambda: model.predict(SERIES, generative_steps=10**12), "limit"),
        (lambda: model.forecast(3, exog=[1, 2, 3]), "without exog"),
    ]:
        with pytest.raises(ValueError, match=cause):
            call()


def test_reordered_columns_do_not_pass_unnoticed():
    frame = pd.DataFrame(SERIES, columns=["a", "b"])
    series, pairs = ec.NGRC().fit(frame), ec.NGRC().fit(frame, SERIES[:, 0] ** 2)
    np.testing.assert_array_equal(series.predict(frame[["b", "a"]]), series.predict(frame))
    np.testing.assert_array_equal(pairs.predict(frame[["b", "a"]]), pairs.predict(frame))
    with pytest.raises(ValueError, match="feature names"):
        pairs.predict(frame.assign(c=1.0))


def test_a_forked_child_can_fit(python):
    script = """
import os, echocast as ec
x = ec.datasets.lorenz63(20_000)
def work():
    auto = ec.AutoForecaster(12).fit(list(x.reshape(200, -1, 1))).forecast(2)
    exponent = ec.measures.lyapunov_exponent(x[:, 0]).value
    return ec.ESN(50).fit(x).forecast(3).sum(), exponent, auto.sum()
before = work()
if not (child := os.fork()):
    os._exit(work() != before)
print(os.waitpid(child, 0)[1])"""
    assert python(script) == "0"


def test_ctrl_c_stops_a_long_fit_and_leaves_the_model(python):
    # The fit would run for hours, so finishing at all shows that it was stopped.
    script = """
import os, signal, threading, numpy as np, echocast as ec
x = ec.datasets.lorenz63(2000)
model = ec.ESN(2000, ridge_alpha=1).fit(x[:100])
before = model.forecast(3)
endless = np.lib.stride_tricks.as_strided(x, (10**8, 3), (0, 8))
threading.Timer(2, os.kill, [os.getpid(), signal.SIGINT]).start()
try:
    model.fit(endless)
except KeyboardInterrupt:
    print((model.forecast(3) == before).all())"""
    assert python(script) == "True"


def test_threads_follow_the_limits_of_the_process(python):
    report = "import echocast as ec; print(ec.build_info()['threads'])"
    assert python(report, OMP_NUM_THREADS="1") == "1"
    assert python(report, LOKY_MAX_CPU_COUNT="1") == "1"  # the path that container quotas take
    assert (
        python("import os; os.sched_setaffinity(0, [min(os.sched_getaffinity(0))]); " + report)
        == "1"
    )


def test_oversized_jobs_are_refused_under_a_cap_on_memory(python):
    script = """
import resource, numpy as np, echocast as ec
x = np.random.default_rng(0).normal(size=(300, 40))
model, lrnn, auto = ec.NGRC(p=1).fit(x), ec.LRNN().fit(x[:, 0]), ec.AutoForecaster().fit(x[:, 0])
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 2**28,) * 2)
for job in [
    lambda: ec.NGRC(k=4, p=3).fit(x), lambda: ec.ESN(10**6).fit(x),
    lambda: ec.Reservoir(10**6, density=0.5).fit(x[:, 0]),
    lambda: ec.EnhancedESN_FAN(poly_order=9).fit(x),
    lambda: ec.NGReservoir(40, 10**5, 10**5, 1)(x[None]),
    lambda: model.forecast(10**9), lambda: lrnn.forecast(10**11), lambda: auto.forecast(10**11),
    lambda: ec.LRNN(10**6, init="reservoir").fit(x), lambda: ec.datasets.lorenz96(10**9),
]:
    try:
        job()
    except ValueError:
        print("refused")"""
    assert python(script).split() == ["refused"] * 10
