"""The Compare and Lessons pages, in a browser."""

import json

from playwright.sync_api import expect

import bodiag
from bodiag.experiments.lessons import measuring, registry
from bodiag.formats import to_csv
from tests.browsing import choose, enter, query, settle, visit
from tests.experiments.helpers import branching_run


def test_a_comparison_from_its_settings_to_a_seeds_diagnosis(page, server, tmp_path):
    visit(page, f"{server}/compare?problem=sphere&generator=tpe&seeds=6")
    enter(page, "Trials a run", "40")
    page.get_by_role("button", name="Add one with options").click()
    choose(page, "Start from", "tpe")
    enter(page, "`n_samples`", "2")
    page.get_by_role("button", name="Add", exact=True).click()
    headline = bodiag.compare("sphere", ["tpe", "tpe n_samples=2"], 6, 40, jobs=1).headline
    expect(page.get_by_text(headline)).to_be_visible()
    page.get_by_role("combobox", name="Run on the left").scroll_into_view_if_needed()  # scrolling closes a menu
    settle(page)
    choose(page, "Run on the left", "tpe, seed 2")

    visit(page, page.url)  # a new session, with nothing but the address
    expect(page.get_by_text(headline)).to_be_visible()
    with page.expect_download() as saved:
        page.get_by_role("button", name="Everything (JSON)").click()
    assert json.loads(saved.value.path().read_text())["headline"] == headline
    with page.expect_download() as saved:
        page.get_by_role("button", name="Report (HTML)").click()
    saved.value.save_as(tmp_path / "report.html")
    page.get_by_role("button", name="Open its diagnosis").first.click()
    expect(page.get_by_role("heading", name="tpe on sphere, seed 2")).to_be_visible()

    page.goto((tmp_path / "report.html").as_uri())
    expect(page.locator(".js-plotly-plot")).to_have_count(4)


def test_an_address_cannot_name_code(page, server):
    visit(page, f"{server}/compare?generator=os:getcwd")
    expect(page.get_by_role("alert")).to_contain_text("There is no generator 'os:getcwd'")


def test_uploaded_groups_are_compared_once_their_direction_is_known(page, server):
    def file(seed, settle):
        frame = branching_run(seed, settle).to_frame().rename(columns={"loss": "score"})
        return {"name": f"run-{seed}.csv", "mimeType": "text/csv", "buffer": to_csv(frame)}

    visit(page, f"{server}/compare?of=Saved+runs")
    for i, (seeds, branch) in enumerate(((range(3), "svm"), (range(3, 6), None))):
        page.locator("input[type=file]").nth(i).set_input_files([file(seed, branch) for seed in seeds])
        settle(page)
    page.get_by_test_id("stMain").get_by_text("Lower is better").click()
    expect(page.get_by_text("settles on the wrong algo in 3 of 3 seeds")).to_be_visible()


def test_a_lesson_from_its_question_to_the_next(page, server):
    lesson = registry.lesson("converging")
    visit(page, f"{server}/lessons")
    expect(page.get_by_role("heading", name=lesson.question)).to_be_visible()
    [claim] = measuring.stored(lesson).claims
    expect(page.locator(".bd-answer")).to_have_text(claim.outcome.capitalize())

    choose(page, "Setting on the left", "TPE")
    enter(page, "`n_samples`", "3")
    enter(page, "Seed", "77")
    visit(page, page.url)
    live = measuring.RunPreview.of(lesson.settings[1].but("", n_samples=3).run(77))
    expect(page.get_by_role("heading", name="TPE, with n_samples=3")).to_be_visible()
    expect(page.locator(".bd-note", has_text=live.reason).first).to_contain_text(live.verdict)

    page.get_by_role("button", name="Next: Converging wrongly").click()
    expect(page.get_by_role("heading", name="Faulty SMAC")).to_be_visible()
    expect(page.get_by_role("heading", name=registry.lesson("converging-wrongly").question)).to_be_in_viewport()
    settle(page)
    assert query(page) == {"lesson": ["converging-wrongly"]}
