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
    look_for="Compare how varied the late dots are. Then set one side to 5 candidates.",
    takeaway=(
        "More candidates help only until the model's favourite spot is nearly always among them. Past that point the "
        "count changes little, so the post's claim, which sets 500 against 5,000, need not show in a test. The dial "
        "works at its low end: compare the rows for 5 and 50 candidates. With one, this is random search."
    ),
    terms=("TPE",),
    controls=("n_samples",),
    settings=[FEW, MANY, FIRST_TPE.but("50 candidates", n_samples=50), FIRST_TPE.but("5 candidates", n_samples=5)],
    claims=[Claim("C10", POST, "The candidate count affects concentration.", [Differs(SPREAD, FEW, MANY)])],
)
