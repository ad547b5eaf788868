from bodiag.experiments.lessons import POST, Claim, Higher, Lesson, Setting
from bodiag.experiments.lessons.measures import BEST
from bodiag.experiments.lessons.settings import RANDOM, UNSCALED

TRAPPED = UNSCALED.but("Faulty SMAC")

LESSON = Lesson(
    "converging-wrongly",
    title="Converging wrongly",
    question="Can a search that converges do worse than guessing?",
    background=(
        "This SMAC is a real home-made one, from a post on the pitfalls that its author met. It draws 20 trials at "
        "random, then lets a forest of extra trees choose each of the rest. It has one flaw, which the next lesson "
        "finds. It never crashes, and its trials gather just as they should."
    ),
    look_for="Which colour takes over after the warm-up, and how low do those dots lie beside the other colours?",
    takeaway=(
        "Converging and converging correctly are two questions. A search that settles in the wrong place spends the "
        "rest of its budget where nothing can be gained, and is left with what its warm-up found, while random search "
        "keeps drawing fresh chances. Only the evidence of where it settled tells the two kinds of convergence apart."
    ),
    terms=("SMAC", "Surrogate", "Branch"),
    controls=("loss_transformer",),
    settings=[TRAPPED, RANDOM, Setting("Sound SMAC", "smac")],
    claims=[Claim("C1", POST, "Converging wrongly is worse than random search.", [Higher(BEST, TRAPPED, RANDOM)])],
)
