"""
A field in space and time
=========================

A field has a value at each of many sites, and each site follows the same local rule.
`SpatialModel` learns that rule once, from all the sites, and applies it to every patch of them.

The data are simulated: the Kuramoto-Sivashinsky equation, a chaotic model of a flame front, on a
ring of 128 sites.
"""

# %%
# Look at the field
# -----------------
# A field is an array with a row for each time and a column for each site.

import matplotlib.pyplot as plt
import numpy as np

import echocast as ec

dt = 0.25
field = ec.datasets.kuramoto_sivashinsky(3600, dt=dt, length=100, sites=128)
past, future = field[:3000], field[3000:]
print(past.shape)

figure = ec.plot.space_time(past[-1000:], dt=dt)

# %%
# Fit and forecast
# ----------------
# The model cuts the ring into patches. Each predicts its own sites from them and from a *halo* of
# neighbours on both sides. The sizes are chosen on held-out rows. By default the last site is the
# neighbour of the first; pass `periodic=False` for a field with edges.

model = ec.SpatialModel().fit(past)
print(f"sites in a patch: {model.patch_[0]}, in each halo: {model.halo_[0]}")

forecast = model.forecast(len(future))
figure = ec.plot.space_time(future, forecast, dt=dt)

# %%
# The error is blank for as long as the forecast is right. As the field is chaotic, errors then
# appear in a few places and spread.
#
# Score it beside the baseline
# ----------------------------
# The baseline, persistence, keeps the last row for ever. A forecast counts as valid until its
# error passes 0.4 of the field's standard deviation.

forecasts = {"SpatialModel": forecast, "persistence": np.tile(past[-1], (len(future), 1))}
times = np.arange(1, len(future) + 1) * dt
valid = {}

figure, ax = plt.subplots(figsize=(9, 3.5), layout="constrained")
for name, values in forecasts.items():
    valid[name] = ec.metrics.valid_prediction_time(future, values, dt=dt, reference=past)
    print(f"{name:13} valid for a time of {valid[name]:g}")
    error = np.sqrt(np.mean(((values - future) / past.std(axis=0)) ** 2, axis=1))
    ax.plot(times, error, label=name)
ax.axhline(0.4, color="black", linewidth=1, linestyle=":", label="threshold")
ax.set(xlabel="time ahead", ylabel="error / standard deviation")
figure.legend(loc="outside lower center", ncols=3, frameon=False)

# %%
# Check a long run
# ----------------
# Long after it has lost the true path, a good model still makes a field of the right kind. Compare
# the power at each wavelength with that of the data.

run = model.forecast(4000)[1000:]
print(f"Standard deviation: {past.std():.2f} in the data, {run.std():.2f} in the long run")


def power(rows: np.ndarray) -> np.ndarray:
    return np.mean(np.abs(np.fft.rfft(rows)) ** 2, axis=0)[1:41]


figure, ax = plt.subplots(figsize=(9, 3.5), layout="constrained")
ax.semilogy(range(1, 41), power(past), color="0.7", linewidth=4, label="data")
ax.semilogy(range(1, 41), power(run), label="long run")
ax.set(xlabel="waves around the ring", ylabel="power")
ax.legend(frameon=False)

plt.show()

# %%
# Read on in :doc:`/spatial`, which covers grids, walls and several fields.
