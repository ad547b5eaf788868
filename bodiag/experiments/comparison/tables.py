"""A comparison as tables, the same on the page, in the report and in the terminal; and as CSV."""

from typing import Any

from bodiag import formats, text
from bodiag.experiments.comparison.results import Comparison, GeneratorResult, Pair, ProblemResult
from bodiag.text import distinct, p_value

CSV_START = "problem,generator,seed,name,trials,completed,best,regret"
#: A table's header and its rows.
Cells = tuple[list[str], list[list[str]]]
_NONE = "–"
_CSV_FIELDS = (
    "seed", "name", "trials", "completed", "best", "regret", "converges", "correct", "ended", "wrong_branch",
    "trials_to_match",
)  # fmt: skip
_TIMES = ("seconds_per_trial", "generator_seconds_per_trial")


def _number(value: float | None) -> str:
    return _NONE if value is None else text.number(value, 3)


def _duration(seconds: float) -> str:
    return f"{text.number(seconds, 2)} s" if seconds >= 1 else f"{float(f'{seconds * 1000:.2g}'):g} ms"


def generators_table(comparison: Comparison, part: ProblemResult) -> Cells:
    """A row for each generator of `comparison` on the problem `part`, the best first, without empty columns."""
    medians = text.apart((part.generator(label).best for label in comparison.ranking), missing=_NONE)

    def cells(result: GeneratorResult) -> dict[str, str]:
        def share(count: int) -> str:
            return f"{count} of {len(result.seeds)}"

        row = {
            "Generator": result.label,
            f"Median best {part.objective}": medians[comparison.ranking.index(result.label)],
            "Median regret": _number(result.regret),
            "Converge": share(result.converged),
        }
        if part.optimum is None:
            row["Plausible"] = share(result.correct["plausible"])
        else:
            row["Correct"] = share(result.correct["yes"])
        row["Wrong"] = share(result.correct["no"])
        if comparison.baseline is not None:
            wait = result.trials_to_match
            row[f"Trials to match {comparison.baseline}"] = f"over {part.trials:,}" if wait is None else f"{wait:,.0f}"
        if result.timing:
            whole, own = (_duration(result.timing[key]) for key in _TIMES)
            row["Time a trial (in the generator)"] = f"{whole} ({own})"
        return row

    rows = [cells(part.generator(label)) for label in comparison.ranking]
    return list(rows[0]), [list(row.values()) for row in rows]


def pairs_table(pairs: tuple[Pair, ...]) -> Cells:
    """A row for each of `pairs`, the surest first."""

    def outcome(pair: Pair) -> str:
        if pair.verdict == "inconclusive":
            return f"inconclusive; about {pair.seeds_needed} seeds needed"
        return pair.verdict

    rows = [
        [
            pair.first,
            pair.second,
            f"{pair.probability:.0%}",
            "{:.0%} to {:.0%}".format(*pair.interval),
            p_value(pair.p_value).removeprefix("p ").removeprefix("= "),
            outcome(pair),
        ]
        for pair in sorted(pairs, key=lambda pair: (pair.p_value, -pair.probability))
    ]
    return ["Generator", "Against", "Probability of improvement", "95% interval", "Corrected p", "Outcome"], rows


def seeds_table(part: ProblemResult) -> Cells:
    """A row for each run on the problem `part`."""
    header = ["Generator", "Run", f"Best {part.objective}", "Converges", "Correct", *filter(None, [part.branch])]
    rows = [
        [result.label, seed.short_name, _number(seed.best), seed.converges, seed.correct, seed.ended or _NONE]
        for result in part.generators
        for seed in result.seeds
    ]
    return header, [row[: len(header)] for row in rows]


def runs_by_name(comparison: Comparison, part: ProblemResult) -> dict[str, tuple[str, int]]:
    """For a menu: the name of each run of `comparison` on `part`, with its label and its place among the seeds."""
    places = [(label, i) for label in comparison.ranking for i in range(len(part.generator(label).seeds))]
    seeds = [part.generator(label).seeds[i] for label, i in places]
    names = distinct(
        f"{label}, {seed.short_name}" + " (wrong)" * (seed.correct == "no")
        for (label, _), seed in zip(places, seeds, strict=True)
    )
    return dict(zip(names, places, strict=True))


def to_csv(comparison: Comparison) -> bytes:
    """A row for each run of `comparison`, with its best configuration in columns named `param_…`."""
    import pandas as pd

    rows: list[dict[str, Any]] = [
        {
            "problem": part.problem,
            "generator": result.label,
            **{name: getattr(seed, name) for name in _CSV_FIELDS},
            **{name: seed.timing.get(name) for name in _TIMES},
            **{f"metric_{name}": value for name, value in seed.metrics.items()},
            **{f"param_{name}": value for name, value in (seed.config or {}).items()},
        }
        for part in comparison.problems
        for result in part.generators
        for seed in result.seeds
    ]
    return formats.to_csv(pd.DataFrame(rows, dtype=object))
