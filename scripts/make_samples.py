"""Rewrite the runs in sample_runs/. All use seed 0, as the post does."""

from pathlib import Path

import bodiag

FOLDER = Path(__file__).parents[1] / "sample_runs"
SAMPLES = {
    "trapped": ("digits", "smac", 100, {"preset": "autoflow", "loss_transformer": None}),
    "sound": ("digits", "smac", 100, {}),
    "sound-tpe": ("digits", "tpe", 100, {}),
    "random": ("digits", "random", 100, {}),
    "swarm": ("two-wells", "pso", 400, {}),
}

if __name__ == "__main__":
    for name, (problem, generator, trials, options) in SAMPLES.items():
        bodiag.optimize(problem, generator, trials, seed=0, out=FOLDER / f"{name}.jsonl", force=True, **options)
