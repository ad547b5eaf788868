import pytest

import bodiag
from bodiag.ui.launch import APP, SAMPLES
from scripts import make_samples

VERDICTS = {
    "trapped": ("yes", "no"),
    "sound": ("yes", "yes"),
    "sound-tpe": ("yes", "yes"),
    "random": ("no", "undecided"),
    "swarm": ("yes", "yes"),
}


@pytest.mark.parametrize("name", make_samples.SAMPLES)
def test_a_sample_is_what_its_script_makes_and_what_its_name_says(name):
    stored = bodiag.load(APP / "sample_runs" / f"{name}.jsonl")
    problem, generator, trials, seed, options = make_samples.SAMPLES[name]
    assert stored.values == pytest.approx(bodiag.optimize(problem, generator, trials, seed, **options).values, abs=1e-9)
    diagnosis = bodiag.diagnose(stored)
    assert (diagnosis.converges.answer, diagnosis.correct.answer) == VERDICTS[name]


def test_the_trained_samples_hold_what_their_pages_show():
    assert set(SAMPLES) == {*make_samples.SAMPLES, "pruned", "two-objectives"}
    pruned, both = (bodiag.diagnose(APP / "sample_runs" / f"{name}.jsonl") for name in ("pruned", "two-objectives"))
    assert pruned.pruning.stopped > 10
    assert pruned.noise.sd > 0
    assert pruned.holdout.metric == "test_accuracy"
    assert both.front.objectives == ("error", "nodes")
    assert not both.run.feasible.all()
