"""Retake the README's screenshot: `python -m scripts.screenshot`."""

from pathlib import Path

from playwright.sync_api import sync_playwright

from tests import browsing

if __name__ == "__main__":
    with browsing.dashboard() as server, sync_playwright() as playwright, browsing.launch(playwright) as browser:
        page = browser.new_page(viewport={"width": 1500, "height": 1180})
        browsing.visit(page, server.url + "/?run=pruned")
        page.wait_for_timeout(2000)
        page.screenshot(path=Path(__file__).parents[1] / "docs" / "dashboard.png")
