"""Classifying whole sequences by the pooled states of reservoirs."""
