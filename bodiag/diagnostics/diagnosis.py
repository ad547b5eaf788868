"""From a run to its diagnosis."""

import numpy as np

from bodiag.diagnostics.layout import lay_out
from bodiag.diagnostics.results import Advice, Best, Diagnosis, Evidence, Settled, Verdict
from bodiag.diagnostics.stats import ranks, trend
from bodiag.run import Run


def diagnose(run: Run, optimum: float | None = None, *, best_known: float | None = None) -> Diagnosis:
    """Judge whether a run converges, and whether it converges to the right place."""
    layout = lay_out(run)
    optimum = run.optimum if optimum is None else optimum
    rows = np.flatnonzero(layout.comparable)
    best = settled = None
    converges = Verdict("undecided", "There are too few completed trials to tell.")
    correct = Verdict("undecided", "It has not settled anywhere.")
    if len(rows):
        row = int(rows[np.argmin(run.losses[rows])])
        best = Best(row, int(run.numbers[row]), float(run.values[row]), run.config(row))
    if best and len(rows) >= 20:
        some = rows[:: len(rows) // 400 + 1]
        points = np.nan_to_num(layout.unit[some], nan=-1)
        crowding = -np.sort(np.abs(points[:, None] - points).sum(axis=2), axis=1)[:, len(some) // 5]
        test = Evidence("Gathering", "The order does not matter.", "z", trend(ranks(crowding)), 2.6, "gathering")
        converges = Verdict("no", "Late trials are as spread out as early ones.", (test,))
        if test.rejected:
            converges = Verdict("yes", "Late trials gather more than chance explains.", (test,))
            row = int(some[np.argmax(crowding)])
            branch = run.config(row).get(layout.branch or "")
            settled = Settled(f"{layout.branch} = {branch}" if layout.branch else "one region", branch, 1.0, row)
            there = [r for r in some if run.config(r).get(layout.branch or "") == branch]
            reached = run.losses[there].min()
            known = best_known if optimum is None else optimum
            target = run.sign * (best.value if known is None else known)
            if reached - target > (run.tolerance or 0.05 * (np.median(run.losses[rows[:20]]) - target)):
                correct = Verdict("no", f"It settled on {settled.label}, away from better values.")
            elif optimum is None:
                correct = Verdict("plausible", "Nothing in the history speaks against it.")
            else:
                correct = Verdict("yes", "It settled at the known optimum.")
    advice = Advice("restart" if correct.answer == "no" else "go on", correct.reason, best and best.trial)
    return Diagnosis(run, layout, best, converges, correct, settled, (), advice, (), optimum, best_known, run.tolerance)
