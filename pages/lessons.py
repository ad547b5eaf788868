"""A short course: a question, two settings side by side, and what holds over many seeds."""

import streamlit as st

from bodiag.experiments.lessons import glossary, registry
from bodiag.experiments.lessons.lesson import TONES
from bodiag.experiments.lessons.measuring import SEEDS
from bodiag.plots.glossary import PICTURES
from bodiag.plots.lessons import outcome_charts
from bodiag.ui import address, show, teaching

names = list(registry.LESSONS)
titles = [registry.lesson(name).title for name in names]
with st.sidebar:
    name = teaching.pick_lesson(dict(zip(names, titles, strict=True)))
    show.caption(
        "The claims come from a post about a home-made Bayesian optimiser, and a paper about an improved particle "
        "swarm. Each is put to the test here, and not all of them survive."
    )
lesson, place, results = registry.lesson(name), names.index(name), teaching.stored(name)

show.title(lesson.question, f"Lesson {place + 1} of {len(names)}: {lesson.title}")
show.say(lesson.background)
known = {term for earlier in names[:place] for term in registry.lesson(earlier).terms}
show.terms((term, glossary.TERMS[term], PICTURES.get(term)) for term in lesson.terms if term not in known)
if again := [term for term in lesson.terms if term in known]:
    with st.expander(f"From earlier lessons: {', '.join(again)}"):
        show.terms((term, glossary.TERMS[term], PICTURES.get(term)) for term in again)
hint, controls = st.columns([5, 3] if len(lesson.problems) > 1 else [5, 1], vertical_alignment="bottom")
with hint:
    show.note(lesson.look_for, "info")
with controls, st.container(horizontal=True):
    problem = lesson.problems[0]
    if len(lesson.problems) > 1:
        problem = address.select("Problem", "on", lesson.problems)
    about = "A lesson opens on its most ordinary seed: the one nearest to the medians of both settings."
    first = teaching.example_seed(name)
    seed = address.number("Seed", "seed", 0, teaching.MAX_SEED, first, help=about)

picked, previews, sides = {}, {}, {}
for side, column in zip(teaching.SIDES, st.columns(2, gap="medium"), strict=True):
    with column:
        setting = teaching.pick_setting(lesson, problem, side)
        sides[side] = st.container()
        picked[side] = setting, teaching.with_options(setting, lesson, side)
settings = {side: own for side, (_, own) in picked.items()}
for side, column in sides.items():
    with column, show.errors_here():
        if preview := teaching.preview(settings[side], seed, results, side):
            previews[side] = preview
for side, preview in previews.items():
    both = list(previews.values())
    with sides[side]:
        show.chart(teaching.preview_chart(settings[side], preview, both), key=side)
        show.note(preview.reason, preview.tone, preview.verdict)

st.header(f"Over {SEEDS} seeds", anchor=False)
about = "Runs every setting again, with your options, on seeds that the stored results did not use. Allow a minute."
changed = any(old != new for old, new in picked.values())
if address.switch("Recompute on fresh seeds", "fresh", help=about):
    results = None
    with show.errors_here():
        results = teaching.on_fresh_seeds(lesson, picked)
    if changed:
        show.note("Your changed settings take the place of the lesson's own in the rules. The table has both.")
elif changed:
    show.note("These figures are for the lesson's own settings. Recompute them to put yours to the test.", "warn")
elif results is None:
    show.note(f"This lesson has no stored results yet. Recompute it here, or run: bodiag lessons {name} --rebuild")
if results:
    for claim in results.claims:
        source = f"Claim {claim.claim}, from {claim.source}"
        show.cards([(source, claim.outcome.capitalize(), claim.statement, TONES[claim.outcome])])
        rows = [(result.rule, result.evidence, result.status) for result in claim.rules]
        show.table(["Rule, fixed beforehand", "Measured", "Outcome"], rows)
    show.heading(f"Every setting on {problem}")
    show.table(*results.table(problem))
    show.charts(
        teaching.stored_charts(name, problem) if results is teaching.stored(name) else outcome_charts(results, problem)
    )

st.header("Takeaway", anchor=False)
show.say(lesson.takeaway)
if lesson.correction:
    show.note(lesson.correction, "plain", "Correction")
with st.container(horizontal=True):
    if place > 0:
        st.button(f"Back: {titles[place - 1]}", on_click=teaching.go_to, args=(names[place - 1],))
    if place + 1 < len(names):
        st.button(f"Next: {titles[place + 1]}", on_click=teaching.go_to, args=(names[place + 1],), type="primary")
