"""Faults to plant in the families of checks_families.py. Each is a mixin, filed under the check that should name it."""

import dataclasses
import math

import numpy as np

from benchmarks.checks_families import SOUND, Covariance, Sequential
from bodiag import Choice, Float, Int, Space

FAULTS = {}


def fault(check, needs=None):
    """`needs` is a kind of parameter without which the fault cannot show."""

    def register(mixin):
        FAULTS[mixin.__name__] = (check, mixin, needs)
        return mixin

    return register


def plant(name, family):
    return type(f"{family.__name__}{name}", (FAULTS[name][1], family), {})


def faulty():
    """Every fault in every family that has the part which it spoils, with the check that should name it."""
    for name, (check, _, kind) in FAULTS.items():
        for family in SOUND:
            lacks = (kind and issubclass(family, Sequential)) or (kind is Choice and family is Covariance)
            if not lacks and not (name in ("SharedWarmup", "CopiesLast") and family.warmup < 5):
                yield check, plant(name, family)


class Edits:
    """Changes a config on its way out."""

    def decode(self, x):
        config = super().decode(x)
        for p in self.space:
            if p.name in config:
                config[p.name] = self.edit(p, config[p.name], len(self.y) >= max(self.warmup, 10))
        return config


class Moves:
    """Changes a point of the cube that the model has proposed."""

    def propose(self):
        x, tag = super().propose()
        return self.move(np.clip(x, 0, 1)), tag


class MovesAll(Moves):
    def opening(self):
        return self.move(super().opening())


@fault("in-space")
class RoundsPastBound(Edits):
    def edit(self, p, value, late):
        return math.exp(math.log(value)) if late and isinstance(p, Float) and p.log else value


@fault("in-space")
class LateOvershoot(Edits):
    def edit(self, p, value, late):
        return value + 0.03 * (p.high - p.low) if late and isinstance(p, Float) and not p.step else value


@fault("in-space", Int)
class StepFromZero(Edits):
    def edit(self, p, value, late):
        return min(round(value / p.step) * p.step, p.high) if late and isinstance(p, Int) else value


@fault("in-space", Choice)
class DropsNested:
    def decode(self, x):
        nested = [p.name for p in self.space if p.when and any(self.space[parent].when for parent in p.when)]
        return {name: value for name, value in super().decode(x).items() if name not in nested}


@fault("seed")
class FixedSeed:
    def __init__(self, space, seed):
        super().__init__(space, 42)


@fault("seed")
class UnseededModel:
    def propose(self):
        self.rng = np.random.default_rng()
        return super().propose()


@fault("seed")
class SharedWarmup:
    def opening(self):
        return np.random.default_rng(self.asked).random(self.d)


@fault("converges")
class ForgetsLosses:
    def clean(self, loss):
        return self.rng.random()


@fault("converges")
class EndlessWarmup:
    warmup = 10**6


@fault("direction")
class Maximises:
    def clean(self, loss):
        return super().clean(-loss)


@fault("repeats")
class ReturnsBest(Moves):
    def move(self, x):
        return self.X[int(np.argmin(self.y))] if len(self.y) > 30 and self.rng.random() < 0.5 else x


@fault("repeats")
class Freezes(Moves):
    def move(self, x):
        return self.X[49] if len(self.y) >= 50 else x


@fault("repeats")
class RebuiltWarmup:
    warmup = 10

    def opening(self):
        self.__dict__.setdefault("first", super().opening())
        return self.first if self.asked < 9 else super().opening()


@fault("coverage", Int)
class ExclusiveHigh(Edits):
    def edit(self, p, value, late):
        return min(value, p.high - p.step) if isinstance(p, Int) else value


@fault("coverage", Choice)
class NoLastChoice:
    def decode(self, x):
        return super().decode(np.where(self.space.categorical, x * (1 - 1.001 / self.space.levels), x))


@fault("coverage", Int)
class LateExclusiveHigh(Edits):
    def edit(self, p, value, late):
        return min(value, p.high - p.step) if late and isinstance(p, Int) else value


@fault("log-scale")
class IgnoresLog:
    kind = Float | Int

    def __init__(self, space, seed):
        linear = (dataclasses.replace(p, log=False) if isinstance(p, self.kind) else p for p in space)
        super().__init__(Space(*linear), seed)


@fault("log-scale", Int)
class IgnoresIntLog(IgnoresLog):
    kind = Int


@fault("log-scale")
class LinearModel(Edits):
    def edit(self, p, value, late):
        if not (late and isinstance(p, Float) and p.log):
            return value
        return p.low + (p.high - p.low) * math.log(value / p.low) / math.log(p.high / p.low)


@fault("every-parameter")
class RandomLast(Moves):
    def move(self, x):
        return np.append(x[:-1], self.rng.random())


@fault("every-parameter")
class FixedFirst(MovesAll):
    def move(self, x):
        return np.append(0.5, x[1:])


@fault("every-parameter")
class OnlyThree(Moves):
    def move(self, x):
        return np.append(x[:3], self.rng.random(self.d)[3:])


@fault("every-parameter")
class CopiesLast(Moves):
    def move(self, x):
        if len(self.y) >= self.warmup > 0:
            x[-1] = self.X[int(np.argmin(self.y[: self.warmup]))][-1]
        return x


@fault("every-parameter", Choice)
class RandomChoices(Moves):
    def move(self, x):
        return np.where(self.space.categorical, self.rng.random(self.d), x)


@fault("every-parameter", Choice)
class KeepsEarlyChoices(Moves):
    def move(self, x):
        return np.where(self.space.categorical, self.X[int(np.argmin(self.y[:3]))], x) if len(self.y) >= 3 else x


@fault("position-bias")
class Inset(MovesAll):
    def move(self, x):
        return np.clip(x, 0.15, 0.85) + self.rng.normal(0, 1e-3, self.d)


@fault("position-bias")
class PulledToCentre:
    def decode(self, x):
        return super().decode(0.5 + 0.3 * (x - 0.5) if len(self.y) >= self.warmup else x)


@fault("position-bias")
class LowerPart:
    def decode(self, x):
        return super().decode(np.where(np.isinf(self.space.levels), 0.6 * x, x))


@fault("position-bias")
class AssumesPositive(Edits):
    def edit(self, p, value, late):
        return min(abs(value), p.high) if late and isinstance(p, Float) and p.low < 0 < p.high else value


@fault("loss-scale")
class RoundsLoss:
    def clean(self, loss):
        return super().clean(float(np.round(loss, 4)))


@fault("loss-scale")
class AbsoluteLoss:
    def clean(self, loss):
        return super().clean(abs(loss))


@fault("loss-scale")
class CapsLoss:
    def clean(self, loss):
        return min(super().clean(loss), 100.0)


@fault("failed-trials")
class RejectsNan:
    def clean(self, loss):
        return super().clean(loss) + 0 * int(loss)


@fault("failed-trials")
class NanIsZero:
    def clean(self, loss):
        return 0.0 if math.isnan(loss) else super().clean(loss)


@fault("pending")
class CreditsLatest:
    def match(self, config):
        return -1


@fault("pending")
class CreditsOldest:
    def match(self, config):
        return 0


@fault("pending")
class SameUntilTold:
    def ask(self):
        if self.waiting and len(self.y) >= self.warmup:
            self.waiting.append(self.waiting[-1])
            return dict(self.waiting[-1][0])
        return super().ask()


@fault("pending")
class OneAtATime:
    def ask(self):
        assert not self.waiting, "tell() first"
        return super().ask()


@fault("wrong-branch", Choice)
class BestMeanBranch(Moves):
    def move(self, x):
        if len(self.y) >= 15:
            for j in {parent for _, parent, _ in self.space.conditions}:
                levels = self.space.levels[j]
                taken = np.minimum(np.array(self.X)[:, j] * levels, levels - 1).astype(int)
                means = {level: np.array(self.y)[taken == level].mean() for level in set(taken)}
                x[j] = (min(means, key=means.get) + 0.5) / levels
        return x


@fault("wrong-branch", Choice)
class FirstBranch(Moves):
    def move(self, x):
        x[[parent for _, parent, _ in self.space.conditions]] = 0.01
        return x
