"""What pruning, halving or Hyperband did to a run: what it saved, and what it may have cost."""

from dataclasses import dataclass

import numpy as np

from bodiag.diagnostics.curves import CurveTable
from bodiag.diagnostics.encoding import EncodedRun
from bodiag.diagnostics.results import Record
from bodiag.diagnostics.stats import quantile, rank_correlation
from bodiag.run import Run
from bodiag.space import Array

MIN_FINISHED = 4
SHOWN = 10


@dataclass(frozen=True)
class PruningAudit(Record):
    """How well early values foretold final ones. A long run is audited on a sample of its trials.

    Attributes:
        audited: How many trials with a curve were looked at.
        stopped: How many of them were pruned, or not promoted to the highest budget.
        saved: The share of the steps that this saved, against running every trial to the end.
        steps: The steps or budgets.
        correlations: At each step, the rank correlation of the values there with the final ones, among the trials
            that finished; None where too few did.
        step: The step at which stopping begins: a tenth of the stopped trials were stopped by then.
        correlation: The correlation at that step.
        finished: How many trials it rests on.
        winners_behind: The share of all trials that were ahead of the eventual winners at that step; None if too
            few finished.
        trusted_step: The first step from which the correlation stays at 0.7 or more.
        might_have_won: The numbers of up to ten stopped trials, likeliest first, that had one chance in ten or more
            of beating the best, going by how the finished ones went on from that step.
    """

    audited: int
    stopped: int
    saved: float
    steps: tuple[float, ...]
    correlations: tuple[float | None, ...]
    step: float
    correlation: float | None
    finished: int
    winners_behind: float | None
    trusted_step: float | None
    might_have_won: tuple[int, ...]


def audit_pruning(run: Run, encoded: EncodedRun) -> PruningAudit | None:
    """The audit of `run`, or None if it has no curves or stopped no trial early."""
    table = encoded.curves
    if table is None or not table.stopped.any():
        return None
    finished = ~np.isnan(table.finals[:, None] + table.losses)
    correlations = [
        rank_correlation(losses[rows], table.finals[rows]) if rows.sum() >= MIN_FINISHED else None
        for losses, rows in zip(table.losses.T, finished.T, strict=True)
    ]
    ended = (table.stopped | ~np.isnan(table.finals)) & (table.last >= 0)
    work = table.steps + (table.steps[0] <= 0) * (1 - table.steps[0])  # steps may count from 0
    spent = np.where(table.stopped, work[table.last], work[-1])[ended]
    first = int(quantile(table.last[table.stopped], 0.1))
    weak = [k for k, correlation in enumerate(correlations) if correlation is None or correlation < 0.7]
    trusted = max(weak, default=-1) + 1
    leads = _leads(table)
    hopeful = np.argsort(-leads, kind="stable")[: min(SHOWN, np.count_nonzero(leads > -1.28))]
    return PruningAudit(
        audited=int(ended.sum()),
        stopped=int(table.stopped.sum()),
        saved=float(1 - spent.mean() / work[-1]),
        steps=tuple(table.steps.tolist()),
        correlations=tuple(correlations),
        step=float(table.steps[first]),
        correlation=correlations[first],
        finished=int(finished[:, first].sum()),
        winners_behind=_winners_behind(table, first),
        trusted_step=float(table.steps[trusted]) if trusted < len(table.steps) else None,
        might_have_won=tuple(run.numbers[encoded.sample[hopeful]].tolist()),
    )


def _winners_behind(table: CurveTable, step: int) -> float | None:
    """The lesser of the shares for the best trial and for the best few, so that one lucky result does not decide it."""
    early = table.losses[:, step]
    finished = np.flatnonzero(~np.isnan(table.finals + early))
    if len(finished) < MIN_FINISHED:
        return None
    winners = finished[np.argsort(table.finals[finished], kind="stable")[: min(3, len(finished) // 3)]]
    behind = (early[~np.isnan(early)] < early[winners, None]).mean(axis=1)
    return float(min(behind[0], behind.mean()))


def _leads(table: CurveTable) -> Array:
    """How far each stopped trial would have ended ahead of the best, in standard deviations of a linear prediction."""
    leads = np.full(len(table.last), -np.inf)
    for step in np.unique(table.last[table.stopped]).tolist():
        known = ~np.isnan(table.finals + table.losses[:, step])
        if known.sum() < MIN_FINISHED:
            continue
        known &= table.finals <= quantile(table.finals[known], 0.9)  # not those that diverged
        stopped = table.stopped & (table.last == step)
        x, y, new = table.losses[known, step], table.finals[known], table.losses[stopped, step]
        if not (across := np.ptp(x)) or not (up := np.ptp(y)):
            continue
        x, new, y = (x - x.mean()) / across, ((new - x.mean()) / across).clip(-1e6, 1e6), (y - y.min()) / up
        slope = x @ y / (x @ x)
        error = np.sqrt(((y - y.mean() - slope * x) ** 2).sum() / max(len(x) - 2, 1) + 1e-12)
        leads[stopped] = -(y.mean() + slope * new) / (error * np.sqrt(1 + 1 / len(x) + np.minimum(new**2 / (x @ x), 1)))
    return leads


def pruned_against_kept(table: CurveTable) -> Array:
    """For each stopped trial, the share of those that went on from its last step which it was beating there."""
    last = table.last[table.stopped]
    theirs = np.where(table.last > last[:, None], table.losses[:, last].T, np.nan)
    kept = np.count_nonzero(~np.isnan(theirs), axis=1)
    beaten = (theirs > table.losses[table.stopped, last][:, None]).sum(axis=1)
    return np.asarray(beaten[kept > 0] / kept[kept > 0])
