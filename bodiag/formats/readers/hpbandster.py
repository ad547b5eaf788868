"""HpBandSter's folder (BOHB, Hyperband): configs.json and results.json, both JSON Lines."""

import re
from collections.abc import Collection
from pathlib import Path

from bodiag.errors import InputError
from bodiag.formats import limits
from bodiag.formats.readers import configspace
from bodiag.formats.records import collect, numbers_in, read_lines
from bodiag.formats.source import Described, checked_run

_FILES = ("configs.json", "results.json")


def claims(head: bytes) -> bool:
    """Whether a file that starts with `head` is in this format."""
    return bool(re.match(rb"\s*\[\[\d+, ?\d+, ?\d+\], ?[{\d]", head))


def claims_folder(names: Collection[str]) -> bool:
    """Whether a folder with files of these `names` is in this format."""
    return all(name in names for name in _FILES)


def read(path: Path) -> Described:
    """The run in the folder at `path`, or around the file there."""
    folder = path if path.is_dir() else path.parent
    if not all((folder / name).is_file() for name in _FILES):
        raise InputError("An HpBandSter run needs both configs.json and results.json. Open them together.")
    # Results first: a live writer has stored the configuration of each by then.
    results, reading = [], list[str]()
    for key, budget, times, result, exception in read_lines(folder / "results.json", reading):
        results.append((times, tuple(key), budget, result or {}, exception))
        limits.check_shape(len(results), 1)
    results.sort(key=lambda result: result[0]["submitted"])
    configs, guided = {}, {}
    for key, config, *info in read_lines(folder / "configs.json", reading):
        configs[tuple(key)] = config
        guided[tuple(key)] = info[0].get("model_based_pick") if info and isinstance(info[0], dict) else None
    times, keys, budgets, returned, exceptions = zip(*results, strict=True) if results else ((),) * 5

    # Warm-up ends at the first guided pick. Random picks after it are neither warm-up nor guided.
    start = next((row for row, key in enumerate(keys) if guided[key]), None)
    phases = ["model" if guided[key] else "warmup" if row < (start or 0) else "" for row, key in enumerate(keys)]
    if unguided := start is None and all(guided[key] is False for key in keys):
        reading.append("No configuration was picked by a model: all were drawn at random.")
    run = checked_run(
        collect(configs[key] for key in keys),
        configspace.read(folder)[0],
        generator="hpbandster",
        order="random" if unguided else "search",
        values=[result.get("loss") for result in returned],
        states=["failed" if result.get("loss") is None else "complete" for result in returned],
        phases=phases,
        metrics=numbers_in(result.get("info") for result in returned),
        budgets=budgets,
        starts=[time.get("started") for time in times],
        ends=[time.get("finished") for time in times],
        errors=[str(error or "").strip().rpartition("\n")[2] for error in exceptions],
    )
    return Described("HpBandSter's results", run, reading)
