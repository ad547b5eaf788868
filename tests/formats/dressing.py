"""Clean searches, and what people add to them: other columns, footers, spellings, and several rows for a trial."""

import numpy as np
import pandas as pd

from bodiag.formats import Ambiguous, load_upload

PARAMETERS = ["rate", "depth", "solver"]
WORDS = ["Wert", "tiempo", "durée", "measurement b", "q7", "очки", "時間", "aux", "kolumna"]  # bodiag knows none


def search(rng, trials=60, converging=False):
    """A trial's number, three parameters and a noisy loss. A converging search closes in on the optimum."""
    spread = np.clip(1.6 - np.arange(trials) / 25, 0.12, 1) if converging else np.ones(trials)
    x, y = (centre + spread * (rng.random(trials) - centre) for centre in (0.55, 0.3))
    solver = np.where(rng.random(trials) < spread, rng.choice(["adam", "sgd", "lion"], trials), "adam")
    loss = 0.1 + (x - 0.55) ** 2 + 0.6 * (y - 0.3) ** 2 + 0.08 * (solver != "adam") + rng.normal(0, 0.004, trials)
    parameters = {"rate": np.round(10 ** (4 * x - 5), 8), "depth": (40 * y + 1).astype(int) * 100, "solver": solver}
    return pd.DataFrame({"trial": range(trials), **parameters, "loss": loss.round(5)})


#: Columns that their values give away wherever they stand.
EVIDENT = {
    "clock": lambda f, rng: rng.uniform(1, 6, len(f)).cumsum().round(1),
    "countdown": lambda f, rng: (999 - rng.uniform(1, 6, len(f)).cumsum()).round(1),
    "seed": lambda f, rng: f.trial + 42,
    "random seed": lambda f, rng: rng.integers(2**31, size=len(f)),
    "record": lambda f, rng: f.loss.cummin(),
    "record flag": lambda f, rng: (
        np.where(f.loss == f.loss.cummin(), "ja", "nein") if (f.loss == f.loss.cummin()).sum() > 3 else f.loss.cummin()
    ),
    "rank": lambda f, rng: f.loss.rank(method="first").astype(int),
    "twin": lambda f, rng: (1 - f.loss + rng.normal(0, 0.002, len(f))).round(4),
    "size": lambda f, rng: (f.depth * rng.normal(3, 0.15, len(f))).round(1),
    "gap": lambda f, rng: f.loss - f.loss.cummin(),
    "worker": lambda f, rng: f.trial % 4,
    "evaluations": lambda f, rng: f.trial // 5 * 5 + 5,
    "with a unit": lambda f, rng: [f"{seconds:.0f}s" for seconds in rng.uniform(20, 90, len(f))],
    "round": lambda f, rng: f.trial // 6,
    "date": lambda f, rng: pd.date_range("2026-03-02", periods=len(f), freq="7min").strftime("%Y-%m-%d %H:%M"),
    "path": lambda f, rng: [f"runs/{rng.integers(2**40):x}.pt" for _ in f.index],
}
#: Columns that only their place, beyond the objective, gives away.
TRAILING = {
    "duration": lambda f, rng: rng.lognormal(3, 0.4, len(f)).round(1),
    "last epoch": lambda f, rng: rng.integers(5, 12, len(f)),
    "remark": lambda f, rng: rng.choice(["gut", "", "", "nochmal"], len(f)),
}


def with_columns(frame, rng):
    """Up to three more columns."""
    dressed, kinds = frame.copy(), EVIDENT | TRAILING
    for name, kind in zip(
        rng.permutation(WORDS), rng.choice(list(kinds), rng.integers(4), replace=False), strict=False
    ):
        place = rng.integers(1, dressed.shape[1] + 1) if kind in EVIDENT else dressed.shape[1]
        dressed.insert(int(place), name, kinds[kind](frame, rng))
    return dressed


def with_footer(frame, rng):
    """Up to three rows of statistics, each with a label or without, of all the numbers or just the loss."""
    numbers, rows = frame.drop(columns="trial").select_dtypes("number"), []
    for statistic in rng.choice(["sum", "mean", "std", "min", "max", "median"], rng.integers(4), replace=False):
        cells = (numbers if rng.random() < 0.5 else numbers[["loss"]]).agg(statistic).round(5).to_dict()
        rows.append(cells | ({"trial": rng.choice(["Σ", "Mittel:", "итог"])} if rng.random() < 0.6 else {}))
    return pd.DataFrame([*frame.to_dict("records"), *rows], columns=frame.columns, dtype=object)


def saved(frame, rng):
    """The bytes of `frame`, in some spelling, separator and encoding."""
    frame, comma = frame.astype(object), rng.random() < 0.3

    def spelled(cell, pattern):
        return cell if isinstance(cell, str) or cell != cell else pattern.format(cell)

    frame["depth"] = frame.depth.map(lambda cell: spelled(cell, "{:,}") if cell == cell and cell % 1 == 0 else cell)
    if rng.random() < 0.3:
        frame["loss"] = frame.loss.map(lambda cell: spelled(cell, "€{}"))
    if comma:
        swapped = str.maketrans(",.", ".,")
        frame = frame.map(lambda cell: cell if cell != cell or "/" in str(cell) else str(cell).translate(swapped))
    text = frame.to_csv(index=False, sep=";" if comma else rng.choice([",", "\t"]), na_rep=rng.choice(["", "NA", "?"]))
    return (text if rng.random() < 0.7 else text.rstrip("\n")).encode(rng.choice(["utf-8", "utf-8-sig", "utf-16"]))


def dressed(frame, rng):
    """`frame` as a file with all of that, perhaps newest first or sorted by its loss."""
    frame = with_columns(frame, rng)
    frame = [frame, frame, frame[::-1], frame.sort_values("loss")][rng.integers(4)]
    return saved(with_footer(frame, rng), rng)


def answered(data, **right):
    """The run in `data`, and the questions that were put on the way. Each gets its answer from `right`."""
    right, asked = {"objective": "loss", "parameters": PARAMETERS} | right, {}
    while True:
        try:
            return load_upload({"log.csv": data}, **{setting: right[setting] for setting in asked}), asked
        except Ambiguous as question:
            if question.setting in asked:
                raise
            asked[question.setting] = question
