import pickle
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone

import echocast as ec
import reference

STATS = ([0, 0, 24], [8, 9, 9])
MODELS = [
    ec.ESN(30, leaking_rate=0.6, ridge_alpha=1e-2, input_stats=STATS),
    ec.EnhancedESN_FAN(None, 20, input_stats=STATS),
    ec.NGRC(k=3, s=2, ridge_alpha=1e-1, input_stats=STATS),
]


@pytest.mark.parametrize("model", MODELS, ids=type)
@pytest.mark.parametrize("target", ["none", "next", "other", "exog"])
@given(cuts=st.sets(st.integers(2, 30) | st.integers(2, 5999), max_size=6))
def test_any_chunking_gives_one_fit(lorenz, model, target, cuts):
    X = lorenz[:6000, :2] if target == "exog" else lorenz[:6000]
    given = {
        "next": {"y": lorenz[1:6001]},
        "other": {"y": X[:, 0] * X[:, 1] / 30},
        "exog": {"exog": lorenz[:6000, 2]},
    }.get(target, {})
    whole, chunked = clone(model).fit(X, **given), clone(model)
    for start, stop in pairwise([0, *sorted(cuts), 6000]):
        chunked.partial_fit(
            X[start:stop], **{name: part[start:stop] for name, part in given.items()}
        )
    ahead = {"exog": lorenz[6000:6005, 2]} if target == "exog" else {}
    np.testing.assert_allclose(
        chunked.forecast(5, **ahead), whole.forecast(5, **ahead), rtol=0, atol=1e-8
    )
    if not ahead:
        for rows in (X[:50], lorenz[6000:6100]):
            np.testing.assert_allclose(
                chunked.predict(rows), whole.predict(rows), rtol=0, atol=1e-8
            )


@pytest.mark.parametrize("ridge", [0.1, 1e-10])
def test_forgetting_equals_weighted_least_squares(ridge):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(9000, 2)), rng.normal(size=(9000, 1))
    model = ec.NGRC(k=1, ridge_alpha=ridge, input_stats=(0, 1))
    for start, stop in pairwise([0, 1, 300, 8950, 9000]):
        model.partial_fit(X[start:stop], y[start:stop], forgetting=0.99)
    features = reference.monomials(X, 1, 1, [1, 2])
    readout = reference.ridge(features, y, ridge, 0.99 ** np.arange(9000)[::-1])
    np.testing.assert_allclose(model.predict(X[-20:]), readout(features[-20:]), atol=1e-10)


@pytest.mark.parametrize("model", MODELS, ids=type)
def test_forgetting_on_100_000_constant_rows(lorenz, model):
    model = clone(model).partial_fit(lorenz[:500], forgetting=0.99)
    for _ in range(10):
        model.partial_fit(np.full((10_000, 3), 5.0), forgetting=0.99)
    np.testing.assert_allclose(model.forecast(50), 5.0, rtol=1e-9)


def test_too_few_rows_so_far(lorenz):
    model = ec.ESN(10, ridge_alpha=1, washout=50).partial_fit(lorenz[:20])
    with pytest.raises(ValueError, match="seen 20 rows, but needs at least 52"):
        model.forecast(1)


def test_batches_of_sequences_add_up(lorenz):
    batches = lorenz[:6000].reshape(2, 10, 300, 3)
    model = clone(MODELS[2]).partial_fit(batches[0]).partial_fit(batches[1])
    np.testing.assert_allclose(
        model.forecast(5), clone(MODELS[2]).fit(np.vstack(batches)).forecast(5), atol=1e-8
    )


@pytest.mark.parametrize("model", MODELS, ids=type)
def test_update_and_step_move_the_state_alone(lorenz, model):
    model = clone(model).fit(lorenz[:500])
    weights, expected = model.coef_.copy(), model.predict(lorenz[500:600])
    stepped = [model.step(row) for row in lorenz[500:540]]
    model = pickle.loads(pickle.dumps(model.update(lorenz[540:560])))
    stepped += [model.step(list(row)) for row in lorenz[560:580]]
    np.testing.assert_allclose(stepped, expected[np.r_[:40, 60:80]], atol=1e-9)
    np.testing.assert_allclose(model.predict(lorenz[580:600]), expected[80:], atol=1e-9)
    np.testing.assert_allclose(
        model.predict(lorenz[570:580], generative_steps=1)[0], expected[79], atol=1e-9
    )
    np.testing.assert_array_equal(model.coef_, weights)


def test_step_on_a_flat_series_takes_and_gives_numbers(lorenz):
    model = ec.ESN(20, ridge_alpha=1e-3).fit(lorenz[:500, 0])
    expected = model.predict(lorenz[500:503, 0])
    assert [model.step(value) for value in lorenz[500:503, 0].tolist()] == pytest.approx(expected)


def test_memory_maps_and_float32_are_not_copied(lorenz, tmp_path):
    import tracemalloc

    np.save(tmp_path / "rows.npy", np.tile(lorenz, (20, 1)).astype(np.float32))
    rows, model = np.load(tmp_path / "rows.npy", mmap_mode="r"), clone(MODELS[2]).fit(lorenz[:99])
    tracemalloc.start()
    model.fit(rows)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < rows.nbytes / 8
    np.testing.assert_array_equal(
        model.forecast(5), clone(model).fit(rows.astype(float)).forecast(5)
    )


@pytest.mark.parametrize(("terminal", "progress"), [(True, True), (True, False), (False, True)])
def test_the_progress_bar_shows_only_on_a_terminal(monkeypatch, capsys, terminal, progress):
    from echocast import _progress

    monkeypatch.setattr(_progress, "_PATIENCE", -1)
    monkeypatch.setattr("sys.stderr.isatty", lambda: terminal)
    with _progress.Progress("fit", 100, progress) as report:
        report(50)
    assert ("fit:  50%" in capsys.readouterr().err) == (terminal and progress)
