"""`bodiag lessons`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from bodiag.cli import terminal
from bodiag.errors import InputError

if TYPE_CHECKING:
    from bodiag.experiments.lessons.measuring import LessonResult


@click.command("lessons")
@click.argument("names", nargs=-1, metavar="[NAME]...")
@click.option("--rebuild", is_flag=True, help="Measure again, and replace the stored results. All take some minutes.")
@click.option("--jobs", type=int, metavar="N", help="Processes for --rebuild.  [default: all cores]")
@click.option("--json", "as_json", is_flag=True, help="Print each claim as one line of JSON.")
def command(names: tuple[str, ...], rebuild: bool, jobs: int | None, as_json: bool) -> None:
    """Show which claims about optimisers hold up over many seeds.

    A NAME is a lesson or a claim in it, and shows that lesson in full. The dashboard has the same with charts.

    \b
      bodiag lessons
      bodiag lessons loss-scaling
      bodiag lessons C17 --rebuild
    """
    from bodiag.experiments.lessons import measuring
    from bodiag.experiments.lessons.registry import LESSONS, lesson

    lessons = list({each.name: each for each in map(lesson, names or LESSONS)}.values())
    if rebuild:
        measuring.require_writable()
        with terminal.progress("Runs") as progress:
            try:
                measuring.measure(lessons, jobs=jobs, progress=progress, finished=measuring.LessonResult.save)
            except KeyboardInterrupt as stop:
                stop.add_note("Lessons that finished have their new results, and the others keep their old ones.")
                raise
    found = {each.name: measuring.stored(each) for each in lessons}
    if missing := " ".join(name for name, results in found.items() if results is None):
        raise InputError(f"There are no stored results for {missing}. Run `bodiag lessons {missing} --rebuild`.")
    for results in filter(None, found.values()):
        if as_json:
            for claim in results.claims:
                terminal.print_json(claim.to_dict())
        else:
            _print(results, in_full=bool(names))
    if not names and not as_json:
        terminal.say(("For a lesson's rules, figures and text: bodiag lessons NAME", "dim"))


def _print(results: LessonResult, in_full: bool) -> None:
    from bodiag.experiments.lessons.lesson import TONES

    lesson = results.lesson
    terminal.say((lesson.title, "bold"), (f" ({lesson.name})", "dim"), f": {lesson.question}")
    if in_full:
        terminal.say(f"\n{lesson.background}\n")
    for claim in results.claims:
        terminal.say(f"{claim.claim} ", (claim.outcome, TONES[claim.outcome]), f": {claim.statement}", indent=2)
        for result in claim.rules if in_full else ():
            terminal.say(f"{result.rule}: {result.status} ({result.evidence}).", indent=6)
    if in_full:
        terminal.say(("\nTakeaway. ", "bold"), lesson.takeaway)
        if lesson.correction:
            terminal.say(("\nCorrection. ", "bold"), lesson.correction)
    terminal.say("")
