"""What the pages make of their addresses and the visitor's store, without a browser."""

import dataclasses

import numpy as np
import pytest
from streamlit.testing.v1 import AppTest

import bodiag
from bodiag import text
from bodiag.errors import InputError
from bodiag.experiments.demos.replay import record
from bodiag.experiments.lessons import glossary, measuring, registry
from bodiag.generators import options_of
from bodiag.ui import launch, visitor
from bodiag.ui.launch import APP, MAIN


def test_what_verify_found_stays_with_its_run():
    app = AppTest.from_file(MAIN, default_timeout=120).run()
    next(button for button in app.button if "Verify" in button.label).click().run()
    found = app.code[0].value
    app.selectbox[0].set_value("sound").run()
    next(button for button in app.button if "Verify" in button.label).click().run()
    app.selectbox[0].set_value("trapped").run()
    assert "classifier" in found
    assert app.code[0].value == found


def test_a_choice_of_none_is_not_shown_like_an_inactive_parameter(tmp_path, monkeypatch):
    space = bodiag.Space(bodiag.Choice("depth", [None, 3]), bodiag.Choice("leaf", [None, 1], when={"depth": 3}))
    run = bodiag.optimize(bodiag.Problem(space, len), "random", 20)
    run.save(tmp_path / "run.jsonl")
    monkeypatch.setattr(launch.LAUNCH, "paths", (tmp_path / "run.jsonl",))
    shown = AppTest.from_file(MAIN, default_timeout=120).run().dataframe[0].value
    assert shown["leaf"].fillna("").tolist() == [str(run.config(row).get("leaf", "")) for row in range(20)]


def test_a_lesson_is_measured_with_the_readers_options():
    lesson = registry.lesson("converging")
    own = lesson.settings[1].but("Mine", min_points_in_model=100)
    [result] = measuring.measure([lesson.changed([(lesson.settings[1], own)])], range(2), jobs=1)
    rule = result.claims[0].rules[-1]
    assert ("Mine" in rule.rule, rule.evidence) == (True, "0 of 2 seeds")


@pytest.mark.parametrize("name", registry.LESSONS)
def test_a_lessons_terms_and_controls_exist(name):
    lesson = registry.lesson(name)
    assert set(lesson.terms) <= glossary.TERMS.keys()
    assert set(lesson.controls) <= {option.name for s in lesson.settings for option in options_of(s.generator)}


def test_the_server_forgets_absent_visitors_for_room_and_never_present_ones(monkeypatch):
    monkeypatch.setattr(launch, "ALONE", dataclasses.replace(launch.ALONE, upload_mb=1))
    with visitor.connected("a") as first, visitor.connected("b") as second, visitor.connected("c") as third:
        first.groups[0].files["x"] = second.groups[0].files["x"] = bytes(8 * 2**20)
        with pytest.raises(InputError, match="You can keep 8 MB"):
            first.make_room(1)
        with pytest.raises(InputError, match="server holds"):
            third.make_room(1)
    first.left -= 60
    third.make_room(1)
    with visitor.connected("a") as first, visitor.connected("b") as second:
        assert (first.uploaded_bytes, second.uploaded_bytes) == (0, 8 * 2**20)


def test_a_swarms_replay_keeps_each_iteration_once():
    steps = record("sphere", "pso", 40, 0, {"particles": 10}).steps
    assert [step.particle for step in steps] == list(range(10)) * 4
    assert len({id(step.positions) for step in steps}) == 4


def test_trials_to_match_is_where_the_median_curves_cross():
    [part] = bodiag.compare("digits", ["pso"], seeds=12, trials=60, jobs=1).problems
    curves = {
        name: np.median([np.fmin.accumulate(bodiag.optimize("digits", name, 60, s).losses) for s in range(12)], axis=0)
        for name in ("pso", "random")
    }
    for name, curve in curves.items():
        crossed = np.flatnonzero(curve <= curves["random"][-1] + 1e-12)
        assert part.generator(name).trials_to_match == (crossed[0] + 1 if len(crossed) else None)


def test_close_numbers_and_long_names_stay_apart():
    assert [text.number(auc) for auc in (0.99997, 0.99999, 99.997)] == ["0.99997", "0.99999", "99.997"]
    assert text.apart([0.01111, 0.01114, None]) == ["0.01111", "0.01114", "none"]
    names = [f"resnet50_imagenet_sweep_{kind}_final_results_v2.csv" for kind in ("adam", "sgd", "lion")]
    for short, kind in zip(text.abridged(names, 28), ("adam", "sgd", "lion"), strict=True):
        assert kind in short
        assert len(short) <= 28


def open_page(name, **settings):
    app = AppTest.from_file(MAIN, default_timeout=120)
    app.query_params["run"] = "none"  # the first page then has nothing to draw
    app.run().switch_page(str(APP / "pages" / f"{name}.py"))
    app.query_params = settings
    assert not app.run().exception
    return app


def words(app):
    return " ".join(element.proto.body for element in app.get("html"))


@pytest.mark.parametrize("name", registry.LESSONS)
def test_a_bad_option_leaves_a_lesson_whole(name):
    app = open_page("lessons", lesson=name, **{"left-options": "nonsense=1", "right-options": "nonsense=1"})
    assert "There is no option" in words(app)
    assert len(app.get("plotly_chart")) >= 2
    assert "Takeaway" in [header.value for header in app.header]


def test_a_wrong_direction_of_uploaded_groups_can_be_undone():
    app = open_page("compare", of="Saved runs")
    for i, name in enumerate(("low", "high")):
        rows = [f"{seed},{x},{x * (seed + 2) % 7 + 10 * i + seed / 10}" for seed in range(5) for x in range(12)]
        app.file_uploader[i].upload(
            f"{name}.csv",
            "\n".join(["seed,trial,loss,x", *(f"{r},{k * 389 % 997 / 997}" for k, r in enumerate(rows))]).encode(),
        ).run()
    assert "low beats high" in words(app)
    next(radio for radio in app.radio if radio.label == "Direction").set_value("maximize").run()
    assert "high beats low" in words(app)


def test_a_table_of_results_is_asked_for_its_direction():
    app = open_page("diagnose", run="random")
    next(button for button in app.button if button.label == "Start a new run").click().run()
    next(menu for menu in app.selectbox if menu.label == "Problem").set_value("your table of results").run()
    rows = [f"{x},{y},{(x - 2) ** 2 + y + 0.5}" for x in range(5) for y in range(4)]
    box = next(box for box in app.file_uploader if box.label == "Table of results")
    box.upload("grid.csv", "\n".join(["x,y,score", *rows]).encode()).run()
    assert "--minimize" not in words(app)
    next(radio for radio in app.radio if radio.label == "Which is better?").set_value("maximize").run()
    next(button for button in app.button if button.label == "Start").click().run()
    assert "negated score" in words(app)


def test_check_keeps_a_bad_option_beside_its_field():
    app = open_page("check", generator="tpe", set=["n_samples=x", "min_points_in_model=9"])
    assert "n_samples must be" in words(app)
    assert next(menu for menu in app.selectbox if "min_points" in menu.label).value == "9"
