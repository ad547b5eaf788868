from bodiag.experiments.lessons import POST, Claim, Higher, Lesson, Lower
from bodiag.experiments.lessons.measures import BEST, ENDS_WRONG, TOP_TRIALS
from bodiag.experiments.lessons.settings import LATER_TPE, SCALED

TPE, ET = LATER_TPE.but("TPE"), SCALED.but("ET")
TPE_TS, ET_TS = (plain.but(f"{plain.label} with TS", thompson_sampling=True) for plain in (TPE, ET))

LESSON = Lesson(
    "escaping",
    title="Escaping with TS",
    question="Does a dose of chance free a search that is stuck?",
    background=(
        "The post's Thompson sampling (TS) is a gate, and no draw from a surrogate's posterior. About one trial in "
        "five, it sets the usual candidates aside and takes the best of 64 draws from the good trials' density. It "
        "fires more often while that pays, and whenever the four best candidates have all been tried."
    ),
    look_for="Find a seed where the plain search ends on a wrong colour. Does the gate get it out?",
    takeaway=(
        "Where the chance is drawn from decides what it can do. Draws near the good trials refine the region that the "
        "search is already in. To escape, some trials must go where the model expects little."
    ),
    terms=("TPE", "Surrogate", "ET and RF"),
    controls=("thompson_sampling",),
    settings=[TPE, TPE_TS, ET, ET_TS],
    claims=[
        Claim(
            "C15",
            POST,
            "TS lets TPE escape local optima.",
            [Lower(ENDS_WRONG, TPE_TS, TPE), Lower(BEST, TPE_TS, TPE)],
        ),
        Claim("C16", POST, "ET with TS finds more top trials than ET.", [Higher(TOP_TRIALS, ET_TS, ET)]),
    ],
)
