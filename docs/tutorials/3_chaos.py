"""
A chaotic signal, from measures to forecast
===========================================

An irregular signal may be noise, which nothing can forecast, or chaos, which a model can follow for
a while. This tutorial tells which it is, estimates how long that while is, and forecasts it with an
echo state network, `ESN`.

The data are simulated, so that the right answers are known. They are the first of the three
variables of the Lorenz-63 system, as if you had a single sensor.
"""

# %%
# Ask what kind of signal it is
# -----------------------------
# `predictability` needs only the values and `dt`, the time between them.

import matplotlib.pyplot as plt
import numpy as np

import echocast as ec

dt = 0.02
signal = ec.datasets.lorenz63(20_000, dt=dt)[:, 0]
past, future = signal[:10_000], signal[10_000:]

report = ec.measures.predictability(past, dt=dt)
print(report)

# %%
# The Lyapunov exponent is the rate at which small errors grow, and a positive one marks chaos. The
# published value for this system is 0.9056. Its inverse, the *Lyapunov time*, is the natural unit
# for the length of a forecast. A dimension just above 2 says that few variables are at work. The
# other lines are explained in :doc:`/measures`; block entropy is for maps, and is undefined here.
#
# Drawn against its own earlier values, the signal shows the order behind it.

figure = ec.plot.attractor(past)

# %%
# As a control, measure noise that has the same values and nearly the same spectrum.

noise = ec.measures.surrogate_data(past, 1)[0]
control = ec.measures.lyapunov_exponent(noise, dt=dt)
print(f"The signal: {report.verdict}. Its surrogate: {control.verdict}.")

# %%
# Forecast it
# -----------
# `ESN` learns to predict the next value, and chooses its own settings on held-out rows. `forecast`
# then feeds each prediction back in as the next input.

model = ec.ESN().fit(past)
forecast = model.forecast(1000)

lyapunov_times = np.arange(1, 1001) * dt / report.lyapunov_time
figure, ax = plt.subplots(figsize=(9, 3.5), layout="constrained")
ax.plot(lyapunov_times, future[:1000], color="0.7", linewidth=3, label="actual")
ax.plot(lyapunov_times, forecast, linewidth=1.2, label="forecast")
ax.set(xlabel="Lyapunov times ahead", ylabel="x")
figure.legend(loc="outside lower center", ncols=2, frameon=False)

# %%
# Score it beside the baseline
# ----------------------------
# Every forecast of chaos fails in the end, so the score is how long it stays close: the *valid
# prediction time*. That varies with the starting point, so take ten. `history=` starts a forecast
# after other rows than those of training. The baseline, persistence, repeats the last value.

units = {"dt": dt, "lyapunov_exponent": report.lyapunov_exponent.value}
valid = {"ESN": [], "persistence": []}
for origin in range(10_000, 20_000, 1000):
    history, actual = signal[:origin], signal[origin : origin + 1000]
    forecasts = {
        "ESN": model.forecast(1000, history=history),
        "persistence": np.full(1000, history[-1]),
    }
    for name, values in forecasts.items():
        valid[name].append(ec.metrics.valid_prediction_time(actual, values, **units))

for name, times in valid.items():
    span = f"from {min(times):.1f} to {max(times):.1f}"
    print(f"{name:12} {np.median(times):4.1f} Lyapunov times in the median, {span}")

# %%
# This signal is clean and finely sampled. Noise, or fewer samples in each oscillation, shortens
# the forecasts a good deal.
#
# Check that the model learned the dynamics
# -----------------------------------------
# A model that has learned the system is chaotic in the same way. Its largest exponent should match
# the data's, and the second should be 0, as it is for every chaotic flow in three dimensions.

spectrum = ec.measures.lyapunov_spectrum(model, dt=dt, count=2)
print("The model's exponents:", spectrum.exponents.round(3))

plt.show()

# %%
# Read on in :doc:`/measures`, :doc:`/esn` and :doc:`/noisy`.
