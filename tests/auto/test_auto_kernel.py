"""The arrays that go in and out of AutoForecaster's kernel."""

import numpy as np
import pytest

from echocast._kernels import auto as kernel

RANDOM = np.random.default_rng(0)
DRAWS = RANDOM.uniform(-1, 1, kernel.draw_count)
EXOG = [RANDOM.normal(size=(rows, 1)) for rows in (40, 5, 60)]
ROWS = [
    9 * np.sin(np.arange(len(x)) * np.pi / 2)[:, None] + x + RANDOM.normal(size=(len(x), 2))
    for x in EXOG
]


def fit(rows=ROWS, exog=EXOG, periods=(4,), threads=1):
    return kernel.fit(rows, exog, list(periods), False, True, True, DRAWS, threads)


def forecast(models, rows=ROWS, exog=EXOG, owners=(0, 1, 2), history=(None, None), at=(0.1, 0.9)):
    future = np.ones((len(owners), 3, 1))
    starts = np.zeros((len(owners), rows[0].shape[1]), int)
    return kernel.forecast(
        models,
        rows,
        exog,
        owners,
        *history,
        starts,
        future,
        at,
        False,
        DRAWS,
        kernel.Calibrations(),
        1,
    )


def test_each_channel_is_forecast_as_if_alone():
    models, summaries = fit()
    together = forecast(models)
    assert (summaries.shape, together.shape) == ((3, 2), (3, 3, 3, 2))
    for i, c in np.ndindex(3, 2):
        alone = [ROWS[i][:, [c]]], [EXOG[i]]
        lines = forecast(fit(*alone)[0], *alone, owners=[0])
        np.testing.assert_allclose(lines[:, 0, :, 0], together[:, i, :, c], atol=1e-9)


def test_owners_pick_the_series_and_history_goes_with_them():
    models, _ = fit()
    picked = forecast(models)[:, [2, 0]]
    np.testing.assert_array_equal(forecast(models, owners=[2, 0]), picked)
    again = forecast(models, owners=[2, 0], history=(ROWS[::-2], EXOG[::-2]))
    np.testing.assert_array_equal(again, picked)


def test_quantiles_come_in_the_order_asked_and_the_median_is_the_forecast():
    point, high, middle, low = forecast(fit()[0], at=[0.9, 0.5, 0.2])
    assert (low < point).all() and (point == middle).all() and (point < high).all()


def test_the_arrays_can_be_read_by_name():
    models, _ = fit()
    weights = np.add.reduceat(models["members.weight"], models["members.offsets"][:-1])
    np.testing.assert_allclose(weights, np.ones(6))
    assert models["seasons.offsets"].tolist() == [0, 1, 2, 2, 2, 3, 4]
    assert models["seasons.profile.offsets"].tolist() == [0, 4, 8, 12, 16]
    profile = models["seasons.profile"][:4] * models["scale.spread"][0]
    np.testing.assert_allclose(profile, [0, 9, 0, -9], atol=1)
    np.testing.assert_equal(fit(threads=3)[0], models)


def test_a_missing_short_or_mistyped_array_is_refused():
    models, _ = fit()
    for name, array in models.items():
        rest = {key: value for key, value in models.items() if key != name}
        for wrong in array[:-1], array.astype(np.float32), array[None], "text":
            with pytest.raises(ValueError, match="damaged"):
                forecast(rest | {name: wrong}, at=[])
        with pytest.raises(ValueError, match="damaged"):
            forecast(rest)


def test_damaged_values_never_crash():
    series = ROWS[:1], EXOG[:1]
    models, refused = fit(*series)[0], 0
    wrong = {"f": [0, -1, 1e300, np.nan], "i": [-1, 0, 1, 3, 30, 10**6, 2**62], "u": [0, 1, 3, 255]}
    for array in models.values():
        for place, kept in enumerate(array[:8].tolist()):
            for value in wrong[array.dtype.kind]:
                array[place] = value
                try:
                    forecast(models, *series, owners=[0], history=(ROWS[2:], EXOG[2:]))
                except ValueError:
                    refused += 1
            array[place] = kept
    assert refused > 50


@pytest.mark.parametrize(
    ("call", "why"),
    [
        (lambda: fit([], None), "at least one series"),
        (lambda: fit([np.ones((2, 1))], None), "too few rows"),
        (lambda: fit([ROWS[0], ROWS[1][:, :1]], None), "same channels"),
        (lambda: fit(exog=EXOG[:2]), "one array a series"),
        (lambda: fit(exog=EXOG[::-1]), "as many rows"),
        (lambda: fit(periods=[0]), "at least 2"),
        (lambda: forecast(fit()[0], owners=[3]), "not a fitted series"),
        (lambda: forecast(fit()[0], history=(ROWS[:1], EXOG[:1])), "for each owner"),
        (lambda: forecast(fit()[0], history=(ROWS, None)), "columns given to fit"),
        (lambda: forecast(fit()[0], at=[1]), "between 0 and 1"),
        (lambda: kernel.find_seasons(np.array([1, np.nan, 2]), []), "finite"),
    ],
)
def test_bad_arguments_are_refused(call, why):
    with pytest.raises(ValueError, match=why):
        call()


@pytest.mark.parametrize(("gain", "offset"), [(1, 0), (1e-200, 0), (1e200, 0), (1, 1e9)])
def test_seasons_are_found_in_raw_values(gain, offset):
    noise = np.random.default_rng(1).normal(size=80)
    series = 50 + 10 * np.sin(np.arange(80) * np.pi / 6) + noise
    assert kernel.find_seasons(gain * series + offset, []) == [12]
    assert kernel.find_seasons(gain * noise + offset, []) == []


@pytest.mark.parametrize("rows", [0, 1, 2, 3, 50])
def test_a_constant_has_no_season(rows):
    assert kernel.find_seasons(np.ones(rows), [2, 12]) == []
