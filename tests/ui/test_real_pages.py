"""The pages on pruned searches and on those with several objectives, in Chromium."""

from playwright.sync_api import expect

from tests.browsing import choose, settle, visit


def test_the_first_page_gives_the_forecast_the_luck_and_plain_evidence(page, server):
    visit(page, server + "/?run=pruned")
    for words in ("What would 100 more trials gain?", "Is the best accuracy lucky?", "Does the test score follow?"):
        expect(page.get_by_text(words)).to_be_visible()
    expect(page.get_by_role("row", name="Do later trials lie closer together?")).to_contain_text("Yes: a good sign")
    expect(page.get_by_role("heading", name="Scores")).to_be_visible()
    assert "rejected" not in page.inner_text("body")


def test_a_page_that_does_not_apply_says_why_and_offers_a_sample(page, server):
    for path, reason, chart in (
        ("/budgets", "no pruning to audit", "Learning curves"),
        ("/objectives", "no trade-off to show", "The Pareto front"),
    ):
        page.goto(f"{server}{path}?run=sound")
        expect(page.get_by_text(reason)).to_be_visible()
        page.get_by_role("button", name="Open the sample").click()
        expect(page.get_by_role("heading", name=chart)).to_be_visible()
        page.reload()
        expect(page.get_by_role("heading", name=chart)).to_be_visible()


def test_any_result_can_be_drawn_against_any_other(page, server):
    visit(page, server + "/objectives")
    choose(page, "Up", "log_loss")
    expect(page.get_by_role("heading", name="log_loss against error")).to_be_visible()
    page.reload()
    settle(page)
    expect(page.get_by_role("heading", name="log_loss against error")).to_be_visible()


def test_the_warmup_page_answers_its_question_with_a_number(page, server):
    visit(page, server + "/warmup?run=pruned")
    expect(page.locator(".bd-answer")).to_contain_text("% of the time")
    expect(page.locator(".bd-card")).to_contain_text("default of 10 trials")
