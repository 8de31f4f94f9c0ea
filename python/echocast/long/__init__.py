"""What `AutoForecaster` fits to a long series. See docs/long-forecasts.md."""
