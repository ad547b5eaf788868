"""Bayesian optimisation's standard method: a Gaussian process predicts the loss, and expected improvement picks."""

from types import SimpleNamespace
from typing import Any, ClassVar

import numpy as np

from bodiag.generators.acquisitions import ACQUISITIONS
from bodiag.generators.branches import Branch
from bodiag.generators.gradient_search import ascend, scatter
from bodiag.generators.model_based import Model, ModelBased
from bodiag.generators.model_options import shared_options
from bodiag.generators.options import Option, Presets, document_options, resolve
from bodiag.generators.tpe import Tpe
from bodiag.generators.transforms import OFFSETS, above_best, shifted_logs
from bodiag.models.gaussian_process import GaussianProcess, Prior
from bodiag.models.posterior import Posterior
from bodiag.space import Array, Space
from bodiag.stats import standardised

PRIOR = Prior(length=(0.6, 0.6), signal=(1.0, 1.0), noise=(0.007, 2.0))
_KNOWN = 1e-4  # the spread of a prior that leaves nothing to fit
_MOST_PENDING = 32  # the newest; an older ask may never be told


class ProcessModel:
    """A Gaussian process's posterior with its acquisition.

    Args:
        posterior: What predicts the transformed loss.
        process: The fit behind it.
        target: The value to beat.
        acq_func: The acquisition's name.

    Attributes:
        target: The value to beat.
        lengths: Each parameter's length scale, as a share of its range.
        noise: The standard deviation of the noise, in transformed units.
    """

    name = "Gaussian process"  # as charts call it

    def __init__(self, posterior: Posterior, process: GaussianProcess, target: float, acq_func: str) -> None:
        self.target, self.lengths, self.noise = target, process.lengths, process.noise
        self._posterior, self._acquisition = posterior, ACQUISITIONS[acq_func]

    def predict(self, rows: Array) -> tuple[Array, Array]:
        """The mean and the spread of the transformed loss at unit `rows`."""
        return self._posterior.predict(rows)

    def score(self, rows: Array) -> Array:
        """The acquisition at unit `rows`. Higher is better."""
        return self._acquisition(*self._posterior.predict(rows), self.target)

    def uphill(self, rows: Array) -> Array:
        """For each of the unit `rows`, the direction in which the acquisition rises fastest."""
        mean, spread, gradients = self._posterior.slopes(rows)
        nudges = 1e-4 * spread * np.eye(3)[:2, :, None]  # of the mean, of the spread, and of neither
        scores = self._acquisition(mean + nudges[0], spread + nudges[1], self.target)
        return np.asarray(((scores[:2] - scores[2])[..., None] * gradients).sum(axis=0))


@document_options
class Gp(ModelBased):
    """The generator "gp": it asks where a Gaussian process expects the most improvement (Jones et al., 1998).

    Args:
        space: The parameters to search.
        seed: The same seed, told the same losses, asks for the same configurations.
        trials: The run's length, by which it paces its warm-up, restarts and choice of branch. None assumes 100.
        **options: Any of the options below, as keywords.
    """

    OPTIONS = (
        *(
            option
            for option in shared_options(n_samples=100, most=128, reuse=1)
            if option.name not in ("preset", "trials_per_fit")
        ),
        Option("trials_per_fit", 5, "Trials between fits of the length scales and the noise.", (), int, 1, 100),
        Option("acq_func", "EI", "The acquisition: a score from a mean and a spread.", ("EI", "PI", "LCB")),
        Option("xi", 0.0, "The margin by which a candidate should beat the best, after the transform.", (), float, 0),
        Option(
            "loss_transformer",
            "fitted_log",
            "A logarithm whose offset is fitted with the process, or None for the raw loss.",
            ("fitted_log", None),
        ),
        Option("length_scale", None, "A share of each range. None fits one per parameter.", (None,), float, 1e-3, 100),
        Option("noise", None, "Its deviation, as a share of the losses'. None fits it.", (None,), float, 1e-4, 10),
    )
    PRESETS: ClassVar[Presets] = {}
    GATE_SUCCESS = 0.1
    WARMUP = 6

    def __init__(self, space: Space, seed: int = 0, trials: int | None = None, **options: Any) -> None:
        super().__init__(space, seed, trials, **options)
        s = self.settings
        self._prior = PRIOR._replace(
            length=(s.length_scale / len(space) ** 0.5, _KNOWN) if s.length_scale else PRIOR.length,
            noise=(s.noise, _KNOWN) if s.noise else PRIOR.noise,
        )
        self._process, self._fitted_at = GaussianProcess.unfitted(space.categorical, self._prior), 0
        self._offset = OFFSETS[[2]]
        self._runners_up: dict[Branch, Array] = {}  # a peak of one acquisition is a good start on the next

    def _density_options(self) -> SimpleNamespace:
        return resolve(Tpe.OPTIONS, Tpe.PRESETS, {})  # for the TS gate

    def _trials_per_model(self, branch: Branch) -> int:
        return 1

    def _propose(self, branch: Branch, count: int) -> tuple[Model, Array]:
        s, space, trials = self.settings, self._space, self._known_trials(branch)
        rows = self._history.rows[trials]
        posterior, values = self._condition(rows, self._history.losses[trials])
        first = trials.index(branch.trials[0])
        good = first + posterior.fitted[first : first + min(len(branch.trials), 20)].argsort()[:8]
        best = float(posterior.fitted[good[0]])  # with noise, the lowest loss seen is partly luck
        if waiting := [row for _, row, _ in self._pending.handles()[-_MOST_PENDING:]]:
            # Each is taken to end a little worse than predicted, so that another ask there would gain nothing.
            mean, spread = posterior.predict(np.array(waiting))
            expected = np.maximum(mean, best) + spread + self._process.noise
            posterior = Posterior(self._process, space.levels, np.vstack([rows, *waiting]))
            posterior.observe(np.append(values, expected))
        model = ProcessModel(posterior, self._process, best - s.xi, s.acq_func)
        if s.candidates == "random":
            return model, branch.uniform(self._rng, count)
        units = scatter(space, branch, model.lengths, rows[good], count, self._rng)
        units = np.concatenate([units, self._runners_up.get(branch, units[:0])])
        units = ascend(space, branch, model, units, self._rng)
        self._runners_up[branch] = units[1:40:5]
        return model, units[:20]

    def _condition(self, rows: Array, losses: Array) -> tuple[Posterior, Array]:
        """The posterior, and the transformed losses that it has observed. When a fit is due, it comes first."""
        s, count = self.settings, self._history.count
        heights = above_best(losses, squeeze=bool(s.loss_transformer))
        values = shifted_logs(heights, self._offset)[0][0] if s.loss_transformer else standardised(heights)
        if due := count - self._fitted_at >= min(s.trials_per_fit * (1 + count // 200), 1 + count // 10):
            steps = 1 if count - self._fitted_at < count / 2 else 4  # at first, or after many tells at once
            self._process, self._fitted_at = self._process.refitted(rows, values, steps, self._prior), count
        posterior = Posterior(self._process, self._space.levels, rows)
        if due and s.loss_transformer:
            table, log_slopes = shifted_logs(heights, OFFSETS)
            likeliest = (posterior.log_likelihoods(table) + log_slopes).argmax()
            self._offset, values = OFFSETS[[likeliest]], table[likeliest]
        posterior.observe(values)
        return posterior, values
