import copy
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import echocast as ec

RANDOM = np.random.default_rng(0)
X = ec.datasets.lorenz63(2000)
NOISY = X + 0.05 * X.std(0) * RANDOM.normal(size=X.shape)
SEASONAL = np.arange(2000) / 20 + np.tile(RANDOM.normal(size=25), 80) + RANDOM.normal(0, 0.1, 2000)
Y = np.roll(X[:, 0], 2) ** 2


def esn(ridge=1e-2, **arguments):
    return ec.ESN(30, ridge_alpha=ridge, washout=20, random_state=0, **arguments)


@pytest.mark.parametrize(("forgetting", "ridge"), [(1.0, 1e-2), (0.99, 1e-2), (1.0, 1e-9)])
def test_equals_a_ridge_refit(forgetting, ridge):
    model = esn(ridge).partial_fit(NOISY[:300], forgetting=forgetting)
    out, network = model.learn_online(NOISY[300:], forgetting=forgetting), model._engine.network
    features = network.kernel.transform([[NOISY]], network.start_states(1), 1)[0][20:]

    def refit(rows):
        weights = forgetting ** np.arange(rows - 21)[::-1]
        both = np.hstack([features[: rows - 21], NOISY[21:rows]])
        mean = np.average(both, 0, weights)
        return mean, (both - mean) * np.sqrt(weights)[:, None], weights.sum()

    _, first, weight = refit(300)
    penalty = np.diag(np.sqrt(ridge * np.sum(first**2, 0)[:-3] / weight))

    def expected(row):
        mean, centred, _ = refit(row)
        targets = np.vstack([centred[:, -3:], np.zeros((len(penalty), 3))])
        weights = np.linalg.lstsq(np.vstack([centred[:, :-3], penalty]), targets, rcond=None)[0]
        return mean[-3:] + (features[row - 21] - mean[:-3]) @ weights

    # With forgetting, the ridge is whole at the start of each block of 32 rows.
    for row in range(300, 2000, 37 if forgetting == 1 else 32):
        assert_allclose(out[row - 300], expected(row), atol=1e-6)
    assert_allclose(model.forecast(1)[0], expected(2000), atol=1e-6)


CASES = {
    "fitted": (lambda: esn().fit(X[:1200]), X, None),
    "targets": (lambda: esn().fit(X[:1200], Y[:1200]), X, Y),
    "next row": (lambda: esn().fit(X[:1200], X[1:1201]), X[:-1], X[1:]),
    "ngrc": (lambda: ec.NGRC(ridge_alpha=1e-3).fit(NOISY[:1200]), NOISY, None),
    "baseline": (lambda: ec.ESN(50, random_state=0).fit(SEASONAL[:1200]), SEASONAL, None),
    "filter": (lambda: ec.ESN(100, random_state=0).fit(NOISY[:1200]), NOISY, None),
    "nothing": (lambda: ec.ESN(30, washout=120, random_state=0), X, None),
    "nothing, targets": (esn, X, Y),
    "nothing, stats": (lambda: esn(input_stats=(X.mean(0), X.std(0))), X, None),
}


@pytest.mark.parametrize("case", CASES)
def test_calls_and_files_change_nothing(case, tmp_path):
    make, rows, y = CASES[case]
    whole = make()
    assert case != "baseline" or whole.baseline_
    assert case != "filter" or whole.filter_
    cut, rows, y = copy.deepcopy(whole), rows[1200:], None if y is None else y[1200:]
    out, parts, truth = whole.learn_online(rows, y, 0.999), [], rows if y is None else y
    edges = [0, 1, 2, 9, 50, *range(95, 170), 400, 403, 500, len(rows)]
    for a, b in zip(edges, edges[1:], strict=False):  # noqa: RUF007
        parts.append(cut.learn_online(rows[a:b], None if y is None else y[a:b], 0.999))
        if b in (9, 403):
            cut.save(tmp_path / "model")
            cut = pickle.loads(pickle.dumps(ec.load(tmp_path / "model")))
    rounding = truth.std() * (1e-4 if case == "filter" else 1e-6)  # a filter's ridge is tiny
    assert_allclose(np.concatenate(parts), out, atol=rounding)
    assert_allclose(cut.forecast(3), whole.forecast(3), atol=10 * rounding)
    assert np.std((out - truth)[-300:]) < 0.2 * truth.std()
    ahead = whole.forecast(1)
    if y is None:
        assert_allclose(whole.learn_online(rows[-1]), ahead[0], atol=1e-2 * truth.std())


def test_partial_fit_goes_on():
    model, other = esn().fit(X[:500]), esn().fit(X[:500])
    model.learn_online(X[500:900])
    assert_allclose(model.partial_fit(X[900:]).coef_, other.partial_fit(X[500:]).coef_, atol=1e-6)


@pytest.mark.parametrize("bad", [np.nan, np.inf, 1e200])
@pytest.mark.parametrize("count", [1, 500])
def test_bad_rows_change_nothing(bad, count):
    model, rows = esn(), X[300 : 300 + count].copy()
    model.learn_online(X[:300])
    twin, rows[-1, 1] = copy.copy(model), bad
    with pytest.raises(ValueError, match="X"):
        model.learn_online(rows)
    assert_array_equal(model.coef_, twin.coef_)
    assert_allclose(model.learn_online(X[300:310]), twin.learn_online(X[300:310]), atol=1e-7)


def test_a_long_constant_stretch_does_not_wind_up():
    rows = np.vstack([X, np.full((100_000, 3), 5.0), X])
    out = esn().learn_online(rows, forgetting=0.99)
    assert np.abs(out).max() < 1000
    assert_allclose(out[-2100:-2000], 5.0)
    assert np.abs(out - rows)[-1000:].mean() < 0.05


def test_a_constant_start_does_not_fix_the_scaling():
    rows = np.r_[np.full(250, 3.0), 3 + 100 * np.sin(np.arange(1000) / 5)]
    out, cut = esn().learn_online(rows), esn()
    assert np.abs(out - rows)[-300:].max() < 0.5
    assert_allclose([cut.learn_online(value) for value in rows], out, atol=1e-6)


def test_a_dated_start_keeps_its_dates():
    series = pd.Series(X[:, 0], pd.date_range("2020", periods=len(X), freq="h"))
    model = esn()
    for part in series[:60], series[60:300], series[300:-2]:
        model.learn_online(part)
    assert model.forecast(2).index.equals(series.index[-2:])
    assert_allclose(model.forecast(2), series[-2:], atol=0.2)
