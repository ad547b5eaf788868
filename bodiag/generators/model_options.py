"""The options that the model-based generators share."""

from bodiag.generators.options import SWITCH, Option


def shared_options(n_samples: int, most: int, reuse: int) -> tuple[Option, ...]:
    """The options of the model-based generators.

    Args:
        n_samples: The default of the option of that name.
        most: The default of `max_points_in_model`.
        reuse: The default of `trials_per_fit`.
    """
    return (
        Option(
            "preset", None, "'autoflow' is the set-up of the AutoFlow library, faults included.", (None, "autoflow")
        ),
        Option("min_points_in_model", None, "Random warm-up trials. None suits it to the space.", (None,), int, 1),
        Option("n_samples", n_samples, "How many candidates are scored for each trial.", (), int, 1, 100_000),
        Option("candidates", "good", "Draw candidates near the good trials, or anywhere.", ("good", "random")),
        Option("per_branch", True, "Search each branch by itself, sharing trials by how low each might go.", SWITCH),
        Option("restarts", True, "In the first half of a long run, begin afresh each time the search settles.", SWITCH),
        Option("stratified", True, "Spread the warm-up evenly, and give each category a few trials.", SWITCH),
        Option("probes", True, "If a short run settles early, try unexplored places for a while.", SWITCH),
        Option("thompson_sampling", False, "The TS gate: now and then, draw from the good trials' density.", SWITCH),
        Option(
            "trials_per_fit",
            reuse,
            "Trials drawn from one model, unless one is a new best. Above 1, it grows in long runs.",
            (),
            int,
            1,
            100,
        ),
        Option("max_points_in_model", most, "Beyond this many trials, the worse are thinned out.", (None,), int, 8),
    )


AUTOFLOW = {
    "n_samples": 5000,
    "candidates": "random",
    "per_branch": False,
    "restarts": False,
    "stratified": False,
    "probes": False,
    "trials_per_fit": 1,
    "max_points_in_model": 1000,
}
