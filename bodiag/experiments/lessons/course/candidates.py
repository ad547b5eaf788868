from bodiag.experiments.lessons import POST, Claim, Differs, Lesson
from bodiag.experiments.lessons.measures import SPREAD
from bodiag.experiments.lessons.settings import FIRST_TPE

FEW, MANY = FIRST_TPE.but("500 candidates", n_samples=500), FIRST_TPE.but("5,000 candidates")

LESSON = Lesson(
    "candidates",
    title="Candidates",
    question="Is it better to score more candidates for each trial?",
    background=(
        "The optimiser does not maximise its score exactly. It draws random candidates and evaluates the best-scoring "
        "one that it has not tried. The spread is the mean distance between the last 30 trials, from 0 to 1."
    ),
    look_for="Compare how varied the late dots are. Then try 5 candidates, which is nearly random search.",
    takeaway=(
        "The candidate count sets how far the model is trusted. With one candidate this is random search; with very "
        "many, every trial goes to the model's favourite spot, right or wrong. It is a dial for exploration, and not "
        "only for speed."
    ),
    settings=[FEW, MANY, FIRST_TPE.but("50 candidates", n_samples=50), FIRST_TPE.but("5 candidates", n_samples=5)],
    claims=[Claim("C10", POST, "The candidate count affects concentration.", [Differs(SPREAD, FEW, MANY)])],
)
