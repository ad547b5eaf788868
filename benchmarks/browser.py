"""The dashboard in Chromium: the first chart beside optuna-dashboard, each page, and a changed widget.

The clock runs from opening the address, in a browser with an empty cache on a server that has just started, until the
first chart has drawn its trials.
"""

import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from importlib.metadata import version
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

from playwright.sync_api import Browser, Page, sync_playwright

from benchmarks.reading import make_database
from benchmarks.row import Row
from benchmarks.timing import seconds, time_row, timed
from tests import browsing

DRAWN = ".js-plotly-plot .trace, .js-plotly-plot .gl-canvas-context"
FINISHED = """words => document.body.textContent.includes(words)
    && document.querySelector('[data-test-script-state=notRunning]')"""
PAGES = ["/", "/parameters", "/budgets", "/objectives", "/warmup", "/choices", "/compare", "/check", "/lessons"]
PAGES += ["/inside", "/transforms", "/swarm"]
QUIET: dict[str, Any] = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


@contextmanager
def visitor(browser: Browser) -> Iterator[Page]:
    with browser.new_context(viewport={"width": 1366, "height": 768}) as context:
        context.set_default_timeout(300_000)
        yield context.new_page()


def first_chart(page: Page, url: str) -> None:
    page.goto(url, wait_until="commit")
    page.wait_for_function("drawn => document.querySelector(drawn)", arg=DRAWN, polling=25)


def _fresh(browser: Browser, start: Callable[[], AbstractContextManager[Any]], path: str) -> float:
    with start() as server, visitor(browser) as page:
        return timed(lambda: first_chart(page, server.url + path))


def _optuna_dashboard(database: Path) -> AbstractContextManager[Any]:
    port, program = browsing.free_port(), Path(sys.executable).with_name("optuna-dashboard")
    return browsing.listening([program, f"sqlite:///{database}", "--port", port], port, **QUIET)


def _against_peer(browser: Browser, database: Path, repeats: int) -> Row:
    ours, theirs = [], []
    for _ in range(repeats):
        ours.append(_fresh(browser, partial(browsing.dashboard, database, **QUIET), "/"))
        theirs.append(_fresh(browser, partial(_optuna_dashboard, database), "/dashboard/studies/1"))
    ratios = sorted(b / a for a, b in zip(ours, theirs, strict=True))
    result = f"{median(ratios):.1f}× faster ({ratios[0]:.1f} to {ratios[-1]:.1f})"
    peer = f"optuna-dashboard {version('optuna-dashboard')}, {seconds(theirs)}"
    what = "Browser: first chart of a 10,000-trial Optuna database"
    return Row(what, seconds(ours), peer, result, "3× faster", median(ratios) >= 3)


def _change(page: Page, label: str, option: str, shows: str) -> float:
    """From picking an option until the page has run to its end and shows what follows from it."""
    page.get_by_role("combobox", name=label).first.click()
    item = page.get_by_role("option", name=option, exact=True)
    item.hover()

    def pick() -> None:
        item.click()
        page.wait_for_function(FINISHED, arg=shows, polling=20)

    taken = timed(pick)
    browsing.settle(page)
    return taken


def _widgets(browser: Browser, large: Path) -> list[Row]:
    with browsing.dashboard(large, **QUIET) as server, visitor(browser) as page:
        browsing.visit(page, server.url + "/?run=sound")
        samples = [("Sample: random search", "random on digits"), ("Sample: sound TPE", "tpe on digits")] * 3
        runs = [_change(page, "Run", *sample) for sample in samples]
        browsing.visit(page, server.url + f"/choices?run={large.name}")
        page.get_by_role("combobox", name="Parameter").click()
        names = page.get_by_role("option").all_inner_texts()[1:5]
        page.keyboard.press("Escape")
        splits = [_change(page, "Parameter", name, f"coloured by {name}") for name in names]
    return [
        time_row("Browser: picking another run on `/`", runs, 0.5),
        time_row("Browser: picking another parameter on `/choices`, 100,000 trials", splits),
    ]


def measure(tables: Path | None, quick: bool) -> list[Row]:
    with TemporaryDirectory() as scratch, sync_playwright() as playwright, browsing.launch(playwright) as browser:
        small, large = Path(scratch, "10000.db"), Path(scratch, "100000.db")
        make_database(small, 10_000)
        make_database(large, 100_000)
        pages = {path: _fresh(browser, partial(browsing.dashboard, **QUIET), path) for path in PAGES}
        slowest = max(pages, key=pages.__getitem__)
        big = _fresh(browser, partial(browsing.dashboard, large, **QUIET), "/")
        return [
            _against_peer(browser, small, 1 if quick else 3),
            time_row("Browser: first chart of a 100,000-trial Optuna database", [big]),
            time_row(f"Browser: first chart of each page (the slowest is `{slowest}`)", list(pages.values())),
            *_widgets(browser, large),
        ]
