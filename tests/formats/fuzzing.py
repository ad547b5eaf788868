"""Damage the fixtures at random. Whatever comes out must give a run that can be judged and saved, or an InputError.

For a long run under caps on time and memory: `python -m tests.formats.fuzzing FIRST_SEED COUNT`.
"""

import io
import json
import random
import re
import sqlite3
import sys
import zipfile
from contextlib import closing, suppress
from functools import cache
from pathlib import Path

import bodiag
from bodiag.formats import Ambiguous, dumps, export_csv, load_upload

FIXTURES = Path(__file__).parent / "fixtures"
VALUES = [None, True, 0, -1, 2, 10**9, 10**30, 10**400, 1e308, -1e308, 5e-324, 0.5, float("inf"), float("nan")]
VALUES += [
    "",
    "x",
    "1",
    "\ud800",
    [],
    [[]],
    [1, 2],
    [None],
    {},
    {"": 1},
    {"$tuple": 1},
    {"$float": "inf"},
    {"a": {"b": []}},
]
TOKENS = [
    b"",
    b"nan",
    b"-inf",
    b"1e999",
    b"1e308",
    b"-1e308",
    b"0",
    b"-1",
    b"9" * 30,
    b"9" * 400,
    b"None",
    b"True",
    b"x",
]
TOKENS += [b'"', b",", b";", b"\t", b"\n", b"\r", b"\0", b"\xff", "é٣".encode(), b"{", b"[" * 3000, b"{'a': 1}", b"0,5"]
TOKENS += [b"trial", b"loss", b"state", b"seed", b"budget", b"study", b"phase", b"params", b"date", b"2026-01-02", b"%"]


@cache
def samples():
    """Each fixture as an upload, and some longer runs as bodiag's own files and as tables."""
    found = []
    for path in sorted(FIXTURES.iterdir()):
        files = sorted(path.rglob("*.*")) if path.is_dir() else [path]
        found.append({f.relative_to(FIXTURES).as_posix(): f.read_bytes() for f in files if f.is_file()})
    run = bodiag.load(FIXTURES / "version-2.jsonl")
    search = bodiag.optimize("digits", "tpe", trials=60)  # long enough for every part of a verdict
    frame = search.to_frame()
    repeated = frame.iloc[[*range(60), *range(40, 60)]].assign(
        trial=range(80), budget=[1, 3] * 40, seed=[0] * 60 + [1] * 20
    )
    found += [{"search.jsonl": dumps(search)}] * 4 + [{"repeated.csv": repeated.to_csv().encode()}] * 2
    found.append({"export.csv": export_csv(run)})
    found.append({"table.json": frame.to_json(orient="records").encode()})
    found.append({"plain.csv": frame.drop(columns=["state", "phase"]).to_csv(index=False).encode()})
    return found


def damage_bytes(data, rng):
    start = rng.randrange(len(data) + 1)
    end = min(len(data), start + rng.choice([0, 1, 1, 8, 200]))
    middle = rng.choice([rng.choice(TOKENS), rng.randbytes(end - start), data[start:end] * 3])
    return data[:start] if rng.random() < 0.15 else data[:start] + middle + data[end:]


def damage_words(data, rng):
    """Replace one word or number, or every use of it."""
    words = list(re.finditer(rb"[\w.+-]+", data[: rng.choice([200, len(data)])]))
    if not words:
        return data
    word, new = rng.choice(words), rng.choice(TOKENS)
    return data.replace(word[0], new[:30]) if rng.random() < 0.3 else data[: word.start()] + new + data[word.end() :]


def damage_lines(data, rng):
    lines = data.splitlines(keepends=True)
    return b"".join(lines[:1] + rng.choices(lines or [b""], k=rng.choice([0, 1, 2, 5, 40])))


def damage_value(value, rng):
    if not isinstance(value, dict | list) or not value or rng.random() < 0.1:
        return rng.choice(VALUES)
    place = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if rng.random() < 0.1:
        del value[place]
    else:
        value[place] = damage_value(value[place], rng)
    return value


def damage_json(data, rng):
    with suppress(ValueError, RecursionError):
        return json.dumps(damage_value(json.loads(data), rng)).encode()
    lines = data.split(b"\n")
    row = rng.choice([0, rng.randrange(len(lines))])
    with suppress(ValueError, RecursionError):
        lines[row] = json.dumps(damage_value(json.loads(lines[row]), rng)).encode()
    return b"\n".join(lines)


def damage_database(data, rng):
    with closing(sqlite3.connect(":memory:")) as db, suppress(sqlite3.Error, ValueError, OverflowError, IndexError):
        db.deserialize(data)
        db.execute("PRAGMA ignore_check_constraints = ON")
        table = rng.choice(["studies", "study_directions", "trials", "trial_values", "trial_params", "trial_params"])
        column = rng.choice(db.execute(f"PRAGMA table_info({table})").fetchall())[1]
        (old,) = rng.choice(db.execute(f"SELECT {column} FROM {table}").fetchall())
        new = damage_json(old.encode(), rng).decode() if str(old).startswith("{") else rng.choice([*VALUES, b"\xff"])
        db.execute(f"UPDATE {table} SET {column} = ? WHERE {column} = ?", (new, old))
        db.commit()
        return db.serialize()
    return data


def damaged_upload(seed):
    rng = random.Random(seed)
    files = dict(rng.choice(samples()))
    for _ in range(rng.choice([1, 1, 2, 4])):
        name = rng.choice(list(files))
        ways = {".csv": [damage_words] * 4, ".db": [damage_database] * 6}.get(Path(name).suffix, [damage_json] * 5)
        files[name] = rng.choice([damage_bytes, damage_words, damage_lines, *ways])(files[name], rng)
    if rng.random() < 0.05:
        with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
            for name, data in files.items():
                archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
        return {"run.zip": damage_bytes(packed.getvalue(), rng)}
    return files


def try_one(seed):
    """Whether the damaged upload opened. Any error but an InputError from `load` is a fault."""
    files, settings = damaged_upload(seed), {}
    while True:
        try:
            run = load_upload(files, **settings)
            break
        except Ambiguous as question:
            if question.setting in settings:
                return False
            settings[question.setting] = (
                question.candidates[:3] if question.setting == "parameters" else question.candidates[0]
            )
        except bodiag.InputError:
            return False
    json.dumps(bodiag.diagnose(run).to_dict(), allow_nan=False)
    assert len(load_upload({"again.jsonl": dumps(run)})) == len(run)
    assert len(load_upload({"again.csv": export_csv(run)})) == len(run)
    return True


def main(first, count, seconds=5, gigabytes=3):
    import resource
    import signal
    import traceback

    def too_slow(*_):
        raise SystemError(f"More than {seconds} s of CPU")

    resource.setrlimit(resource.RLIMIT_AS, (gigabytes * 2**30,) * 2)
    signal.signal(signal.SIGPROF, too_slow)
    opened, faults = 0, {}
    for seed in range(first, first + count):
        signal.setitimer(signal.ITIMER_PROF, seconds)
        try:
            opened += try_one(seed)
        except Exception as error:
            frame = [f for f in traceback.extract_tb(error.__traceback__) if "site-packages" not in f.filename][-1]
            faults.setdefault((Path(frame.filename).name, frame.lineno, repr(error)[:110]), []).append(seed)
    signal.setitimer(signal.ITIMER_PROF, 0)
    for fault, seeds in faults.items():
        print(*fault, "seeds", seeds[:3])
    print(f"{count:,} inputs: {opened:,} opened, {sum(map(len, faults.values())):,} faults")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
