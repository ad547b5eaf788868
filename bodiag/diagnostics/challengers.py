"""Choose trials that could prove a run wrong: outside the region where it settled, and likeliest to beat it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bodiag.diagnostics.analysis import Analysis
from bodiag.diagnostics.crowding import distances
from bodiag.models.gaussian_process import GaussianProcess, Prior
from bodiag.space import Array, Config, Mask, Space
from bodiag.structure.conditions import MAX_LEVELS

CANDIDATES = 400
MEMORY = 60  # trials per model
CLEAR_WIN = 0.05  # of the gap
_PRIOR = Prior(length=(0.28, 0.4), signal=(0.4, 0.5), noise=(0.015, 1.0))  # a branch has too few trials to say much


class _Proposal(NamedTuple):
    point: Array
    forecast: float
    shortfall: float  # from the forecast down to a clear win, in standard deviations


@dataclass
class _Region:
    """One branch, or all the space outside the settled region, with its trials."""

    choice: float | None  # the branching choice's place on its axis
    points: Array
    heights: Array  # losses above the one to beat, in gaps
    proposal: _Proposal | None = None


class ChallengerSearch:
    """Ask and tell. Each branch has a Gaussian process, and the point likeliest to win clearly is tried next.

    Args:
        analysis: The run to challenge.
        space: Where to look.
        seed: For the candidates that it draws.
    """

    def __init__(self, analysis: Analysis, space: Space, seed: int) -> None:
        run, encoded = analysis.run, analysis.encoded
        self.space, self.rng = space, np.random.default_rng(seed)
        self.base, self.gap, self.radius = analysis.to_beat, analysis.gap or 1.0, analysis.radius
        centre = run.config(analysis.centre)
        self.centre = self._encode([centre] if self._fits(centre) else [])
        column = space.index.get(encoded.branch or "") if encoded.branches and len(self.centre) else None
        self.column = column if column is not None and 1 < space.levels[column] <= MAX_LEVELS else None

        self.run = run
        usable = np.flatnonzero(encoded.comparable | run.failed | ~run.feasible)
        best = usable[np.argsort(analysis.losses[usable], kind="stable")[:MEMORY]]
        rows = [row for row in np.union1d(best, np.intersect1d(usable, encoded.sample)) if self._fits(run.config(row))]
        self.regions = self._split(self._encode([run.config(row) for row in rows]), self._height(analysis.losses[rows]))

    def ask(self) -> Config | None:
        """The next configuration to try, or None once there is none left outside the settled region."""
        while (config := self._next()) is not None and (row := self._row_of(config)) is not None:
            self.tell(None if np.isnan(loss := self.run.losses[row]) else loss)  # a trial that the models had left out
        return config

    def _row_of(self, config: Config) -> int | None:
        """A row of the run that has this configuration."""
        rows = np.arange(len(self.run))
        for column in self.run.columns:
            if column.name in config:
                value = config[column.name]
                codes = [value] if column.labels is None else [i for i, v in enumerate(column.labels) if v == value]
                rows = rows[np.isin(column.data[rows], codes)]
        return next((row for row in rows[:20].tolist() if self.run.config(row) == config), None)

    def _next(self) -> Config | None:
        for part in self.regions:
            part.proposal = part.proposal or self._propose(part)
        offers = [(part, part.proposal) for part in self.regions if part.proposal]
        self.regions = [part for part, _ in offers]
        if not offers:
            return None
        self.asked = min(offers, key=lambda offer: offer[1].shortfall)
        return self.space.to_configs(self.space.decode(np.nan_to_num(self.asked[1].point[None])))[0]

    def tell(self, loss: float | None) -> None:
        """The loss of the latest ask. With None the model's own forecast stands in, which spreads out a batch."""
        part, (point, forecast, _) = self.asked
        height = max(forecast, part.heights.min(initial=1)) if loss is None else self._height(np.array(loss))
        part.points, part.heights = np.vstack([part.points, point]), np.append(part.heights, height)
        part.proposal = None

    def _split(self, points: Array, heights: Array) -> list[_Region]:
        """A region for each branch but the settled one, tried or not; without branches, one for everything."""
        if (column := self.column) is None:
            return [_Region(None, points, heights)]
        probes = np.tile(np.linspace(0, 1, 20 * MAX_LEVELS)[:, None], len(self.space))
        places = np.unique(self.space.snap(probes)[:, column])
        places = places[~np.isclose(places, self.centre[0, column])]
        return [_Region(place, points[rows := np.isclose(points[:, column], place)], heights[rows]) for place in places]

    def _fits(self, config: Config) -> bool:
        return all(p.name in config and config[p.name] in p for p in self.space.active(config))

    def _encode(self, configs: list[Config]) -> Array:
        active = [{p.name: config[p.name] for p in self.space.active(config)} for config in configs]
        return self.space.encode(self.space.to_values(active))

    def _height(self, losses: Array) -> Array:
        """Large losses are damped, and a failed trial counts as a bad one."""
        heights = np.clip(losses - self.base, -50 * self.gap, 5 * self.gap) / self.gap
        return np.asarray(np.arcsinh(np.nan_to_num(heights, nan=2)))

    def _propose(self, part: _Region) -> _Proposal | None:
        keep = np.argsort(part.heights, kind="stable")
        if len(keep) > MEMORY:  # most of the best, and some of the rest
            keep = keep[np.unique((np.linspace(0, 1, MEMORY) ** 2 * (len(keep) - 1)).astype(int))]
        if not len(pool := self._candidates(part, part.points[keep])):
            return None
        mean, spread = np.zeros(len(pool)), np.ones(len(pool))
        if len(keep):
            used = ~np.isnan(pool).all(axis=0) & (np.arange(len(self.space)) != self.column)
            known = part.points[keep][:, used], part.heights[keep], self.space.categorical[used]
            mean, spread = GaussianProcess.fit(*known, prior=_PRIOR).predict(pool[:, used])
        shortfalls = (mean + CLEAR_WIN) / spread
        pick = shortfalls.argmin()
        return _Proposal(pool[pick], float(mean[pick]), float(shortfalls[pick]))

    def _candidates(self, part: _Region, ranked: Array) -> Array:
        """Untried points outside the settled region: half anywhere, half near the best trials out there."""
        space, rng = self.space, self.rng
        pool = rng.random((CANDIDATES, len(space)))
        if len(leaders := ranked[self._outside(ranked)][:3]):
            near = leaders[rng.integers(len(leaders), size=CANDIDATES // 2)]
            moved = near + rng.choice([0.05, 0.12, 0.25], (len(near), 1)) * rng.standard_normal(near.shape)
            pool[: len(near)] = np.where(np.isnan(near), pool[: len(near)], moved.clip(0, 1 - 1e-9))
        if self.column is not None:
            pool[:, self.column] = part.choice
        pool = space.snap(pool)
        fresh = distances(pool, part.points, space.categorical).min(axis=1, initial=2) > 1
        return np.asarray(pool[fresh & self._outside(pool)])

    def _outside(self, points: Array) -> Mask:
        if self.column is not None or not len(self.centre):
            return np.ones(len(points), dtype=bool)
        return np.asarray(distances(points, self.centre, self.space.categorical)[:, 0] > self.radius)
