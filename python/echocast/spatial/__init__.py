"""Fields on a grid, forecast patch by patch with one shared model."""
