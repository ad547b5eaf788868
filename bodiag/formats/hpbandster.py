"""HpBandSter's folder (BOHB, Hyperband): configs.json and results.json, both JSON Lines."""

import re
from collections.abc import Collection
from pathlib import Path

from bodiag.errors import InputError
from bodiag.formats import configspace, limits
from bodiag.formats.history import History
from bodiag.formats.records import collect, read_lines
from bodiag.formats.settings import Settings
from bodiag.run import Run

_FILES = ("configs.json", "results.json")


def claims(head: bytes) -> bool:
    return bool(re.match(rb"\s*\[\[\d+, ?\d+, ?\d+\], ?[{\d]", head))


def claims_folder(names: Collection[str]) -> bool:
    return all(name in names for name in _FILES)


def read(path: Path, settings: Settings) -> Run:
    settings.identify("HpBandSter's results", "hpbandster")
    folder = path if path.is_dir() else path.parent
    if not all((folder / name).is_file() for name in _FILES):
        raise InputError("An HpBandSter run needs both configs.json and results.json. Open them together.")
    # Results first: a live writer has stored the configuration of each by then.
    results = []
    for key, budget, times, result, exception in read_lines(folder / "results.json", settings):
        results.append((times["submitted"], tuple(key), budget, (result or {}).get("loss"), exception))
        limits.check_shape(len(results), 1)
    results.sort(key=lambda result: result[0])
    configs, guided = {}, {}
    for key, config, *info in read_lines(folder / "configs.json", settings):
        configs[tuple(key)] = config
        guided[tuple(key)] = info[0].get("model_based_pick") if info and isinstance(info[0], dict) else None
    _, keys, budgets, losses, exceptions = zip(*results, strict=True) if results else ((),) * 5

    # Warm-up ends at the first guided pick. Random picks after it are neither warm-up nor guided.
    start = next((row for row, key in enumerate(keys) if guided[key]), None)
    phases = ["model" if guided[key] else "warmup" if row < (start or 0) else "" for row, key in enumerate(keys)]
    if unguided := start is None and all(guided[key] is False for key in keys):
        settings.say("No configuration was picked by a model: all were drawn at random.")
    errors = {
        row: str(error).strip().splitlines()[-1] for row, error in enumerate(exceptions) if str(error or "").strip()
    }
    history = History(
        collect(configs[key] for key in keys),
        {"loss": losses},
        ["minimize"],
        ["failed" if loss is None else "complete" for loss in losses],
        phases=phases,
        budgets=budgets,
        declared=configspace.read(folder),
        about={"errors": errors, "order": "random" if unguided else "search"},
    )
    return history.settle(settings)
