"""Axes that outliers cannot flatten, and thinning that keeps what matters."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import plotly.graph_objects as go
from numpy.typing import NDArray

from bodiag.space import Array

MAX_MARKERS = 2000  # browsers draw this many at once; more need WebGL, which is slow to start


@dataclass(frozen=True)
class LossAxis:
    """A range that always holds the best value. Values far on the bad side are pinned to its edge.

    Attributes:
        low: The lowest value that is drawn where it lies.
        high: The highest.
        log: Whether the scale is logarithmic.
        empty: Whether there are no values, so that numbers on the axis would mean nothing.
    """

    low: float
    high: float
    log: bool
    empty: bool = False

    @classmethod
    def of(
        cls, values: Array, sign: float = 1.0, optimum: float | None = None, keep: Array | None = None
    ) -> "LossAxis":
        """Fit an axis to results. It is logarithmic for positive losses that span more than a factor of 20.

        Args:
            values: The results; those that are not finite are left out.
            sign: 1 if lower is better, and -1 if higher is.
            optimum: A value to keep in view.
            keep: More such values.
        """
        values = values[np.isfinite(values)].clip(-1e300, 1e300)
        if not len(values):
            return cls(0.0, 1.0, log=False, empty=True)
        log = bool(values.min() > 0 and np.quantile(values, 0.9, method="lower") / 20 > values.min() and sign > 0)
        places = sign * (np.log10(values) if log else values)
        best, bulk = float(places.min()), np.quantile(places, 0.9, method="lower")
        if bulk == best:
            bulk = places[places > best].min(initial=places.max())
        worst = places[places <= bulk + 1.5 * (bulk - best)].max()
        for value in (optimum, *(() if keep is None else keep.tolist())):
            if value is not None and abs(value) <= 1e300 and (value > 0 or not log):
                place = sign * (np.log10(value) if log else value)
                best, worst = min(best, place), max(worst, place)
        low, high = sorted((sign * best, sign * worst))
        return cls(float(10**low), float(10**high), log) if log else cls(float(low), float(high), log)

    def pin(self, values: Array) -> Array:
        """The `values`, with those beyond the range moved to its edge."""
        return np.clip(values, self.low, self.high)

    def pinned(self, values: Array) -> NDArray[np.bool_]:
        """Which `values` lie beyond the range."""
        return ~np.isclose(values / 2, self.pin(values) / 2, rtol=1e-9, atol=0) & np.isfinite(values)

    def at(self, share: float) -> float:
        """The value this `share` of the way up the range; shares from -0.12 to 1.12 are visible."""
        place = self._place(share)
        return float(10**place if self.log else place)

    @property
    def layout(self) -> dict[str, Any]:
        """Keywords for `update_yaxes`."""
        ticks: dict[str, Any] = {"range": [self._place(-0.12), self._place(1.12)]}
        if self.empty:
            ticks["showticklabels"] = False
        if self.log:
            decades = np.log10(self.high) - np.log10(self.low)
            digits = ".3~g" if self.low > 1e-4 and self.high < 1e3 else ".0e"
            ticks |= {"type": "log", "dtick": "D2" if decades < 2.5 else int(decades // 7) + 1, "tickformat": digits}
        return ticks

    def _place(self, share: float) -> float:
        low, high = (np.log10(self.low), np.log10(self.high)) if self.log else (self.low, self.high)
        span = (high - low) or abs(low) * 0.1 or 1.0
        return float((low + high) / 2 + (share - 0.5) * span)


def thin(keep: NDArray[np.bool_], most: int = MAX_MARKERS) -> NDArray[np.bool_]:
    """A mask of about `most` rows, together with every row in `keep`."""
    shown = keep.copy()
    shown[np.random.default_rng(0).permutation(len(keep))[:most]] = True  # a stride would alias with a swarm's size
    return shown


def markers(x: Any, y: Any, **trace: Any) -> go.Scatter | go.Scattergl:
    """A trace of markers at `x` and `y` that stays quick however many there are. `trace` goes to Plotly."""
    return (go.Scattergl if len(x) > 1.5 * MAX_MARKERS else go.Scatter)(x=x, y=y, mode="markers", **trace)
