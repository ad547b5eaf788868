"""The controls and the story of one step of a replay."""

import numpy as np
import streamlit as st

from bodiag import text
from bodiag.diagnostics import Diagnosis
from bodiag.experiments.demos.replay import Replay
from bodiag.plots import inside
from bodiag.problems import Problem
from bodiag.ui import show


def step_through(replay: Replay, diagnosis: Diagnosis, landscape: Problem | None) -> None:
    """Draw the controls and the current step: an iteration of a swarm, or else a trial.

    Args:
        replay: The generator's state at each trial.
        diagnosis: The diagnosis of the same run.
        landscape: A problem of two parameters to draw under a swarm, if there is one.
    """
    if replay.swarm:
        stops = [trial for trial, step in enumerate(replay.steps) if step.particle == 0]
        first = min(1, len(stops) - 1)
    else:
        stops = list(range(len(replay.steps)))
        first = next((trial for trial in stops if replay.steps[trial].model), 0)
    last, state = len(stops) - 1, st.session_state

    def move(by: int) -> None:
        state.step = min(max(state.get("step", first) + by, 0), last)

    @st.fragment(run_every=1.2 if state.get("playing") else None)
    def frame() -> None:
        if state.get("playing"):
            move(1)
            if state.step == last:
                state.playing = False
                st.rerun()
        with st.container(horizontal=True, vertical_alignment="center"):
            st.button("Back", on_click=move, args=(-1,), icon=":material/chevron_left:")
            if st.button("Pause" if state.get("playing") else "Play", type="primary", width=80):
                state.playing = not state.get("playing")
                st.rerun()
            st.button("Next", on_click=move, args=(1,), icon=":material/chevron_right:", icon_position="right")
            unit = "Iteration" if replay.swarm else "Trial"
            trial = stops[min(st.slider(unit, 0, max(last, 1), first, key="step", bind="query-params"), last)]
        if replay.swarm:
            _swarm_step(replay, trial, landscape)
        else:
            _model_step(replay, trial)
        show.chart(inside.plot_current_trial(diagnosis, trial))

    frame()


def _swarm_step(replay: Replay, trial: int, landscape: Problem | None) -> None:
    step = replay.steps[trial]
    facts = [f"{len(step.positions)} particles"]
    if step.global_best is not None:
        facts.append(f"best {replay.run.objective} so far {text.number(step.personal_losses.min())}")
    if step.inertia is not None:
        facts.append(f"inertia {step.inertia:.2f}")
    show.note(", ".join(facts) + (". It had stagnated, and has just restarted." if step.restart else "."))
    show.chart(inside.plot_particles(replay, trial, landscape))


def _model_step(replay: Replay, trial: int) -> None:
    run, step = replay.run, replay.steps[trial]
    config = run.config(trial)
    result = f"{run.objective} {text.number(run.values[trial])}" if run.completed[trial] else "failed"
    show.note(f"{step.branch_reason} {step.reason}\n{text.config(config)}".strip(), title=f"Trial {trial}: {result}")
    modelled = [name for name in config if step.model and name in getattr(step.model, "bandwidths", config)]
    if modelled := [name for name in modelled if name not in step.branch]:
        parents = {parent for p in replay.space for parent in p.when or ()}
        modelled.sort(key=lambda name: (name not in parents, -replay.space[name].levels))  # the most telling first
        name = st.selectbox("Along", modelled, key="along", bind="query-params", width=360)
        show.chart(inside.plot_model(replay, trial, name))
    if any(estimate.optimistic_loss is not None for estimate in step.prospects):
        rows = [
            [
                text.config(p.branch),
                p.trials,
                *(value if np.isfinite(value) else "–" for value in (p.best, p.optimistic_loss)),
            ]
            for p in sorted(step.prospects, key=lambda estimate: estimate.optimistic_loss)[:8]
        ]
        show.table(["Branch", "Trials so far", "Best loss", "Optimistic draw (the lowest wins)"], rows)
    if step.model:
        show.charts([inside.plot_predicted_ranks(replay, trial), inside.plot_rank_correlation(replay, trial)])
