"""The result of judging a run."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from bodiag.diagnostics.analysis import Analysis
from bodiag.diagnostics.encoding import EncodedRun
from bodiag.diagnostics.forecast import Forecast
from bodiag.diagnostics.holdout import Holdout
from bodiag.diagnostics.luck import Noise
from bodiag.diagnostics.pareto import Front
from bodiag.diagnostics.pruning import PruningAudit
from bodiag.diagnostics.results import Advice, Best, Finding, Settled, Verdict, Verification, plain
from bodiag.run import Run

if TYPE_CHECKING:
    import plotly.graph_objects as go


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Diagnosis:
    """Does the run converge, and does it converge correctly? With the causes, and what to do next.

    Values keep the sign that they have in the run's source. A part is None where it does not apply, or where the run
    is too short for it.

    Attributes:
        run: The run that was judged.
        converges: Whether its sampling gathers more than chance explains.
        correct: Whether the place where it settled is the right one.
        findings: What went wrong and what to change, the most important first.
        advice: Whether to stop, go on or restart.
        best: The best feasible trial. With several objectives, it is the best in `run.objective`.
        settled: Where the late trials gather.
        tolerance: Differences in value up to this are not material.
        noise: The spread of results at one configuration, and what the best would score if it were run again.
        forecast: What as many trials again would gain.
        holdout: How the best trials so far did on a test score.
        front: With several objectives, the Pareto front and its hypervolume over time.
        pruning: With trials that were stopped early, what that saved and may have cost.
        optimum: The best value possible, as it was given or as the run remembers it.
        best_known: The best known value, as it was given.
        verification: What `verify` found.
        inferred: Sentences on what had to be guessed where the source is silent.
        encoded: The trials in the unit cube, for charts.
        analysis: The measurements behind the verdicts, for charts.
    """

    run: Run
    converges: Verdict
    correct: Verdict
    findings: tuple[Finding, ...]
    advice: Advice
    best: Best | None = None
    settled: Settled | None = None
    tolerance: float | None = None
    noise: Noise | None = None
    forecast: Forecast | None = None
    holdout: Holdout | None = None
    front: Front | None = None
    pruning: PruningAudit | None = None
    optimum: float | None = None
    best_known: float | None = None
    verification: Verification | None = None
    inferred: tuple[str, ...]
    encoded: EncodedRun
    analysis: Analysis | None = None

    def __repr__(self) -> str:
        from bodiag import summary

        return summary.as_text(self)

    def _repr_html_(self) -> str:
        from bodiag.report.diagnosis import diagnosis_fragment

        return diagnosis_fragment(self)

    def plot(self) -> go.Figure:
        """A Plotly figure of the trials with the best so far and the forecast; with several objectives, the front."""
        from bodiag.report.diagnosis import overview_charts

        return overview_charts(self)[0].figure

    def to_dict(self) -> dict[str, Any]:
        """The diagnosis as plain JSON values, as `bodiag diagnose --json` prints it."""
        run = self.run
        counts = {"trials": len(run), "completed": run.completed.sum(), "failed": run.failed.sum()}
        counts |= {"pruned": (run.states == "pruned").sum(), "infeasible": (~run.feasible).sum()}
        parts = ("settled", "findings", "advice", "noise", "forecast", "holdout", "front", "pruning", "verification")
        whole = {
            **{name: getattr(run, name) for name in ("name", "direction", "objective", "objectives")},
            **counts,
            "parameters": run.parameters,
            "best": self.best,
            "best_metrics": run.best_metrics,
            **{name: getattr(self, name) for name in ("optimum", "best_known", "tolerance")},
            "converges": self.converges.to_dict(),
            "correct": self.correct.to_dict(),
            **{name: getattr(self, name) for name in parts},
            "reading": run.reading,
            "inferred": self.inferred,
        }
        return dict(plain(whole))
