"""bodiag's own format, JSON Lines: a header, a line a trial, and perhaps the best configuration's metrics."""

import dataclasses
import math
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any, get_args

from bodiag.errors import InputError
from bodiag.files import write_whole
from bodiag.formats import limits, spaces, tagged
from bodiag.formats.records import BATCH, Collector, read_lines
from bodiag.formats.source import Described, checked_run
from bodiag.run import Order, Run, as_direction
from bodiag.space import Choice, Float, Int
from bodiag.trials import FIELDS, Named

VERSION = 2  # it only adds keys to version 1, so one reader serves both
_KINDS: dict[str, Any] = {"Choice": Choice, "Float": Float, "Int": Int}
# The fields of `Run` that the header holds as they are, with what each must be when read.
_ABOUT: dict[str, Any] = {
    **dict.fromkeys(("direction", "objective", "name", "problem", "generator", "order"), str),
    **dict.fromkeys(("other_objectives", "options", "optimum_config"), dict),
    **dict.fromkeys(("seed", "planned"), int),
    **dict.fromkeys(("optimum", "tolerance"), int | float),
    "selected": bool,
}


def header_of(run: Run) -> dict[str, Any]:
    """Everything about `run` but its trials."""
    space = [
        {"type": type(p).__name__, **{f.name: getattr(p, f.name) for f in dataclasses.fields(p)}}
        for p in run.space or ()
    ]
    lists = {"reading": list(run.reading), "parameters": run.parameters, "space": space}
    return {"format": "bodiag", "version": VERSION, **{name: getattr(run, name) for name in _ABOUT}, **lists}


def from_header(header: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments of `checked_run` that `header` gives."""
    if header["version"] > VERSION:
        raise InputError(
            f"It is in version {header['version']} of bodiag's format, and this release reads up to version {VERSION}."
            " Upgrade bodiag to open it."
        )
    about = {name: header[name] for name in _ABOUT if header.get(name) is not None}
    for name, value in about.items():
        wrong = not isinstance(value, _ABOUT[name]) or (name == "order" and value not in get_args(Order))
        if wrong or (name in ("optimum", "tolerance") and not math.isfinite(value)):
            raise InputError(f"Its header has {value!r} for {name}, so it is damaged.")
    return about | {
        "direction": as_direction(header["direction"]),
        "other_objectives": {str(name): as_direction(goal) for name, goal in about.get("other_objectives", {}).items()},
        "best_metrics": {name: float(value) for name, value in header.get("best_metrics", {}).items()},
        "reading": tuple(map(str, header.get("reading") or ())),
        "declared": spaces.declared(lambda entry: _KINDS[entry.pop("type")](**entry), header.get("space") or ()),
    }


def line(record: Mapping[str, Any]) -> bytes:
    """The line of the file that holds `record`."""
    return tagged.dumps(record) + b"\n"


def last_line(best_metrics: Mapping[str, float]) -> bytes:
    """The line that holds `best_metrics`, or nothing if there are none."""
    return line({"best_metrics": best_metrics}) if best_metrics else b""


def _lines(run: Run) -> Iterator[bytes]:
    yield line(header_of(run))
    yield from map(line, run.records())
    yield last_line(run.best_metrics)


def dumps(run: Run) -> bytes:
    """The bytes that `run.save` writes."""
    return b"".join(_lines(run))


def check_free(path: str | PathLike[str], force: bool) -> None:
    """Refuse a `path` that exists, unless `force` allows replacing it."""
    if not force and Path(path).exists():
        raise InputError(f"{path} already exists. Choose another name, or pass --force (force=True).")


def save(run: Run, path: str | PathLike[str], force: bool = False) -> None:
    """Write `run` to `path`. With `force`, an old file is replaced, but only once the new one is complete."""
    check_free(path, force)
    write_whole(path, _lines(run))


def claims(head: bytes) -> bool:
    """Whether a file that starts with `head` is in this format."""
    return bool(re.match(rb'\s*\{.*"format"\s*:\s*"bodiag"', head))


def read(path: Path) -> Described:
    """The run in the file at `path`."""
    reading: list[str] = []
    lines = read_lines(path, reading, tagged.loads)
    if (header := next(lines, None)) is None:
        raise InputError("It holds no trials yet.")
    about, configs = from_header(header), Collector(header.get("parameters", ()))
    parts: defaultdict[str, dict[int, Any]] = defaultdict(dict)  # a field's key -> its first row in each batch -> it
    count, filled, names = 0, 0, set[tuple[str, str]]()
    while batch := list(islice(lines, BATCH)):
        if "best_metrics" in batch[-1]:
            about["best_metrics"] = {name: float(value) for name, value in batch.pop()["best_metrics"].items()}
        configs.extend([record["config"] for record in batch])
        for key in FIELDS.keys() & set().union(*batch):
            cells, storage = [record.get(key) for record in batch], FIELDS[key][1]
            if isinstance(storage, Named):
                names.update((key, name) for name in set().union(*filter(None, cells)))
                limits.check_shape(count + len(batch), len(names))
                filled += sum(map(len, filter(None, cells)))
                limits.check_filled((count + len(batch)) * len(names), filled)
            parts[key][count] = storage.pack(cells)
        count += len(batch)
    about |= {name: storage.join(parts.pop(key), count) for key, (name, storage) in FIELDS.items() if key in parts}
    run = checked_run(configs.columns(), **about) if "values" in about else checked_run({}, values=[])
    return Described("a run saved by bodiag", run, reading)
