"""A diagnosis in the words that the page, the report and the terminal share."""

from bodiag import text
from bodiag.diagnostics import Diagnosis

_TONES = {"yes": "good", "plausible": "good", "doubtful": "warn", "no": "bad", "undecided": "plain"}
TEST_COLUMNS = ("Test", "Null hypothesis", "Statistic", "Value", "Threshold", "Outcome")


def answers(diagnosis: Diagnosis) -> list[tuple[str, str, str, str]]:
    """The two verdicts and the advice, each as (question, answer, reason, tone)."""
    verdicts = {"Does it converge?": diagnosis.converges, "Does it converge correctly?": diagnosis.correct}
    cards = [(question, v.answer.capitalize(), v.reason, _TONES[v.answer]) for question, v in verdicts.items()]
    return [*cards, ("What now?", diagnosis.advice.action.capitalize(), diagnosis.advice.reason, "info")]


def overview(diagnosis: Diagnosis) -> str:
    """One line on what the run is."""
    run = diagnosis.run
    trials = text.count(len(run), "trial")
    if not run.completed.all():
        trials += f" ({run.completed.sum():,} completed)"
    goal = f"{'lower' if run.sign > 0 else 'higher'} {run.objective} is better"
    settings = [text.config(run.options)] if run.options else []
    return " · ".join([trials, text.count(len(run.columns), "parameter"), goal, *settings])


def best_line(diagnosis: Diagnosis) -> str:
    """The best value, beside the optimum and whatever else was measured for its configuration."""
    run, best = diagnosis.run, diagnosis.best
    if best is None:
        return "none, because no trial completed"
    parts = [f"{run.objective} {text.number(best.value)} at trial {best.trial}"]
    if diagnosis.optimum is not None:
        parts.append(f"optimum {text.number(diagnosis.optimum)}")
    return " · ".join([*parts, *(f"{name} {text.number(value)}" for name, value in run.best_metrics.items())])


def test_rows(diagnosis: Diagnosis) -> list[tuple[str, ...]]:
    """The tests behind the verdicts, under `TEST_COLUMNS`."""
    return [
        (
            test.name,
            test.null,
            test.measure,
            text.number(test.statistic, 3),
            text.number(test.threshold, 3),
            "rejected" if test.rejected else "not rejected",
        )
        for test in (*diagnosis.converges.tests, *diagnosis.correct.tests)
    ]
