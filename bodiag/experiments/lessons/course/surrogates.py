from bodiag.experiments.lessons import POST, Claim, Lesson, Lower
from bodiag.experiments.lessons.measures import BEST
from bodiag.experiments.lessons.settings import SCALED

ET, RF = SCALED.but("Extra trees"), SCALED.but("Random forest", surrogate="RF")
WIDE_ET, WIDE_RF = (setting.on("weights-diabetes", trials=50) for setting in (ET, RF))

LESSON = Lesson(
    "surrogates",
    title="Surrogates",
    question="Which forest should predict the loss: extra trees or a random forest?",
    background=(
        "A random forest (RF) searches for the best threshold at each split, and extra trees (ET) draw it at random. "
        "ET's predictions are smoother, and its trees disagree more between trials. Digits has more trials than "
        "parameters; weights-diabetes has 61 parameters and gets 50 trials."
    ),
    look_for="Change the seed a few times. Is the gap between the two larger than the gap between two seeds?",
    takeaway=(
        "A surrogate is there to rank candidates and to say where it is unsure; how well it fits matters less. Before "
        "you credit one with a win, hold the difference against the spread over seeds."
    ),
    correction=(
        "The post says that RF subsamples rows and columns, and ET only rows. In scikit-optimize both use all columns; "
        "RF bootstraps rows and ET does not, randomising thresholds instead. The post also has SMAC's forest use all "
        "rows, but SMAC3 bootstraps them. Here, as in the post's own code, both forests bootstrap."
    ),
    terms=("Surrogate", "ET and RF"),
    controls=("surrogate", "n_trees"),
    settings=[RF, ET, WIDE_RF, WIDE_ET],
    claims=[
        Claim(
            "C2",
            POST,
            "RF beats ET when features outnumber samples; otherwise ET wins.",
            [Lower(BEST, WIDE_RF, WIDE_ET), Lower(BEST, ET, RF)],
        )
    ],
)
