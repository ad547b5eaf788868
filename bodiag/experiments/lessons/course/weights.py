from bodiag.experiments.lessons import POST, Claim, Higher, Lesson, Lower
from bodiag.experiments.lessons.measures import DUPLICATES, TOP_TRIALS
from bodiag.experiments.lessons.settings import LATER_TPE

EQUAL = LATER_TPE.but("Equal weights")
EXPONENTIAL = LATER_TPE.but("Exponential weights", kde_sample_weight_scaler="std-exp")
NORMALISED = LATER_TPE.but("Weights from 0.5 to 1.5", kde_sample_weight_scaler="normalize")

LESSON = Lesson(
    "weights",
    title="Weights",
    question="Should the very best trials count for more than the merely good?",
    background=(
        "Plain TPE gives every good trial the same weight in its density. Weighting by loss pulls the density towards "
        "the best of them. A top trial has at most three validation errors. A duplicate proposal is a best-scoring "
        "candidate that had been tried already, so that the next best was taken."
    ),
    look_for="Count the dots on the lowest two levels, then change the seed and count again.",
    takeaway=(
        "Weights make a search greedier, which pays only if the best trial so far lies near the optimum. The post's "
        "evidence was two more top trials in a single run: see how far that count moves between seeds."
    ),
    correction=(
        "The post prints the weight as exp of the standardised loss, which would favour the worse trials. Its code "
        "negates the loss first, as is done here."
    ),
    terms=("TPE",),
    controls=("kde_sample_weight_scaler",),
    settings=[EQUAL, EXPONENTIAL, NORMALISED],
    claims=[
        Claim("C11", POST, "Exponential weights yield more top trials.", [Higher(TOP_TRIALS, EXPONENTIAL, EQUAL)]),
        Claim(
            "C12",
            POST,
            "Equal weights yield far fewer duplicate proposals than weights from 0.5 to 1.5.",
            [Lower(DUPLICATES, EQUAL, NORMALISED)],
        ),
    ],
)
