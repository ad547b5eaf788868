"""The generators beside their peers, all with default settings: CPU time, and the quality of what they find."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np

import bodiag
from benchmarks.engine_peers import Searcher, Trials, optuna_tpe, pyswarms_pso, rustuna_tpe, smac3
from benchmarks.engine_problems import FAMILIES, Task, task
from benchmarks.row import Row
from bodiag import Problem
from bodiag.space import Array

FRESH = 10**6  # no problem from this seed on was used in tuning
OURS = ("tpe", "smac")
SWARMS = ("pso", "pso-plain", "qpso")


def measure(tables: Path | None, quick: bool) -> list[Row]:
    """`tables` is a folder of CSV tables of results. A quick run shows only that everything works."""
    rows = [*speeds(quick), *regrets(3 if quick else 30), *wrong_branches(12 if quick else 200)]
    for path in sorted(tables.glob("*.csv")) if tables else ():
        rows.append(table(path, *((6, 2) if quick else (60, 4))))
    return rows


def speeds(quick: bool) -> list[Row]:
    families = ("bowls", "mixed", "branches")
    problems = [task(family, FRESH + i).problem(i) for i in range(1 if quick else 5) for family in families]
    networks = [bodiag.problem(f"weights-{name}") for name in ("iris", "diabetes", "sine")] * (1 if quick else 4)
    rows = [
        _faster("tpe", 100, "Optuna TPE", optuna_tpe, problems, 20),
        _faster("tpe", 1000, "rustuna TPE", rustuna_tpe, problems, 2),
        _faster("smac", 100, "SMAC3", smac3, problems[: 1 if quick else 3], 50),
    ]
    for swarm in SWARMS:
        ours, peers = _times(partial(bodiag.optimize, generator=swarm, particles=30), pyswarms_pso, networks, 1800)
        what = f"`{swarm}`, CPU for 30 particles × 60 iterations on a network's weights"
        result, met = f"{_ratio(ours / peers)} of its time", bool(np.median(ours / peers) <= 1.5)
        rows.append(Row(what, _duration(ours), f"pyswarms {_duration(peers)}", result, "at most 1.5×", met))
    return rows


def _faster(name: str, trials: int, peer_name: str, peer: Searcher, problems: Sequence[Problem], target: int) -> Row:
    ours, peers = _times(partial(bodiag.optimize, generator=name), peer, problems, trials)
    what, met = f"`{name}`, CPU for {trials:,} trials", bool(np.median(peers / ours) >= target)
    peer_text = f"{peer_name} {_duration(peers)}"
    return Row(what, _duration(ours), peer_text, f"{_ratio(peers / ours)} faster", f"{target}× faster", met)


def _times(ours: Callable[..., object], peer: Searcher, problems: Sequence[Problem], trials: int) -> Array:
    """CPU seconds on each problem, objective included: a row of ours, and a row of the peer's."""

    def seconds(search: Callable[..., object], problem: Problem, seed: int, trials: int = trials) -> float:
        started = time.process_time()
        search(problem, trials=trials, seed=seed)
        return time.process_time() - started

    for search in (ours, peer):  # imports are not timed
        seconds(search, problems[0], 0, trials=30)
    return np.array([[seconds(search, p, seed) for search in (ours, peer)] for seed, p in enumerate(problems)]).T


def _duration(seconds: Array) -> str:
    median = float(np.median(seconds))
    return f"{median:.3g} s" if median >= 1 else f"{1000 * median:.3g} ms"


def _ratio(ratios: Array) -> str:
    """The median, with the lowest and the highest."""
    return f"{np.median(ratios):.3g}× ({ratios.min():.3g} to {ratios.max():.3g})"


def _ours(name: str, problem: Problem, trials: int, seed: int) -> Trials:
    run = bodiag.optimize(problem, name, trials, seed)
    return [(run.config(row), loss) for row, loss in enumerate(run.losses.tolist())]


def _judged(search: Searcher, tasks: Sequence[Task], judge: Callable[[Task, dict], float]) -> Array:
    """What `judge` makes of the config that looked best after 100 trials, on each task."""
    bests = (min(search(t.problem(seed), 100, seed), key=lambda trial: trial[1])[0] for seed, t in enumerate(tasks))
    return np.array([judge(t, best) for t, best in zip(tasks, bests, strict=True)], dtype=float)


def _share(ours: Array, peers: Array, statistic: Callable[..., Array]) -> tuple[float, str]:
    """Our statistic as a share of the peer's, and that in words with a 95% bootstrap interval over the problems."""
    picks = np.random.default_rng(0).integers(len(ours), size=(2000, len(ours)))
    shares = statistic(ours[picks], axis=1) / np.maximum(statistic(peers[picks], axis=1), 1e-12)
    share, (low, high) = float(statistic(ours) / max(statistic(peers), 1e-12)), np.percentile(shares, [2.5, 97.5])
    return share, f"{share:.2f} of its figure (95% interval {low:.2f} to {high:.2f})"


def regrets(each: int) -> list[Row]:
    """Regret is free of noise, and a share of a typical random trial's."""
    families = [family for family in FAMILIES if family != "branches"]
    tasks = [task(family, FRESH + i) for family in families for i in range(each)]
    peers, rows = _judged(optuna_tpe, tasks, Task.regret), []
    for name, target, words in (("tpe", 1 / 3, "a third"), ("smac", 1 / 2, "half")):
        ours = _judged(partial(_ours, name), tasks, Task.regret)
        share, result = _share(ours, peers, np.median)
        mine, theirs = (np.median(r.reshape(-1, each), axis=1) + 1e-12 for r in (ours, peers))
        weakest = int(np.argmax(mine / theirs))
        result += f"; weakest family: {families[weakest]}, {mine[weakest] / theirs[weakest]:.2f}"
        what = f"`{name}`, median regret at 100 trials, {len(tasks)} problems of 2 to 8 parameters"
        rows.append(
            Row(what, f"{np.median(ours):.2g}", f"Optuna TPE {np.median(peers):.2g}", result, words, share <= target)
        )
    return rows


def wrong_branches(count: int) -> list[Row]:
    def wrong(t: Task, best: dict) -> float:
        return best["branch"] != t.best_branch

    tasks = [task("branches", FRESH + i) for i in range(count)]
    peers, rows = _judged(optuna_tpe, tasks, wrong), []
    for name in OURS:
        ours = _judged(partial(_ours, name), tasks, wrong)
        share, result = _share(ours, peers, np.mean)
        what = f"`{name}`, runs of 100 trials whose best lies in a wrong branch"
        counts = f"{ours.sum():.0f} of {count}", f"Optuna TPE {peers.sum():.0f} of {count}"
        rows.append(Row(what, *counts, result, "half or fewer", share <= 0.5))
    return rows


def table(path: Path, seeds: int, smac3_seeds: int) -> Row:
    """We count as worse than a peer where our mean is higher by more than twice the difference's standard error."""
    problem = bodiag.problem(path)

    def gaps(search: Searcher, count: int) -> Array:
        bests = [np.nanmin([loss for _, loss in search(problem, 50, FRESH + seed)]) for seed in range(count)]
        return np.array(bests) - problem.optimum

    def error(values: Array) -> float:
        return float(values.std(ddof=1) / np.sqrt(len(values)))

    def figures(results: dict[str, Array]) -> str:
        return ", ".join(f"{name} {values.mean():.2g} ± {error(values):.1g}" for name, values in results.items())

    ours = {f"`{name}`": gaps(partial(_ours, name), seeds) for name in OURS}
    peers = {"Optuna TPE": gaps(optuna_tpe, seeds), "SMAC3": gaps(smac3, smac3_seeds)}
    behind = [
        (f"{name} behind {peer}", mine.mean() - theirs.mean() > 2 * np.hypot(error(mine), error(theirs)))
        for name, mine in ours.items()
        for peer, theirs in peers.items()
        if mine.mean() > theirs.mean()
    ]
    result = "; ".join(text if clear else f"{text}, within chance" for text, clear in behind) or "level or ahead"
    what = f"{path.stem}: best loss above the table's at 50 trials, mean ± error of {seeds} seeds (SMAC3 {smac3_seeds})"
    return Row(what, figures(ours), figures(peers), result, "no worse", not any(clear for _, clear in behind))
