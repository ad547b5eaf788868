"""The form that lists each column with its role."""

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from tests.browsing import settle, tick, unfold, visit

HOSTILE = "![a](http://example.invalid/a.png) `b`"


def upload(page, server, path):
    visit(page, server)
    page.locator("input[type=file]").set_input_files(path)


def role_of(page, name):
    return page.get_by_test_id("stSelectbox").filter(has=page.get_by_text(name, exact=True))


def give(page, name, role):
    (menu := role_of(page, name).get_by_role("combobox")).scroll_into_view_if_needed()
    settle(page)  # a scroll closes the menu
    menu.click()
    menu.fill(role)
    page.get_by_role("option", name=role).first.click()


def apply(page):
    page.get_by_role("button", name="Apply").click()
    settle(page)


def test_a_guess_is_one_click_away_and_the_form_outlives_an_error(page, server, tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"rate": rng.random(40), "budget": rng.permutation(40) + 10, HOSTILE: rng.random(40)})
    frame = frame.assign(loss=rng.random(40), Uhr=rng.random(40).cumsum(), size=[*rng.integers(9, 500, 39), ">500"])
    frame.to_csv(path := tmp_path / "log.csv", index=False)
    upload(page, server, path)
    expect(page.get_by_text("A guess: it rises with the row.")).to_be_visible()
    expect(role_of(page, HOSTILE)).to_be_visible()
    apply(page)
    expect(page.get_by_text(f"The parameters are rate, budget and {HOSTILE}.").first).to_be_visible()

    unfold(page, "Read it differently")
    give(page, "size", "objective")
    apply(page)
    expect(page.get_by_role("alert")).to_contain_text("In row 40, size is '>500'")
    give(page, "Uhr", "objective")
    tick(page, "Higher is better")
    apply(page)
    expect(page.get_by_text("The objective is Uhr; higher is better").first).to_be_visible()
    expect(page.get_by_text("Kept as metrics: loss and size.").first).to_be_visible()


def test_one_of_several_searches_is_picked_in_the_same_form(page, server, tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"trial": [*range(20)] * 2, "x": rng.random(40), "loss": rng.random(40)})
    frame.assign(Lauf=[1] * 20 + [2] * 20).to_csv(path := tmp_path / "log.csv", index=False)
    upload(page, server, path)
    expect(page.get_by_text("holds 2 studies")).to_be_visible()
    give(page, "Study", "Lauf=2")
    apply(page)
    expect(page.get_by_text("The study is Lauf=2, one of 2.").first).to_be_visible()
