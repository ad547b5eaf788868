"""The page on parameters, in Chromium."""

from playwright.sync_api import expect

import bodiag
from tests.browsing import settle, visit


def test_trials_selected_in_a_chart_are_marked_in_the_table(page, server):
    visit(page, server + "/parameters")
    expect(page.get_by_test_id("stCode").first).to_contain_text("def suggest(trial)")
    area = page.locator("[class*=st-key-chart-slice] .nsewdrag").first
    area.scroll_into_view_if_needed()
    box = area.bounding_box()
    page.mouse.move(box["x"] + 0.4 * box["width"], box["y"] + 3)
    page.mouse.down()
    page.mouse.move(box["x"] + 0.9 * box["width"], box["y"] + 0.5 * box["height"], steps=5)
    page.mouse.up()
    expect(page.get_by_text("trials selected")).to_be_visible()
    page.get_by_test_id("stDataFrame").scroll_into_view_if_needed()
    expect(page.get_by_test_id("glide-cell-0-0")).to_have_text("✔")
    page.get_by_role("button", name="Clear the selection").click()
    expect(page.get_by_text("trials selected")).to_have_count(0)


def test_names_stay_text_and_a_short_run_is_offered_a_sample(page, serve, tmp_path):
    name = "<i>x</i> ![a](b.png)"
    problem = bodiag.Problem(bodiag.Space(bodiag.Float(name, 0, 1), bodiag.Float("y", 0, 1)), lambda c: c[name])
    for trials in (40, 5):
        bodiag.optimize(problem, "random", trials).save(tmp_path / f"{trials}.jsonl")
    url = serve(tmp_path / "40.jsonl", tmp_path / "5.jsonl")
    visit(page, url + "/parameters")
    expect(page.locator(".bd-note").first).to_contain_text(name)
    assert page.get_by_test_id("stMain").locator("i, img").count() == 0

    page.goto(url + "/parameters?run=5.jsonl")
    expect(page.locator(".bd-note").first).to_contain_text("too early")
    page.get_by_role("button", name="Open the sample").click()
    settle(page)
    expect(page.locator(".js-plotly-plot").first).to_be_visible()
