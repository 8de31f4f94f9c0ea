"""Forecasts of all steps at once: a lag readout, after a regression on known inputs."""
