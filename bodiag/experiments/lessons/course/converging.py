from bodiag.experiments.lessons import COURSE, Claim, Lesson, Mostly, Setting
from bodiag.experiments.lessons.measures import CONVERGES, IMPROVES, STAYS_SPREAD
from bodiag.experiments.lessons.settings import RANDOM

TPE = Setting("TPE", "tpe")

LESSON = Lesson(
    "converging",
    title="What converging means",
    question="The best loss keeps falling. Is the optimiser learning anything?",
    background=(
        "The task is to pick one of four classifiers for handwritten digits, and its settings, in 100 trials. The loss "
        "is the share of 270 validation images that it gets wrong. Every configuration has been trained beforehand, so "
        "the optimum is known: a random forest with two errors."
    ),
    look_for=(
        "Both best-so-far lines step down. Now ignore the lines and watch the dots: do late ones differ from early?"
    ),
    takeaway=(
        "The best so far can only fall, even for blind guessing, so it is no evidence of learning. A search converges "
        "when its later trials gather near its good ones more than chance explains. Judge where it samples, and always "
        "run random search beside it."
    ),
    terms=("Trial", "TPE", "SMAC"),
    controls=("n_samples",),
    settings=[RANDOM, TPE, Setting("SMAC", "smac")],
    claims=[
        Claim(
            "C19",
            COURSE,
            "Random search improves without converging; a model-guided search converges.",
            [Mostly(IMPROVES, RANDOM), Mostly(STAYS_SPREAD, RANDOM), Mostly(CONVERGES, TPE)],
        )
    ],
)
