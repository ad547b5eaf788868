"""Ray Tune's experiment folder: a folder for each trial, with its reports in result.json."""

import re
from collections import deque
from collections.abc import Collection
from pathlib import Path
from typing import Any

from bodiag.formats import tabular
from bodiag.formats.records import collect, flatten, read_json, read_lines
from bodiag.formats.settings import Settings
from bodiag.formats.table import Table
from bodiag.run import Run


def claims_folder(names: Collection[str]) -> bool:
    return any(name.endswith("/params.json") and name.replace("/params.", "/result.") in names for name in names)


def read(path: Path, settings: Settings) -> Run:
    folders = sorted(file.parent for file in path.glob("*/params.json"))
    settings.say("Each trial is judged by its last report.")
    return tabular.read(Table(collect(map(_last_report, folders)), len(folders)), settings)


def _last_report(folder: Path) -> dict[str, Any]:
    file = folder / "result.json"
    last = deque(read_lines(file, Settings()) if file.is_file() else (), maxlen=1)
    report = last[0] if last else {"config": read_json(folder / "params.json"), "trial_id": _id_in(folder.name)}
    state = "failed" if (folder / "error.txt").exists() else "complete" if last else "running"
    return flatten(report | {"status": state})


def _id_in(name: str) -> str:
    """A folder is named like train_a1b2c_00017_17_lr=0.1_2026-01-31_12-00-00."""
    match = re.search(r"_([0-9a-f]{5}_\d{5})_", name)
    return match[1] if match else name
