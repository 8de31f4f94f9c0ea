"""Training and running on checked arrays. The estimators in `models` are built on this."""
