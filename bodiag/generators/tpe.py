"""The tree-structured Parzen estimator: ask where good trials are dense and bad ones are not."""

from typing import ClassVar

from bodiag.generators.branches import Branch
from bodiag.generators.model_based import Model, ModelBased
from bodiag.generators.model_options import AUTOFLOW, shared_options
from bodiag.generators.options import SWITCH, Option, Presets, document_options
from bodiag.space import Array


@document_options
class Tpe(ModelBased):
    """The generator "tpe", a tree-structured Parzen estimator (Bergstra et al., 2011).

    It scores candidates by ln l − ln g, where l is the density of the good trials and g that of the others.
    By default, a candidate also gains by keeping its distance from the trials made, while the run has time left.

    Args:
        space: The parameters to search.
        seed: The same seed, told the same losses, asks for the same configurations.
        trials: The run's length, by which it paces its warm-up, exploration and choice of branch. None assumes 100.
        **options: Any of the options below, as keywords.
    """

    OPTIONS = (
        *shared_options(n_samples=12, most=64, reuse=3),
        Option("failed_trials", "worst", "A failed trial ranks last, or (a fault) is left out.", ("worst", "ignore")),
        Option("multivariate", True, "One joint density for parameters that are active together, or one each.", SWITCH),
        Option("good_share", 0.3, "The share of trials that count as good.", (), float, 0.01, 0.9),
        Option(
            "good_count",
            "active",
            "Take that share of the trials where a parameter is active, or (a fault) of all trials.",
            ("active", "all"),
        ),
        Option("cap_good", True, "Keep the good set to eight trials, however long the run.", SWITCH),
        Option(
            "kde_sample_weight_scaler",
            "rank-squared",
            "How much more the best of the good trials weigh. None weighs them alike.",
            (None, "normalize", "std-exp", "rank", "rank-squared"),
        ),
        Option(
            "bw_method",
            "spread",
            "How wide kernels are: shaped like the best trials' spread, by a rule, or a share of each range.",
            ("spread", "scott", "silverman", "cv"),
            float,
            0,
            100,
        ),
        Option("categories", "kernel", "Smooth the categories' counts, or use them bare.", ("kernel", "frequencies")),
        Option(
            "fill_deactivated_value",
            False,
            "Score an inactive parameter by a random draw, not as 0. Branches then compete by score alone.",
            SWITCH,
        ),
    )
    PRESETS: ClassVar[Presets] = {
        "autoflow": {
            **AUTOFLOW,
            "min_points_in_model": 40,
            "multivariate": False,
            "good_share": 0.15,
            "good_count": "all",
            "cap_good": False,
            "kde_sample_weight_scaler": None,
            "bw_method": "scott",
        }
    }
    GATE_SUCCESS = 0.08

    def _splits(self) -> bool:
        return self.settings.per_branch and not self.settings.fill_deactivated_value

    def _propose(self, branch: Branch, count: int) -> tuple[Model, Array]:
        model = self._densities(branch)
        draw = model.sample if self.settings.candidates == "good" else branch.uniform
        units = draw(self._rng, count)
        if self.settings.fill_deactivated_value:
            model.fill(self._space.snap(units), self._rng)
        return model, units
