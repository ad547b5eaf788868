"""Measure the verdicts, the noise and the forecast on real tuning problems."""

import argparse
import dataclasses
import io
import json
import lzma
import pickle
import warnings
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

import bodiag
from benchmarks.real_studies import KINDS, LOOKS, SOUND, UNGUIDED, Study, make_study, make_task
from benchmarks.real_tasks import SCENARIOS
from benchmarks.verdicts import print_rate
from bodiag import Choice, Problem, Run, Space
from bodiag.diagnostics import Diagnosis
from bodiag.diagnostics.branch_coverage import other_branches

TUNING = ("svm", "tree", "elastic-net", *SCENARIOS)
HELD_OUT = ("kernel-ridge", "svr", "network", "boosting", "model-choice")
NAMED = ("only-noise", "seed-reused", "pruner-kills-winners", "mostly-infeasible")


def add_corpus_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--yahpo", type=Path, help="the folder with YAHPO Gym's models and yahpo.py")
    parser.add_argument("--cache", type=Path, help="a folder of your own that keeps the studies for next time")
    parser.add_argument("--repeats", type=int, default=4, help="studies of each kind and learner; half for YAHPO")
    about = (
        "more searches of 200 trials, as JSON Lines in xz: each has `csv`, `typical`, `searcher`, perhaps `noise_free`"
    )
    parser.add_argument("--searches", type=Path, help=about)


def more_searches(path: Path | None) -> Iterator[tuple[Run, dict]]:
    """The searches in the file that `--searches` names, each with its record."""
    for record in map(json.loads, lzma.decompress(path.read_bytes()).splitlines()) if path else ():
        frame = pd.read_csv(io.StringIO(record["csv"]))
        yield bodiag.load(frame, parameters=list(frame.columns[2:])), record


def corpus(families: Sequence[str], options: argparse.Namespace, kinds: Sequence[str] = KINDS) -> Iterator[Study]:
    """Studies of these `kinds` on these families. A file in the cache has the kinds that were first asked for."""
    for family in families:
        for repeat in range(options.repeats // 2 * bool(options.yahpo) if family in SCENARIOS else options.repeats):
            file = options.cache and options.cache / f"{family}-{repeat}.pkl"
            if file and file.exists():
                yield from (study for study in pickle.loads(file.read_bytes()) if study.kind in kinds)
                continue
            seeds = {kind: zlib.crc32(f"{family}{kind}{repeat}".encode()) for kind in kinds}
            studies = [make_study(family, kind, seed, options.yahpo) for kind, seed in seeds.items()]
            if file:
                file.write_bytes(pickle.dumps(studies))
            yield from studies


def look(study: Study, count: int) -> Diagnosis:
    return bodiag.diagnose(study.run.take(slice(count)))


def outcomes(study: Study) -> Iterator[tuple[str, bool]]:
    """What happened to one study, when a user looks every ten trials from 20 to 120."""
    last = look(study, 120)
    codes = {finding.code for finding in last.findings}
    if study.kind in SOUND:
        seen = [*(look(study, count) for count in range(20, 120, 10)), last]
        alarms = [found.correct.answer == "no" or found.advice.action == "restart" for found in seen]
        yield "Sound, called wrong or told to restart at the end", alarms[-1]
        yield "Sound, called wrong or told to restart at any look", any(alarms)
        yield "Sound, said not to converge at any look", any(found.converges.answer == "no" for found in seen)
        yield "Sound, said to converge at the end", last.converges.answer == "yes"
        yield "Sound, called doubtful at the end", last.correct.answer == "doubtful"
        yield "Sound, given one of the four named faults", bool(codes & set(NAMED))
    elif study.kind in UNGUIDED:
        yield "Unguided, said to converge", last.converges.answer == "yes"
        yield "Unguided, said not to converge", last.converges.answer == "no"
        yield "Unguided, told to restart", last.advice.action == "restart"
    elif study.kind in NAMED:
        yield f"`{study.kind}`, named", study.kind in codes
    else:
        yield "Flipped, called wrong", last.correct.answer == "no"


def estimates(study: Study) -> Iterator[tuple[str, bool]]:
    """The noise against reruns of the best trial, and the forecast against what came next."""
    gap = study.typical - min(mean for mean, _ in study.reruns.values())
    for count in LOOKS[:4]:
        found, (mean, spread) = look(study, count), study.reruns[count]
        if found.forecast and found.best:
            gain = found.best.value - np.nanmin(study.run.losses[: 2 * count])
            yield "Gains above the forecast's high (10% is right)", gain > found.forecast.high
            yield "Gains above its median (50% is right)", gain > found.forecast.median
        if count == 100 and found.noise and found.best and spread > 1e-9:
            yield "Noise found within a factor of two", 0.5 <= found.noise.sd / spread <= 2
            nearer = abs(found.noise.expected - mean) < abs(found.best.value - mean)
            yield "`expected` nearer the reruns' mean than the recorded value is", nearer
        elif count == 100 and found.noise:
            yield "No noise, and given under 2% of the gap", found.noise.sd <= 0.02 * gap


def doubts(study: Study, yahpo: Path | None) -> Iterator[tuple[str, bool]]:
    """Whether 60 trials in the branch that is likeliest to hide something find a config that is really better."""
    found = look(study, 120)
    analysis = found.analysis
    if found.correct.answer not in ("doubtful", "plausible") or not found.encoded.branches:
        return
    if not (analysis and found.best and (others := other_branches(analysis))):
        return
    task, rng, value = make_task(study.family, study.seed, yahpo), np.random.default_rng(0), others[0][0].value
    top = Choice(found.encoded.branch, [value])
    kept = [p for p in task.space if p.name != top.name and value in (p.when or {}).get(top.name, [value])]
    space = Space(top, *(dataclasses.replace(p, when=None) for p in kept))
    run = bodiag.optimize(Problem(space, lambda config: task.loss(config, int(rng.integers(2**31)))), "tpe", 60)
    ours, theirs = found.best.config, run.config(np.nanargmin(run.losses))
    lead = np.mean([task.loss(ours, seed) - task.loss(theirs, seed) for seed in range(20)])
    yield f"`{found.correct.answer}`, and that branch was really better", lead > 0.025 * analysis.gap


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.real_verdicts", description=__doc__)
    add_corpus_options(parser)
    parser.add_argument("--tuning", action="store_true", help="measure the tuning families, not the held-out ones")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    studies, tally = list(corpus(TUNING if options.tuning else HELD_OUT, options)), defaultdict(list)
    for study in studies:
        seen = [*outcomes(study), *(estimates(study) if study.reruns else ())]
        if study.kind in ("tpe", "tpe-independent", "batched", "enqueued", "rerun", "median-pruner", "hyperband"):
            seen += doubts(study, options.yahpo)
        for what, happened in seen:
            tally[what].append(bool(happened))
    print(f"{len(studies)} studies\n\n| Studies | Count | Rate |\n|---|---|---|")
    for what, hits in tally.items():
        print_rate(what, hits)


if __name__ == "__main__":
    main()
