"""Large runs in each main format, written quickly. All hold the same narrowing search over eight parameters."""

import json
import sqlite3
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np

from bodiag import Choice, Float, Int, Space
from bodiag.columns import Column
from bodiag.run import Run

SPACE = Space(
    Choice("optimizer", ["adam", "sgd", "rmsprop"]),
    Float("learning_rate", 1e-5, 1, log=True),
    Float("weight_decay", 1e-6, 0.1, log=True),
    Float("dropout", 0, 0.8),
    Float("smoothing", 0, 0.3),
    Int("layers", 1, 8),
    Int("units", 16, 1024, log=True),
    Float("momentum", 0, 0.99, when={"optimizer": "sgd"}),
)
_STARTED, _ENDED = "2026-01-31 12:00:00.000000", "2026-01-31 12:00:01.000000"


def make_run(trials: int) -> Run:
    rng = np.random.default_rng(0)
    centre = np.array([0.5, 0.6, 0.3, 0.25, 0.4, 0.45, 0.7, 0.8])
    width = np.maximum(0.1, 1 - 2 * np.arange(trials) / trials)[:, None]
    unit = centre + width * (rng.random((trials, len(SPACE))) - centre)
    losses = ((unit - centre) ** 2).sum(axis=1) + 0.05 + rng.normal(0, 0.002, trials)
    columns = tuple(
        Column(p.name, data, tuple(p.choices) if isinstance(p, Choice) else None, isinstance(p, Int))
        for p, data in zip(SPACE, SPACE.decode(unit).T, strict=True)
    )
    states, phases = np.full(trials, "complete"), np.full(trials, "")
    return Run(columns=columns, values=losses, states=states, numbers=np.arange(trials), phases=phases, space=SPACE)


def _distributions() -> dict[str, str]:
    from optuna import distributions as d

    def convert(p: Any) -> Any:
        if isinstance(p, Choice):
            return d.CategoricalDistribution(p.choices)
        return (d.IntDistribution if isinstance(p, Int) else d.FloatDistribution)(p.low, p.high, log=p.log)

    return {p.name: d.distribution_to_json(convert(p)) for p in SPACE}


def _stored(run: Run) -> Any:
    """Per trial: its loss, and its active parameters as Optuna stores them."""
    names, table = run.parameters, np.column_stack([column.data for column in run.columns])
    for loss, row in zip(run.values.tolist(), table, strict=True):
        yield loss, [(name, value) for name, value in zip(names, row.tolist(), strict=True) if value == value]


def make_database(path: str | Path, trials: int, steps: int = 0) -> None:
    """A database that Optuna and optuna-dashboard open, with one study, "search". Optuna itself makes the schema.

    Each trial has `steps` intermediate values.
    """
    import optuna

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    storage = optuna.storages.RDBStorage(f"sqlite:///{path}")
    optuna.create_study(storage=storage, study_name="search")
    storage.engine.dispose()
    run, distributions = make_run(trials), _distributions()
    with closing(sqlite3.connect(path)) as db, db:
        db.executemany(
            "INSERT INTO trials (trial_id, number, study_id, state, datetime_start, datetime_complete)"
            " VALUES (?, ?, 1, 'COMPLETE', ?, ?)",
            ((number + 1, number, _STARTED, _ENDED) for number in range(trials)),
        )
        db.executemany(
            "INSERT INTO trial_values (trial_id, objective, value, value_type) VALUES (?, 0, ?, 'FINITE')",
            enumerate(run.values.tolist(), 1),
        )
        db.executemany(
            "INSERT INTO trial_params (trial_id, param_name, param_value, distribution_json) VALUES (?, ?, ?, ?)",
            ((i, name, v, distributions[name]) for i, (_, pairs) in enumerate(_stored(run), 1) for name, v in pairs),
        )
        db.executemany(
            "INSERT INTO trial_intermediate_values (trial_id, step, intermediate_value, intermediate_value_type)"
            " VALUES (?, ?, ?, 'FINITE')",
            ((i, step, v + 1 / (step + 1)) for i, v in enumerate(run.values.tolist(), 1) for step in range(steps)),
        )


def make_journal(path: Path, trials: int) -> None:
    distributions = _distributions()
    with path.open("w", encoding="utf-8") as file:

        def log(code: int, **fields: Any) -> None:
            print(json.dumps({"op_code": code, "worker_id": "w" * 52, **fields}, separators=",:"), file=file)

        log(0, study_name="search", directions=[1])
        for trial, (loss, pairs) in enumerate(_stored(make_run(trials))):
            log(4, study_id=0, datetime_start=_STARTED)
            for name, value in pairs:
                log(5, trial_id=trial, param_name=name, param_value_internal=value, distribution=distributions[name])
            log(6, trial_id=trial, state=1, values=[loss], datetime_complete=_ENDED)


def make_optuna_table(path: Path, trials: int) -> None:
    import pandas as pd

    run = make_run(trials)
    started = pd.date_range(_STARTED, periods=trials, freq="1001ms")
    times = {
        "datetime_start": started,
        "datetime_complete": started + pd.Timedelta("1s"),
        "duration": "0 days 00:00:01",
    }
    parameters = {f"params_{column.name}": column.cells() for column in run.columns}
    pd.DataFrame({"number": run.numbers, "value": run.values, **times, **parameters, "state": "COMPLETE"}).to_csv(path)


def make_hyperopt_log(path: Path, trials: int) -> None:
    import pandas as pd

    run = make_run(trials)
    params = [str(config) for config in _configs(run)]
    pd.DataFrame({"loss": run.values, "params": params, "iteration": run.numbers}).to_csv(path, index=False)


def make_smac_folder(path: Path, trials: int) -> None:
    run = make_run(trials)
    shared = {"instance": None, "seed": 0, "budget": None, "time": 1.0, "cpu_time": 1.0, "status": 1}
    shared |= {"starttime": 1.7e9, "endtime": 1.7e9, "additional_info": {}}
    history = {
        "stats": {"submitted": trials, "finished": trials, "running": 0},
        "data": [{"config_id": i, "cost": cost, **shared} for i, cost in enumerate(run.values.tolist(), 1)],
        "configs": dict(enumerate(_configs(run), 1)),
        "config_origins": dict.fromkeys(range(1, trials + 1), "Acquisition Function Maximizer: Local Search"),
    }
    path.mkdir()
    (path / "runhistory.json").write_text(json.dumps(history), encoding="utf-8")


def _configs(run: Run) -> list[dict[str, Any]]:
    return SPACE.to_configs(np.column_stack([column.data for column in run.columns]))


MAKERS: dict[str, Callable[[Path, int], object]] = {
    "Optuna database": make_database,
    "Optuna journal": make_journal,
    "Optuna CSV": make_optuna_table,
    "bodiag's own file": lambda path, trials: make_run(trials).save(path),
    "plain CSV": lambda path, trials: make_run(trials).to_frame().drop(columns=["state", "phase"]).to_csv(path),
    "hyperopt log": make_hyperopt_log,
    "SMAC3 folder": make_smac_folder,
}
