"""A home-made TPE for ranges of floats. It has one bug: docs/checking.md shows how to find it."""

import numpy as np

from bodiag import Float


class MyTPE:
    def __init__(self, space, seed):
        if not all(isinstance(p, Float) and p.step is None and not p.log for p in space):
            raise NotImplementedError("only plain ranges of floats")
        self.names = [p.name for p in space]
        self.low, self.high = np.array([(p.low, p.high) for p in space], dtype=float).T
        self.rng = np.random.default_rng(seed)
        self.points, self.losses = [], []

    def ask(self):
        point = self.rng.random(len(self.names)) if len(self.losses) < 20 else self.suggest()
        return dict(zip(self.names, self.low + point * (self.high - self.low), strict=True))

    def tell(self, config, loss):
        values = np.array([config[name] for name in self.names])
        self.points.append((values - self.low) / (self.high - self.low))
        self.losses.append(np.inf if np.isnan(loss) else loss)

    def suggest(self):
        ranked = np.array(self.points)[np.argsort(self.losses)]
        count = len(ranked) // 8
        good, bad = ranked[-count:], ranked[:-count]
        near_good = self.rng.choice(good, 32) + self.rng.normal(0, 0.1, (32, len(self.names)))
        candidates = np.clip(near_good, 0, 1)
        return candidates[np.argmax(density(candidates, good) / density(candidates, bad))]


def density(candidates, points, width=0.1):
    """A Gaussian kernel on each point, over a flat prior."""
    squares = ((candidates[:, None] - points) ** 2).sum(axis=2)
    return 0.01 + np.exp(-squares / (2 * width**2)).mean(axis=1)
