"""The controls and the story of one step of a replay."""

import numpy as np
import streamlit as st

from bodiag import text
from bodiag.diagnostics import Diagnosis
from bodiag.experiments.demos.replay import Replay
from bodiag.plots import inside
from bodiag.problems import Problem
from bodiag.ui import address, show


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
    playing = state.pop("play", False)  # whatever else runs the whole page, such as Back, pauses it

    def place() -> int:
        return address.whole_number("step", 0, last, first)

    def move(by: int) -> None:
        address.write({"step": min(max(place() + by, 0), last)})

    @st.fragment(run_every=1.2 if playing else None)
    def frame() -> None:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.button("Back", on_click=move, args=(-1,), icon=":material/chevron_left:")
            if st.button("Pause" if playing else "Play", type="primary", width=80):
                state.play = not playing
                st.rerun()
            if playing:
                move(1)
                if place() == last:
                    st.rerun()
            st.button("Next", on_click=move, args=(1,), icon=":material/chevron_right:", icon_position="right")
            st.slider("Iteration" if replay.swarm else "Trial", 0, max(last, 1), **address.bound("step", place()))
        trial = stops[place()]
        if replay.swarm:
            trial = _swarm_step(replay, trial, landscape)
        else:
            _model_step(replay, trial)
        show.chart(inside.plot_current_trial(diagnosis, trial))

    frame()


def _swarm_step(replay: Replay, start: int, landscape: Problem | None) -> int:
    """Show the iteration that begins at trial `start`, and return the trial of the particle that is picked."""
    step, names = replay.steps[start], list(replay.space.names)
    losses = replay.run.losses[start : min(start + len(step.positions), len(replay.steps))]
    facts = [f"{len(step.positions)} particles"]
    if step.global_best is not None:
        facts.append(f"best {replay.run.objective} before this iteration {text.number(step.personal_losses.min())}")
    if step.inertia is not None:
        facts.append(f"inertia {step.inertia:.2f}")
    story, axes = st.container(), names[:2]
    with st.container(horizontal=True):
        best = int(np.argmin(np.nan_to_num(losses, nan=np.inf)))
        about = "Until you pick one, this is the best of the iteration."
        trial = start + address.number("Particle", "particle", 0, len(losses) - 1, best, help=about, width=200)
        if len(names) > 2:
            axes = [address.select("Across", "x", names)]
            axes.append(address.select("Up", "y", [name for name in names if name not in axes]))
    config = replay.run.config(trial)
    values = text.config({name: config[name] for name in dict.fromkeys([*axes, *config]) if name in config})
    with story:
        ending = ". It had stagnated, and has just restarted." if step.restart else "."
        show.note(f"{', '.join(facts)}{ending}\n{values}", title=_outcome(replay, trial))
    show.chart(inside.plot_particles(replay, trial, landscape, axes))
    return trial


def _outcome(replay: Replay, trial: int) -> str:
    run = replay.run
    return f"Trial {trial}: " + (
        f"{run.objective} {text.number(run.values[trial])}" if run.completed[trial] else "failed"
    )


def _model_step(replay: Replay, trial: int) -> None:
    run, step = replay.run, replay.steps[trial]
    config = run.config(trial)
    show.note(f"{step.branch_reason} {step.reason}\n{text.config(config)}".strip(), title=_outcome(replay, trial))
    modelled = [name for name in config if step.model and name in getattr(step.model, "bandwidths", config)]
    if modelled := [name for name in modelled if name not in step.branch]:
        parents = {parent for p in replay.space for parent in p.when or ()}
        modelled.sort(key=lambda name: (name not in parents, -replay.space[name].levels))  # the most telling first
        name = address.select("Along", "along", modelled, width=360)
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
