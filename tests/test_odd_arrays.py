"""Arrays of any type and layout give what plain float64 arrays give, and stay as they are."""

import numpy as np
import pytest

import echocast as ec

FIELD = np.round(100 * ec.datasets.lorenz96(120, 0.01, channels=8))  # which every type below holds


def spatial(rows):
    model = ec.SpatialModel(1, 2, [ec.Polynomial(2)], lags=2, ridge_alpha=1e-3, noise=0).fit(rows)
    return np.vstack([model.forecast(3, history=rows), model.predict(rows)])


def classifier(rows):
    return ec.ESNClassifier(16).fit(rows.T, np.arange(8) % 2).predict_proba(rows.T)


USES = {
    "spatial": spatial,
    "classifier": classifier,
    "direct": lambda rows: ec.DirectForecaster(3, 5, 1.0).fit(rows).forecast(3, history=rows),
    "sample entropy": lambda rows: ec.measures.sample_entropy(rows).value,
    "permutation entropy": lambda rows: ec.measures.permutation_entropy(rows).value,
}
all_uses = pytest.mark.parametrize("use", USES.values(), ids=USES)


@all_uses
def test_types_and_layouts_do_not_matter(use):
    frozen = FIELD.copy()
    frozen.flags.writeable = False
    expected = use(FIELD)
    for rows in [
        *(FIELD.astype(kind) for kind in ("f4", ">f8", "i2", object)),
        np.asfortranarray(FIELD),
        FIELD.repeat(2, axis=1)[:, ::2],
        FIELD[::-1, ::-1].copy()[::-1, ::-1],
        np.frombuffer(b"." + FIELD.tobytes(), offset=1).reshape(FIELD.shape),
        frozen,
    ]:
        np.testing.assert_allclose(use(rows), expected, atol=1e-6)
        np.testing.assert_array_equal(rows, FIELD)


@all_uses
@pytest.mark.parametrize("scale", [2.0**-900, 2.0**980])
def test_tiny_and_huge_values_overflow_nowhere(use, scale):
    unit = scale if use in (spatial, USES["direct"]) else 1
    np.testing.assert_allclose(use(FIELD * scale) / unit, use(FIELD), atol=1e-6)


@all_uses
def test_arrays_without_usable_numbers_are_refused(use):
    for rows, cause in [
        (FIELD[:0], "empty|0 rows|0 feature"),
        (FIELD[:, :0], "empty|shape"),
        (FIELD + 1j, "real numbers"),
        (FIELD[None, None], "shape"),
        (np.ma.masked_equal(FIELD, FIELD[9, 1]), "NaN"),
        (np.where(FIELD[9, 1] == FIELD, np.inf, FIELD), "infinity"),
    ]:
        with pytest.raises(ValueError, match=cause):
            use(rows)
