"""The dashboard as a user meets it, in Chromium."""

import csv
import io
import json
import re
import time

import optuna
import pytest
from playwright.sync_api import expect

import bodiag
from tests.browsing import TOKEN, choose, classroom, go, settle, tick, unfold, visit

PAGES = ["/warmup", "/", "/choices", "/transforms", "/inside", "/swarm", "/compare", "/check", "/lessons"]
PAGES += ["/parameters", "/budgets", "/objectives"]
SLOW = """
import pathlib, random, time
class Slow:
    def __init__(self, space, seed): self.space, self.random = space, random.Random(seed)
    def ask(self):
        time.sleep(0.1)
        with open("asks.txt", "a") as file: file.write(".")
        return {p.name: self.random.uniform(p.low, p.high) for p in self.space}
    def tell(self, config, loss): pass
"""


def answers(page):
    return page.locator(".bd-stack > .bd-cards .bd-answer")


def upload(page, path):
    page.locator("input[type=file]").set_input_files(path)
    settle(page)


def downloaded(page, button):
    with page.expect_download() as download:
        page.get_by_role("button", name=button).click()
    return download.value.path()


@pytest.fixture(scope="module")
def optuna_csv(tmp_path_factory):
    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=0))
    study.optimize(lambda t: -((t.suggest_float("x", -5, 5) - 1) ** 2) - t.suggest_float("y", -5, 5) ** 2, 80)
    study.trials_dataframe().to_csv(path := tmp_path_factory.mktemp("optuna") / "colleague.csv")
    return path


@pytest.fixture
def class_url():
    with classroom() as process:
        yield process.url


def test_every_page_opens_by_its_address_on_a_fresh_server(page, serve):
    url = serve()
    for path in PAGES:
        visit(page, url + path)
        assert page.locator(".js-plotly-plot").count() > 0, path
        assert "Page not found" not in page.inner_text("body")


def test_the_first_screen_says_what_went_wrong_and_what_to_change(page, server):
    visit(page, server)
    expect(answers(page)).to_have_text(["Yes", "No", "Restart"])
    expect(page.locator(".bd-card").nth(1)).to_contain_text("libsvm_svc")
    fix = page.locator("p", has_text="What to change").first
    expect(fix).to_contain_text("loss_transformer")
    expect(fix).to_be_in_viewport(ratio=1)


def test_the_chosen_run_carries_across_pages(page, server):
    visit(page, server)
    choose(page, "Run", "Sample: random search")
    expect(answers(page).first).to_have_text("No")
    for group, name in (("Learning", "Swarms"), ("Your run", "Choices")):
        go(page, group, name)
        expect(page.get_by_role("heading", name=name, exact=True)).to_be_visible()
    expect(page.get_by_text("random on digits")).to_be_visible()


def test_a_new_run_takes_options_and_its_address_makes_it_again(page, server):
    visit(page, server)
    page.get_by_role("button", name="Start a new run").click()
    choose(page, "Generator", "tpe")
    unfold(page.get_by_role("dialog"), "Options")
    choose(page, "preset", "autoflow")
    page.get_by_role("button", name="Start", exact=True).click()
    best = bodiag.diagnose(bodiag.optimize("digits", "tpe", preset="autoflow")).best
    for _ in range(2):
        expect(page.get_by_role("heading", name="tpe on digits, seed 0")).to_be_visible()
        expect(page.get_by_text(f"{best.value:.4g} at trial {best.trial}").first).to_be_visible()
        settle(page)
        page.goto(page.url)


def test_cancel_keeps_the_finished_trials_and_a_closed_tab_stops_its_work(page, serve, tmp_path):
    (tmp_path / "slow.py").write_text(SLOW)
    link = serve("--generator", "slow:Slow", cwd=tmp_path) + "/?run=sphere slow:Slow trials=50000"
    page.goto(link)
    expect(page.get_by_text("of 50,000")).to_be_visible()
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_text(" of 50,000 trials. These are the ones that finished")).to_be_visible()
    expect(answers(page)).to_have_count(3)

    page.goto(link)
    expect(page.get_by_role("button", name="Cancel")).to_be_visible()
    page.close()
    asks = [-1]
    while len(asks) < 30 and asks[-1] != (count := len((tmp_path / "asks.txt").read_text())):
        asks.append(count)
        time.sleep(2)
    assert len(asks) < 30, "it was still asking a minute after the tab closed"


def test_an_optuna_csv_is_asked_for_its_direction_then_judged(page, server, optuna_csv):
    visit(page, server)
    upload(page, optuna_csv)
    expect(page.get_by_text("One question before the verdict")).to_be_visible()
    expect(answers(page)).to_have_count(0)
    tick(page, "Higher is better")
    page.get_by_role("button", name="Apply").click()
    expect(answers(page).nth(1)).to_have_text("Plausible")
    suggested = list(csv.DictReader(io.StringIO(downloaded(page, "worth trying").read_text(encoding="utf-8-sig"))))
    assert (len(suggested), set(suggested[0])) == (30, {"x", "y"})

    unfold(page, "Read it differently")
    tick(page, "Lower is better")
    page.get_by_role("button", name="Apply").click()
    expect(answers(page).nth(1)).to_have_text("No")


def test_a_folder_uploads_as_one_run(page, server, tmp_path):
    (folder := tmp_path / "bohb").mkdir()
    trials = [([0, 0, i], {"x": i / 10}, {"loss": abs(i - 3) + 0.25}) for i in range(8)]
    times = {"submitted": 1, "started": 1, "finished": 2}
    (folder / "configs.json").write_text("".join(json.dumps([id, config, {}]) + "\n" for id, config, _ in trials))
    (folder / "results.json").write_text(
        "".join(json.dumps([id, 1, times, loss, None]) + "\n" for id, _, loss in trials)
    )
    visit(page, server)
    page.get_by_text("It is a folder").click()
    settle(page)
    upload(page, folder)
    expect(page.get_by_text("loss 0.25 at trial 3")).to_be_visible()


def test_a_file_that_is_no_run_gets_a_message(page, server, tmp_path):
    (tmp_path / "photo.png").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(range(256)))
    visit(page, server)
    upload(page, tmp_path / "photo.png")
    expect(page.locator(".bd-note.bd-bad")).to_contain_text("photo.png")
    choose(page, "Run", "Sample: sound TPE")
    expect(answers(page).nth(1)).to_have_text("Yes")


def test_a_growing_file_is_followed(page, serve, tmp_path):
    bodiag.optimize("digits", "tpe").save(tmp_path / "whole.jsonl")
    lines = (tmp_path / "whole.jsonl").read_text().splitlines(keepends=True)
    (path := tmp_path / "growing.jsonl").write_text("".join(lines[:6]))
    visit(page, serve(path))
    expect(answers(page).first).to_have_text("Undecided")
    with path.open("a") as file:
        file.writelines(lines[6:])
    expect(answers(page).first).to_have_text("Yes")


def test_verify_is_a_button(page, server):
    visit(page, server + "/?run=sound")
    page.get_by_role("button", name="Verify with 30 extra trials").click()
    expect(page.get_by_text("The extra trials found nothing materially better")).to_be_visible()


def test_the_downloads_hold_the_run_and_the_report_opens_offline(page, server, tmp_path):
    visit(page, server)
    for button in ("Trials as CSV", "Run as JSON Lines"):
        assert len(bodiag.load(downloaded(page, button))) == 100
    report = downloaded(page, "Report").rename(tmp_path / "report.html")
    page.context.set_offline(True)
    page.goto(report.as_uri())
    expect(answers(page)).to_have_text(["Yes", "No", "Restart"])
    expect(page.locator(".js-plotly-plot .point").first).to_be_visible()


def test_look_inside_steps_and_plays(page, server):
    visit(page, server + "/inside?run=sound-tpe&step=60")
    expect(page.get_by_text("Trial 60: loss")).to_be_visible()
    page.get_by_role("button", name="Next").click()
    expect(page.get_by_text("Trial 61: loss")).to_be_visible()
    visit(page, server + "/inside?run=swarm&step=22")
    page.get_by_role("button", name="Play", exact=True).click()
    expect(page.get_by_text("The swarm in iteration 24")).to_be_visible()


def test_markup_in_names_stays_text_on_every_page_and_in_the_report(page, serve, tmp_path):
    name = "<b class=planted>p</b> ![i](http://other.example/i.png) **b** %{y}"
    values = [
        '<a href="http://other.example">a</a>',
        "=1+1",
        "<img class=planted src=http://other.example/i>",
        "</script>",
    ]
    space = bodiag.Space(bodiag.Choice(name, values), bodiag.Float("$x$", 0, 1, when={name: values[0]}))
    problem = bodiag.Problem(space, lambda config: values.index(config[name]) + config.get("$x$", 0), name=name)
    bodiag.optimize(problem, "smac", 60, out=(path := tmp_path / "run.jsonl"))
    url = serve(path)

    def assert_only_text():
        assert name in page.inner_text("body")
        assert page.locator(".planted, img[src*=other], a[href*=other], .js-plotly-plot text a").count() == 0

    for address in ("/warmup", "/choices", "/transforms", "/inside", "/"):
        visit(page, url + address)
        assert_only_text()
    assert ",=1+1" not in downloaded(page, "as CSV").read_text(encoding="utf-8")
    page.goto(downloaded(page, "Report").rename(tmp_path / "report.html").as_uri())
    expect(page.locator(".js-plotly-plot .point").first).to_be_visible()
    assert_only_text()


def test_visitors_reach_no_file_no_other_upload_and_no_work_past_the_limits(page, browser, class_url, optuna_csv):
    url = class_url
    visit(page, f"{url}/?token={TOKEN}")
    upload(page, optuna_csv)
    expect(page.get_by_role("heading", name="colleague.csv")).to_be_visible()
    refusals = {
        "colleague.csv": "has no run",
        f"{optuna_csv} random": "There is no problem",
        "digits os:getcwd": "There is no generator",
        "digits tpe out=run.jsonl": "There is no tpe option",
        "digits smac n_trees=101": "n_trees up to 100",
        "digits tpe trials=2001": "at most 2,000 trials a run",
        "digits-live tpe trials=101": "at most 100 trials",
    }
    with browser.new_context() as context:
        other = context.new_page()
        for run, message in refusals.items():
            other.goto(f"{url}/?run={run}&token={TOKEN}")
            expect(other.get_by_text(message)).to_be_visible()
        other.get_by_role("combobox", name="Run").click()
        expect(other.get_by_role("option")).to_have_text(["Sample: trapped SMAC", *[re.compile("^Sample")] * 6])
