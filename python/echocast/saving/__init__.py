"""Saved models. docs/saved-models.md has the format."""
