from bodiag.experiments.lessons import POST, Claim, Lesson, Mostly
from bodiag.experiments.lessons.measures import DROPS_FOREST, ends_on
from bodiag.experiments.lessons.settings import SCALED, UNSCALED

LESSON = Lesson(
    "loss-scaling",
    title="Loss scaling",
    question="Why would a search walk away from the best classifier it has seen?",
    background=(
        "Expected improvement (EI) is high where the predicted loss is low, or where the prediction is uncertain. The "
        "kernel SVM's loss swings from 0.1 to 0.9, while the differences between forests are a few thousandths. Log "
        "scaling stretches the gaps near the best loss and squeezes those among the bad ones."
    ),
    look_for="Find the lowest dot in the warm-up. Does the search go back to that colour?",
    takeaway=(
        "A surrogate's uncertainty is in the units of the loss, so a region whose losses swing widely looks promising "
        "to EI however bad it is. Put the loss on a scale where the differences that you care about are the large "
        "ones."
    ),
    correction=(
        "The post's code compares log-scaled predictions with a best loss that is not scaled. Nearly every candidate "
        "then seems sure to improve, and EI turns greedy. “Log-scaled, incumbent too” mends that."
    ),
    terms=("Surrogate", "Acquisition", "Incumbent", "ET and RF", "Branch"),
    controls=("loss_transformer", "incumbent"),
    settings=[UNSCALED, SCALED, SCALED.but("Log-scaled, incumbent too", incumbent="transformed")],
    claims=[
        Claim(
            "C7",
            POST,
            "On the raw loss, ET with EI settles on libsvm_svc although random_forest led the warm-up; "
            "log scaling cures this.",
            [
                Mostly(ends_on("libsvm_svc"), UNSCALED),
                Mostly(DROPS_FOREST, UNSCALED),
                Mostly(ends_on("random_forest"), SCALED),
            ],
        )
    ],
)
