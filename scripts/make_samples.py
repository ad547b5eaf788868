"""Rewrite the runs in sample_runs/."""

from pathlib import Path

import bodiag

FOLDER = Path(__file__).parents[1] / "sample_runs"
#: Seed 0, as in the post, but for random search: there it is one of the 1% of runs that gather by chance.
SAMPLES = {
    "trapped": ("digits", "smac", 100, 0, {"preset": "autoflow", "loss_transformer": None}),
    "sound": ("digits", "smac", 100, 0, {}),
    "sound-tpe": ("digits", "tpe", 100, 0, {}),
    "random": ("digits", "random", 100, 1, {}),
    "swarm": ("two-wells", "pso", 400, 0, {}),
}

if __name__ == "__main__":
    for name, (problem, generator, trials, seed, options) in SAMPLES.items():
        bodiag.optimize(problem, generator, trials, seed, out=FOLDER / f"{name}.jsonl", force=True, **options)
