"""Ray Tune's experiment folder: a folder for each trial, with its reports in result.json."""

import re
from collections import deque
from collections.abc import Collection, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from bodiag.formats.records import collect, flatten, read_json, read_lines
from bodiag.formats.source import Found
from bodiag.formats.tables import trials
from bodiag.formats.tables.table import Table
from bodiag.space import is_number
from bodiag.trials import Curves


def claims_folder(names: Collection[str]) -> bool:
    """Whether a folder with files of these `names` is in this format."""
    return any(name.endswith("/params.json") and name.replace("/params.", "/result.") in names for name in names)


def read(path: Path) -> Found:
    """The experiment in the folder at `path`: a table of each trial's last report, and all reports as curves."""
    folders = sorted(file.parent for file in path.glob("*/params.json"))
    table = Table(collect(map(_last_report, folders)), reading=["Each trial is judged by its last report."])
    return trials.read(table, curves=partial(_curves, folders))


def _reports(folder: Path) -> Iterator[Any]:
    return read_lines(file, []) if (file := folder / "result.json").is_file() else iter(())


def _curves(folders: list[Path], objective: str) -> Curves:
    """The files are read again once the objective is known, because a report may hold hundreds of numbers."""
    points = (
        (row, report.get("training_iteration", step), value)
        for row, folder in enumerate(folders)
        for step, report in enumerate(_reports(folder), 1)
        if is_number(value := (report if objective in report else flatten(report)).get(objective))
    )
    return Curves.of(*np.fromiter(points, (float, 3)).T)


def _last_report(folder: Path) -> dict[str, Any]:
    last = deque(_reports(folder), maxlen=1)
    report = last[0] if last else {"config": read_json(folder / "params.json"), "trial_id": _id_in(folder.name)}
    state = "failed" if (folder / "error.txt").exists() else "complete" if last else "running"
    return flatten(report | {"status": state})


def _id_in(name: str) -> str:
    """A folder is named like train_a1b2c_00017_17_lr=0.1_2026-01-31_12-00-00."""
    match = re.search(r"_([0-9a-f]{5}_\d{5})_", name)
    return match[1] if match else name
