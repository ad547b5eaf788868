"""Ray Tune's experiment folder: a folder for each trial, with its reports in result.json."""

import re
from collections import deque
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from bodiag.errors import InputError
from bodiag.formats.records import collect, flatten, parse, read_bytes, read_json, read_lines
from bodiag.formats.source import Found
from bodiag.formats.tables import trials
from bodiag.formats.tables.table import Table
from bodiag.space import is_number
from bodiag.trials import Curves

# As in train_a1b2c_00017_17_lr=0.1_2026-01-31_12-00-00. With a search algorithm the id is random: train_9c1d2e3f_17_...
_FOLDER = re.compile(r"_(?P<id>[0-9a-f]{5}_\d{5}|[0-9a-f]{8})_(?P<number>\d{1,9})_")


def claims_folder(names: Collection[str]) -> bool:
    """Whether a folder with files of these `names` is in this format."""
    return any(name.endswith("/params.json") and name.replace("/params.", "/result.") in names for name in names)


def read(path: Path) -> Found:
    """The experiment in the folder at `path`: a table of each trial's last report, and all reports as curves."""
    folders = sorted(file.parent for file in path.glob("*/params.json"))
    reports = list(map(partial(_last_report, _statuses(path)), folders))
    if not all("trial_number" in report for report in reports):
        reports = [{name: cell for name, cell in report.items() if name != "trial_number"} for report in reports]
    table = Table(collect(reports), reading=["Each trial is judged by its last report."])
    return trials.read(table, curves=partial(_curves, folders))


def _statuses(experiment: Path) -> dict[str, str]:
    """Each trial's status by its id, as Ray last saved it. Its objects are kept as text, and are not opened."""
    for file in sorted(experiment.glob("experiment_state*.json"))[-1:]:
        with suppress(InputError):  # it is being written
            state = read_json(file)
            entries = [pair[0] for pair in state.get("trial_data", ())] or state.get("checkpoints", ())
            saved = (parse(entry) if isinstance(entry, str) else entry for entry in entries)
            return {trial["trial_id"]: trial["status"] for trial in saved}
    return {}


def _reports(folder: Path) -> Iterator[Any]:
    return read_lines(file, [], counted=False) if (file := folder / "result.json").is_file() else iter(())


def _curves(folders: list[Path], objective: str) -> Curves:
    """The files are read again once the objective is known, because a report may hold hundreds of numbers."""
    points = (
        (row, report.get("training_iteration", step), value)
        for row, folder in enumerate(folders)
        for step, report in enumerate(_reports(folder), 1)
        if is_number(value := (report if objective in report else flatten(report)).get(objective))
    )
    return Curves.of(*np.fromiter(points, (float, 3)).T)


def _last_report(statuses: dict[str, str], folder: Path) -> dict[str, Any]:
    last, named = deque(_reports(folder), maxlen=1), _FOLDER.search(folder.name)
    report = last[0] if last else {"config": read_json(folder / "params.json")}
    report = {"trial_id": named["id"] if named else folder.name} | report
    status = statuses.get(report["trial_id"])
    if status not in ("TERMINATED", "ERROR"):
        status = "ERROR" if _ended_in_error(folder, report) else "TERMINATED" if last else "RUNNING"
    return flatten(report | {"status": status} | ({"trial_number": int(named["number"])} if named else {}))


def _ended_in_error(folder: Path, report: dict[str, Any]) -> bool:
    """error.txt stays when a trial is tried again. It then has a later report, or one that says that it is done."""
    if not (file := folder / "error.txt").exists() or report.get("done"):
        return False
    failures = re.findall(r"\(occurred at ([\d_-]+)\)", read_bytes(file).decode(errors="replace"))
    return not failures or report.get("date", "") <= max(failures)
