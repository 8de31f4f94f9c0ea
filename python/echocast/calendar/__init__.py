"""The calendar and the local clock, as cores that wrap another core."""
