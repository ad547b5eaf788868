"""A folder of finished runs, from which a comparison goes on."""

import dataclasses
import json
import re
import uuid
from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from bodiag.errors import InputError
from bodiag.experiments.comparison.fingerprint import fingerprint
from bodiag.experiments.comparison.runs import RunPlan, TimedRun
from bodiag.formats import load
from bodiag.formats.native import dumps


class Store:
    """The runs of one match, in `problem/generator-fingerprint/seed-N.jsonl`. A changed setting names a new folder."""

    def __init__(self, out: str | PathLike[str], match: RunPlan, problem_key: str) -> None:
        entrant = match.entrant
        key = fingerprint(problem_key, entrant.kind, sorted(entrant.options.items()), match.trials)
        self.match, self.folder = match, Path(out, _slug(match.problem.name), f"{_slug(entrant.label)}-{key}")
        try:
            (self.folder / ".timing").mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(
                f"Cannot keep runs in {out}: {error.strerror}. Name a folder that can be written."
            ) from None

    def read(self, seed: int) -> TimedRun | None:
        """The kept run of this seed; None if there is none, or it is not whole."""
        file, timing = self._files(seed)
        try:
            played = TimedRun(load(file), dict(json.loads(timing.read_bytes())))
        except (OSError, ValueError, TypeError):
            return None
        if len(played.run) != self.match.trials or played.run.seed != seed:
            return None
        return dataclasses.replace(played, run=dataclasses.replace(played.run, reading=()))

    def write(self, seed: int, played: TimedRun) -> None:
        file, timing = self._files(seed)
        try:
            write_whole(timing, json.dumps(played.timing).encode())
            write_whole(file, dumps(played.run))
        except OSError as error:
            raise InputError(f"Cannot keep a run in {self.folder}: {error.strerror}.") from None

    def _files(self, seed: int) -> tuple[Path, Path]:
        return self.folder / f"seed-{seed}.jsonl", self.folder / ".timing" / f"seed-{seed}.json"


def stores_for(out: str | PathLike[str], matches: Sequence[RunPlan]) -> list[Store]:
    keys = {problem: fingerprint(problem) for problem in {match.problem for match in matches}}
    return [Store(out, match, keys[match.problem]) for match in matches]


def write_whole(path: Path, data: bytes) -> None:
    """Whatever happens meanwhile, `path` has either its old content or all of the new."""
    draft = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        draft.write_bytes(data)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _slug(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_=]+", "-", name).strip("-")[:60] or "unnamed"
