from bodiag.experiments.lessons import COURSE, PAPER, Claim, Higher, Lesson, Lower, Setting
from bodiag.experiments.lessons.measures import BEST, TEST_ACCURACY, best_after

NETWORKS = ("weights-iris", "weights-diabetes", "weights-sine")
QPSO, IMPROVED, PLAIN = (
    [Setting(label, generator, {"preset": "paper"}, network, trials=30 * 60) for network in NETWORKS]
    for label, generator in (("QPSO", "qpso"), ("Improved PSO", "pso"), ("Plain PSO", "pso-plain"))
)
EARLY = best_after(30 * 20, "loss at iteration 20")

LESSON = Lesson(
    "swarms",
    title="Swarms",
    question="Does the improved swarm win, and is that thanks to the improvement?",
    background=(
        "Thirty particles search a small network's weights for 60 iterations, and the loss is its mean squared error "
        "(MSE). Each is pulled towards its own best point and the swarm's. The improved swarm also restarts when it "
        "stagnates, with less inertia. The paper's rival, quantum-behaved PSO (QPSO), has no velocities: it draws each "
        "new position around those best points. The paper's equations are reconstructed here."
    ),
    look_for="Which line falls sooner, and which ends lower? Then put plain PSO in QPSO's place.",
    takeaway=(
        "Beating another method does not show that your change helped. The test for that is the same method without "
        "the change. Use several problems too: a ranking on one often turns over on the next."
    ),
    correction=(
        "The ranking depends on details that the paper leaves open. QPSO's steps shrink on a schedule, which here ends "
        "with the run; set iterations to 100 to stretch it to the paper's longest run."
    ),
    terms=("PSO",),
    controls=("particles", "iterations"),
    settings=[setting for trio in zip(QPSO, IMPROVED, PLAIN, strict=True) for setting in trio],
    claims=[
        Claim(
            "C17",
            PAPER,
            "The improved PSO converges faster than QPSO, and has a lower MSE at iteration 60.",
            [Lower(measure, *pair) for measure in (EARLY, BEST) for pair in zip(IMPROVED, QPSO, strict=True)],
        ),
        Claim(
            "C18",
            PAPER,
            "The improved PSO's networks classify better than QPSO's.",
            [Higher(TEST_ACCURACY, IMPROVED[0], QPSO[0])],
        ),
        Claim(
            "C20",
            COURSE,
            "The restarts help: the improved PSO beats plain PSO.",
            [Lower(BEST, *pair) for pair in zip(IMPROVED, PLAIN, strict=True)],
        ),
    ],
)
