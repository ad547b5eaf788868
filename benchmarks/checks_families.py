"""Small, sound optimisers of many families, written as their users would write them. The checks were tuned on these."""

import math

import numpy as np
from scipy.special import ndtr

from bodiag import Choice


class Cube:
    """Works in the unit cube. A family gives `propose` and `learn`; a tag ties a result to what it was asked for."""

    warmup = 10

    def __init__(self, space, seed):
        self.space, self.d, self.rng = space, len(space), np.random.default_rng(seed)
        self.X, self.y, self.waiting, self.asked = [], [], [], 0
        self.start()

    def start(self):
        pass

    def learn(self, x, loss, tag):
        pass

    def ask(self):
        x, tag = (self.opening(), None) if len(self.y) < self.warmup else self.propose()
        x = np.clip(x, 0, 1)
        self.asked += 1
        config = self.decode(x)
        self.waiting.append((dict(config), x, tag))
        return config

    def opening(self):
        return self.rng.random(self.d)

    def decode(self, x):
        return self.space.to_configs(self.space.decode(x[None].copy()))[0]

    def match(self, config):
        return [entry[0] for entry in self.waiting].index(config)

    def clean(self, loss):
        return loss if math.isfinite(loss) else math.inf

    def tell(self, config, loss):
        _, x, tag = self.waiting.pop(self.match(config))
        if (loss := self.clean(loss)) is not None:
            self.X.append(x)
            self.y.append(loss)
            self.learn(x, loss, tag)

    def standardised(self):
        y = np.array(self.y)
        finite = y[y != math.inf]
        y = np.where(y == math.inf, finite.max() if len(finite) else 0, y)
        return (y - y.mean()) / (y.std() or 1)


class Parzen(Cube):
    """TPE with independent Gaussian kernels and a uniform prior."""

    warmup, floor = 15, 0.03

    def propose(self):
        X = np.array(self.X)[np.argsort(self.y, kind="stable")]
        cut = max(2, math.ceil(0.2 * len(X)))
        good, bad = X[:cut], X[cut:]
        width = np.maximum(good.std(axis=0) * cut**-0.2, self.floor)
        drawn = good[self.rng.integers(cut, size=24)] + width * self.rng.standard_normal((24, self.d))
        drawn = np.where(self.rng.random(drawn.shape) < 0.15, self.rng.random(drawn.shape), drawn)
        drawn = 1 - np.abs(1 - np.abs(drawn))

        def density(points, h):
            kernels = np.exp(-0.5 * ((drawn[:, None] - points) / h) ** 2) / (2.5 * h)
            return np.log((kernels.sum(axis=1) + 1) / (len(points) + 1)).sum(axis=1)

        score = density(good, width) - density(bad, np.maximum(bad.std(axis=0) * len(bad) ** -0.2, self.floor))
        return drawn[np.argmax(score)], None


class SlowParzen(Parzen):
    warmup, floor = 60, 0.08


class Gaussian(Cube):
    """A GP with a fixed length scale, and expected improvement over random candidates."""

    xi = 0.01

    def propose(self):
        X, y, drawn = np.array(self.X), self.standardised(), self.rng.random((200, self.d))

        def kernel(a, b):
            squares = (a * a).sum(1)[:, None] + (b * b).sum(1) - 2 * a @ b.T
            return np.exp(-squares / (0.09 * self.d))

        inverse, k = np.linalg.inv(kernel(X, X) + 1e-4 * np.eye(len(X))), kernel(drawn, X)
        sd = np.sqrt(np.maximum(1 - (k @ inverse * k).sum(1), 1e-12))
        z = (y.min() - self.xi - k @ inverse @ y) / sd
        return drawn[np.argmax(sd * (z * ndtr(z) + np.exp(-z * z / 2) / 2.5066))], None


class Neighbours(Cube):
    """A nearest-neighbour surrogate with a bonus for distance; every fifth trial is random."""

    warmup = 20

    def propose(self):
        drawn = self.rng.random((60, self.d))
        if self.asked % 5 == 0:
            return drawn[0], None
        X = np.array(self.X)
        squares = (drawn * drawn).sum(1)[:, None] + (X * X).sum(1) - 2 * drawn @ X.T
        near = np.argpartition(squares, 3, axis=1)[:, :3]
        return drawn[np.argmin(self.standardised()[near].mean(1) - np.sqrt(np.abs(squares.min(1))))], None


class OnePlusOne(Cube):
    """(1+1)-ES with the one-fifth rule, from one random point."""

    warmup = 1

    def start(self):
        self.best, self.lowest, self.sigma = None, math.inf, 0.25

    def propose(self):
        x = self.best + self.sigma * self.rng.standard_normal(self.d)
        return np.where(self.space.categorical & (self.rng.random(self.d) < 0.15), self.rng.random(self.d), x), "step"

    def learn(self, x, loss, tag):
        if better := self.best is None or loss <= self.lowest:
            self.best, self.lowest = x, loss
        if tag:
            self.sigma = min(self.sigma * (1.4 if better else 0.92), 0.5)


class SlowOnePlusOne(OnePlusOne):
    warmup = 45


class Covariance(Cube):
    """A CMA-like strategy for numbers: it starts at the centre, and updates once a generation has been told."""

    warmup, size = 0, 10

    def start(self):
        if self.space.categorical.any() or self.space.conditions:
            raise NotImplementedError("numbers only")
        self.mean, self.cov, self.told = np.full(self.d, 0.5), 0.09 * np.eye(self.d), []

    def propose(self):
        return self.mean + np.linalg.cholesky(self.cov + 1e-20 * np.eye(self.d)) @ self.rng.normal(size=self.d), None

    def learn(self, x, loss, tag):
        self.told.append((loss, x))
        if len(self.told) == self.size:
            elite = np.array([x for _, x in sorted(self.told, key=lambda pair: pair[0])[: self.size // 2]])
            weights = np.log(len(elite) + 0.5) - np.log(np.arange(1, len(elite) + 1))
            weights /= weights.sum()
            steps = elite - self.mean
            self.cov = 0.65 * self.cov + 0.35 * (steps.T * weights) @ steps
            self.mean, self.told = weights @ elite, []


class Differential(Cube):
    """DE/rand/1/bin."""

    warmup = 20

    def start(self):
        self.members = []

    def propose(self):
        i = self.asked % self.warmup
        a, b, c = (self.members[j][1] for j in self.rng.choice(self.warmup, 3, replace=False))
        crossed = self.rng.random(self.d) < 0.8
        crossed[self.rng.integers(self.d)] = True
        return np.where(crossed, a + self.rng.uniform(0.4, 0.8) * (b - c), self.members[i][1]), i

    def learn(self, x, loss, tag):
        if tag is None:
            self.members.append((loss, x))
        elif loss <= self.members[tag][0]:
            self.members[tag] = (loss, x)


class Genetic(Cube):
    """Tournaments among the best of whole generations, uniform crossover and Gaussian mutation."""

    warmup = 24

    def propose(self):
        whole = len(self.y) - len(self.y) % self.warmup
        ranked = np.argsort(self.y[:whole], kind="stable")[: self.warmup]
        one, other = (self.X[ranked[self.rng.integers(self.warmup, size=3).min()]] for _ in range(2))
        mutated = self.rng.random(self.d) < 0.3
        mutated[self.rng.integers(self.d)] = True
        child = np.where(self.rng.random(self.d) < 0.5, one, other)
        return child + mutated * self.rng.normal(0, 0.12, self.d), None


class Swarm(Cube):
    """PSO with constriction."""

    warmup = 25

    def start(self):
        self.particles = []

    def propose(self):
        i = self.asked % self.warmup
        p, leader = self.particles[i], min(self.particles, key=lambda p: p["loss"])["best"]
        pull = self.rng.random(self.d) * (p["best"] - p["x"]) + self.rng.random(self.d) * (leader - p["x"])
        p["v"] = 0.72 * p["v"] + 1.49 * pull
        p["x"] = np.clip(p["x"] + p["v"], 0, 1)
        return p["x"], i

    def learn(self, x, loss, tag):
        if tag is None:
            self.particles.append({"x": x, "v": self.rng.normal(0, 0.1, self.d), "best": x, "loss": loss})
        elif loss < self.particles[tag]["loss"]:
            self.particles[tag].update(best=x, loss=loss)


class Annealing(Cube):
    """Simulated annealing, with its temperature taken from the spread of the first losses."""

    warmup = 5

    def start(self):
        self.here, self.loss = None, math.inf

    def temperature(self):
        return 0.3 * np.std([y for y in self.y[:10] if y != math.inf] or [0]) * 0.96 ** len(self.y)

    def propose(self):
        return self.here + max(0.25 * 0.985 ** len(self.y), 0.02) * self.rng.standard_normal(self.d), None

    def learn(self, x, loss, tag):
        if self.here is None or loss <= self.loss + self.temperature() * self.rng.exponential():
            self.here, self.loss = x, loss


class Sequential(Cube):
    """A method that needs each result before its next step. Extra asks get random points."""

    warmup = 0

    def start(self):
        if any(isinstance(p, Choice) or p.step for p in self.space):
            raise NotImplementedError("floats only")
        self.steps = self.search()
        self.next = next(self.steps)

    def propose(self):
        x, self.next = self.next, None
        return (self.opening(), None) if x is None else (x, "step")

    def learn(self, x, loss, tag):
        if tag:
            self.next = self.steps.send((loss, x))


class NelderMead(Sequential):
    def search(self):
        while True:
            simplex = []
            for _ in range(self.d + 1):
                simplex.append((yield self.opening()))
            while np.ptp([x for _, x in simplex], axis=0).max() > 1e-4:
                simplex.sort(key=lambda pair: pair[0])
                centre, worst = np.mean([x for _, x in simplex[:-1]], axis=0), simplex[-1]
                reflected = yield 2 * centre - worst[1]
                if reflected[0] < simplex[0][0]:
                    simplex[-1] = min(reflected, (yield 3 * centre - 2 * worst[1]), key=lambda pair: pair[0])
                elif reflected[0] < simplex[-2][0]:
                    simplex[-1] = reflected
                elif (contracted := (yield (centre + worst[1]) / 2))[0] < worst[0]:
                    simplex[-1] = contracted
                else:
                    for i in range(1, self.d + 1):
                        simplex[i] = yield (simplex[0][1] + simplex[i][1]) / 2


class Compass(Sequential):
    def search(self):
        while True:
            best, step = (yield self.opening()), 0.25
            while step > 1e-4:
                before = best
                for axis in np.eye(self.d):
                    for sign in (1, -1):
                        if (tried := (yield best[1] + sign * step * axis))[0] < best[0]:
                            best = tried
                            break
                step /= 2 if best is before else 1


class GlobalState(Cube):
    """Perturbs one of its best trials, with NumPy's global generator, which it seeds when it is built."""

    warmup = 40

    def __init__(self, space, seed):
        super().__init__(space, seed)
        np.random.seed(seed)  # noqa: NPY002
        self.rng = np.random

    def propose(self):
        if self.rng.random() < 0.3:
            return self.opening(), None
        return self.X[self.rng.choice(np.argsort(self.y)[:5])] + self.rng.normal(0, 0.1, self.d), None


SOUND = (
    Parzen,
    SlowParzen,
    Gaussian,
    Neighbours,
    OnePlusOne,
    SlowOnePlusOne,
    Covariance,
    Differential,
    Genetic,
    Swarm,
    Annealing,
    NelderMead,
    Compass,
    GlobalState,
)
