"""How often the checks are right: `python -m benchmarks.checks [--batch tuned|fresh] [--seeds N]`."""

import argparse
import warnings
from collections import Counter
from statistics import median

from benchmarks import checks_faults, checks_fresh
from benchmarks.row import Row
from bodiag.checks import MAX_TRIALS, Trace
from bodiag.checks.suite import Suite
from bodiag.checks.worker import attempt

BATCHES = {"tuned": checks_faults, "fresh": checks_fresh}


def check_here(generator, seed):
    """The suite without its worker processes, whose start would cost more than these optimisers do."""

    def trace(experiment):
        trials = []
        fault = attempt(experiment, generator, {}, trials.append)
        return Trace(experiment, tuple(trials), fault)

    suite = Suite(seed)
    with warnings.catch_warnings(action="ignore"):
        suite.run(lambda experiments: [trace(experiment) for experiment in experiments])
    return suite.report(generator, {})


def rows(batch="fresh", seeds=20, first_seed=0, log=lambda line: None):
    """Each sound optimiser on `seeds` seeds of the suite, and each faulty one on a seed of its own."""
    sound = [check_here(family, first_seed + seed) for family in BATCHES[batch].SOUND for seed in range(seeds)]
    for report in sound:
        for result in report.failures:
            log(f"false alarm: {report.generator}, seed {report.seed}, {result.name}: {result.seen}")
    tally, trials = Counter(), [report.trials for report in sound]
    for seed, (check, generator) in enumerate(BATCHES[batch].faulty(), first_seed):
        report = check_here(generator, seed)
        failed = [result.name for result in report.failures]
        tally.update(all=1, caught=bool(failed), named=check in failed, alone=failed == [check])
        trials.append(report.trials)
        if failed != [check]:
            log(f"{report.generator}, seed {seed}: failed {failed}; {check}: {report[check].seen}")
    alarms, total = sum(not report.passed for report in sound), tally["all"]

    def share(what, key, target):
        result = f"{tally[key] / total:.1%}"
        return Row(what, f"{tally[key]} of {total}", "", result, f"{target:.0%}", tally[key] >= target * total)

    return [
        Row(f"Checks: sound optimisers that fail ({batch})", f"{alarms} of {len(sound)}", "", "", "0", not alarms),
        share("Checks: planted faults caught", "caught", 1),
        share("Checks: named by the right check", "named", 0.9),
        share("Checks: named by that check alone", "alone", 0.9),
        Row(
            "Checks: trials spent",
            f"median {median(trials):,.0f}, most {max(trials):,}",
            "",
            "",
            f"at most {MAX_TRIALS:,}",
            max(trials) <= MAX_TRIALS,
        ),
    ]


def measure(tables, quick):
    return rows(seeds=2 if quick else 20)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--batch", choices=BATCHES, default="fresh")
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--first-seed", type=int, default=0)
    for row in rows(**vars(parser.parse_args()), log=print):
        print(f"{row.what}: {row.ours} {row.result}")
