"""A column's role comes from its values, a row's from its numbers, and the user has the last word on both."""

import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import bodiag
from bodiag import InputError
from bodiag.cli import main
from bodiag.formats import Ambiguous, load_upload, preview, read_table
from tests.formats import dressing
from tests.formats.dressing import PARAMETERS, answered, search

RNG = np.random.default_rng(0)
CLEAN = search(RNG)


def csv(frame):
    return frame.to_csv(index=False).encode()


def read(frame, **settings):
    return load_upload({"log.csv": csv(frame)}, **settings)


def outcome(run):
    found = bodiag.diagnose(run).to_dict()
    return found["trials"], found["best"], found["parameters"], found["converges"]["answer"], found["correct"]["answer"]


@pytest.mark.parametrize("seed", range(12))
def test_dressing_never_changes_the_outcome_in_silence(seed):
    rng = np.random.default_rng(seed)
    frame = search(rng, converging=seed % 2)
    clean = outcome(read(frame))
    for _ in range(5):
        assert outcome(answered(dressing.dressed(frame, rng))[0]) == clean


@pytest.mark.parametrize("seed", range(10))
def test_clean_searches_open_with_no_question_on_either_side_of_the_loss(seed):
    frame = search(np.random.default_rng(seed), 25 + 15 * seed, converging=True)
    for names in (list(frame), ["trial", "loss", *PARAMETERS], [*PARAMETERS, "loss"]):
        assert read(frame[names]).parameters == PARAMETERS


@pytest.mark.parametrize("kind", dressing.EVIDENT)
def test_the_guess_leaves_out_a_column_that_its_values_give_away(kind):
    frame = CLEAN.copy()
    frame.insert(2, "Spalte", dressing.EVIDENT[kind](CLEAN, np.random.default_rng(1)))
    run, asked = answered(csv(frame))
    assert run.parameters == (asked["parameters"].suggested if asked else PARAMETERS) == PARAMETERS


def test_a_word_of_two_characters_is_not_taken_for_a_settings_symbol():
    assert (
        guessed(CLEAN.assign(順位=CLEAN.loss.rank())[["trial", "順位", *PARAMETERS, "loss"]].iloc[:50])[0] == PARAMETERS
    )


def test_a_question_gives_its_reason_and_a_flag_to_paste():
    frame = CLEAN.assign(Uhr=RNG.random(60).cumsum()).rename(columns={"rate": "step size"})
    with pytest.raises(Ambiguous, match=r"Uhr rises with the row.*Likely: --parameters 'step size,depth,solver'$"):
        read(frame)


@pytest.mark.parametrize("name", ["cost", "reward_shaping", "precision"])
def test_a_setting_named_like_a_result_is_not_the_objective(name):
    frame = CLEAN.rename(columns={"rate": name, "loss": "Güte"})
    run, asked = answered(csv(frame), objective="Güte", direction="minimize", parameters=[name, "depth", "solver"])
    assert (asked["objective"].suggested, run.parameters) == (["Güte"], [name, "depth", "solver"])


@pytest.mark.parametrize("other", ["cv", "val_loss", "Validierung"])
def test_a_test_score_is_not_the_objective_beside_a_validation_score(other):
    frame = CLEAN.rename(columns={"loss": other}).assign(test_loss=CLEAN.loss + RNG.normal(0, 0.01, 60))
    with pytest.raises(Ambiguous) as asked:
        read(frame)
    assert (asked.value.setting, asked.value.suggested) == ("objective", [other])


def test_a_budget_is_one_if_configurations_return_at_a_higher():
    rungs = pd.concat([CLEAN.nsmallest(n, "loss").assign(budget=b) for n, b in ((60, 1), (20, 3), (6, 9))])
    rungs = rungs.drop(columns="trial").sort_index(kind="stable")[[*PARAMETERS, "budget", "loss"]]
    assert set(read(rungs).budgets) == {1, 3, 9}
    run, asked = answered(csv(rungs.rename(columns={"budget": "Runden"})))
    assert (asked["parameters"].suggested, set(run.budgets)) == (PARAMETERS, {1, 3, 9})
    tuned = read(CLEAN.rename(columns={"depth": "budget"}), roles={"budget": "parameter"})
    assert (tuned.parameters, tuned.budgets) == (["rate", "budget", "solver"], None)


GRID = pd.DataFrame([{"a": a, "b": b} for a in (0.1, 0.3, 0.5, 0.7) for b in (8, 16, 32, 64, 128)])


def guessed(frame):
    """The parameters that are suggested, and the run once the suggestion is taken."""
    with pytest.raises(Ambiguous) as asked:
        read(frame)
    return asked.value.suggested, read(frame, parameters=asked.value.suggested)


@pytest.mark.parametrize("settings", [GRID, GRID.loc[np.repeat([0, 6, 13, 17], 10)]], ids=["grid", "repeats"])
def test_a_column_that_varies_beside_listed_settings_is_asked_about(settings):
    rng = np.random.default_rng(0)
    assert guessed(settings.assign(dv=rng.random(len(settings)), loss=rng.random(len(settings))))[0] == ["a", "b"]


def test_a_column_that_only_failed_trials_lack_is_asked_about():
    frame = CLEAN.assign(Dauer=np.random.default_rng(0).random(60))[["trial", "Dauer", *PARAMETERS, "loss"]]
    frame.loc[[4, 20, 33], ["Dauer", "loss"]] = np.nan
    assert guessed(frame)[0] == PARAMETERS


@pytest.mark.parametrize("outer", [True, False])
def test_a_grid_that_is_run_many_times_becomes_means(outer):
    passes = pd.DataFrame({"vez": range(1, 31)})
    frame = passes.merge(GRID, "cross") if outer else GRID.merge(passes, "cross")
    noisy = frame.assign(loss=frame.a + np.random.default_rng(0).random(600))
    suggested, run = guessed(noisy)
    assert (suggested, run.values.tolist()) == (
        ["a", "b"],
        pytest.approx(noisy.groupby(["a", "b"]).loss.mean().tolist()),
    )
    assert len(read(noisy.assign(loss=noisy.loss + (noisy.vez / 10 - 2) ** 2))) == 600  # as a tree's depth would


def test_a_grid_with_a_row_per_step_from_zero_becomes_curves():
    frame = GRID.merge(pd.DataFrame({"Runde": range(20)}), "cross")
    suggested, run = guessed(frame.assign(loss=frame.a + 1 / (1 + frame.Runde)))
    assert (suggested, len(run), run.curve(0)[19]) == (["a", "b"], 20, pytest.approx(0.15))


@pytest.mark.parametrize("name", ["iteration", "step"])
def test_a_search_that_returns_to_its_configurations_is_not_read_as_curves(name):
    frame = GRID.sample(80, replace=True, random_state=0)
    frame = frame.assign(**{name: range(80)}, loss=frame.a + np.random.default_rng(0).random(80) / 9)
    run = read(frame[[name, "a", "b", "loss"]])
    assert (run.parameters, run.values.tolist()) == (["a", "b"], frame.loss.tolist())


def test_a_sweep_from_one_upward_is_not_lost_as_a_counter():
    frame = pd.DataFrame({"k": range(1, 21), "weights": "uniform", "loss": (np.arange(20) - 7.5) ** 2})
    assert guessed(frame)[0] == ["k", "weights"]


def test_one_training_curve_is_not_a_search_in_silence():
    with pytest.raises(Ambiguous, match="steps of one training"):
        read(pd.DataFrame({"step": range(500, 10_000, 500), "loss": 1 / np.arange(1, 20)}))


def test_the_last_setting_after_a_leading_objective_is_not_lost_to_its_name():
    frame = CLEAN.assign(cost=np.random.default_rng(0).random(60))[["loss", *PARAMETERS, "cost"]]
    assert answered(csv(frame), parameters=[*PARAMETERS, "cost"])[1]["parameters"].suggested[-1] == "cost"


def test_a_trial_after_the_numbering_stopped_is_no_summary():
    changes = [{}, *({name: value} for name in "abc" for value in (1, 2, 8, 9)), {"solver": "sgd"}]
    frame = pd.DataFrame([{"a": 4, "b": 4, "c": 4, "solver": "adam", "act": "relu"} | change for change in changes])
    frame.insert(0, "Modell", [*range(13), None])
    suggested, run = guessed(frame.assign(loss=[*(np.array([3, 9, 1, 12, 5, 2, 11, 4, 13, 6, 10, 8, 7]) / 100), 0.07]))
    assert (suggested, len(run)) == (["a", "b", "c", "solver", "act"], 14)


def test_a_row_per_parameter_is_refused():
    frame = CLEAN[:4].melt(["trial", "loss"], ["rate", "depth"], "Feld", "Wert").sort_values("trial")
    with pytest.raises(InputError, match="a row for each Feld of a trial"):
        read(frame[["trial", "Feld", "Wert", "loss"]])


def test_a_printed_table_has_no_header_over_its_index():
    run = load_upload({"log.txt": CLEAN.drop(columns="trial").sort_values("loss").to_string().encode()})
    assert (run.parameters, run.values.tolist()) == (PARAMETERS, CLEAN.loss.tolist())


def test_rows_of_statistics_that_pandas_appended_are_no_trials():
    numbers = CLEAN[["rate", "depth", "loss"]]
    frame = pd.concat([numbers, numbers.agg(["mean", "std"])], ignore_index=True)
    assert len(load_upload({"log.csv": frame.to_csv().encode()})) == 60


def test_a_summary_that_is_out_of_date_in_one_column_is_no_trial():
    foot = pd.DataFrame({"trial": ["Streuung"], "rate": CLEAN.rate[1:].std() * 1.1, "loss": CLEAN.loss.std()})
    assert len(read(pd.concat([CLEAN.assign(trial=[f"exp-{n}" for n in range(60)]), foot]))) == 60


def test_a_last_trial_that_failed_or_ties_is_no_summary():
    grid = pd.DataFrame([{"a": a, "b": b, "loss": min(a * b, 12) / 10} for a in range(1, 5) for b in range(1, 6)])
    failed = pd.concat([CLEAN, pd.DataFrame({"trial": [60]})])
    for frame in (grid, grid.assign(loss=grid.loss.mask(grid.index == 19)), failed):
        assert len(read(frame)) == len(frame)


def test_short_coarse_tables_lose_no_trial_to_chance():
    for seed in range(150):
        rng = np.random.default_rng(seed)
        rows = rng.integers(6, 30)
        losses = np.where(rng.random(rows) < 0.1, np.nan, rng.uniform(0.1, 0.4, rows).round(rng.integers(1, 4)))
        frame = pd.DataFrame({f"p{j}": rng.integers(1, 10, rows) for j in range(1 + seed % 3)}).assign(loss=losses)
        assert len(bodiag.load(frame, parameters=list(frame)[:-1])) == rows


def test_a_named_trial_that_repeats_the_best_is_no_summary():
    frame = pd.concat([CLEAN, CLEAN.nsmallest(1, "loss")]).assign(trial=[f"{RNG.integers(2**40):x}" for _ in range(61)])
    assert len(read(frame)) == 61


def several(key, values, change):
    rows = CLEAN.loc[CLEAN.index.repeat(len(values))].reset_index(drop=True)
    rows.insert(4, key, np.tile(values, 60))
    return rows.assign(loss=rows.loss + np.resize(change, len(rows)))


@pytest.mark.parametrize("key", ["epoch", "Epoche"])
@pytest.mark.parametrize("number", ["trial", "Versuch", None])
def test_a_row_per_epoch_becomes_curves(key, number):
    frame = several(key, [1, 2, 3], [0.5, 0.25, 0])
    run, _ = answered(csv(frame.rename(columns={"trial": number}) if number else frame.drop(columns="trial")))
    assert (run.parameters, run.values.tolist()) == (PARAMETERS, pytest.approx(CLEAN.loss.tolist()))
    assert run.curve(7) == pytest.approx({1: CLEAN.loss[7] + 0.5, 2: CLEAN.loss[7] + 0.25, 3: CLEAN.loss[7]})


@pytest.mark.parametrize("dropped", [[], ["trial"], ["pli"], ["trial", "pli"]])
def test_a_row_per_fold_or_repeat_becomes_a_mean(dropped):
    frame = several("pli", [0, 1, 2], [0.02, -0.05, 0.03]).drop(columns=dropped)
    run, _ = answered(csv(frame))
    assert (run.parameters, run.values.tolist()) == (PARAMETERS, pytest.approx(CLEAN.loss.tolist()))
    assert run.metrics["fold1"] == pytest.approx(CLEAN.loss - 0.05)


@pytest.mark.parametrize("number", [{"trial": "essai"}, {}])
def test_a_list_of_configurations_that_is_run_again_becomes_means(number):
    frame = pd.concat(
        [CLEAN.assign(g=g, loss=CLEAN.loss + shift) for g, shift in ((11, 0.01), (22, -0.02), (33, 0.01))]
    )
    run, _ = answered(csv(frame.rename(columns=number) if number else frame.drop(columns="trial")))
    assert run.values.tolist() == pytest.approx(CLEAN.loss.tolist())


def test_a_counter_gives_the_order_beside_a_ranking_and_from_any_start():
    ranked = CLEAN.rename(columns={"trial": "essai"}).sort_values("loss")
    for frame in (ranked.assign(essai=ranked.essai + 101), ranked.assign(Platz=range(1, 61))[["Platz", *ranked]]):
        assert answered(csv(frame))[0].values.tolist() == CLEAN.loss.tolist()


def test_a_setting_that_takes_each_whole_number_once_is_not_the_counter():
    frame = CLEAN.rename(columns={"trial": "essai"}).assign(depth=np.random.default_rng(0).permutation(60) + 1)
    assert (read(frame).parameters, read(frame).values.tolist()) == (PARAMETERS, CLEAN.loss.tolist())


def test_spaces_around_a_choice_do_not_count_in_records_either():
    records = CLEAN.assign(solver=[f"{CLEAN.solver[0]} ", *CLEAN.solver[1:]]).to_dict("records")
    assert sorted(bodiag.load(records).column("solver").labels) == ["adam", "lion", "sgd"]


@pytest.mark.parametrize("name", ["time", "seed", "value", "id", "score", "epoch", "metric"])
def test_a_tuned_column_is_not_lost_to_its_name(name):
    run, _ = answered(csv(CLEAN.rename(columns={"rate": name})), parameters=[name, "depth", "solver"])
    assert (run.parameters, run.objective) == ([name, "depth", "solver"], "loss")


@pytest.mark.parametrize("dropped", [["trial"], ["trial", "seed"]])
def test_repeats_of_drawn_settings_open_with_no_question(dropped):
    assert read(several("seed", [0, 1, 2], [0.02, -0.05, 0.03]).drop(columns=dropped)).parameters == PARAMETERS


def test_a_trial_that_lacks_folds_cannot_win_on_the_easy_one():
    frame = several("fold", [0, 1, 2], [-1, 0.5, 0.5]).drop(index=[178, 179])
    run = read(frame)
    assert (run.states[-1], bodiag.diagnose(run).best.value) == ("pruned", pytest.approx(CLEAN.loss[:59].min()))


@pytest.mark.parametrize(("key", "labels"), [("metric", ["rmse", "r2"]), ("Maß", ["Fehler", "Güte"])])
def test_a_row_per_metric_becomes_columns(key, labels):
    frame = several(key, labels, [0, 5]).rename(columns={"loss": "value"})
    run, _ = answered(csv(frame), objective=labels[0], direction="minimize")
    assert (run.parameters, run.values.tolist()) == (PARAMETERS, CLEAN.loss.tolist())
    assert run.metrics[labels[1]] == pytest.approx(CLEAN.loss + 5)


def test_rows_for_training_and_validation_are_not_averaged():
    run, asked = answered(csv(several("split", ["train", "val"], [-1, 0])), objective="val loss")
    assert (asked["objective"].suggested, run.values.tolist()) == (["val loss"], CLEAN.loss.tolist())


@pytest.mark.parametrize(("key", "number"), [("seed", "trial"), ("Lauf", "Nr"), ("seed", None)])
def test_several_searches_in_one_file_are_studies(key, number):
    frame = pd.concat([search(np.random.default_rng(seed)).assign(**{key: seed}) for seed in (0, 1, 2)])
    frame = frame.rename(columns={"trial": number}) if number else frame.drop(columns="trial")
    run, asked = answered(csv(frame), study="0")
    assert (asked["study"].candidates[2], run.values.tolist()) == (f"{key}=2", CLEAN.loss.tolist())
    assert len(read(frame, roles={key: "ignored"}, parameters=PARAMETERS)) == 180


def test_generations_are_noted_and_give_the_order():
    run = read(CLEAN.drop(columns="trial").assign(gen=CLEAN.trial // 6)[::-1])
    assert (run.values.tolist(), run.notes["iteration"].tolist()) == (CLEAN.loss.tolist(), (CLEAN.trial // 6).tolist())


def test_rows_that_were_sorted_and_then_added_to_have_no_order():
    frame = pd.concat([CLEAN[:40].sort_values("loss"), CLEAN[40:]])
    assert read(frame.drop(columns="trial")).order == "unknown"
    assert read(frame).values.tolist() == CLEAN.loss.tolist()


@pytest.mark.parametrize("header", ["trial", "name", "Versuch"])
def test_trials_keep_their_names(header):
    frame = CLEAN.assign(trial=[f"exp-{n + 50}" for n in range(60)]).rename(columns={"trial": header})
    run = read(frame.sort_values("loss"))
    assert (run.names[6], run.numbers[6], run.values.tolist()) == ("exp-56", 56, CLEAN.loss.tolist())
    assert bodiag.load(run.to_frame(details=True)).names == run.names


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["0.5", "(0.2)", "0.25-", "NA"], [0.5, -0.2, -0.25, np.nan]),
        (["$1,200.50", "-$3", "($4.00)", "NULL"], [1200.5, -3, -4, np.nan]),
        (["2,840", "914", "1,152", "?"], [2840, 914, 1152, np.nan]),
        (["0.5", "25%", "0.75", "0"], [0.5, 0.25, 0.75, 0]),
    ],
)
def test_spellings_of_numbers(cells, values):
    run = read(CLEAN[:4].assign(train_loss=cells), objective="loss")
    assert run.metrics["train_loss"].tolist() == pytest.approx(values, nan_ok=True)


@pytest.mark.parametrize("name", ["loss", "rate"])
def test_one_cell_without_its_percent_sign_is_refused_by_row(name):
    with pytest.raises(InputError, match=f"row 3, {name} is '14'"):
        read(CLEAN[:4].assign(**{name: ["12%", "13.5%", "14", "11%"]}))


@pytest.mark.parametrize(
    ("encoding", "word"),
    [("utf-16", "größe"), ("cp1252", "größe"), ("cp1252", "tamaño"), ("cp1251", "глубина"), ("cp932", "木の深さ")],
)
def test_other_encodings(encoding, word):
    text = CLEAN.rename(columns={"depth": word}).to_csv(index=False)
    assert load_upload({"log.csv": text.encode(encoding)}).parameters == ["rate", word, "solver"]


def test_parquet_keeps_the_order_that_its_index_remembers(tmp_path):
    CLEAN.drop(columns="trial").sort_values("loss").to_parquet(path := tmp_path / "log")
    assert bodiag.load(path).values.tolist() == CLEAN.loss.tolist()
    assert len(read_table(path)) == 60
    with pytest.raises(InputError, match="Parquet file that is damaged"):
        load_upload({"log.parquet": path.read_bytes()[:-20]})


@pytest.mark.parametrize(
    "document",
    [
        {"name": "app", "version": "1.0", "scripts": {"test": "jest"}},
        {"model": {"depth": 3, "width": 8}, "train": {"lr": 0.1, "epochs": 5}},
        {"best_loss": 0.1, "points": [[n, n] for n in range(14)], "seed": 3},
        [{"name": "a", "url": "b"}, {"name": "c", "url": "d"}],
    ],
)
def test_an_unknown_json_document_is_refused_as_such(document):
    with pytest.raises(InputError, match="no format that bodiag knows"):
        load_upload({"a.json": json.dumps(document).encode()})


def test_any_role_can_be_given_in_the_library_and_the_command(tmp_path):
    frame = CLEAN.assign(a=RNG.random(60), b=[1, 3] * 30, c=CLEAN.depth - 2000, d=RNG.random(60))
    roles = {"A": "maximize", "loss": "minimize", "b": "budget", "c": "constraint", "d": "seconds", "solver": "ignored"}
    run = read(frame, roles=roles)
    assert (run.objectives, run.other_objectives, run.parameters) == (["loss", "a"], {"a": "maximize"}, PARAMETERS[:2])
    assert (run.budgets[1], run.feasible.tolist(), run.metrics["seconds"][0]) == (
        3,
        (frame.c <= 0).tolist(),
        frame.d[0],
    )
    frame.to_csv(path := tmp_path / "log.csv", index=False)
    done = CliRunner().invoke(main, ["diagnose", str(path), "--json", *(f"--role={n}={r}" for n, r in roles.items())])
    assert json.loads(done.stdout)["parameters"] == PARAMETERS[:2]
    for wrong, message in (({"rate": "metrik"}, "Did you mean 'metric'"), ({"rat": "metric"}, "no column 'rat'")):
        with pytest.raises(InputError, match=message):
            read(frame, roles=wrong)


def test_a_saved_runs_columns_can_change_roles_too():
    run = read(CLEAN.assign(val_acc=1 - CLEAN.loss), objective="loss")
    other = bodiag.load(run, roles={"val_acc": "objective", "depth": "metric"})
    assert (other.objectives, other.direction, other.parameters) == (["val_acc"], "maximize", ["rate", "solver"])
    assert set(other.metrics) == {"loss", "depth"}


def test_one_of_several_objectives_is_never_taken_for_the_only_one():
    frame = search(RNG, converging=True).rename(columns={"trial": "number", "loss": "values_0"})
    frame = frame.rename(columns={name: f"params_{name}" for name in PARAMETERS}).assign(values_1=RNG.random(60))
    alone = read(frame, objective="values_0", direction="maximize")
    assert (alone.several_objectives, bodiag.diagnose(alone).correct.answer) == (True, "undecided")
    both = read(frame, roles={"values_0": "minimize", "values_1": "maximize"})
    assert (both.objectives, both.other_objectives) == (["values_0", "values_1"], {"values_1": "maximize"})


def test_a_preview_lists_the_columns_even_if_the_file_cannot_be_read():
    run, error, _, columns, _ = preview({"log.csv": csv(CLEAN.assign(loss=[*CLEAN.loss[:59], ">500"]))})
    assert (run, "row 60, loss is '>500'" in str(error)) == (None, True)
    assert [column.role for column in columns] == ["number", *["parameter"] * 3, "objective"]
    assert columns[0].examples == "0, 1, 2"


@pytest.mark.parametrize("generator", ["random", "tpe"])
@pytest.mark.parametrize("name", ["cost", "learning_rate"])
def test_a_swept_setting_that_decides_the_loss_is_a_parameter(generator, name):
    space = bodiag.Space(bodiag.Float(name, 1e-4, 1e4, log=True), bodiag.Int("degree", 2, 5))
    problem = bodiag.Problem(space, lambda config: 1 / (1 + config[name] ** 0.3) + config["degree"] / 20)
    run = bodiag.load(bodiag.optimize(problem, generator, 60, 0).to_frame().drop(columns=["state", "phase"]))
    assert (run.objective, list(run.parameters)) == ("loss", [name, "degree"])
