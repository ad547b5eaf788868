from bodiag.experiments.lessons import COURSE, Claim, Higher, Lesson
from bodiag.experiments.lessons.measures import FAILURES
from bodiag.experiments.lessons.settings import FIRST_TPE, SCALED

SMAC = SCALED.but("SMAC, failures counted as worst", incumbent="transformed").on("failing-bowl", trials=80)
TPE = FIRST_TPE.but("TPE, failures counted as worst", min_points_in_model=20).on("failing-bowl", trials=80)
BLIND_SMAC = SMAC.but("SMAC, failures ignored", failed_trials="ignore")
BLIND_TPE = TPE.but("TPE, failures ignored", failed_trials="ignore")

LESSON = Lesson(
    "failing-regions",
    title="Failing regions",
    question="A trial crashes and gives no loss. Can the optimiser simply forget it?",
    background=(
        "The problem is a smooth bowl over a square, and trials fail in 30% of it, as training does when the learning "
        "rate is too high. One optimiser leaves failed trials out of its model. The other counts each as a little "
        "worse than the worst loss so far."
    ),
    look_for="The crosses along the top are failed trials. Do they stop when the warm-up ends?",
    takeaway=(
        "A forgotten failure leaves the model as it was, so whatever drew the search there draws it again, and the "
        "region stays unexplored however often it is tried. Tell the optimiser about every failure, as a bad result."
    ),
    settings=[BLIND_TPE, TPE, BLIND_SMAC, SMAC],
    claims=[
        Claim(
            "C21",
            COURSE,
            "An optimiser that ignores failed trials keeps going back to where they fail.",
            [Higher(FAILURES, BLIND_TPE, TPE), Higher(FAILURES, BLIND_SMAC, SMAC)],
        )
    ],
)
