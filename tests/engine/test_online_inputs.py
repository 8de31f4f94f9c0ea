"""`learn_online` reads its arguments alike at each stage, and on its quick path too."""

import copy

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import echocast as ec

X = np.round(100 * ec.datasets.lorenz63(500))  # whole numbers, which every type below holds
Y = np.roll(X[:, 0], 2)
ROWS = X[300:320]
stages = pytest.mark.parametrize("stage", ["new", "opening", "fitted", "learning"])


def esn(**arguments):
    return ec.ESN(20, ridge_alpha=1e-2, washout=10, **arguments)


def at(stage, y=None):
    model = esn()
    if stage == "fitted":
        return model.fit(X[:300], None if y is None else y[:300])
    if stage != "new":
        part = slice(270 if stage == "opening" else 0, 300)
        model.learn_online(X[part], None if y is None else y[part])
    return model


@stages
def test_the_form_of_the_rows_does_not_matter(stage):
    frozen = ROWS.copy()
    frozen.flags.writeable = False
    unaligned = np.frombuffer(b"." + ROWS.tobytes(), offset=1).reshape(ROWS.shape)
    expected = at(stage).learn_online(ROWS)
    for rows in [
        *(ROWS.astype(kind) for kind in ("f4", ">f8", "i2", object)),
        np.asfortranarray(ROWS),
        ROWS[::-1, ::-1].copy()[::-1, ::-1],
        frozen,
        unaligned,
        np.ma.array(ROWS),
        ROWS.tolist(),
    ]:
        assert_allclose(at(stage).learn_online(rows), expected, atol=1e-6)
        assert_array_equal(rows, ROWS)


BAD_CALLS = [
    ({"X": ROWS[:0]}, "empty"),
    ({"X": []}, "empty"),
    ({"X": ROWS[:, :0]}, "0 feature"),
    ({"X": ROWS[None]}, "one sequence"),
    ({"X": ROWS + 1j}, "real numbers"),
    ({"X": "rows"}, "real numbers"),
    ({"X": ROWS * 1e300}, "limit"),
    ({"X": np.ma.masked_equal(ROWS, ROWS[9, 1])}, "X contains NaN"),
    ({"X": np.ma.masked_equal(ROWS[9], ROWS[9, 1])}, "X contains NaN"),
    ({"X": ROWS, "y": Y[:5]}, "y has 5 rows"),
    *(({"X": ROWS, "forgetting": bad}, "forgetting must") for bad in (0.0, 1.1, np.nan, None)),
]


@stages
def test_bad_calls_are_named_and_change_nothing(stage):
    model = at(stage)
    for arguments, cause in BAD_CALLS:
        with pytest.raises(ValueError, match=cause):
            model.learn_online(**arguments)
    assert_array_equal(model.learn_online(X[300:]), at(stage).learn_online(X[300:]))


@stages
def test_masked_targets_are_not_learned(stage):
    with pytest.raises(ValueError, match="y contains NaN"):
        at(stage, Y).learn_online(ROWS, np.ma.masked_equal(Y[300:320], Y[309]))


@pytest.mark.parametrize("dated", [False, True])
def test_the_rows_of_a_frame_can_come_one_at_a_time(dated):
    index = pd.date_range("2020", periods=len(X), freq="h") if dated else None
    frame = pd.DataFrame(X, index, ["a", "b", "c"])
    model = esn().fit(frame[:300])
    expected = copy.copy(model).learn_online(frame[300:305])
    out = [model.learn_online(row) for _, row in frame[300:305][["c", "a", "b"]].iterrows()]
    assert_allclose(out, expected, atol=1e-6)


@pytest.mark.parametrize(("scale", "offset"), [(1e-200, 0), (1e200, 0), (1, 1e8)])
@pytest.mark.parametrize("y", [None, Y], ids=["rows", "targets"])
def test_units_do_not_matter(scale, offset, y):
    out = esn().learn_online(X * scale + offset, None if y is None else y * scale + offset)
    # The first prediction is 0, as there is no last value.
    assert_allclose((out[1:] - offset) / scale, esn().learn_online(X, y)[1:], atol=1e-3)


@given(
    st.lists(st.integers(1, len(X) - 1), max_size=8, unique=True),
    st.sampled_from([1.0, 0.99, 0.7]),
    st.sampled_from([{}, {"dtype": "float32"}, {"layers": 2, "activation": "relu"}]),
)
def test_any_cuts_give_the_same_predictions(edges, forgetting, arguments):
    whole, cut = esn(**arguments), esn(**arguments)
    parts = [cut.learn_online(part, None, forgetting) for part in np.split(X, sorted(edges))]
    assert_allclose(np.vstack(parts), whole.learn_online(X, None, forgetting), atol=1e-3)
    assert_allclose(cut.forecast(1), whole.forecast(1), atol=1e-2)


CALLS = {
    "learn one": (1, lambda model, rows: model.learn_online(rows, None, 0.99)),
    "learn some": (70, lambda model, rows: model.learn_online(rows)),
    "step": (1, lambda model, rows: model.step(rows[0])),
    "update": (5, lambda model, rows: model.update(rows).forecast(1)),
    "partial_fit": (5, lambda model, rows: model.partial_fit(rows).forecast(1)),
    "predict": (0, lambda model, _: model.predict(X[:9])),
    "forecast": (0, lambda model, _: model.forecast(2)),
}


@given(st.lists(st.sampled_from([*CALLS, "learn one", "learn one"]), min_size=4, max_size=9))
def test_other_calls_in_between_see_what_a_copy_would(lorenz, names):
    model, twin, first = esn().fit(lorenz[:300]), esn().fit(lorenz[:300]), 300
    for count, call in map(CALLS.get, names):
        twin, rows = copy.deepcopy(twin), lorenz[first : first + count]
        assert_allclose(call(model, rows), call(twin, rows), atol=1e-6)
        first += count
