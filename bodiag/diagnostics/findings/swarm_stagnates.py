"""A swarm has stopped improving, or its particles have merged."""

from bodiag.diagnostics import thresholds
from bodiag.diagnostics.advice import last_change
from bodiag.diagnostics.analysis import Analysis
from bodiag.diagnostics.results import Finding, Tests
from bodiag.diagnostics.swarm import diversity
from bodiag.diagnostics.tools import tool

_FIXES = {
    "pso": "Restart sooner (a lower patience), set perturb_best=True, or use more particles.",
    "pso-plain": "Raise the inertia w, or use pso, which restarts a swarm that stagnates.",
    "qpso": "Raise beta_min, or use more particles.",
}


def find(analysis: Analysis, tests: Tests) -> Finding | None:
    run = analysis.run
    if "iteration" not in run.notes or (
        analysis.optimum is not None and analysis.lowest - analysis.optimum <= analysis.tolerance
    ):
        return None
    iterations, spread = diversity(run, analysis.encoded.unit)
    if len(iterations) < 10:
        return None
    fix = _FIXES.get(tool(run), "Use more particles or a higher inertia, or restart the swarm.")
    gained = run.notes["iteration"][last_change(analysis)]
    idle = f"The best value has hardly changed since iteration {gained:.0f} of {iterations[-1]:.0f}"
    if (left := spread[len(spread) * 2 // 3 :].max()) < thresholds.MERGED:
        message = f"In the last third, the particles keep at most {left:.1%} of a uniform swarm's spread. {idle}."
        return Finding("swarm-collapsed", "The swarm lost its diversity", message, fix)
    if gained <= iterations[len(iterations) // 3]:
        return Finding("swarm-stagnates", "The swarm stagnates", f"{idle}.", fix)
    return None
