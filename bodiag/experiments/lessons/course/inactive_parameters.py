from bodiag.experiments.lessons import POST, Claim, Higher, Lesson, Mostly
from bodiag.experiments.lessons.measures import ENDS_WRONG, FOREST_SHARE, ends_on
from bodiag.experiments.lessons.settings import CORRECTED_TPE, FIRST_TPE

UNFILLED, FILLED = FIRST_TPE.but("Unfilled"), FIRST_TPE.but("Filled", fill_deactivated_value=True)

LESSON = Lesson(
    "inactive-parameters",
    title="Inactive parameters",
    question="How should TPE score a parameter that a candidate does not have?",
    background=(
        "TPE fits a density l to its good trials and g to the rest, and scores a candidate by ln l − ln g summed over "
        "its parameters. A forest has no kernel and an SVM no leaves, so their sums have different terms. Unfilled, "
        "an inactive parameter adds 0. Filled, it adds a value drawn from the candidates that do have it."
    ),
    look_for="Which colour wins after the warm-up? Then set one side to “Good trials counted per branch”.",
    takeaway=(
        "Scores from different branches are comparable only if they are built alike. Filling adds a random offset "
        "between branches, which stirs the search but tells it nothing. A fix that works on one seed may be noise: "
        "look for the cause, and test the cure on many seeds."
    ),
    correction=(
        "The post's first TPE has a fault that the post does not name. It takes 15% of all trials as the good count of "
        "a parameter that only some trials have, so in a small branch most trials count as good, however bad they are."
    ),
    terms=("TPE", "Branch"),
    controls=("fill_deactivated_value", "good_count"),
    settings=[UNFILLED, FILLED, CORRECTED_TPE],
    claims=[
        Claim(
            "C8",
            POST,
            "Unfilled TPE explores early, then settles wrongly on libsvm_svc.",
            [Mostly(ENDS_WRONG, UNFILLED), Mostly(ends_on("libsvm_svc"), UNFILLED)],
        ),
        Claim(
            "C9",
            POST,
            "Filled TPE moves from exploration to local search around random_forest.",
            [Mostly(ends_on("random_forest"), FILLED), Higher(FOREST_SHARE, FILLED, UNFILLED)],
        ),
    ],
)
