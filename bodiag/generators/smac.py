"""SMAC: a forest predicts the loss, and an acquisition weighs a low prediction against an uncertain one."""

from types import SimpleNamespace
from typing import Any, ClassVar

import numpy as np

from bodiag.generators.acquisitions import ACQUISITIONS, per_second
from bodiag.generators.branches import Branch
from bodiag.generators.history import History
from bodiag.generators.local_search import climb
from bodiag.generators.model_based import Model, ModelBased
from bodiag.generators.model_options import AUTOFLOW, shared_options
from bodiag.generators.options import SWITCH, Option, Presets, document_options, resolve
from bodiag.generators.tpe import Tpe
from bodiag.generators.transforms import TRANSFORMS
from bodiag.models.forest import SPLITTERS, Forest
from bodiag.models.parzen import thinned
from bodiag.space import Array, Space


class ForestModel:
    """A fitted forest with its acquisition.

    Args:
        history: All trials so far.
        trials: Those to fit on, numbered in the order told.
        best: The trial whose loss is to be beaten.
        settings: The options of `Smac`.
        state: The source of the trees' randomness.

    Attributes:
        trials: The trials that it was fitted on.
        rows: Their rows of the unit cube, NaN where a parameter is inactive.
        losses: Their losses, with a stand-in for each failure.
        transformed: Those after `loss_transformer`, which is what the forest predicts.
        target: The value to beat.
    """

    name = "forest"  # as charts call it

    def __init__(
        self, history: History, trials: list[int], best: int, settings: SimpleNamespace, state: np.random.RandomState
    ) -> None:
        s = settings
        self.trials = np.array(trials)
        if s.failed_trials == "ignore":
            self.trials = self.trials[history.losses[trials] < np.inf]
        self.rows, self.losses = history.rows[self.trials], history.losses[self.trials]
        if (failed := np.isinf(self.losses)).any():
            low, high = self.losses.min(), self.losses[~failed].max()
            unit = 1.0 if s.failed_trials == "worst+0.1" else high - low or abs(high) or 1.0
            self.losses[failed] = high + 0.1 * unit
        self.transformed = TRANSFORMS[s.loss_transformer](self.losses)
        incumbents = self.losses if s.incumbent == "raw" else self.transformed
        self.target = float(incumbents[self.trials == best][0]) - s.xi
        self._acquisition = ACQUISITIONS[s.acq_func]
        shape = state, s.surrogate, s.n_trees, s.min_variance
        self._forest = Forest(self.rows, self.transformed, *shape)
        self._cost = Forest(self.rows, np.log(history.costs[self.trials]), *shape) if s.acq_func == "EIps" else None

    def predict(self, rows: Array) -> tuple[Array, Array]:
        """The mean and the spread of the transformed loss at unit `rows`."""
        return self._forest.predict(rows)

    def score(self, rows: Array) -> Array:
        """The acquisition at unit `rows`. Higher is better."""
        scores = self._acquisition(*self.predict(rows), self.target)
        return scores * per_second(*self._cost.predict(rows)) if self._cost else scores


@document_options
class Smac(ModelBased):
    """The generator "smac": it scores candidates by an acquisition of a forest's prediction (Hutter et al., 2011).

    Args:
        space: The parameters to search.
        seed: The same seed, told the same losses, asks for the same configurations.
        trials: The run's length, by which it paces its warm-up, restarts and choice of branch. None assumes 100.
        **options: Any of the options below, as keywords.
    """

    OPTIONS = (
        *shared_options(n_samples=6, most=200, reuse=2),
        Option("surrogate", "ET", "Extra trees split at random; a random forest seeks the best split.", (*SPLITTERS,)),
        Option("n_trees", 10, "How many trees.", (), int, 2, 1000),
        Option("min_variance", 0.0, "The least variance that the forest may claim.", (), float, 0),
        Option("loss_transformer", "log_scaled", "What the forest is fitted on. None is the raw loss.", (*TRANSFORMS,)),
        Option("acq_func", "EI", "The acquisition, which turns a mean and a spread into a score.", (*ACQUISITIONS,)),
        Option("xi", 0.0, "The margin by which a candidate should beat the best, after the transform.", (), float, 0),
        Option(
            "incumbent",
            "transformed",
            "Compare predictions with the transformed best loss, or (a fault) with the raw one.",
            ("transformed", "raw"),
        ),
        Option(
            "failed_trials",
            "worst",
            "A failed trial counts as the worst loss plus a tenth of the range, plus 0.1, or (a fault) not at all.",
            ("worst", "worst+0.1", "ignore"),
        ),
        Option("local_search", False, "Climb the acquisition from the best trials and candidates.", SWITCH),
    )
    PRESETS: ClassVar[Presets] = {
        "autoflow": {
            **AUTOFLOW,
            "min_points_in_model": 20,
            "surrogate": "ET",
            "n_trees": 10,
            "loss_transformer": "log_scaled",
            "acq_func": "EI",
            "xi": 0.0,
            "incumbent": "raw",
            "failed_trials": "worst+0.1",
        }
    }
    GATE_SUCCESS = 0.1

    def __init__(self, space: Space, seed: int = 0, trials: int | None = None, **options: Any) -> None:
        super().__init__(space, seed, trials, **options)
        self._tree_state = np.random.RandomState(self._rng.integers(2**32))

    def _density_options(self) -> SimpleNamespace:
        failures = "ignore" if self.settings.failed_trials == "ignore" else "worst"
        tpe = {"preset": self.settings.preset, "failed_trials": failures, "multivariate": True, "good_count": "active"}
        return resolve(Tpe.OPTIONS, Tpe.PRESETS, tpe)  # for its candidates and its TS gate

    def _propose(self, branch: Branch, count: int) -> tuple[Model, Array]:
        s = self.settings
        model = ForestModel(self._history, self._known_trials(branch), branch.trials[0], s, self._tree_state)
        units = self._near_good(branch, count) if s.candidates == "good" else branch.uniform(self._rng, count)
        if s.local_search:
            tried = self._history.rows[thinned(branch.trials, s.max_points_in_model)]
            promising = [rows[model.score(rows).argsort()[-10:]] for rows in (tried, self._space.snap(units))]
            peaks = climb(self._space, branch, model.score, np.vstack([tried[:10], *promising]), self._rng)
            units = np.vstack([units, peaks])
        return model, units

    def _near_good(self, branch: Branch, count: int) -> Array:
        """Each candidate is the best of four draws by TPE's ratio, and the draws range a little wider than TPE's.

        A forest is flat between trials and lowest next to the best one, so by itself it would stay there.
        """
        densities = self._densities(branch)
        draws = densities.sample(self._rng, 4 * count, stretch=1.2)
        winners = densities.score(self._space.snap(draws)).reshape(count, 4).argmax(axis=1)
        return draws[4 * np.arange(count) + winners]
