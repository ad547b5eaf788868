"""Tables as people save them, and what is never guessed."""

import json
import re

import numpy as np
import pandas as pd
import pytest

import bodiag
from bodiag import InputError
from bodiag.formats import Ambiguous, choices, load_upload, read_table
from tests.formats.runs import contents

RNG = np.random.default_rng(0)
FRAME = pd.DataFrame(
    {
        "trial": range(12),
        "rate": RNG.random(12),
        "größe": [1000, 2500, None] * 4,
        "kind": ["süß", "a b", "mean", "None"] * 3,
        "loss": RNG.normal(size=12),
    }
)
CLEAN = FRAME.to_csv(index=False, lineterminator="\n")
HEADER, *ROWS = CLEAN.splitlines(keepends=True)
BODY = "".join(ROWS)
GERMAN = FRAME.to_csv(index=False, sep=";", decimal=",")


def read(text, **settings):
    return load_upload({"run.csv": text.encode()}, **settings)


def frame_of(**columns):
    return pd.DataFrame({"x": RNG.random(12), **columns})


SAME = {
    "byte-order mark": "\ufeff" + CLEAN,
    "CR CR LF": CLEAN.replace("\n", "\r\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces around cells": CLEAN.replace(",", " , "),
    "decimal commas": GERMAN,
    "thousands points": GERMAN.replace("1000,0", "1.000").replace("2500,0", "2.500"),
    "thousands commas": CLEAN.replace("1000.0", '"1,000"').replace("2500.0", '"2,500"'),
    "quoted decimal commas": FRAME.to_csv(index=False, decimal=","),
    "typographic minus": CLEAN.replace("-", "−"),
    "separate accents": CLEAN.replace("ü", "u\u0308", 1),
    "title": "My search, second try\n\nExported,2026\n" + CLEAN,
    "padded title": "My search;;;;\n;;;;\n" + GERMAN,
    "separator hint": "sep=;\n" + GERMAN,
    "units": HEADER + "-,1/s,(px),,\n" + BODY,
    "empty rows": HEADER + "\n,,,,\n".join(ROWS) + ",,,,\n \n",
    "repeated header": HEADER + "".join(ROWS[:5]) + HEADER + "".join(ROWS[5:]),
    "trailing separators": HEADER + BODY.replace("\n", ",\n"),
    "summary rows": CLEAN + "Mean,0.5,1750,,-9\nTotal,6,14000,,-99\n",
    "Markdown": "".join(f"| {line.strip().replace(',', ' | ')} |\n" for line in [HEADER, "---," * 4 + "---", *ROWS]),
    "index and sorted": FRAME.sort_values("loss").to_csv(),
    "named trials": HEADER + "".join(f"trial {row}" for row in reversed(ROWS)),
    "cut in a row": CLEAN + "12,0.51",
    "cut, then saved again": CLEAN + "12,0.51\n",
    "cut in the last cell": CLEAN + "12,0.5,1000.0,mean,-0.",
    "cut in a quote": CLEAN + '12,0.5,1000.0,"a\n b',
    "zeros after a crash": CLEAN + "\0" * 100,
}


@pytest.mark.parametrize("name", SAME)
def test_a_file_as_people_save_it_gives_the_clean_result(name):
    assert contents(read(SAME[name])) == contents(read(CLEAN))


def test_the_clean_file_is_read_exactly():
    run = read(CLEAN)
    assert run.values.tolist() == FRAME.loss.tolist()
    assert run.config(3) == {"rate": FRAME.rate[3], "größe": 1000, "kind": None}
    assert "größe" not in run.config(2)
    assert run.column("größe").integer


def test_a_character_cut_in_half_ends_the_file():
    assert len(load_upload({"run.csv": (CLEAN + "12,0.5,1000.0,sü").encode()[:-1]})) == 12


def test_short_rows_are_pointed_out():
    run = read("x,y,loss\n1,2,0.5\n3,0.4\n2,1,0.3\n")
    assert "fewer cells than the header (1)" in " ".join(run.reading)


def test_a_stray_quote_drops_no_rows():
    assert len(read('disk,loss\n3.5" floppy,0.5\nssd,0.4\nssd,0.3')) == 3


def test_letter_case_does_not_count():
    run = read("NUMBER,VALUE,PARAMS_LR,STATE\n1,0.5,0.1,Complete\n0,0.4,0.2,pruned\n", direction="minimize")
    assert (run.generator, run.parameters, run.states.tolist()) == ("optuna", ["LR"], ["pruned", "complete"])


def test_read_table_gives_typed_columns(tmp_path):
    (tmp_path / "data.csv").write_text(SAME["padded title"], encoding="utf-8")
    frame = read_table(tmp_path / "data.csv")
    assert frame.dtypes.map(lambda dtype: dtype.kind).tolist() == ["i", "f", "f", "O", "f"]
    assert frame.rate.tolist() == FRAME.rate.tolist()


def test_layer_sizes_are_not_numbers():
    assert read('layers,loss\n"64,32",0.5\n"64,128",0.25\n').column("layers").labels == ("64,32", "64,128")


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "empty"),
        (HEADER.encode(), "no rows"),
        (b"0.5,0.25\n0.1,0.3\n", "header row"),
        (b"just some words", "no rows"),
        (b"x,loss\n0,5,0,25\n", "more cells than the header"),
        (b"x,loss\n1,0.5\n2,about 0.3\n3,0.2\n", "row 2, loss is 'about 0.3'"),
        (b"trial,x,loss\n0,1,0.5\n,2,0.3\n2,3,0.2\n", "row 2, trial"),
        (b"x,loss,state\n1,0.5,ok\n2,0.3,fertig\n", "row 2, state is 'fertig'"),
        (b"\x80\x04\x95pickled", "pickle"),
        (b'{"name": "not a run"}', "no list of trials"),
        (b'{"trials": [{"x": 1, "loss"', "not valid JSON at line 1"),
    ],
)
def test_what_cannot_be_read_gets_a_message_that_names_the_cause(data, message):
    with pytest.raises(InputError, match=re.escape(message)):
        load_upload({"run.csv": data})


@pytest.mark.parametrize(
    ("name", "sign", "direction"),
    [
        ("loss", -1, "minimize"),
        ("Val RMSE", 1, "minimize"),
        ("bestValAccuracy", 1, "maximize"),
        ("f1_score", 1, "maximize"),
        ("neg_log_loss", -1, "maximize"),
        ("accuracy", -1, None),
        ("rmse", -1, None),
        ("1 - accuracy", 1, None),
        ("accuracy_gap", 1, None),
        ("error_reduction", 1, None),
        ("score", 1, None),
        ("value", 1, None),
    ],
)
def test_direction_comes_only_from_an_unmistakable_name(name, sign, direction):
    frame = frame_of(**{name: sign * np.linspace(1, 0.1, 12)})  # a clear trend, which must not count
    if direction:
        assert bodiag.load(frame).direction == direction
    else:
        with pytest.raises(Ambiguous, match=r"--minimize or --maximize.*direction=") as asked:
            bodiag.load(frame)
        assert (asked.value.setting, asked.value.candidates) == ("direction", ["minimize", "maximize"])


def test_two_results_need_an_objective_and_neither_is_a_parameter():
    frame = frame_of(loss_weight=RNG.random(12), val_loss=RNG.random(12), val_acc=RNG.random(12), seconds=1.5)
    with pytest.raises(Ambiguous, match=r"--objective.*val_loss, val_acc"):
        bodiag.load(frame)
    run = bodiag.load(frame, objective="Val Acc")
    assert (run.parameters, run.direction, run.notes["seconds"][0]) == (["x", "loss_weight"], "maximize", 1.5)
    assert {name: numbers.tolist() for name, numbers in run.metrics.items()} == {
        "val_loss": frame.val_loss.tolist(),
        "seconds": [1.5] * 12,
    }
    assert "Kept as metrics: val_loss." in " ".join(run.reading)


def test_what_was_inferred_can_be_overridden():
    frame = frame_of(loss=RNG.random(12), budget=[1, 3] * 6, size=RNG.random(12))
    assert bodiag.load(frame, parameters=["x"]).budgets is not None
    assert choices(frame)["objective"] == ["loss", "x", "size"]
    run = bodiag.load(frame, "maximize", "size", ["x", "budget"])
    assert (run.direction, run.objective, run.parameters, run.budgets) == ("maximize", "size", ["x", "budget"], None)
    with pytest.raises(Ambiguous, match=r"no parameter 'y'.*x, budget and size"):
        bodiag.load(frame, parameters=["y"])


def test_settings_with_the_names_of_results_are_parameters():
    frame = frame_of(loss=["hinge", "log"] * 6, objective="binary", cost=[1, 10, 100] * 4, error=RNG.random(12))
    run = bodiag.load(frame)
    assert (run.objective, run.parameters) == ("error", ["x", "loss", "objective", "cost"])


def test_a_rank_is_a_parameter_only_if_it_takes_a_few_values():
    frame = frame_of(loss=RNG.random(12), loss_std=RNG.random(12))
    assert bodiag.load(frame.assign(rank=[4, 8, 16] * 4)[["rank", *frame]]).parameters == ["rank", "x"]
    run = bodiag.load(frame.assign(rank=frame.loss.rank()))
    assert (run.parameters, run.values.tolist()) == (["x"], frame.loss.tolist())


@pytest.mark.parametrize(
    ("text", "tool"),
    [
        ("Number,State,Value,Param x,UserAttribute loss\n0,COMPLETE,0.5,1,9\n1,FAIL,,2,9\n", "optuna"),
        ("params,mean_test_score,std_test_score\n{'x': 1},0.5,0.1\n{'x': 2},,0.2\n", "sklearn"),
        (
            "result,trial_index,arm_name,x,trial_status,generator_model\n0.5,0,0_0,1,COMPLETED,Sobol\n,1,1_0,2,FAILED,GPEI",
            "ax",
        ),
    ],
)
def test_other_layouts_of_known_tools(text, tool):
    run = read(text, direction="maximize")
    assert (run.generator, run.config(0), run.values[0], run.failed.tolist()) == (tool, {"x": 1}, 0.5, [False, True])


def test_sorted_rows_have_an_order_only_if_something_records_it():
    ranked = FRAME.sort_values("loss")
    assert bodiag.load(ranked.drop(columns="trial")).values.tolist() == FRAME.loss.tolist()  # by its index
    bare = ranked.drop(columns="trial").reset_index(drop=True)
    for frame in (bare, bare.assign(Rang=range(1, 13)), bare.sort_values("rate", ignore_index=True)):
        assert read(frame.to_csv(), parameters=["rate", "kind"]).order == "unknown"


def test_a_counter_in_another_language_is_not_a_parameter():
    frame = FRAME.sort_values("loss").rename(columns={"trial": "Versuch", "loss": "Verlust"})
    run = read(frame.to_csv(index=False), objective="Verlust", direction="minimize")
    assert (run.parameters, run.values.tolist(), run.order) == (
        ["rate", "größe", "kind"],
        FRAME.loss.tolist(),
        "search",
    )


@pytest.mark.parametrize("layout", ["%Y-%m-%dT%H:%M:%SZ", "%d/%m/%Y %H:%M", "%m/%d/%Y %H:%M", "%d.%m.%Y %H:%M"])
def test_newest_first_is_turned_round(layout):
    dates = pd.date_range("2026-01-03", periods=12, freq="9D").strftime(layout)
    frame = FRAME.drop(columns="trial").assign(start_time=dates)[::-1]
    assert read(frame.to_csv(index=False)).values.tolist() == FRAME.loss.tolist()


def test_a_full_grid_is_a_grid_and_repeats_over_seeds_are_seeds():
    rows = [{"a": a, "b": b, "seed": seed, "loss": RNG.random()} for a in (1, 2, 4) for b in "xy" for seed in (0, 1)]
    run = bodiag.load(rows)
    assert (run.order, run.parameters, run.seeds.tolist()) == ("grid", ["a", "b"], [0, 1] * 6)
    assert bodiag.load(rows[::2][:-1]).order == "search"


def test_dicts_in_cells_are_parsed_and_never_run(tmp_path):
    marker = tmp_path / "ran"
    cells = [
        f"{{'lr': np.float64(0.1), 'net': {{'sizes': (8, 4)}}, 'model': open({str(marker)!r}, 'w')}}",
        "OrderedDict([('lr', -1e-05), ('model', None)])",
        "{'lr': 2, 'model': <function relu at 0x7f00>}",
    ]
    run = read(pd.DataFrame({"loss": [0.3, 0.1, 0.2], "params": cells}).to_csv(index=False))
    assert run.config(0) == {"lr": 0.1, "net.sizes": (8, 4), "model": f"open({str(marker)!r}, 'w')"}
    assert [run.config(1), run.config(2)] == [{"lr": -1e-5, "model": None}, {"lr": 2, "model": "<function relu>"}]
    assert not marker.exists()


@pytest.mark.parametrize("orient", ["records", "columns", "index", "split", "lines", "list", "wrapped"])
def test_json_tables(orient):
    frame = FRAME.drop(columns="kind")
    records = json.loads(frame.to_json(orient="records"))
    text = {
        "lines": "\n".join(map(json.dumps, records)),
        "list": json.dumps(pd.DataFrame(records).to_dict("list")),
        "wrapped": json.dumps({"about": "mine", "trials": records}, indent=1),
    }.get(orient) or frame.to_json(orient=orient)
    run = load_upload({"run.json": text.encode()})
    assert (run.parameters, run.config(2).keys()) == (["rate", "größe"], {"rate"})
    assert run.values == pytest.approx(FRAME.loss)


@pytest.mark.parametrize("flag", [bool, np.bool_, int, str])
def test_a_trial_that_broke_a_constraint_is_complete_but_cannot_be_the_best(flag):
    rows = [{"target": t, "params": {"x": t}, "constraint": -t, "allowed": flag(t < 0.9)} for t in (0.2, 1.0, 0.5)]
    run = bodiag.load(rows)
    assert (run.completed.all(), run.feasible.tolist(), run.metrics["constraint"][1]) == (True, [True, False, True], -1)
    assert bodiag.diagnose(run).to_dict()["best"]["value"] == 0.5


def test_a_flag_in_unknown_words_is_refused():
    with pytest.raises(InputError, match="row 1, feasible is 'WAHR'"):
        read("x,loss,feasible\n1,0.5,WAHR\n2,0.3,FALSCH\n")


def test_times_are_kept_only_where_they_are_times_beyond_doubt():
    frame = frame_of(end=RNG.random(12), loss=RNG.random(12))
    dates = pd.date_range("2026-01-01", periods=12, freq="D", tz="UTC")
    seconds = [date.timestamp() for date in dates]
    for cells in (dates, dates.strftime("%Y-%m-%d %H:%M"), seconds, 1000 * np.array(seconds)):
        run = bodiag.load(frame.assign(started=cells))
        assert (run.starts.tolist(), run.ends, run.parameters) == (seconds, None, ["x", "end"])
    assert bodiag.load(frame.assign(started=dates.strftime("%d/%m/%Y"))).starts is None


def test_a_table_of_two_studies_asks_which():
    frame = FRAME.assign(study=["a", "b"] * 6)
    assert choices(frame) == {"study": ["a", "b"]}
    assert bodiag.load(frame, study="b").values.tolist() == FRAME.loss[1::2].tolist()


def test_a_choice_typed_in_several_ways_is_one_choice(tmp_path):
    path = tmp_path / "typed.csv"
    path.write_text("trial,solver,grade,loss\n0,Adam,a,1\n1,adam,A,2\n2,,a,3\n3,SGD,a,4\n4,adam,a,5\n5,ADAM.,a,6\n")
    run = bodiag.load(path)
    assert [run.config(row).get("solver") for row in range(6)] == ["adam", "adam", None, "SGD", "adam", "adam"]
    assert set(run.column("grade").labels) == {"a", "A"}
