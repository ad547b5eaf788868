"""MLflow's `mlruns` folder and its SQLite store. Each experiment becomes the table that `search_runs` gives."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from functools import partial
from pathlib import Path
from sqlite3 import Connection
from typing import Any

from bodiag.columns import INACTIVE, Column
from bodiag.formats import limits
from bodiag.formats.readers import sqlite
from bodiag.formats.readers.sqlite import columns_of, select
from bodiag.formats.records import collect, read_bytes
from bodiag.formats.source import Found
from bodiag.formats.tables import trials
from bodiag.formats.tables.cells import parse_cells
from bodiag.formats.tables.table import Table
from bodiag.text import distinct

_STATUSES = {"1": "RUNNING", "2": "SCHEDULED", "3": "FINISHED", "4": "FAILED", "5": "KILLED"}
_TAGS = ("mlflow.runName", "mlflow.parentRunId", "state", "number")  # the last two are from Optuna's callback


def is_part(name: str) -> bool:
    """Whether the file with this relative `name` may belong to an `mlruns` folder, where few have a suffix."""
    return bool(re.search(r"(^|/)meta\.yaml$|(^|/)[0-9a-f]{32}/(params|metrics|tags)/", name))


def claims_folder(names: Collection[str]) -> bool:
    """Whether a folder with files of these `names` is `mlruns`, or one experiment in it."""
    inner = r"[0-9a-f]{32}/meta\.yaml" if "meta.yaml" in names else r"\d+/meta\.yaml"
    return any(re.fullmatch(inner, name) for name in names)


def read_folder(path: Path) -> Found:
    """The experiments in the folder at `path`."""
    metas = [path / "meta.yaml"] if (path / "meta.yaml").is_file() else sorted(path.glob("[0-9]*/meta.yaml"))
    metas = [meta for meta in metas if next(meta.parent.glob("*/meta.yaml"), None)]
    names = distinct(_meta(meta).get("name", meta.parent.name) for meta in metas)
    return {name: partial(_read_runs, meta.parent) for name, meta in zip(names, metas, strict=True)}


def _meta(file: Path) -> dict[str, str]:
    return dict(re.findall(r"^(\w+): '?(.*?)'?\r?$", read_bytes(file).decode(), re.MULTILINE))


def _files(folder: Path) -> Iterator[tuple[str, str]]:
    """A name with a slash in it is stored in a folder."""
    files = (file for file in sorted(folder.rglob("*")) if file.is_file() and not file.name.startswith("."))
    return ((file.relative_to(folder).as_posix(), read_bytes(file).decode()) for file in files)


def _read_runs(experiment: Path) -> Found:
    runs = []
    for file in sorted(experiment.glob("*/meta.yaml")):
        if "start_time" in (meta := _meta(file)) and meta.get("lifecycle_stage") != "deleted":
            times = (int(meta[key]) if meta[key].isdecimal() else None for key in ("start_time", "end_time"))
            run = _record(file.parent.name, _STATUSES.get(meta["status"], meta["status"]), *times)
            run |= {f"params.{name}": text for name, text in _files(file.parent / "params")}
            run |= {f"tags.{name}": text for name, text in _files(file.parent / "tags") if name in _TAGS}
            runs.append(run | {f"metrics.{name}": _latest(text) for name, text in _files(file.parent / "metrics")})
    return _read(runs)


def _latest(history: str) -> float:
    """Each line has a time, a value and a step. MLflow reports the value at the highest step, then time."""
    points = (line.split() for line in history.splitlines())
    found = ((int(point[2]) if point[2:] else 0, int(point[0]), float(point[1])) for point in points if point[1:])
    return max(found, default=(0, 0, float("nan")))[2]


def is_store(db: Connection) -> bool:
    """Whether the database `db` is MLflow's."""
    return all("run_uuid" in columns_of(db, table) for table in ("runs", "params", "latest_metrics"))


def read_store(path: Path, db: Connection) -> Found:
    """The experiments in the database at `path`, to which `db` is a connection."""
    sizes = Counter(key for (key,) in select(db, "runs", "experiment_id", "lifecycle_stage != 'deleted'"))
    experiments = select(db, "experiments", "experiment_id, name")
    return {str(name): partial(_read_stored, path, int(key), sizes[key]) for key, name in experiments if sizes[key]}


def _read_stored(path: Path, experiment: int, size: int) -> Found:
    limits.check_shape(size, 1)
    ours = f"experiment_id = {experiment} AND lifecycle_stage != 'deleted'"
    with sqlite.opened(path) as db:
        runs = {row[0]: _record(*row) for row in select(db, "runs", "run_uuid, status, start_time, end_time", ours)}
        for table, prefix, wanted in (
            ("params", "params", "1"),
            ("latest_metrics", "metrics", "NOT is_nan"),
            ("tags", "tags", f"key IN {_TAGS}"),
        ):
            for run, key, cell in select(db, table, "run_uuid, key, value", wanted):
                if run in runs:
                    runs[run][f"{prefix}.{key}"] = cell
    return _read(runs.values())


def _record(run_id: str, status: str, start: int | None, end: int | None) -> dict[str, Any]:
    return {"run_id": run_id, "status": status, "start_time": start or INACTIVE, "end_time": end or INACTIVE}


def _read(runs: Iterable[dict[str, Any]]) -> Found:
    """MLflow keeps every parameter as text."""
    columns = collect(sorted(runs, key=lambda run: 0 if run["start_time"] is INACTIVE else run["start_time"]))
    for name, column in columns.items():
        if column.labels and name.startswith(("params.", "tags.number")):
            codes = column.lookup(range(len(column.labels)), -1)
            columns[name] = Column.coded(name, parse_cells(column.labels, "."), codes)
    return trials.read(Table(columns))
