"""Step through a run, and see why each trial was chosen."""

from bodiag import problems
from bodiag.experiments.demos.replay import replay, replayable
from bodiag.ui import jobs, run_picker, show, stepper

diagnosis = run_picker.chosen_run()
problem = run_picker.problem_of(diagnosis.run)
if foreign := not replayable(diagnosis.run):
    diagnosis, problem = run_picker.sample("sound"), None
run = diagnosis.run
show.title("Look inside", f"{run.name}: the generator's own state, at the moment when it chose each trial.")
if foreign:
    show.note("Only runs of bodiag's own guided generators can be replayed, so this is a sample.")

if again := jobs.compute("Replaying", run, lambda *hooks: replay(run, *hooks)):
    if len(again.steps) < len(run):
        show.note(f"The first {len(again.steps):,} of {len(run):,} trials could be replayed.")
    flat = problem is not None and len(again.space) == 2
    stepper.step_through(again, diagnosis, problems.problem(problem) if problem and flat else None)
