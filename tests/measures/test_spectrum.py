import numpy as np
import pytest

import echocast as ec
from echocast.measures.spectrum import kaplan_yorke_dimension, lyapunov_spectrum


@pytest.mark.parametrize("model", [ec.ESN(150), ec.NGRC(k=1, p=5, cumulative=True)], ids=type)
def test_a_model_of_lorenz_has_its_exponents(lorenz, model):
    spectrum = lyapunov_spectrum(model.fit(lorenz[:5000]), dt=0.02)
    assert spectrum.value == pytest.approx(0.9056, rel=0.03)
    assert abs(spectrum.exponents[1]) < 0.02
    assert spectrum.kaplan_yorke_dimension == pytest.approx(2.062, abs=0.03)


def test_delay_taps_give_both_exponents_of_henon_from_one_channel():
    model = ec.NGRC(ridge_alpha=0).fit(ec.datasets.henon(500)[:, 0])
    np.testing.assert_allclose(lyapunov_spectrum(model).exponents, [0.41922, -1.62319], atol=0.005)


def test_fourier_tangents_give_the_exponent_of_a_sine_map():
    x = [0.3]
    for _ in range(20_000):
        x.append(0.6 * np.sin(2 * np.pi * x[-1]) + 0.2 * np.cos(4 * np.pi * x[-1]))
    x = np.array(x)
    slopes = 1.2 * np.pi * np.cos(2 * np.pi * x) - 0.8 * np.pi * np.sin(4 * np.pi * x)
    model = ec.FeatureModel([ec.Fourier(2)], 0, input_stats=(0, 1)).fit(x)
    assert lyapunov_spectrum(model).value == pytest.approx(np.log(np.abs(slopes)).mean(), abs=0.02)


def test_kaplan_yorke_dimension():
    assert kaplan_yorke_dimension([0.9056, 0, -14.5723]) == pytest.approx(2.06215, abs=1e-5)
    assert kaplan_yorke_dimension([-1.0]) == 0
    assert np.isnan(kaplan_yorke_dimension([1.0, 0]))


def test_a_loop_that_has_lost_the_attractor_is_refused(lorenz):
    for model, reason in [
        (ec.ESN(100, output_bounds=(-5, 30)), "sits at its bounds"),
        (ec.NGRC(p=1, k=1, ridge_alpha=1.0), "collapses"),
    ]:
        with pytest.raises(ec.DivergenceError, match=reason):
            lyapunov_spectrum(model.fit(lorenz[:3000]), steps=5000)
    growing = ec.NGRC(p=1, k=1, ridge_alpha=0).fit(1.01 ** np.arange(200))
    with pytest.raises(ec.DivergenceError, match="diverges from the data's range"):
        lyapunov_spectrum(growing, steps=5000)


def test_a_regressor_is_held_at_a_constant():
    rates, x = np.random.default_rng(0).uniform(3.5, 4, 500), [0.3]
    for rate in rates[1:]:
        x.append(rate * x[-1] * (1 - x[-1]))
    model = ec.FeatureModel([ec.Polynomial(3)], 0).fit(x, exog=rates)
    # The slope at the fixed point is 2 - r, and that round the 2-cycle is 4 + 2r - r².
    for rate, exponent in (2.8, np.log(0.8)), (3.2, np.log(0.16) / 2), (3.9, 0.4945):
        assert lyapunov_spectrum(model, exog=rate).value == pytest.approx(exponent, abs=0.005)
    for exog, cause in (None, "needs exog"), ([1, 2], "expecting 1"), (np.nan, "NaN"):
        with pytest.raises(ValueError, match=cause):
            lyapunov_spectrum(model, exog=exog)
    with pytest.raises(ec.DivergenceError, match="diverges"):
        lyapunov_spectrum(model, exog=5)


def test_a_model_with_a_regressor_and_a_baseline():
    noise, drive = np.random.default_rng(0).normal(size=(2, 400))
    model = ec.ESN(10).fit(50 + noise.cumsum() + drive, exog=drive)
    assert model.baseline_
    # A level that follows the data neither forgets nor amplifies a shift.
    assert lyapunov_spectrum(model, exog=0, steps=20_000).value == pytest.approx(0, abs=1e-3)
