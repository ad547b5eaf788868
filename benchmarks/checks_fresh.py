"""A second batch of optimisers and faults, written after the checks were tuned on the first, with no shared code."""

import math
import random
from statistics import median
from typing import ClassVar

import numpy as np

from bodiag import Choice, Float, Int

#: fault -> the check that should name it, and the kind of parameter that it needs.
FAULTS = {
    "no clipping": ("in-space", None),
    "late integers are not rounded": ("in-space", Int),
    "seed 0 counts as no seed": ("seed", None),
    "a constant seed for warm-up": ("seed", None),
    "the model is never switched on": ("converges", None),
    "each loss is filed under a random trial": ("converges", None),
    "losses are taken for scores": ("direction", None),
    "the reciprocal loss is minimised": ("direction", None),
    "every other trial repeats the best": ("repeats", None),
    "a stale cache answers after trial 70": ("repeats", None),
    "the first category is skipped": ("coverage", Choice),
    "integers are truncated": ("coverage", Int),
    "log ranges are linear": ("log-scale", None),
    "warm-up draws log ranges linearly": ("log-scale", None),
    "the second parameter stays random": ("every-parameter", None),
    "integers stay random": ("every-parameter", Int),
    "the model stays in the middle half": ("position-bias", None),
    "the top quarter of a float is cut off": ("position-bias", None),
    "losses are stored to three decimals": ("loss-scale", None),
    "the logarithm of the loss is taken": ("loss-scale", None),
    "NaN counts as minus infinity": ("failed-trials", None),
    "infinity raises": ("failed-trials", None),
    "the generator is reseeded from the count of results": ("pending", None),
    "results are filed under the last ask": ("pending", None),
    "it commits to the branch with the best mean": ("wrong-branch", Choice),
    "it commits to the last branch": ("wrong-branch", Choice),
}


class Base:
    """Keeps (loss, point) pairs, with points in the unit cube; a family gives `model`."""

    fault = ""
    startup = 12
    kinds: ClassVar = (Choice, Float, Int)

    def __init__(self, space, seed):
        self.parameters = list(space)
        if not all(isinstance(p, self.kinds) for p in space):
            raise NotImplementedError
        self.seed, self.last = seed, None
        self.random = random.Random((seed or None) if self.fault == "seed 0 counts as no seed" else seed)
        self.opening = random.Random(7) if self.fault == "a constant seed for warm-up" else self.random
        self.history, self.points = [], {}

    def uniform(self):
        return [self.random.random() for _ in self.parameters]

    def ranked(self):
        return sorted(self.history, key=lambda pair: pair[0])

    def ask(self):
        told = len(self.history)
        if self.fault == "the generator is reseeded from the count of results":
            self.random.seed(f"{self.seed} {told}")
        warm = told >= self.startup and self.fault != "the model is never switched on"
        point = self.spoil(list(self.model())) if warm else [self.opening.random() for _ in self.parameters]
        if self.fault != "no clipping":
            point = [min(max(u, 0.0), 1.0) for u in point]
        config = {}
        for p, u in zip(self.parameters, point, strict=True):
            if all(config.get(parent, self) in values for parent, values in (p.when or {}).items()):
                config[p.name] = self.value(p, u, warm)
        self.points[str(config)] = self.last = point
        return config

    def spoil(self, point):
        told, parents = len(self.history), {parent for p in self.parameters for parent in p.when or ()}
        if self.fault == "every other trial repeats the best" and told % 2:
            return self.ranked()[0][1]
        if self.fault == "a stale cache answers after trial 70" and told > 70:
            return self.history[67 + told % 3][1]
        for j, p in enumerate(self.parameters):
            if (self.fault, j) == ("the second parameter stays random", 1) or (
                self.fault == "integers stay random" and isinstance(p, Int)
            ):
                point[j] = self.random.random()
            elif self.fault == "the model stays in the middle half" and isinstance(p, Float):
                point[j] = min(max(point[j], self.random.uniform(0.25, 0.26)), self.random.uniform(0.74, 0.75))
            elif self.fault == "it commits to the last branch" and p.name in parents:
                point[j] = 0.99
            elif self.fault == "it commits to the branch with the best mean" and p.name in parents:
                losses = {}
                for loss, other in self.history[: self.startup]:
                    losses.setdefault(int(other[j] * p.levels), []).append(loss)
                point[j] = (min(losses, key=lambda level: np.mean(losses[level])) + 0.5) / p.levels
        return point

    def value(self, p, u, warm):
        if isinstance(p, Choice):
            choices = p.choices[self.fault == "the first category is skipped" :]
            return choices[min(max(int(u * len(choices)), 0), len(choices) - 1)]
        if self.fault == "the top quarter of a float is cut off" and p.step is None:
            u *= 0.75
        linear = self.fault == "log ranges are linear" or (self.fault, warm) == ("warm-up draws log ranges linearly", 0)
        raw = p.low * (p.high / p.low) ** u if p.log and not linear else p.low + u * (p.high - p.low)
        if p.step is None or (warm and self.fault == "late integers are not rounded" and isinstance(p, Int)):
            return raw
        if self.fault == "integers are truncated" and isinstance(p, Int):
            return p.low + p.step * int((raw - p.low) / p.step * 0.9999)
        return p.low + p.step * round((raw - p.low) / p.step)

    def tell(self, config, loss):
        point = self.last if self.fault == "results are filed under the last ask" else self.points[str(config)]
        if self.fault == "each loss is filed under a random trial":
            point = self.random.choice(list(self.points.values()))
        distort = {
            "losses are taken for scores": lambda loss: 1 - loss,
            "the reciprocal loss is minimised": lambda loss: 1 / loss,
            "losses are stored to three decimals": lambda loss: float(f"{loss:.3f}"),
            "the logarithm of the loss is taken": math.log,
            "NaN counts as minus infinity": lambda loss: -1e300 if math.isnan(loss) else loss,
            "infinity raises": lambda loss: loss if math.isnan(loss) else loss + 0 * math.floor(loss),
        }
        loss = distort.get(self.fault, float)(loss)
        self.history.append((loss if math.isfinite(loss) else math.inf, point))

    def rank_scores(self):
        points = np.array([point for _, point in self.ranked()])
        return points, np.linspace(0, 1, len(points))


class HistogramTPE(Base):
    startup = 25

    def model(self):
        points, bins = np.minimum(self.rank_scores()[0] * 12, 11).astype(int), range(12)
        for column in points.T:
            good, bad = (np.bincount(part, minlength=12) + 0.5 for part in np.split(column, [len(column) // 6]))
            drawn = self.random.choices(bins, good, k=6)
            yield (max(drawn, key=lambda b: good[b] / bad[b]) + self.random.random()) / 12


class RadialBasis(Base):
    """A cubic interpolant of the ranks, searched near the best trial and all over."""

    def model(self):
        points, scores = (part[:40] for part in self.rank_scores())
        rng = np.random.default_rng(self.random.getrandbits(32))
        drawn = np.clip(points[0] + rng.normal(size=(30, points.shape[1])) * rng.choice([0.03, 0.1, 0.4]), 0, 1)
        basis = [1 + np.linalg.norm(rows[:, None] - points, axis=2) ** 3 for rows in (points, drawn)]
        return drawn[np.argmin(basis[1] @ np.linalg.solve(basis[0] + 1e-6 * np.eye(len(points)), scores))]


class RandomForest(Base):
    """Five random trees on the ranks, each grown only along the paths that the candidates take."""

    startup = 30

    def model(self):
        points, scores = self.rank_scores()
        rng = np.random.default_rng(self.random.getrandbits(32))
        drawn = rng.random((40, points.shape[1]))
        together = np.ones((5, len(drawn), len(points)), dtype=bool)
        for _ in range(10):
            axes, cuts = rng.integers(points.shape[1], size=5), rng.random((5, 1))
            split = together & ((drawn.T[axes] < cuts)[:, :, None] == (points.T[axes] < cuts)[:, None])
            together = np.where(split.any(axis=2, keepdims=True), split, together)
        guesses = together @ scores / together.sum(axis=2)
        return drawn[np.argmin(guesses.mean(axis=0) - 0.5 * guesses.std(axis=0))]


class CommaStrategy(Base):
    """A (4, 16) evolution strategy that forgets all but its last whole generation."""

    startup = 16

    def model(self):
        generation = len(self.history) // 16
        parents = sorted(self.history[16 * generation - 16 : 16 * generation], key=lambda pair: pair[0])[:4]
        centre = np.mean([point for _, point in parents], axis=0)
        return [self.random.gauss(u, 0.25 * 0.82**generation) for u in centre]


class BestOneDE(Base):
    startup = 15
    kinds = (Float, Int)

    def model(self):
        members = [point for _, point in self.ranked()[:15]]
        one, other = self.random.sample(members, 2)
        factor = self.random.uniform(0.5, 1)
        return [
            b + factor * (p - q) + self.random.gauss(0, 0.003) for b, p, q in zip(members[0], one, other, strict=True)
        ]


class BareBonesSwarm(Base):
    startup = 20

    def model(self):
        own = min(self.history[len(self.points) % 20 :: 20], key=lambda pair: pair[0])[1]
        leader = self.ranked()[0][1]
        return [self.random.gauss((p + g) / 2, abs(p - g) + 0.01) for p, g in zip(own, leader, strict=True)]


class Harmony(Base):
    startup = 50

    def model(self):
        memory = [point for _, point in self.ranked()[:8]]
        for j, fresh in enumerate(self.uniform()):
            yield fresh if self.random.random() < 0.1 else self.random.choice(memory)[j] + self.random.gauss(0, 0.04)


class ShrinkingBox(Base):
    """Luus and Jaakola's search: uniform draws in a box that shrinks around the best trial."""

    startup = 3
    kinds = (Float,)

    def model(self):
        radius = 0.6 * 0.975 ** len(self.history)
        return [u + self.random.uniform(-radius, radius) for u in self.ranked()[0][1]]


class ThresholdAccepting(Base):
    """Walks from the latest trial that is about as good as its recent ones."""

    startup = 8

    def model(self):
        recent = self.history[-15:]
        bar = median(sorted(loss for loss, _ in recent)[:3])
        start = next(point for loss, point in reversed(recent) if loss <= bar)
        return [self.random.gauss(u, self.random.choice([0.03, 0.1, 0.3])) for u in start]


SOUND = (
    HistogramTPE,
    RadialBasis,
    RandomForest,
    CommaStrategy,
    BestOneDE,
    BareBonesSwarm,
    Harmony,
    ShrinkingBox,
    ThresholdAccepting,
)


#: These families never leave the bounds, with or without clipping.
_HARMLESS = {("no clipping", family) for family in (HistogramTPE, RadialBasis, RandomForest)}


def faulty():
    """Every fault in every family that can show it, with the check that should name it."""
    for fault, (check, kind) in FAULTS.items():
        for family in SOUND:
            if (kind is None or kind in family.kinds) and (fault, family) not in _HARMLESS:
                yield check, type(f"{family.__name__}: {fault}", (family,), {"fault": fault})
