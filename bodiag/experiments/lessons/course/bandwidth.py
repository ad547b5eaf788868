from bodiag.experiments.lessons import POST, Alike, Claim, Higher, Lesson, Mostly
from bodiag.experiments.lessons.measures import BEST, ONE_ERROR, SPREAD, STAYS_SPREAD, WIDE_KERNELS
from bodiag.experiments.lessons.settings import LATER_TPE

SCOTT, SILVERMAN = LATER_TPE.but("Scott's rule"), LATER_TPE.but("Silverman's rule", bw_method="silverman")
CROSS_VALIDATED = LATER_TPE.but("Cross-validation", bw_method="cv")

LESSON = Lesson(
    "bandwidth",
    title="Bandwidth",
    question="How wide should TPE's kernels be?",
    background=(
        "Each good trial adds a bump to the density, and the bandwidth is its width as a share of the range. Scott's "
        "and Silverman's rules shrink it as trials gather. The post's cross-validation picks from a grid that is "
        "centred on 1 and never goes below the trials' own standard deviation."
    ),
    look_for=(
        "Do the late dots gather less with a wider kernel? Set one side to “Bandwidth 1”, which spans the whole range."
    ),
    takeaway=(
        "A wide kernel blurs the density, but need not stop a search from converging. TPE takes the best-scoring of "
        "many candidates, so even a gentle slope picks a winner. Before you blame a setting, force it to the suspect "
        "value, as “Bandwidth 1” does, and see whether the symptom appears."
    ),
    correction=(
        "What that grid offers depends on the scale. On standardised values, whose deviation is 1, every entry is 1. "
        "Here values lie between 0 and 1, so narrower ones are on offer. “Bandwidth 1” forces the post's width."
    ),
    terms=("TPE",),
    controls=("bw_method",),
    settings=[CROSS_VALIDATED, SCOTT, SILVERMAN, LATER_TPE.but("Bandwidth 1", bw_method=1.0)],
    claims=[
        Claim(
            "C13",
            POST,
            "Cross-validation often picks bandwidths near 1, which prevents convergence.",
            [
                Mostly(WIDE_KERNELS, CROSS_VALIDATED),
                Higher(SPREAD, CROSS_VALIDATED, SCOTT),
                Mostly(STAYS_SPREAD, CROSS_VALIDATED),
            ],
        ),
        Claim("C14", POST, "Scott's and Silverman's rules perform alike.", [Alike(BEST, SCOTT, SILVERMAN, ONE_ERROR)]),
    ],
)
