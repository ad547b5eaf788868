"""A small discrete space can be used up: a search that never repeats is then pushed away from the best cells."""

import math

from bodiag.diagnostics.crowding import sample_of
from bodiag.diagnostics.encoding import EncodedRun
from bodiag.structure.grids import distinct_rows, levels_of
from bodiag.trials import Rows


def used_share(encoded: EncodedRun, rows: Rows) -> float:
    """The trials in `rows` as a share of the cells in the grid that they span; 0 if they often repeat a cell."""
    points = encoded.unit[sample_of(rows)]
    levels = levels_of(points)
    cells = math.prod(levels.tolist())
    if cells > 100 * len(rows) or 2 * levels.max(initial=1) > len(points):
        return 0.0
    start = points[: max(cells * 3 // 4, 1)]  # beyond this, repeats are hard to avoid
    return len(rows) / cells if distinct_rows(start.T) >= 0.95 * len(start) else 0.0
