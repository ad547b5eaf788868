"""Table formats as data: which columns mark a tool, and what each column is for. To add a tool, add an entry.

Each field that names columns is a regular expression for a whole name. Letter case does not count, and `_` stands for
any separator: a space, dot, slash, dash or underscore.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

from bodiag.run import Direction

_NUMBER = r"number|(trial|iteration|evaluation)(_?(number|num|nr|no|index|idx))?_?#?|tid"
_COUNTER = r"iter|step|run|eval|id|index|no\.?|nr\.?|n|i|#|(trial|run|experiment|eval|config)_(id|no|number)"
_BOOKKEEPING = (
    r"unnamed:.*|level_0|.*(?<![a-z])id|(run_|trial_|exp_|experiment_)?name|notes?|comments?|remarks?|tags?|user"
    r"|host(name)?|worker|(user|system)_attrs_.*|is_best|best_so_far|incumbent"
    r"|date.*|.*(?<![a-z])(time|timestamp|duration|runtime|elapsed|seconds|secs?)(_?\(?(s|sec|ms|min|seconds)\)?)?"
    r"|time_(taken|elapsed|total|spent).*|(created|started|finished|ended|updated)(_at)?"
)


@dataclass(frozen=True, kw_only=True)
class Dialect:
    """How one tool names its columns. The defaults describe a plain table.

    Most fields are named after a `Role`, and match the columns that have it. Comments explain the others.
    """

    title: str = "a plain table"
    tool: str | None = None
    marks: tuple[str, ...] = ()  # each must match some column
    unless: str = ""  # and this must match none

    #: Parameters, with the name in the group. If no column matches, they are the columns that have no other use.
    parameters: str = r"(?:params?|parameters|hyperparam(?:eter)?s|hparams|hps?|config)[./:](.+)"
    #: The likely objectives, with any shorter name in the group. If no column matches, names such as `loss` decide.
    objectives: str = r"(?:objective|target)(?:_value)?|value"
    direction: Direction | None = None  # of the columns that `objectives` matches
    joint: bool = False  # several such columns are objectives of one search, not results to pick from
    metrics: str = ""  # with any shorter name in the group; numbers that have no other use are metrics too

    number: str = _NUMBER
    counter: str = _COUNTER  # numbers the trials only if it runs 1, 2, 3
    time: str = r"(datetime_)?start(ed)?(_time|_at)?|created(_at)?|timestamp|datetime(_datetime)?|date"  # orders them
    start: str = r"(datetime_)?start(ed)?(_time|_at)?|created(_at)?|book_time"
    end: str = r"(datetime_)?(complete|end|finish)(d|ed)?(_time|_at)?|_?timestamp|datetime(_datetime)?|refresh_time"
    index: str = r"unnamed: \d+"
    state: str = r"(trial_)?(state|status)"
    phase: str = "phase"
    budget: str = "budget|fidelity"
    seed: str = r"(\w+_)?seed|random_state"
    step: str = r"epoch|(global_)?step|iter(ation)?"  # if each trial has a row for each
    fold: str = r"(cv_|k_?)?fold(_(id|idx|index|no))?|(cv_)?split|resample|rep(eat|licate|etition)?"  # likewise
    measure: str = r"\.?(metric|measure|key)(_name)?"  # likewise
    generation: str = "gen(eration)?"
    name: str = r"(run_|trial_|exp_|experiment_)?name"
    parent: str = ""  # the id of the run that a run belongs to
    error: str = r"error|exception|(fail|status)_reason"
    feasible: str = "(is_)?feasible"
    constraint: str = ""  # broken above zero; with its name in the group, or else a list in each cell
    curve: str = ""  # an intermediate value, with its step in the group
    enqueued: str = ""  # filled where a person picked the trial
    grid: str = ""  # filled where the trial is a point of a grid
    seconds: str = r"seconds|(wall_?|run_?|train(ing)?_|fit_|eval_|elapsed_)?time(_s)?|(duration|elapsed)(_s)?"
    study: str = r"study(_name)?"
    ignore: str = _BOOKKEEPING

    failure: str = ""  # what the tool writes in place of a failed trial's result
    state_codes: tuple[str, ...] = ()  # what the states 0, 1, 2... mean
    tracker: bool = False  # it lists whatever was run, by hand or not, and newest first
    mixed: bool = False  # without prefixes, parameters cannot be told from results
    results_first: bool = False  # and then the parameters, with nothing to mark where they start
    only_parameters: bool = False  # every column with no other use is a parameter, whatever its name
    indexes: bool = False  # a parameter of whole numbers holds positions in a list of choices
    note: str = ""


SKLEARN = Dialect(
    title="scikit-learn's cv_results_",
    tool="sklearn",
    marks=("mean_test_.+", "params?(_.+)?|(rank|std)_test_.+"),
    parameters="params?_(.+)",
    objectives="mean_test_(.+)",
    direction="maximize",
    metrics=r"(?:split\d+|mean|std)_.+",
    number="",
    counter="",
    budget="n_resources",
    generation="",
    step="",
    seconds="",
    ignore=r"unnamed:.*|iter|params|mean_(fit|score)_time|(split\d+|std|rank)_.*",
)
RAY = Dialect(
    title="Ray Tune's results",
    tool="ray",
    marks=("config_.+", "trial_id|training_iteration|logdir|time_total_s|experiment_tag"),
    parameters=r"config_(?!__)(.+)",
    objectives="",
    number="trial_number",
    name="trial_id",
    counter="",
    time="timestamp",
    budget="training_iteration",
    seconds="time_total_s",
    seed="",
    ignore=_BOOKKEEPING
    + "|done|pid|node_ip|logdir|experiment_tag|.*checkpoint.*|time_.*|.*_since_restore|(timesteps|episodes)_total",
)
HYPEROPT_TRIALS = Dialect(
    title="hyperopt's Trials",
    tool="hyperopt",
    marks=(r"(misc_)?vals\..+", "(result_)?loss"),
    parameters=r"(?:misc_)?vals\.(.+)",
    objectives="(?:result_)?(loss)",
    direction="minimize",
    metrics=r"result\.(.+)",
    state="(result_)?status",
    ignore=_BOOKKEEPING + "|state|version|misc_.*",
    indexes=True,
    note="hyperopt records each hp.choice as a position in its list, not as the value.",
)
FRAME = Dialect(
    title="bodiag's table of trials",
    marks=("trial", "loss|value", "state", "phase"),
    parameters="",
    objectives="loss|value|(?:minimize|maximize):(.+)",
    joint=True,
    metrics="metrics:(.+)",
    number="trial",
    counter="",
    time="",
    start="start",
    end="end",
    state="state",
    budget="budget",
    feasible="feasible",
    seconds="",
    study="",
    seed="seed",
    step="",
    fold="",
    measure="",
    generation="",
    name="trial_name",
    ignore="unnamed:.*|(notes|other_values):.*|enqueued|curve",
    only_parameters=True,
)
PLAIN = Dialect()

#: The first whose marks a table has is its dialect.
DIALECTS = (
    FRAME,
    SKLEARN,
    Dialect(
        title="MLflow's runs",
        tool="mlflow",
        marks=(r"run_id|artifact_uri|tags\.mlflow\..+|metrics\..+", r"artifact_uri|source_(type|name)|params\..+"),
        number="tags_number",
        name=r"tags_mlflow_runName|name",
        state="status|tags_state",
        parent="tags_mlflow_parentRunId",
        parameters=r"params_(.+)",
        objectives=r"metrics_(.+)",
        metrics=r"metrics_(.+)",
        counter=_NUMBER,
        seed="",
        seconds="",
        ignore=_BOOKKEEPING + "|tags_.*|artifact_uri|source_(type|name)|lifecycle_stage|version|models|description",
        tracker=True,
        mixed=True,
    ),
    Dialect(
        title="Optuna's table of trials",
        tool="optuna",
        marks=("params(?![./])_.+", "values?(_.+)?|number|datetime_start"),
        parameters="params_(.+)",
        objectives="values?(?:_(.+))?",
        joint=True,
        metrics="user_attrs_(.+)",
        error="system_attrs_fail_reason",
        constraint="system_attrs_constraints(?::(.+))?",
        curve=r"intermediate_values_(\d+)",
        enqueued="system_attrs_fixed_params",
        grid="system_attrs_grid_id",
        seconds="",
        state_codes=("running", "complete", "pruned", "failed", "waiting"),
        ignore=r"unnamed:.*|system_attrs_.*|intermediate_values_.*|distributions_.*|trial_id|duration",
    ),
    Dialect(
        title="optuna-dashboard's table of trials",
        tool="optuna",
        marks=("number", "state", "param .+"),
        parameters="param (.+)",
        objectives=r"value|objective_(\d+)",
        joint=True,
        metrics="userattribute_(.+)",
        ignore="userattribute_.*",
    ),
    RAY,
    Dialect(
        title="Ax's table of trials",
        tool="ax",
        marks=("trial_index", "arm_name|generation_(method|node)"),
        name="arm_name",
        phase="generation_method|generator_model|generation_node",
        results_first=True,
        seed="",
        ignore=_BOOKKEEPING + "|arm_name|reason|generation_.*|trial_properties_.*|.*_sem",
    ),
    Dialect(
        title="Weights & Biases' runs, from its API",
        tool="wandb",
        marks=(r"config\..+", r"summary\._(timestamp|runtime|step|wandb.*)"),
        parameters=r"config\.(?!_)(.+)",
        objectives=r"summary\.(?!_)(.+)",
        metrics=r"summary\.(?!_)(.+)",
        number="",
        counter="",
        time=r"created(_at)?|summary\._timestamp",
        end=r"summary\._timestamp",
        seconds=r"summary\._runtime",
        seed="",
        ignore=_BOOKKEEPING + r"|sweep|(summary|config)\._.*",
        tracker=True,
    ),
    Dialect(
        title="Weights & Biases' table of runs",
        tool="wandb",
        marks=("name|id", "sweep|_wandb.*|_runtime|(?-i:Created)"),
        number="",
        objectives="",
        counter=_NUMBER,
        time="created|_timestamp",
        seed="",
        seconds="_?runtime",
        ignore=_BOOKKEEPING + "|sweep|group|job_type|description|commit|github|gpu_(count|type)|_.*",
        tracker=True,
        mixed=True,
    ),
    HYPEROPT_TRIALS,
    Dialect(
        title="bayes_opt's log",
        tool="bayes_opt",
        marks=("target", r"params\..+"),
        objectives="target",
        direction="maximize",
        time="",
        feasible="allowed",
        seconds="",
    ),
    Dialect(
        title="a log in hyperopt's style",
        tool="hyperopt",
        marks=("loss", r"(params|hyperparameters)\..+", "iteration|status|tid"),
        objectives="loss",
        direction="minimize",
    ),
    Dialect(
        title="DeepHyper's results",
        tool="deephyper",
        marks=("p:.+", r"objective(_\d+)?", "job_id"),
        parameters="p:(.+)",
        objectives=r"objective(?:_\d+)?",
        direction="maximize",
        joint=True,
        metrics="m:(?!timestamp)(.+)",
        number="job_id",
        state="job_status",
        failure=r"F(_.*)?",
        ignore="m:timestamp.*|pareto_efficient|sol\\..*",
    ),
    Dialect(
        title="Ultralytics' tuning results",
        tool="ultralytics",
        marks=("fitness", r"lr0|datasets\..+"),
        objectives="fitness",
        direction="maximize",
        metrics=r"datasets\.(.+)",
        error="failed_datasets",
        ignore="unnamed:.*|save_dirs.*",
        only_parameters=True,
    ),
    Dialect(
        title="tidymodels' tuning results",
        tool="tidymodels",
        marks=(r"\.config",),
        objectives="",
        name=r"\.config",
        fold=r"id\d?",
        generation=r"\.iter",
        ignore=r"unnamed:.*|\..*|n|std_err|wflow_id|preproc",
    ),
    Dialect(
        title="mlr3's tuning archive",
        tool="mlr3",
        marks=(r"(classif|regr|surv|clust)\..+", "batch_nr|uhash|runtime_learners"),
        objectives=r"(?:classif|regr|surv|clust)\.[a-z\d]+",
        generation="batch_nr",
        seconds="runtime_learners",
        budget="",
        ignore=r"unnamed:.*|x_domain.*|warnings|errors|uhash|resample_result|acq_.*|\..*|timestamp.*|stage|bracket|repetition",
        only_parameters=True,
    ),
    Dialect(
        title="caret's results",
        tool="caret",
        marks=("(?-i:(RMSE|Accuracy|ROC|logLoss|AUC)SD)",),
        objectives="(?-i:RMSE|Rsquared|MAE|Accuracy|Kappa|ROC|Sens|Spec|logLoss|AUC|Precision|Recall|F)",
        metrics="(?-i:.+SD|prAUC|Mean_.+)",
        number="",
        only_parameters=True,
    ),
    Dialect(title="a table of named runs", marks=("(run_)?name",), unless=_NUMBER, tracker=True),
)


@cache
def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source.replace("_", r"[\s_./-]"), re.IGNORECASE | re.DOTALL)


def matching(source: str, names: Iterable[str]) -> list[str]:
    """Those of `names` that match `source`, a field of a dialect."""
    return [name for name in names if source and _pattern(source).fullmatch(name)]


def short_name(source: str, name: str) -> str:
    """The part of a name that lies in the pattern's group."""
    match = _pattern(source).fullmatch(name)
    return match[1] if match and match.lastindex else name


def dialect_of(names: list[str]) -> Dialect:
    """The dialect of a table whose columns have these `names`."""
    fits = (d for d in DIALECTS if all(matching(mark, names) for mark in d.marks) and not matching(d.unless, names))
    return next(fits, PLAIN)
