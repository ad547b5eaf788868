"""The dashboard keeps what a visitor gave it, and shows what they asked for; in Chromium."""

import importlib.util
import io
import re
import zipfile

import optuna
import pytest
from playwright.sync_api import expect

import bodiag
from bodiag.formats import to_csv
from tests.browsing import TOKEN, box, choose, classroom, enter, go, query, settle, unfold, visit

OWN = """
import random, time
class Own:
    def __init__(self, space, seed): self.space, self.random = space, random.Random(seed)
    def ask(self):
        time.sleep({pause})
        with open("asks.txt", "a") as file: file.write(".")
        return {{p.name: {value} for p in self.space}}
    def tell(self, config, loss): pass
"""
ANYWHERE = "self.random.uniform(p.low, p.high)"


def file(name, data):
    return {"name": name, "mimeType": "text/plain", "buffer": data.encode() if isinstance(data, str) else data}


def drop(page, files, nth=0):
    page.locator("input[type=file]").nth(nth).set_input_files(files)
    settle(page)


def back(page):
    page.go_back()
    settle(page)


def click(page, name):
    page.get_by_role("button", name=name).last.click()
    settle(page)


def heading(page, name):
    return page.get_by_role("heading", name=name)


def test_back_and_the_menu_return_to_a_page_as_it_was_left(page, server):
    visit(page, f"{server}/swarm?problem=rastrigin&seeds=2")
    expect(page.locator(".bd-note").first).to_contain_text("2 seeds cannot show it best")
    go(page, "Your run", "Diagnose")
    assert query(page) == {"run": ["trapped"]}
    choose(page, "Run", "Sample: random search")
    back(page)
    expect(heading(page, "smac on digits")).to_be_visible()
    back(page)
    expect(box(page, "Seeds")).to_have_value("2")
    go(page, "Learning", "Lessons")
    expect(heading(page, "The best loss keeps falling")).to_be_visible()
    click(page, "Next: Converging wrongly")
    back(page)
    expect(heading(page, "The best loss keeps falling")).to_be_visible()
    go(page, "Learning", "Swarms")
    expect(box(page, "Seeds")).to_have_value("2")
    assert query(page) == {"problem": ["rastrigin"], "seeds": ["2"]}


def test_playing_is_one_step_of_history_and_a_swarm_shows_its_trial(page, server):
    visit(page, f"{server}/inside?run=swarm&step=20&particle=2")
    expect(page.get_by_text(re.compile(r"Trial \d+: \w+ "))).to_be_visible()
    before = page.evaluate("history.length")
    page.get_by_role("button", name="Play", exact=True).click()
    page.wait_for_url("**step=24*")  # the last
    assert page.evaluate("history.length") == before + 1
    settle(page)
    back(page)
    expect(heading(page, "The swarm in iteration 20")).to_be_visible()


def test_uploads_and_a_typed_optimum_outlive_a_reload_for_their_visitor_alone(page, browser, server):
    run = bodiag.optimize("sphere", "tpe", 40)
    table = to_csv(run.to_frame())
    visit(page, server)
    drop(page, file("mine-0.csv", table))
    page.wait_for_url("**run=mine-0.csv")
    visit(page, link := f"{server}/?run=mine-0.csv")
    expect(page.get_by_text("There is no Verify button")).to_be_visible()
    unfold(page, "Read it differently")
    enter(page, "Best possible value, if known", "-7")
    visit(page, link)
    for button in ("Trials as CSV", "Run as JSON Lines"):
        with page.expect_download() as saved:
            page.get_by_role("button", name=button).click()
        assert bodiag.load(saved.value.path()).optimum == -7
    unfold(page, "Read it differently")
    enter(page, "Best possible value, if known", "")
    expect(page.get_by_test_id("stMain")).not_to_contain_text("optimum -7")
    with browser.new_context() as context:
        visit(other := context.new_page(), link)
        expect(other.get_by_role("alert")).to_contain_text("has no run")
        expect(other.locator(".bd-answer")).to_have_count(0)


def test_groups_of_studies_are_compared_and_kept(page, server, tmp_path):
    for name, offset in (("ours", 0), ("theirs", 10)):
        for seed in range(3):
            sampler = optuna.samplers.RandomSampler(offset + seed)
            study = optuna.create_study(
                storage=f"sqlite:///{tmp_path / name}.db", study_name=f"s{seed}", sampler=sampler
            )
            study.optimize(lambda trial: trial.suggest_float("x", -1, 1) ** 2, 8)
    visit(page, f"{server}/compare?of=Saved+runs")
    drop(page, tmp_path / "ours.db")
    drop(page, tmp_path / "ours.db", 1)
    expect(page.get_by_role("alert")).to_contain_text("can stand in only one group")
    click(page, "Remove its files")
    drop(page, tmp_path / "theirs.db", 1)
    headline = page.locator(".bd-note", has_text="3 seeds of 8 trials").filter(has_text="theirs")
    expect(headline).to_be_visible()
    click(page, "Open its diagnosis")
    expect(page.get_by_text("Does it converge?")).to_have_count(1)
    back(page)
    expect(headline).to_be_visible()
    page.reload()
    expect(headline).to_be_visible()


def test_a_zip_gives_a_group_all_its_runs(page, server):
    visit(page, f"{server}/compare?of=Saved+runs")
    for nth, name in enumerate(("tpe", "random")):
        with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
            for seed in range(3):
                archive.writestr(
                    f"results/seed{seed}.csv", to_csv(bodiag.optimize("sphere", name, 12, seed).to_frame())
                )
        drop(page, file(f"{name}.zip", data.getvalue()), nth)
    expect(page.locator(".bd-note", has_text="3 seeds of 12 trials").filter(has_text="tpe")).to_be_visible()


def test_the_new_run_form_keeps_what_was_typed_and_says_what_is_wrong(page, server):
    visit(page, server)
    click(page, "Start a new run")
    choose(page, "Generator", "tpe")
    dialog = page.get_by_role("dialog")
    unfold(dialog, "Options")
    enter(page, "`n_samples`", "7")
    enter(page, "`min_points_in_model`", "1o")
    choose(page, "preset", "autoflow")
    enter(page, "Trials", "0")
    start = page.get_by_role("button", name="Start", exact=True)
    start.click()
    expect(dialog.get_by_text("Not started")).to_be_visible()
    expect(dialog.get_by_role("alert")).to_have_text(
        [re.compile("Trials must"), re.compile("min_points_in_model must")]
    )
    enter(page, "`min_points_in_model`", "11")
    box(page, "Trials").fill("30")  # with no Enter
    start.click()
    page.wait_for_url("**run=digits*")
    wanted = {"digits", "tpe", "trials=30", "seed=0", "n_samples=7", "min_points_in_model=11", "preset=autoflow"}
    assert set(query(page)["run"][0].split()) == wanted
    settle(page)
    click(page, "Start a new run")
    expect(box(page, "`n_samples`")).to_have_value("7")


def test_compare_adds_just_what_was_typed(page, server):
    visit(page, f"{server}/compare?problem=sphere&generator=tpe&seeds=2&trials=12")
    menu = page.get_by_role("combobox", name="Generators")
    menu.press_sequentially("smac")
    menu.press("Enter")
    page.wait_for_url("**generator=smac*")
    settle(page)
    page.mouse.click(700, 85)  # closes the menu
    click(page, "Add one with options")
    box(page, "`n_samples`").fill("9")  # with no Enter
    page.get_by_role("button", name="Add", exact=True).click()
    page.wait_for_url("**n_samples*")
    assert query(page)["generator"] == ["tpe", "smac", "smac n_samples=9"]


def test_a_run_goes_on_while_its_visitor_is_elsewhere(page, serve, tmp_path):
    (tmp_path / "own.py").write_text(OWN.format(pause=0.1, value=ANYWHERE))
    page.goto(serve("--generator", "own:Own", cwd=tmp_path) + "/?run=sphere own:Own trials=200")
    expect(page.get_by_text("of 200")).to_be_visible()
    go(page, "Learning", "Lessons")
    page.wait_for_timeout(8000)  # longer than work lasts that nobody wants
    go(page, "Your run", "Diagnose")
    expect(heading(page, "Own on sphere")).to_be_visible()
    assert len((tmp_path / "asks.txt").read_text()) == 200


def test_a_dialog_takes_what_is_typed_at_once_during_a_run(page, serve, tmp_path):
    (tmp_path / "own.py").write_text(OWN.format(pause=2, value=ANYWHERE))
    page.goto(serve("--generator", "own:Own", cwd=tmp_path) + "/?run=sphere own:Own trials=200")
    for typed in ("0", "-1", "-2"):
        expect(page.get_by_text("of 200")).to_be_visible()
        page.get_by_role("button", name="Start a new run").click()
        enter(page, "Trials", typed)
        expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text(f"not {typed}.")
        page.get_by_role("dialog").get_by_role("button", name="Close").click()


def test_an_edited_class_is_noticed_and_run_again(page, serve, tmp_path):
    (tmp_path / "own.py").write_text(OWN.format(pause=0, value=ANYWHERE))
    url = serve("--generator", "own:Own", cwd=tmp_path)
    visit(page, f"{url}/compare?problem=sphere&generator=own:Own&seeds=2&trials=12")
    (tmp_path / "own.py").write_text(OWN.format(pause=0, value="p.low"))
    expect(page.get_by_text("own.py changed")).to_be_visible()
    expect(page.locator(".js-plotly-plot")).to_have_count(0)
    click(page, "Run the new version")
    expect(page.get_by_text("gives the same run on every seed")).to_be_visible()
    page.goto(f"{url}/check")
    expect(page.get_by_test_id("stSelectbox").locator("input")).to_have_value("own:Own")


def test_a_lesson_survives_a_bad_option_and_leaves_it_behind(page, server):
    visit(page, f"{server}/lessons?lesson=candidates")
    enter(page, "`n_samples`", "many")
    expect(page.get_by_role("alert").filter(has_text="n_samples must")).to_be_visible()
    expect(heading(page, "500 candidates")).to_be_visible()
    expect(page.get_by_role("button", name="Next: Weights")).to_be_visible()
    page.get_by_text("1. What converging means").click()
    expect(page.get_by_role("img", name="A sketch of: TPE")).to_be_visible()
    assert query(page) == {"lesson": ["converging"]}


def test_a_widget_whose_code_loads_late_shows_the_value_in_the_link(page, server):
    held = []
    page.route("**/Slider*.js", lambda route: held.append(route))
    page.goto(f"{server}/inside?run=swarm&step=20&particle=2")
    box(page, "Particle").fill("3")
    box(page, "Particle").press("Enter")
    page.wait_for_url("**particle=3*")  # the page has run again, and the slider is not there yet
    page.wait_for_timeout(500)
    (slider,) = held
    slider.continue_()
    expect(page.get_by_test_id("stSliderThumbValue")).to_have_text("20")


def test_panels_stack_in_a_narrow_window(page, server):
    page.set_viewport_size({"width": 400, "height": 800})
    visit(page, f"{server}/warmup")
    titles = page.locator(".st-key-chart-history-by .annotation")
    expect(titles).to_have_count(4)
    page.wait_for_function("() => document.querySelector('.st-key-chart-history-by').offsetHeight > 900")
    places = [title.bounding_box()["y"] for title in titles.all()]
    assert all(below - above > 150 for above, below in zip(places, places[1:], strict=False))  # noqa: RUF007


@pytest.mark.parametrize(
    ("generator", "library"), [("optuna-tpe", "optuna"), ("hyperopt", "hyperopt"), ("smac3", "smac")]
)
def test_a_classroom_runs_an_adapter_or_says_how_to_install_it(page, generator, library):
    with classroom() as server:
        visit(page, f"{server.url}/?token={TOKEN}&run=sphere {generator} trials=8")
        assert "token" not in query(page)
        if importlib.util.find_spec(library):
            expect(heading(page, f"{generator} on sphere")).to_be_visible()
            with page.expect_download() as saved:
                page.get_by_role("button", name="Run as JSON Lines").click()
            assert len(bodiag.load(saved.value.path())) == 8
        else:
            expect(page.get_by_role("alert")).to_contain_text("pip install")
