"""The post's SMAC on one problem and seed, once under each loss transform."""

from collections.abc import Callable

from bodiag.diagnostics import Diagnosis, diagnose
from bodiag.experiments.demos.replay import Replay, record
from bodiag.generators.transforms import TRANSFORMS

TRIALS = 100


def run_transforms(
    problem: str,
    seed: int,
    acq_func: str,
    incumbent: str,
    progress: Callable[[int, int], object],
    cancel: Callable[[], bool],
) -> dict[str | None, tuple[Diagnosis, Replay]]:
    """Each transform's diagnosis and replay, by the transform's name.

    Args:
        problem: A built-in's name.
        seed: The seed of all the runs.
        acq_func: SMAC's option of this name.
        incumbent: Likewise.
        progress: Called as `progress(done, total)`, in runs.
        cancel: Once `cancel()` is true, the result is empty.
    """
    found: dict[str | None, tuple[Diagnosis, Replay]] = {}
    for transform in TRANSFORMS:
        if cancel():
            return {}
        options = {"preset": "autoflow", "loss_transformer": transform, "acq_func": acq_func, "incumbent": incumbent}
        replay = record(problem, "smac", TRIALS, seed, options)
        found[transform] = diagnose(replay.run), replay
        progress(len(found), len(TRANSFORMS))
    return found
