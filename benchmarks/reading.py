"""Reading and judging large runs: against Optuna's own loader, and against our own time on a tenth of the trials.

Each figure is CPU time in a fresh process, after imports and one small warm-up call.
"""

import json
import resource
import subprocess
import sys
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import process_time
from typing import NamedTuple

from benchmarks.reading_files import MAKERS, make_database
from benchmarks.row import Row

__all__ = ["make_database", "measure"]


class Timing(NamedTuple):
    seconds: float
    megabytes: float  # the process's peak


def _judge(path: str) -> None:
    import bodiag

    bodiag.diagnose(bodiag.load(path, direction="minimize")).to_dict()


def _read(path: str) -> None:
    import bodiag

    bodiag.load(path)


def _optuna(path: str) -> None:
    import optuna

    optuna.load_study(study_name="search", storage=f"sqlite:///{path}").trials_dataframe()


_JOBS: dict[str, Callable[[str], None]] = {"judge": _judge, "read": _read, "optuna": _optuna}


def _time_here(job: str, warm_up: str, path: str) -> Timing:
    _JOBS[job](warm_up)
    started = process_time()
    _JOBS[job](path)
    return Timing(process_time() - started, _peak_megabytes())


def _peak_megabytes() -> float:
    if sys.platform != "linux":
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    # On Linux, ru_maxrss starts from the parent's size.
    return int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) / 2**10


def _time(job: str, warm_up: Path, path: Path) -> Timing:
    command = [sys.executable, "-m", "benchmarks.reading", job, str(warm_up), str(path)]
    done = subprocess.run(command, cwd=Path(__file__).parent.parent, capture_output=True, check=True)
    return Timing(*json.loads(done.stdout))


def _ratio(slow: list[Timing], fast: list[Timing]) -> tuple[float, str]:
    ratios = [a.seconds / b.seconds for a, b in zip(slow, fast, strict=True)]
    spread = f" ({min(ratios):.1f} to {max(ratios):.1f})" if len(ratios) > 1 else ""
    return median(ratios), f"{median(ratios):.1f}×{spread}"


def _seconds(timings: list[Timing]) -> str:
    return f"{median(timing.seconds for timing in timings):.2f} s"


def _against_optuna(what: str, job: str, target: int, warm_up: Path, path: Path, repeats: int) -> Row:
    ours, theirs = ([_time(each, warm_up, path) for _ in range(repeats)] for each in (job, "optuna"))
    peer = f"Optuna {version('optuna')} into a DataFrame, {_seconds(theirs)}"
    ratio, result = _ratio(theirs, ours)
    return Row(what, _seconds(ours), peer, f"{result} faster", f"{target}× faster", ratio >= target)


def _growth(name: str, files: dict[int, Path], repeats: int) -> Row:
    small, large = ([_time("judge", files[100], files[size]) for _ in range(repeats)] for size in (10_000, 100_000))
    ratio, result = _ratio(large, small)
    peak = max(timing.megabytes for timing in large)
    return Row(
        f"Read and judge 100,000 trials: {name}",
        f"{_seconds(large)}, {peak:,.0f} MB",
        f"our own 10,000, {_seconds(small)}",
        f"{result} the time",
        "at most 14×, under 1 GB",
        ratio <= 14 and peak < 1024,
    )


def measure(tables: Path | None, quick: bool) -> list[Row]:
    """`tables` is not used: the files are made here."""
    rows: list[Row] = []
    repeats = 1 if quick else 3
    for name, make in list(MAKERS.items())[: 1 if quick else None]:
        with TemporaryDirectory() as scratch:
            files = {size: Path(scratch) / str(size) for size in (100, 10_000, 100_000)}
            for size, path in files.items():
                make(path, size)
            if make is make_database:
                what = "Read and judge a 10,000-trial Optuna database"
                rows.append(_against_optuna(what, "judge", 5, files[100], files[10_000], repeats))
                make_database(curves := Path(scratch) / "curves", 10_000, steps=20)
                what = "Read that database with 20 intermediate values a trial"
                rows.append(_against_optuna(what, "read", 10, files[100], curves, repeats))
            rows.append(_growth(name, files, repeats))
    return rows


if __name__ == "__main__":
    print(json.dumps(_time_here(*sys.argv[1:])))
