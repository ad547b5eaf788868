from bodiag.experiments.lessons import POST, Alike, Claim, Lesson, Lower
from bodiag.experiments.lessons.measures import BEST, FOREST_SHARE, ONE_ERROR
from bodiag.experiments.lessons.settings import SCALED, UNSCALED

EI, PI, LOG_EI = SCALED.but("EI"), SCALED.but("PI", acq_func="PI"), SCALED.but("LogEI", acq_func="LogEI")
MARGIN, RAW_EI = SCALED.but("EI with ξ = 0.01", xi=0.01), UNSCALED.but("EI on the raw loss")

LESSON = Lesson(
    "acquisitions",
    title="Acquisitions",
    question="How much does the acquisition function matter?",
    background=(
        "An acquisition turns a predicted mean and spread into a score. The probability of improvement (PI) is the "
        "chance of beating the best loss by a margin ξ (xi). EI is the expected size of that gain. SMAC's LogEI is the "
        "expected gain in the raw loss, from a model of its logarithm. Unless its label says otherwise, each setting "
        "models the log-scaled loss."
    ),
    look_for="After the warm-up, how often does each try a colour other than its favourite?",
    takeaway=(
        "An acquisition cannot be judged apart from the scale of the loss and the incumbent that it is compared with. "
        "And “alike” needs evidence of its own: a test that finds no difference may only have too few seeds, so the "
        "whole interval must fit inside a margin chosen beforehand, here one validation error."
    ),
    correction=(
        "These settings keep the post's unscaled incumbent, which lies far above every prediction: PI is then near 1 "
        "for most candidates, and ξ barely matters. Set incumbent to transformed to see them without that fault. The "
        "post also says that PI explores more than EI. At small ξ it is the other way round: EI always grows with the "
        "spread, whereas PI falls with it wherever the predicted mean already beats the best."
    ),
    terms=("Acquisition", "Incumbent", "SMAC"),
    controls=("acq_func", "xi", "incumbent", "loss_transformer"),
    settings=[PI, EI, LOG_EI, MARGIN, RAW_EI],
    claims=[
        Claim("C3", POST, "EI beats PI.", [Lower(BEST, EI, PI)]),
        Claim("C4", POST, "EI and LogEI perform alike.", [Alike(BEST, EI, LOG_EI, margin=ONE_ERROR)]),
        Claim(
            "C5",
            POST,
            "EI on the raw loss behaves like LogEI on the log-scaled loss.",
            [Alike(BEST, RAW_EI, LOG_EI, margin=ONE_ERROR), Alike(FOREST_SHARE, RAW_EI, LOG_EI, margin=0.2)],
        ),
        Claim("C6", POST, "ξ = 0 and ξ = 0.01 perform alike.", [Alike(BEST, EI, MARGIN, margin=ONE_ERROR)]),
    ],
)
