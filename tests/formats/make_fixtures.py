"""Write the fixtures with the real tools: `python tests/formats/make_fixtures.py MAKER...`.

Run each maker where its tool is installed; a file's name carries the tool's version. The right values come from the
tool's own API and go into expected.json. Weights & Biases needs its service and Ultralytics a model to train,
so their files are imitated in the tests.
"""

import json
import math
import os
import re
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import zipfile
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

FIXTURES = Path(__file__).resolve().parent / "fixtures"
SCRATCH = Path(tempfile.mkdtemp())


def bowl(x, rate, kind):
    return (x - 1) ** 2 + (math.log10(rate) + 2) ** 2 + (kind != "b")


def expect(path, tool, direction, trials, completed, best, parameters=("kind", "rate", "x"), **given):
    """`given` holds the settings that the file leaves open."""
    file = FIXTURES / "expected.json"
    known = json.loads(file.read_text()) if file.exists() else {}
    known[path.name] = {
        "tool": tool,
        "direction": direction,
        "trials": int(trials),
        "completed": int(completed),
        "best": float(best),
        "parameters": sorted(parameters),
        "given": {name.removeprefix("given_"): value for name, value in given.items()},
    }
    lines = (f" {json.dumps(name)}: {json.dumps(entry)}" for name, entry in sorted(known.items()))
    file.write_text("{\n" + ",\n".join(lines) + "\n}\n")


def fresh(name):
    path = FIXTURES / name
    shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)
    return path


def keep(source, name, *patterns):
    """Copy the files of a folder that bodiag reads."""
    target = fresh(name)
    for file in (file for pattern in patterns for file in source.glob(pattern)):
        (copy := target / file.relative_to(source)).parent.mkdir(parents=True, exist_ok=True)
        copy.write_text(file.read_text().replace(str(SCRATCH), "."))
    return target


def packed(name, texts):
    with zipfile.ZipFile(path := fresh(name), "w", zipfile.ZIP_DEFLATED) as archive:
        for file, text in texts.items():
            archive.writestr(file, text)
    return path


def optuna():
    """Any release from 0.19: a database, a table and, from 3.1, a journal."""
    import optuna

    new = hasattr(optuna.trial.Trial, "suggest_float")

    def objective(trial):
        x = trial.suggest_float("x", -5, 5) if new else trial.suggest_uniform("x", -5, 5)
        rate = trial.suggest_float("rate", 1e-4, 1, log=True) if new else trial.suggest_loguniform("rate", 1e-4, 1)
        kind = trial.suggest_categorical("kind", ["a", "b"])
        if kind == "b":
            trial.suggest_categorical("batch", [16, 32, 64])
        if trial.number == 3:
            raise ValueError("diverged")
        if trial.number == 5:
            trial.report(99.0, 0)
            raise optuna.exceptions.TrialPruned
        return -math.inf if trial.number == 7 else -bowl(x, rate, kind)

    stem = f"optuna-{optuna.__version__}"
    storages = {fresh(f"{stem}.db"): f"sqlite:///{FIXTURES / stem}.db"}
    if hasattr(optuna.storages, "journal"):
        backend = optuna.storages.journal.JournalFileBackend(str(fresh(f"{stem}.log")))
        storages[FIXTURES / f"{stem}.log"] = optuna.storages.JournalStorage(backend)
    for path, storage in storages.items():
        sampler = optuna.samplers.TPESampler(seed=0)
        study = optuna.create_study(storage=storage, study_name="bowl", direction="maximize", sampler=sampler)
        study.optimize(objective, n_trials=14, catch=(ValueError,))
        facts = "optuna", "maximize", 14, 11, study.best_value, ("batch", "kind", "rate", "x")
        expect(path, *facts)
    study.trials_dataframe().to_csv(table := fresh(f"{stem}.csv"))
    expect(table, *facts, given_direction="maximize")
    with closing(sqlite3.connect(FIXTURES / f"{stem}.db")) as db:
        db.executescript("PRAGMA page_size = 512; VACUUM")


def smac3():
    from ConfigSpace import Categorical, ConfigurationSpace, EqualsCondition, Float, Integer
    from smac import HyperparameterOptimizationFacade as Facade
    from smac import Scenario

    space = ConfigurationSpace(seed=0)
    space.add([Float("x", (-5, 5)), Float("rate", (1e-4, 1), log=True), Categorical("kind", ["a", "b"])])
    space.add(Integer("depth", (1, 8)))
    space.add(EqualsCondition(space["depth"], space["kind"], "b"))

    def objective(config, seed=0):
        return {"error": bowl(config["x"], config["rate"], config["kind"]), "size": abs(config["x"])}

    scenario = Scenario(space, "bowl", SCRATCH, deterministic=True, objectives=["error", "size"], n_trials=14)
    history = (facade := Facade(scenario, objective, logging_level=False)).runhistory
    facade.optimize()
    path = keep(scenario.output_directory, f"smac-{version('smac')}", "runhistory.json", "configspace.json", "scen*")
    best = min(value.cost[0] for value in history.values())
    facts = len(history), history.finished, best, ("depth", "kind", "rate", "x")
    expect(path, "smac3", "minimize", *facts, given_objective="error")


def sklearn():
    import pandas as pd
    from scipy.stats import loguniform
    from sklearn.datasets import load_iris
    from sklearn.experimental import enable_halving_search_cv  # noqa: F401
    from sklearn.model_selection import GridSearchCV, HalvingRandomSearchCV
    from sklearn.svm import SVC
    from skopt import BayesSearchCV

    grid = {"C": [-1, 0.1, 1, 10], "class_weight": [None, "balanced"]}
    searches = {
        "grid": GridSearchCV(SVC(), grid, cv=2),
        "halving": HalvingRandomSearchCV(SVC(), {"C": loguniform(0.01, 10)}, cv=2, random_state=0),
        "bayes": BayesSearchCV(SVC(), {"C": (0.01, 10.0, "log-uniform")}, n_iter=12, cv=2, random_state=0),
    }
    for name, search in searches.items():
        frame = pd.DataFrame(search.fit(*load_iris(return_X_y=True)).cv_results_)
        frame.to_csv(path := fresh(f"sklearn-{version('scikit-learn')}-{name}.csv"))
        completed = frame.mean_test_score.count()
        expect(path, "sklearn", "maximize", len(frame), completed, search.best_score_, search.best_params_)


def hyperopt():
    import numpy as np
    import pandas as pd
    from hyperopt import Trials, fmin, hp, tpe

    space = {"x": hp.uniform("x", -5, 5), "rate": hp.loguniform("rate", -9, 0), "kind": hp.choice("kind", ["a", "b"])}
    rows, trials = [], Trials()

    def objective(params):
        result = {"status": "fail"} if len(rows) == 3 else {"loss": bowl(**params), "status": "ok"}
        rows.append({"loss": None, "params": params, "iteration": len(rows) + 1} | result)
        return result

    fmin(objective, space, tpe.suggest, 14, trials=trials, rstate=np.random.default_rng(0), verbose=False)
    stem = f"hyperopt-{version('hyperopt')}"
    pd.DataFrame(rows).to_csv(fresh(f"{stem}-log.csv"), index=False)
    pd.DataFrame(trials.trials).to_csv(fresh(f"{stem}-trials.csv"))
    for name in ("log", "trials"):
        expect(FIXTURES / f"{stem}-{name}.csv", "hyperopt", "minimize", 14, 13, trials.best_trial["result"]["loss"])


def bayes_opt():
    """A log before version 3, and a saved state from then on."""
    import bayes_opt

    path = fresh(f"bayes_opt-{version('bayesian-optimization')}.json")
    has_state = hasattr(bayes_opt.BayesianOptimization, "save_state")
    bounds = {"x": (-5.0, 5.0), **({"kind": ("a", "b", "c")} if has_state else {}), "rate": (1e-4, 1.0)}
    search = bayes_opt.BayesianOptimization(lambda x, rate, kind="b": -bowl(x, rate, kind), bounds, random_state=0)
    if not has_state:
        search.subscribe(bayes_opt.Events.OPTIMIZATION_STEP, bayes_opt.JSONLogger(str(path)))
    search.maximize(init_points=10, n_iter=2)
    if has_state:
        search.save_state(path)
        path.write_text(json.dumps(json.loads(path.read_text()) | {"random_state": None}))
    expect(path, "bayes_opt", "maximize", len(search.res), len(search.res), search.max["target"], bounds)


def hpbandster():
    import ConfigSpace as cs
    from hpbandster.core import nameserver, result, worker
    from hpbandster.optimizers import HyperBand

    class Worker(worker.Worker):
        def compute(self, config, budget, **_):
            return {"loss": bowl(**config) + 1 / budget, "info": {}}

    space = cs.ConfigurationSpace({"x": (-5.0, 5.0), "rate": (1e-4, 1.0), "kind": ["a", "b"]}, seed=0)
    cs.Configuration.get_dictionary = lambda config: json.loads(json.dumps(dict(config)))
    server = nameserver.NameServer(run_id="bowl", host="127.0.0.1", port=0)
    host, port = server.start()
    where = {"run_id": "bowl", "host": host, "nameserver": host, "nameserver_port": port}
    Worker(**where).run(background=True)
    logger = result.json_result_logger(str(SCRATCH), overwrite=True)
    search = HyperBand(configspace=space, min_budget=1, max_budget=9, result_logger=logger, **where)
    search.budgets = search.budgets.tolist()  # its messages cannot carry NumPy 2's numbers
    found = search.run(n_iterations=2)
    search.shutdown(shutdown_workers=True)
    server.shutdown()
    path = keep(SCRATCH, f"hpbandster-{version('hpbandster')}", "configs.json", "results.json")
    count, best = len(found.get_all_runs()), found.get_runs_by_id(found.get_incumbent_id())[-1].loss
    expect(path, "hpbandster", "minimize", count, count, best)


def keras_tuner():
    import keras_tuner as kt

    class Tuner(kt.BayesianOptimization):
        def run_trial(self, trial):
            hp = trial.hyperparameters
            loss = bowl(hp.Float("x", -5, 5), hp.Float("rate", 1e-4, 1, sampling="log"), hp.Choice("kind", ["a", "b"]))
            hp.Int("depth", 1, 8, parent_name="kind", parent_values=["b"])
            return {"merit": -loss, "loss": loss}

    tuner = Tuner(objective=kt.Objective("merit", "max"), max_trials=6, seed=1, directory=SCRATCH, project_name="bowl")
    tuner.search()
    path = keep(SCRATCH / "bowl", f"keras_tuner-{version('keras-tuner')}", "oracle.json", "*/trial.json")
    expect(
        path, "keras_tuner", "maximize", 6, 6, tuner.oracle.get_best_trials()[0].score, ("depth", "kind", "rate", "x")
    )


def mlflow():
    import mlflow
    import numpy as np

    mlflow.set_tracking_uri(f"sqlite:///{SCRATCH}/mlflow.db")
    experiment = mlflow.create_experiment("bowl", artifact_location=str(SCRATCH))
    rng = np.random.default_rng(0)
    for number in range(8):
        config = {"x": rng.uniform(-5, 5), "rate": 10 ** rng.uniform(-4, 0), "kind": "ab"[number % 2]}
        mlflow.start_run(experiment_id=experiment)
        mlflow.log_params(config)
        mlflow.log_metrics({"rmse": 0 if number == 3 else bowl(**config), "r2": rng.random()})
        mlflow.end_run("FAILED" if number == 3 else "FINISHED")
    frame = mlflow.search_runs([experiment])
    anonymous = {"artifact_uri": "artifacts", "tags.mlflow.user": "user", "tags.mlflow.source.name": "train.py"}
    frame = frame.assign(**anonymous).filter(regex=r"^(?!tags\.mlflow\.source\.git)")
    frame.to_csv(path := fresh(f"mlflow-{mlflow.__version__}.csv"))
    best = frame.loc[frame.status == "FINISHED", "metrics.rmse"].min()
    expect(path, "mlflow", "minimize", 8, 7, best, given_objective="rmse")


def mlflow_stores():
    """A search under a parent run, with a deleted trial, in both kinds of store."""
    os.environ |= {"MLFLOW_ALLOW_FILE_STORE": "true", "MLFLOW_DISABLE_TELEMETRY": "true"}
    import mlflow
    import numpy as np

    stem = f"mlflow-{mlflow.__version__}"
    for address in (f"sqlite:///{SCRATCH}/store.db", (SCRATCH / "mlruns").as_uri()):
        client, rng = mlflow.MlflowClient(address), np.random.default_rng(0)
        experiment = client.create_experiment("bowl", artifact_location="file:///artifacts")
        parent = client.create_run(experiment, 1_800_000_000_000).info.run_id
        client.log_metric(parent, "val/rmse", 0.0)
        for number in range(5):
            tags = {"mlflow.parentRunId": parent}
            run = client.create_run(experiment, 1_800_000_001_000 + 1000 * number, tags).info.run_id
            config = {"x": rng.uniform(-5, 5), "rate": 10 ** rng.uniform(-4, 0), "kind": "ab"[number % 2]}
            for name, value in config.items():
                client.log_param(run, name, value)
            for step in (1, 0):
                client.log_metric(run, "val/rmse", step * bowl(**config), step=step)
            client.set_terminated(run, "FAILED" if number == 3 else "FINISHED", 1_800_000_009_000)
        client.delete_run(run)
        done = client.search_runs([experiment], f"status = 'FINISHED' AND tags.mlflow.parentRunId = '{parent}'")
        best = min(run.data.metrics["val/rmse"] for run in done)
        if address.startswith("file"):
            path = Path(shutil.make_archive(FIXTURES / f"{stem}-mlruns", "zip", SCRATCH, f"mlruns/{experiment}"))
        else:
            shutil.copy(SCRATCH / "store.db", path := fresh(f"{stem}.db"))
            with closing(sqlite3.connect(path)) as db:
                kept = ("experiments", "runs", "params", "latest_metrics", "tags")
                for (table,) in db.execute(
                    f"SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT IN {kept}"
                ).fetchall():
                    db.execute(f"DROP TABLE {table}")
                db.executescript("UPDATE experiments SET artifact_location = ''; PRAGMA page_size = 512; VACUUM")
        expect(path, "mlflow", "minimize", 4, len(done), best)


def scikit_optimize():
    """The lists of a result, as people save them."""
    from skopt import gp_minimize

    space = [(-5.0, 5.0), (1e-4, 1.0), ["a", "b"]]
    found = gp_minimize(lambda point: bowl(*point), space, n_calls=12, random_state=0)
    lists = {"x": found.x, "fun": found.fun, "x_iters": found.x_iters, "func_vals": list(found.func_vals)}
    (path := fresh(f"skopt-{version('scikit-optimize')}.json")).write_text(json.dumps(lists, default=str))
    expect(path, "skopt", "minimize", 12, 12, found.fun, ("x0", "x1", "x2"))


def libreoffice():
    """Workbooks with a title above the table, and formulas below it."""
    points = [(n / 3 - 2, 10 ** -(n % 4), "ab"[n % 3 == 0]) for n in (5, 1, 11, 7, 0, 9, 3, 12, 8, 2, 10, 4)]
    rows = (f"exp-{n + 50},{x},{rate},{kind},{bowl(x, rate, kind):.4f}" for n, (x, rate, kind) in enumerate(points))
    foot = [",,,,=SUM(E4:E15)", "Streuung,=STDEV(B4:B15),,,=STDEV(E4:E15)"]
    (source := SCRATCH / "libreoffice.csv").write_text(
        "\n".join(["My search", "", "Lauf,x,rate,kind,loss", *rows, *foot])
    )
    for kind in ("xlsx", "xls", "ods"):
        profile = f"-env:UserInstallation={(SCRATCH / 'profile').as_uri()}"
        subprocess.run(
            ["soffice", profile, "--headless", "--convert-to", kind, "--outdir", FIXTURES, source], check=True
        )
        expect(
            FIXTURES / f"libreoffice.{kind}", None, "minimize", 12, 12, round(min(bowl(*point) for point in points), 4)
        )


def ax():
    """A table with a second metric, and a snapshot in which that metric is constrained."""
    from ax.api.client import Client
    from ax.api.configs import ChoiceParameterConfig, RangeParameterConfig

    client = Client(random_seed=0)
    client.configure_experiment(
        [
            RangeParameterConfig("x", (-5, 5), "float"),
            RangeParameterConfig("rate", (1e-4, 1), "float", scaling="log"),
            ChoiceParameterConfig("kind", ["a", "b"], "str", is_ordered=False),
        ]
    )
    client.configure_optimization(objective="-loss", outcome_constraints=["mass <= 9"])
    losses = []
    for _ in range(7):
        ((number, config),) = client.get_next_trials(1).items()
        if number == 3:
            client.mark_trial_failed(number, "out of memory")
        else:
            losses.append(bowl(**config))
            client.complete_trial(number, {"loss": losses[-1], "mass": 10 / (number + 1)})
    client.summarize().to_csv(path := fresh(f"ax-{version('ax-platform')}.csv"))
    expect(path, "ax", "minimize", 7, 6, min(losses))
    client.save_to_json_file(str(file := SCRATCH / "snapshot.json"))
    path = packed(f"ax-{version('ax-platform')}.zip", {file.name: file.read_text()})
    best = client.get_best_parameterization(use_model_predictions=False)[1]["loss"][0]
    expect(path, "ax", "minimize", 7, 6, round(best, 10))  # as the snapshot rounds it


def ray():
    """Under a search algorithm, with trials of any length, and crashes before and after the first report."""
    os.environ |= {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}  # the latter: on loopback
    os.environ["HOME"] = str(SCRATCH)  # without the file below, Ray asks cloud metadata addresses where it is running
    (SCRATCH / "ray_bootstrap_config.yaml").write_text("provider:\n  type: local\n")
    import ray
    from ray import tune
    from ray.tune.search.optuna import OptunaSearch

    def train(config):
        if config["x"] < -3:
            raise ValueError("early")
        for epoch in range(1, 2 + int(abs(config["x"] - 1))):
            tune.report({"loss": bowl(**config) + 1 / epoch - 99 * (config["x"] > 3.5)})
        if config["x"] > 3.5:
            raise ValueError("late")

    ray.init(num_cpus=1, include_dashboard=False, object_store_memory=10**8, log_to_driver=False)
    space = {"x": tune.uniform(-5, 5), "rate": tune.loguniform(1e-4, 1), "kind": tune.choice(["a", "b"])}
    how = tune.TuneConfig(metric="loss", mode="min", search_alg=OptunaSearch(seed=0), num_samples=6, reuse_actors=True)
    where = tune.RunConfig("bowl", str(SCRATCH), verbose=0)
    found = tune.Tuner(train, param_space=space, tune_config=how, run_config=where).fit()
    ray.shutdown()
    texts = {}
    for file in (SCRATCH / "bowl").rglob("*"):
        name = file.relative_to(SCRATCH).as_posix()
        if file.name.startswith("experiment_state"):  # without its pickles, which hold paths
            saved = (json.loads(trial) for trial, _ in json.loads(file.read_text())["trial_data"])
            kept = [[json.dumps({key: trial[key] for key in ("trial_id", "status")}), "{}"] for trial in saved]
            texts[name] = json.dumps({"trial_data": kept})
        elif file.name == "error.txt":
            texts[name] = file.read_text().splitlines()[0]
        elif file.name in ("params.json", "result.json"):
            texts[name] = re.sub('"hostname": "[^"]*"', '"hostname": "host"', file.read_text())
    best = min(result.metrics["loss"] for result in found if not result.error)
    expect(packed(f"ray-{ray.__version__}.zip", texts), "ray", "minimize", 6, found.num_terminated, best)
    found.get_dataframe().assign(hostname="host").to_csv(path := fresh(f"ray-{ray.__version__}.csv"))
    expect(path, "ray", "minimize", *[len(found.get_dataframe())] * 2, found.get_best_result().metrics["loss"])


def deephyper():
    from deephyper.analysis.hpo import parameters_at_max
    from deephyper.evaluator import Evaluator
    from deephyper.hpo import CBO, HpProblem

    async def objective(job):
        return "F_memory" if job.id.endswith(".2") else -bowl(**job.parameters)

    problem = HpProblem()
    for name, values in (("x", (-5.0, 5.0)), ("rate", (1e-4, 1.0, "log-uniform")), ("kind", ["a", "b"])):
        problem.add_hyperparameter(values, name)
    frame = CBO(problem, random_state=0, log_dir=str(SCRATCH)).search(Evaluator.create(objective), max_evals=8)
    shutil.copy(SCRATCH / "results.csv", path := fresh(f"deephyper-{version('deephyper')}.csv"))
    expect(
        path, "deephyper", "maximize", 8, 7, parameters_at_max(frame[frame.job_id != 2].astype({"objective": float}))[1]
    )


R_SEARCHES = """
set.seed(1)
save <- function(table, package, ending, best, write = write.csv) {
  write(table, file <- paste0(package, "-", packageVersion(package), ending))
  cat("best", file, format(best, digits = 15), "\\n")
}
fit <- caret::train(Species ~ ., iris, method = "svmLinear2", tuneLength = 8,
                    trControl = caret::trainControl("cv", 3, search = "random"))
save(fit$results, "caret", ".txt", caret::getTrainPerf(fit)$TrainAccuracy, write.table)

library(tune)
tree <- parsnip::decision_tree("regression", cost_complexity = tune(), min_n = tune())
grid <- tune_grid(tree, mpg ~ ., rsample::vfold_cv(mtcars, 2), grid = 8)
best <- show_best(grid, metric = "rmse")$mean[1]
save(collect_metrics(grid), "tune", ".csv", best)
save(collect_metrics(grid, type = "wide"), "tune", "-wide.csv", best)
save(collect_metrics(grid, summarize = FALSE), "tune", "-folds.csv", best)

library(mlr3tuning)
tree <- lrn("classif.rpart", cp = to_tune(1e-4, 0.5, logscale = TRUE), minsplit = to_tune(2, 60))
found <- mlr3tuning::tune(tnr("random_search", batch_size = 4), tsk("sonar"), tree, rsmp("holdout"), term_evals = 8)
archive <- as.data.frame(as.data.table(found$archive, unnest = "x_domain"))
save(Filter(Negate(is.list), archive), "mlr3tuning", ".csv", found$result_y)
"""


def r():
    """caret, tidymodels and mlr3."""
    tools = {
        "caret": ("caret", "maximize", "Accuracy", ["cost"]),
        "tune": ("tidymodels", "minimize", "rmse", ["cost_complexity", "min_n"]),
        "mlr3tuning": ("mlr3", "minimize", "classif.ce", ["cp", "minsplit"]),
    }
    (script := SCRATCH / "searches.R").write_text(R_SEARCHES)
    printed = subprocess.check_output(["Rscript", script], cwd=FIXTURES, text=True)
    for name, best in re.findall(r"^best (\S+) (\S+)", printed, re.MULTILINE):
        tool, direction, objective, parameters = tools[name.partition("-")[0]]
        expect(FIXTURES / name, tool, direction, 8, 8, best, parameters, given_objective=objective)


if __name__ == "__main__":
    try:
        for maker in sys.argv[1:]:
            globals()[maker]()
    finally:
        shutil.rmtree(SCRATCH)
