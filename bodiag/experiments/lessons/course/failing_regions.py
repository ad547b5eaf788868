from bodiag.experiments.lessons import COURSE, Claim, Higher, Lesson, Setting
from bodiag.experiments.lessons.measures import FAILURES
from bodiag.experiments.lessons.settings import FIRST_TPE, SCALED

TPE = FIRST_TPE.but("TPE, failures counted", min_points_in_model=20)
SMAC = SCALED.but("SMAC, failures counted", incumbent="transformed")


def pairs(problem: str) -> list[tuple[Setting, Setting]]:
    """For SMAC and TPE on `problem`, the setting that ignores failures and the one that counts them."""
    counted = [setting.on(problem, trials=80) for setting in (SMAC, TPE)]
    return [(each.but(each.label.replace("counted", "ignored"), failed_trials="ignore"), each) for each in counted]


LESSON = Lesson(
    "failing-regions",
    title="Failing regions",
    question="A trial crashes and gives no loss. Can the optimiser simply forget it?",
    background=(
        "Trials fail in 30% of a square. On “cliff” the loss falls right up to that region's edge, as when the best "
        "learning rate lies just below the one that diverges. On “failing-bowl” the optimum is far from it. One "
        "optimiser leaves failed trials out of its model, and the other counts each as worse than any loss so far."
    ),
    look_for="The crosses along the top are failed trials. Do they stop when the warm-up ends?",
    takeaway=(
        "A forgotten failure leaves the model as it was, so whatever drew the search there draws it again. The danger "
        "is greatest where good results border on failures, which is common. Tell the optimiser about every failure, "
        "as a bad result."
    ),
    terms=("SMAC", "TPE"),
    controls=("failed_trials",),
    settings=[setting for problem in ("cliff", "failing-bowl") for pair in pairs(problem) for setting in pair],
    claims=[
        Claim(
            "C21",
            COURSE,
            "An optimiser that ignores failed trials keeps going back to them, even far from the optimum.",
            [Higher(FAILURES, *pair) for pair in pairs("failing-bowl")],
        ),
        Claim(
            "C22",
            COURSE,
            "An optimiser that ignores failed trials keeps going back to them where they border on the optimum.",
            [Higher(FAILURES, *pair) for pair in pairs("cliff")],
        ),
    ],
)
