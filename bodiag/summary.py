"""A diagnosis in the words that the page, the report and the terminal share."""

import textwrap
from collections.abc import Iterator

import numpy as np

from bodiag import text
from bodiag.diagnostics import Diagnosis
from bodiag.diagnostics.stats import quantile, share_below

Card = tuple[str, str, str, str]  # question, answer, reason, tone
_TONES = {"yes": "good", "plausible": "good", "doubtful": "warn", "no": "bad", "undecided": "plain"}
TEST_COLUMNS = ("Question", "Answer", "Measured by", "Value", "Threshold")


def answers(diagnosis: Diagnosis) -> list[Card]:
    """The two verdicts and the advice of `diagnosis`, each as (question, answer, reason, tone)."""
    converges, correct, advice = diagnosis.converges, diagnosis.correct, diagnosis.advice
    deliberate = diagnosis.run.generator == "random" or (diagnosis.analysis and diagnosis.analysis.order != "search")
    tone = "plain" if deliberate else _TONES[converges.answer]
    return [
        ("Does it converge?", converges.answer.capitalize(), converges.reason, tone),
        ("Does it converge correctly?", correct.answer.capitalize(), correct.reason, _TONES[correct.answer]),
        ("What now?", advice.action.capitalize(), advice.reason, "info"),
    ]


def outlook(diagnosis: Diagnosis) -> list[Card]:
    """The forecast and the luck of the best in `diagnosis`, as `answers` gives the verdicts."""
    return [card for card in (_front(diagnosis) or _forecast(diagnosis), _luck(diagnosis)) if card]


def _forecast(diagnosis: Diagnosis) -> Card | None:
    if (forecast := diagnosis.forecast) is None:
        return None
    low, median, high = (text.number(gain, 2) for gain in (forecast.low, forecast.median, forecast.high))
    reason = (
        f"In {diagnosis.run.objective}, four times in five; {median} is typical. The range is wide because a search's "
        "past says little about its future."
    )
    return f"What would {forecast.trials:,} more trials gain?", f"{low} to {high}", reason, "plain"


def _front(diagnosis: Diagnosis) -> Card | None:
    if (front := diagnosis.front) is None:
        return None
    reason = (
        f"No other trial beats these in {'both' if len(front.objectives) == 2 else 'all of'} "
        f"{text.listed(front.objectives)}: {text.listed(map(str, front.trials), 8)}."
    )
    return "What is on the Pareto front?", text.count(len(front.trials), "trial"), reason, "plain"


def _luck(diagnosis: Diagnosis) -> Card | None:
    noise, best, analysis = diagnosis.noise, diagnosis.best, diagnosis.analysis
    if noise is None or best is None or analysis is None:
        return None
    question, sign = f"Is the best {diagnosis.run.objective} lucky?", diagnosis.run.sign
    source = {"model": "a model of the run", "ties": "exact ties"}.get(noise.source, f"its {noise.source}")
    if noise.sd <= 0.005 * analysis.gap and noise.source == "model":  # with few trials, a model can explain noise away
        seen = f"A model of {len(analysis.fitted_rows)} trials sees little noise"
        return question, "No sign of it", f"{seen}. To be sure, run trial {best.trial} again.", "plain"
    if noise.sd <= 0.005 * analysis.gap:
        varies = f"results at one configuration {'hardly' if noise.sd else 'never'} vary"
        return question, "No", f"Going by {source}, {varies}.", "plain"
    reason = (
        f"Run again, expect about {analysis.show(sign * noise.expected)}, against the {analysis.show(analysis.lowest)} "
        f"recorded. The noise is about {text.number(noise.sd, 2)}, going by {source}."
    )
    if noise.source == "model":  # it cannot tell noise from a change too abrupt for the trials to trace
        reason += " A fixed seed and split would repeat the score."
    if noise.rerun:
        tied = f"{text.count(noise.tied, 'other')} {'ties' if noise.tied == 1 else 'tie'}"
        reason += f" {tied} with it within the noise; to choose, run trials {text.listed(map(str, noise.rerun))} again."
    lucky = abs(noise.expected - best.value) > noise.sd / 2
    return question, "Probably" if lucky else "Hardly", reason, "warn" if lucky else "plain"


def overview(diagnosis: Diagnosis) -> str:
    """One line on what the run of `diagnosis` is."""
    run = diagnosis.run
    trials = text.count(len(run), "trial")
    if not (run.completed & run.feasible).all():
        counts = {"completed": run.completed, "pruned": run.states == "pruned", "failed": run.failed}
        counts["infeasible"] = ~run.feasible
        said = [f"{rows.sum():,} {state}" for state, rows in counts.items() if rows.any() or state == "completed"]
        trials += f" ({', '.join(said)})"
    directions = {run.objective: run.direction, **run.other_objectives}
    goals = text.listed(f"{'lower' if directions[name] == 'minimize' else 'higher'} {name}" for name in run.objectives)
    settings = [text.config(run.options)] if run.options else []
    goal = f"{goals} {'is' if len(run.objectives) == 1 else 'are'} better"
    return " · ".join([trials, text.count(len(run.columns), "parameter"), goal, *settings])


def best_line(diagnosis: Diagnosis) -> str:
    """The best value in `diagnosis`, beside the tolerance, the optimum and what else was measured for that trial."""
    run, best = diagnosis.run, diagnosis.best
    if best is None:
        return f"none, because no {'feasible ' * bool(run.completed.any())}trial completed"
    named = f" ({text.value(run.names[best.row])})" if best.row in run.names else ""
    parts = [f"{run.objective} {text.number(best.value)} at trial {best.trial}{named}"]
    others = {name: values[best.row] for name, values in run.other_values.items()} | dict(run.best_metrics)
    if diagnosis.holdout:
        others[diagnosis.holdout.metric] = diagnosis.holdout.scores[-1]
    parts += [f"{name} {text.number(value)}" for name, value in others.items() if value == value]
    if diagnosis.optimum is not None:
        parts.append(f"optimum {text.number(diagnosis.optimum)}")
    if diagnosis.tolerance:
        parts.append(f"tolerance {text.number(diagnosis.tolerance, 2)}")
    return " · ".join(parts)


def pruning_line(diagnosis: Diagnosis) -> str:
    """What stopping trials early saved and cost in `diagnosis`; empty if none was stopped."""
    if (audit := diagnosis.pruning) is None:
        return ""
    line = (
        f"{audit.stopped:,} of {audit.audited:,} trials were stopped early, which saved {audit.saved:.0%} of the work."
    )
    if audit.correlation is not None:
        line += (
            f" At step {text.number(audit.step)}, where that begins, the values have a rank correlation of "
            f"{audit.correlation:.2f} with the final ones, among the {audit.finished:,} that finished."
        )
    if audit.might_have_won:
        line += f" Stopped trials that might have won: {text.listed(map(str, audit.might_have_won), 5)}."
    return line


def warmup_card(diagnosis: Diagnosis) -> Card:
    """Whether the later trials of `diagnosis` did better than its warm-up, as `answers` gives a verdict."""
    question, encoded = "Did the later trials do better than the random start?", diagnosis.encoded
    warm, known = encoded.warmup[encoded.sample], ~np.isnan(encoded.loss_ranks)
    first, later = encoded.loss_ranks[warm & known], encoded.loss_ranks[~warm & known]
    if diagnosis.run.order != "search" or min(len(first), len(later)) < 3:
        return question, "No answer", "That takes three results or more from a warm-up, and as many after it.", "plain"
    share, count = share_below(later, first), text.count(int(encoded.warmup.sum()), "trial")
    source = {
        "recorded": f"The run records a warm-up of {count}.",
        "default": f"The warm-up is not recorded, so it is taken as this tool's default of {count}.",
        "assumed": f"The warm-up is not recorded, so the first {count} stand in for it.",
    }[encoded.warmup_source]
    reason = f"That is how often a later trial beats one from the warm-up; random search has about 50%. {source}"
    losses = [diagnosis.run.losses[encoded.comparable & rows] for rows in (encoded.warmup, ~encoded.warmup)]
    if all(map(len, losses)):
        before, after = (text.number(diagnosis.run.sign * quantile(some)) for some in losses)
        reason += f" The median {diagnosis.run.objective} went from {before} to {after}."
    return question, f"{share:.0%} of the time", reason, "good" if share > 0.65 else "plain"


def test_rows(diagnosis: Diagnosis, calibrated: bool) -> list[tuple[str, ...]]:
    """Under `TEST_COLUMNS`, the criteria of `diagnosis` that are `calibrated` tests, or else those that are scores."""
    return [
        (
            test.question,
            f"{'Yes' if test.rejected else 'Not shown' if calibrated else 'No'}"
            + (": a good sign" if test.rejected == test.good_if_above else ": a bad sign" if test.rejected else ""),
            f"{test.name}: {test.measure}",
            text.number(test.statistic, 3),
            text.number(test.threshold, 3),
        )
        for test in (*diagnosis.converges.tests, *diagnosis.correct.tests)
        if test.calibrated == calibrated
    ]


def paragraphs(
    diagnosis: Diagnosis, verbose: bool = False, effects: str = ""
) -> Iterator[tuple[str, str, str, list[str]]]:
    """The whole of `diagnosis` for a terminal: each part as (heading, answer, tone, lines).

    How the source was read and what was inferred come with `verbose`; without it, only what needs attention.
    `effects` is what to say about the parameters.
    """
    for question, answer, reason, tone in answers(diagnosis):
        yield question, answer, tone, [reason]
    for finding in diagnosis.findings:
        yield "", finding.title, "warn", [finding.message, f"What to change: {finding.fix}"]
    for question, answer, reason, tone in outlook(diagnosis):
        yield question, answer, tone, [reason]
    if line := pruning_line(diagnosis):
        yield "Pruning:", "", "plain", [line]
    if effects:
        yield "Which parameters matter?", "", "plain", [effects]
    best = [text.config(diagnosis.best.config, most=24)] if diagnosis.best else []
    yield "Best configuration:", best_line(diagnosis), "", best
    if reading := [line for line in diagnosis.run.reading if verbose or needs_attention(line)]:
        yield "Source:", " ".join(reading), "dim", []
    if verbose and diagnosis.inferred:
        yield "Inferred:", " ".join(diagnosis.inferred), "dim", []


def needs_attention(sentence: str) -> bool:
    """Whether a `sentence` on how a source was read tells of a guess, or of something left out or changed."""
    routine = sentence.startswith(("Read as", "First read", "Cells are", "Trials are in the", "The objectives are"))
    routine |= sentence.startswith("The parameters are") and "Left out" not in sentence
    return not routine and not sentence.endswith(("as the source has it.", "as you asked."))


def as_text(diagnosis: Diagnosis) -> str:
    """The whole of `diagnosis` as plain text."""
    lines = [diagnosis.run.name, overview(diagnosis)]
    for heading, answer, _, details in paragraphs(diagnosis):
        lines += ["", textwrap.fill(f"{heading} {answer}".strip(), 100, subsequent_indent="  ")]
        lines += [textwrap.fill(detail, 100, initial_indent="  ", subsequent_indent="  ") for detail in details]
    return "\n".join(lines)
