"""bodiag's own format, JSON Lines: a header, a line a trial, and perhaps the best configuration's metrics."""

import dataclasses
import math
import re
import shutil
import uuid
from collections.abc import Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import Any, Self, get_args

import numpy as np
import orjson

from bodiag import text
from bodiag.columns import INACTIVE
from bodiag.errors import InputError
from bodiag.formats import spaces
from bodiag.formats.history import History
from bodiag.formats.records import Collector, cells_of, read_lines
from bodiag.formats.settings import Settings, as_direction
from bodiag.formats.tagged import decode, encode
from bodiag.run import Order, Run
from bodiag.space import Choice, Float, Int, Parameter
from bodiag.trials import Trial

VERSION = 1
_KINDS: dict[str, Any] = {"Choice": Choice, "Float": Float, "Int": Int}
# The header's plain fields, with what each must be when read.
_ABOUT: dict[str, Any] = {
    "name": str,
    "problem": str,
    "generator": str,
    "options": dict,
    "seed": int,
    "planned": int,
    "order": str,
    "optimum": int | float,
    "tolerance": int | float,
    "optimum_config": dict,
    "reading": list,
}


def header_of(run: Run) -> dict[str, Any]:
    """Everything about a run but its trials."""
    space = [
        {"type": type(p).__name__, **{f.name: getattr(p, f.name) for f in dataclasses.fields(p)}}
        for p in run.space or ()
    ]
    return {
        "format": "bodiag",
        "version": VERSION,
        "direction": run.direction,
        "objective": run.objective,
        **{name: getattr(run, name) for name in _ABOUT},
        "reading": list(run.reading),
        "parameters": run.parameters,
        "space": space,
    }


def from_header(header: Mapping[str, Any]) -> tuple[list[Parameter], dict[str, Any]]:
    """The declared parameters, and the plain fields of `Run`."""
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
    about["reading"] = tuple(map(str, about.get("reading", ())))
    return spaces.declared(_parameter, header.get("space") or ()), about


def _parameter(entry: dict[str, Any]) -> Any:
    return _KINDS[entry["type"]](**{name: value for name, value in entry.items() if name != "type"})


def _line(record: Mapping[str, Any]) -> bytes:
    return orjson.dumps(encode(record), option=orjson.OPT_APPEND_NEWLINE)


def _trial_line(number: int, trial: Trial, state: str, budget: float | None, seed: float | None) -> bytes:
    value = None if math.isnan(trial.value) else trial.value
    optional = {"phase": trial.phase, "budget": budget, "seed": seed, "error": trial.error, "notes": trial.notes}
    given = {name: item for name, item in optional.items() if item not in (None, "", {}) and item == item}
    return _line({"trial": number, "value": value, "state": state, "config": trial.config, **given})


def _trial_lines(run: Run) -> Iterator[bytes]:
    names, step = run.parameters, 10_000
    for start in range(0, len(run), step):
        rows = slice(start, start + step)
        cells = [cells_of(dataclasses.replace(column, data=column.data[rows])) for column in run.columns]
        for row in range(len(run))[rows]:
            config = {name: c[row - start] for name, c in zip(names, cells, strict=True)}
            config = {name: cell for name, cell in config.items() if cell is not INACTIVE}
            notes = {name: note[row] for name, note in run.notes.items() if not math.isnan(note[row])}
            trial = Trial(config, float(run.values[row]), str(run.phases[row]), run.errors.get(row), notes)
            budget, seed = (None if array is None else float(array[row]) for array in (run.budgets, run.seeds))
            yield _trial_line(int(run.numbers[row]), trial, str(run.states[row]), budget, seed)


def dumps(run: Run) -> bytes:
    """The bytes that `save` writes."""
    end = [_line({"best_metrics": run.best_metrics})] if run.best_metrics else []
    return b"".join([_line(header_of(run)), *_trial_lines(run), *end])


class Writer:
    """Writes each trial to the file as it ends, so that a killed run still opens."""

    def __init__(self, path: str | PathLike[str], header_run: Run, force: bool = False) -> None:
        self.path, self.count = Path(path), 0
        header = _line(header_of(header_run))
        try:
            self._file = self.path.open("wb" if force else "xb", buffering=0)
        except FileExistsError:
            raise InputError(f"{path} already exists. Choose another name, or pass --force (force=True).") from None
        except OSError as error:
            raise self._failure(error) from error
        self._write(header)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._file.close()

    def add(self, trial: Trial, budget: float | None = None, seed: float | None = None) -> None:
        state = "complete" if math.isfinite(trial.value) else "failed"
        self.add_line(_trial_line(self.count, trial, state, budget, seed))

    def add_line(self, line: bytes) -> None:
        self._write(line)
        self.count += 1

    def finish(self, best_metrics: Mapping[str, float]) -> None:
        if best_metrics:
            self._write(_line({"best_metrics": best_metrics}))

    def _write(self, line: bytes) -> None:
        try:
            while line:  # a disk that is filling up takes part of a line
                line = line[self._file.write(line) :]
        except OSError as error:
            self.close()
            raise self._failure(error) from error

    def _failure(self, error: OSError) -> InputError:
        cause = "its folder does not exist" if isinstance(error, FileNotFoundError) else str(error.strerror).lower()
        kept = f"It keeps the first {text.count(self.count, 'trial')}" if self.count else "No trials were saved"
        return InputError(f"Cannot write {self.path}: {cause}. {kept}. Put that right, or choose another place.")


def save(run: Run, path: str | PathLike[str], force: bool = False) -> None:
    """Write a whole run. With `force`, an old file is replaced only once the new one is complete."""
    path = Path(path)
    if not (force and path.is_file()):
        return _write_run(run, path, force)
    old = path.resolve()
    draft = old.with_name(f".{uuid.uuid4().hex}.jsonl")
    try:
        _write_run(run, draft, force=False)
        shutil.copymode(old, draft)
        draft.replace(old)
    except (InputError, OSError) as error:
        cause = getattr(error.__cause__ or error, "strerror", error)
        raise InputError(f"Cannot write {path}: {cause}. No trials were saved; the old file is as it was.") from error
    finally:
        draft.unlink(missing_ok=True)


def _write_run(run: Run, path: Path, force: bool) -> None:
    with Writer(path, run, force) as writer:
        for line in _trial_lines(run):
            writer.add_line(line)
        writer.finish(run.best_metrics)


def claims(head: bytes) -> bool:
    return bool(re.match(rb'\s*\{.*"format"\s*:\s*"bodiag"', head))


def read(path: Path, settings: Settings) -> Run:
    lines = read_lines(path, settings)
    header = decode(next(lines, None))
    if header is None:
        raise InputError("It holds no trials yet.")
    declared, about = from_header(header)
    settings.identify("a run saved by bodiag", None)
    configs, notes = Collector(header.get("parameters", ())), Collector()
    rows: list[tuple[Any, ...]] = []
    errors = about["errors"] = {}
    for line in lines:
        if "best_metrics" in line:
            about["best_metrics"] = {name: float(value) for name, value in decode(line["best_metrics"]).items()}
            continue
        config, get = line["config"], line.get
        configs.add(config if {dict, list}.isdisjoint(map(type, config.values())) else decode(config))
        notes.add(decode(line["notes"]) if "notes" in line else {})
        if "error" in line:
            errors[len(rows)] = str(line["error"])
        rows.append((line["trial"], decode(line["value"]), line["state"], get("phase", ""), get("budget"), get("seed")))
    numbers, values, states, phases, budgets, seeds = zip(*rows, strict=True) if rows else ((),) * 6
    about["notes"] = {name: np.array(note.cells(), dtype=float) for name, note in notes.columns().items()}
    objectives, directions = {str(header["objective"]): values}, [as_direction(header["direction"])]
    history = History(
        configs.columns(), objectives, directions, states, numbers, phases, budgets, seeds, declared, about
    )
    return history.settle(settings)
