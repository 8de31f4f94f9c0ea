"""A scalar `exog` does what an array of that value does."""

import numpy as np
import pandas as pd
import pytest

import echocast as ec

PRICE = np.random.default_rng(0).normal(size=240)
SALES = np.sin(np.arange(240) / 3) - PRICE
DATES = pd.date_range("2020-01-01", periods=240)
KINDS = {
    "array": lambda rows: SALES[rows],
    "dated": lambda rows: pd.Series(SALES, DATES)[rows],
}
CALLS = {
    "forecast": (7, lambda m, new, exog: m.forecast(7, exog=exog)),
    "intervals": (7, lambda m, new, exog: pd.DataFrame(m.forecast(7, exog=exog, level=80))),
    "history": (47, lambda m, new, exog: m.forecast(7, history=new, exog=exog)),
    "predict": (41, lambda m, new, exog: m.predict(new, exog=exog)),
    "generate": (45, lambda m, new, exog: m.predict(new, 5, exog=exog)),
    "score": (40, lambda m, new, exog: m.score(new, exog=exog)),
    "step": (2, lambda m, new, exog: m.step(0.5, exog)),
    "update": (40, lambda m, new, exog: m.update(new, exog).forecast(3, exog=np.ones(3))),
    "learn": (40, lambda m, new, exog: m.partial_fit(new, exog=exog).coef_),
    "fit": (40, lambda m, new, exog: m.fit(new, exog=exog).forecast(3, exog=np.full(3, 0.3))),
}


@pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)
@pytest.mark.parametrize(("rows", "call"), CALLS.values(), ids=CALLS)
def test_every_call(kind, rows, call):
    def result(exog):
        model = ec.ESN(10, ridge_alpha=1.0).fit(kind(slice(200)), exog=PRICE[:200])
        return call(model, kind(slice(200, None)), exog)

    np.testing.assert_array_equal(result(0.3), result(np.full(rows, 0.3)))


def test_several_sequences_share_a_constant_or_have_one_each():
    sequences = [SALES[:100, None], SALES[100:, None]]
    model, other = (
        ec.ESN(10, ridge_alpha=1.0).fit(sequences, exog=exog)
        for exog in ([1, 2.0], [np.ones(100), np.full(140, 2)])
    )
    np.testing.assert_array_equal(
        model.forecast(5, history=sequences, exog=np.float32(3)),
        other.forecast(5, history=sequences, exog=[np.full(105, 3), np.full(145, 3)]),
    )


def test_a_long_frame_holds_its_own_past():
    frame = pd.DataFrame({"ds": DATES, "y": SALES, "price": PRICE})
    model = ec.ESN(10, ridge_alpha=1.0).fit(frame[:200])
    for call in (
        lambda exog: model.forecast(5, history=frame, exog=exog)["forecast"],
        lambda exog: model.predict(frame[200:], 5, exog=exog),
    ):
        np.testing.assert_array_equal(call(2), call(np.full(5, 2)))


def test_a_panel():
    model = ec.AutoForecaster().fit([SALES[:90], SALES[90:]], exog=[PRICE[:90], PRICE[90:]])
    np.testing.assert_array_equal(model.forecast(4, exog=2), model.forecast(4, exog=[[2] * 4] * 2))


@pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)
def test_bad_constants(kind):
    model = ec.ESN(10, ridge_alpha=1.0)
    with pytest.raises(ValueError, match="exog contains NaN"):
        model.fit(kind(slice(None)), exog=PRICE).forecast(3, exog=np.nan)
    with pytest.raises(ValueError, match="expecting 2"):
        model.fit(kind(slice(None)), exog=np.c_[PRICE, PRICE**2]).forecast(3, exog=1.0)
    with pytest.raises(ValueError, match="fitted without exog"):
        model.fit(kind(slice(None))).forecast(3, exog=1.0)
