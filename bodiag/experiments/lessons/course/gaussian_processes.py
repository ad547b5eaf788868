from bodiag.experiments.lessons import COURSE, Claim, Higher, Lesson, Setting
from bodiag.experiments.lessons.measures import BEST

FITTED = Setting("Everything fitted", "gp", problem="rosenbrock", trials=40)
RAW = FITTED.but("Raw loss", loss_transformer=None)
SHORT = FITTED.but("Length scale too short", length_scale=0.02)
NOISY = FITTED.but("Noise taken to be large", noise=1.0)

LESSON = Lesson(
    "gaussian-processes",
    title="How a Gaussian process goes wrong",
    question="A Gaussian process states how sure it is. What if its assumptions are false?",
    background=(
        "The process assumes that the loss varies about as much everywhere, that trials within a length scale of each "
        "other score alike, and that whatever is left over is noise. “rosenbrock” has a narrow valley between walls "
        "that are thousands of times higher. One setting fits the length scales, the noise and a logarithm of the "
        "loss to its trials. Each of the others gets one of the three wrong."
    ),
    look_for="Does the best loss go on falling after the warm-up, or do the trials stay at one height?",
    takeaway=(
        "On the raw loss, the walls set the scale and the whole valley looks flat. With too short a length scale, a "
        "trial says nothing about its surroundings. With too much noise, real differences are explained away. The "
        "process gives no warning of any of these, so fit all three, and look inside at how well it ranks new trials."
    ),
    terms=("Gaussian process", "Surrogate", "Acquisition"),
    controls=("loss_transformer", "length_scale", "noise"),
    settings=[RAW, FITTED, SHORT, NOISY],
    claims=[
        Claim("C23", COURSE, "A few huge losses blind a Gaussian process to the rest.", [Higher(BEST, RAW, FITTED)]),
        Claim(
            "C24",
            COURSE,
            "A Gaussian process searches worse with a wrong length scale or noise than with fitted ones.",
            [Higher(BEST, SHORT, FITTED), Higher(BEST, NOISY, FITTED)],
        ),
    ],
)
