"""What the trials of a run show about its space: conditions, ranges and grids."""
