"""What is known of each optimiser: its defaults, and fixes in its own words."""

from bodiag.generators.registry import GENERATORS
from bodiag.run import Run

SWARMS = ("pso", "pso-plain", "qpso")
_WARMUP = {
    **dict.fromkeys(("smac", "tpe", "gp"), "min_points_in_model"),
    "optuna": "n_startup_trials",
    "hyperopt": "n_startup_jobs",
    "smac3": "n_configs of the initial design",
    "hpbandster": "min_points_in_model",
    "bayes_opt": "init_points",
    "ax": "the number of Sobol trials",
    **dict.fromkeys(SWARMS, "particles"),
}
_FIRST_STOP = {
    **dict.fromkeys(("HyperbandPruner", "SuccessiveHalvingPruner"), "min_resource"),
    "optuna": "the pruner's n_warmup_steps, or min_resource for halving and Hyperband",
    "ray": "the scheduler's grace_period",
    "sklearn": "min_resources",
    **dict.fromkeys(("hpbandster", "smac3"), "min_budget"),
}
_DEFAULT_WARMUP = {"optuna": 10, "hyperopt": 20, "bayes_opt": 5}


def tool(run: Run) -> str:
    """The optimiser's name, with each library's samplers and adapters under one."""
    name = (run.generator or "").lower()
    return next((library for library in ("optuna", "hyperopt") if name.startswith(library)), name)


def is_built_in(run: Run) -> bool:
    """Whether bodiag's own loop ran one of its own generators, which are always told the right results."""
    return run.generator in GENERATORS and run.planned is not None and run.direction == "minimize"


def default_warmup(run: Run) -> int | None:
    """How many trials the tool draws before it uses any result, by the run's options or else the tool's default."""
    given = run.options.get(_WARMUP.get(tool(run), ""))
    return given if type(given) is int and given > 0 else _DEFAULT_WARMUP.get(tool(run))


def warmup_option(run: Run) -> str:
    """The option that sets the warm-up's length, in brackets after a space; empty if it is not known."""
    return f" ({_WARMUP[tool(run)]})" if tool(run) in _WARMUP else ""


def raw_losses(run: Run) -> bool:
    """Whether the built-in smac or gp was fitted to losses without a log transform."""
    raw = run.options.get("loss_transformer", "log") in (None, "none", "None", "scaled")
    return raw and tool(run) in ("smac", "gp")


def explore_more(run: Run) -> str:
    """How to keep this optimiser from settling too soon."""
    if raw_losses(run) and tool(run) == "gp":
        return "Leave out loss_transformer: on raw losses, a few bad trials make all the good ones look alike."
    if raw_losses(run):
        return 'Set loss_transformer="log_scaled": on raw losses, the model chases the wide spread of bad trials.'
    if tool(run) in ("smac", "tpe") and run.options.get("preset") == "autoflow":
        return 'Leave out preset="autoflow": the default settings keep trying every promising branch.'
    if tool(run) in SWARMS:
        return "Use a larger swarm (particles), or several seeds."
    longer = (
        f"Use a longer warm-up{warmup_option(run)}, or search each promising part of the space in a run of its own."
    )
    return f"{longer} {better_optimiser(run)}".strip()


def better_optimiser(run: Run) -> str:
    """The line that puts bodiag's `gp` into an Optuna study; empty for a run that it could not serve."""
    if tool(run) != "optuna" or len(run.objectives) > 1:
        return ""
    return (
        'Or change the sampler: from bodiag.integrations.optuna import Sampler; study.sampler = Sampler("gp", seed=0)'
    )


def pruning_option(run: Run) -> str:
    """The option that delays the first stop, in brackets after a space; empty if it is not known."""
    option = _FIRST_STOP.get(str(run.options.get("pruner"))) or _FIRST_STOP.get(tool(run))
    return f" ({option})" if option else ""
