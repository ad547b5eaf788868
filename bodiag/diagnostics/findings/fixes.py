"""Fixes in the words of the optimiser at hand."""

from collections.abc import Mapping

from bodiag.diagnostics.results import Criterion
from bodiag.run import Run

Tests = Mapping[str, Criterion]
SWARMS = ("pso", "pso-plain", "qpso")
_WARMUP = {
    "smac": "min_points_in_model",
    "tpe": "min_points_in_model",
    "optuna": "n_startup_trials",
    "hyperopt": "n_startup_jobs",
    "smac3": "n_configs of the initial design",
    "hpbandster": "min_points_in_model",
    "bayes_opt": "init_points",
    "ax": "the number of Sobol trials",
    **dict.fromkeys(SWARMS, "particles"),
}


def tool(run: Run) -> str:
    """The optimiser's name, with each library's samplers and adapters under one."""
    name = (run.generator or "").lower()
    return next((library for library in ("optuna", "hyperopt") if name.startswith(library)), name)


def warmup_option(run: Run) -> str:
    """The option that sets the warm-up's length, in brackets after a space; empty if it is not known."""
    return f" ({_WARMUP[tool(run)]})" if tool(run) in _WARMUP else ""


def raw_losses(run: Run) -> bool:
    """Whether the built-in smac was fitted to losses without a log transform."""
    return tool(run) == "smac" and run.options.get("loss_transformer", "log_scaled") in (None, "none", "None", "scaled")


def explore_more(run: Run) -> str:
    """How to keep this optimiser from settling too soon."""
    if raw_losses(run):
        return 'Set loss_transformer="log_scaled": on raw losses, the model chases the wide spread of bad trials.'
    if tool(run) in ("smac", "tpe") and run.options.get("preset") == "autoflow":
        return 'Leave out preset="autoflow": the default settings keep trying every promising branch.'
    if tool(run) in SWARMS:
        return "Use a larger swarm (particles), or several seeds."
    return f"Use a longer warm-up{warmup_option(run)}, or search each promising part of the space in a run of its own."
