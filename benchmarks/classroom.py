"""Twenty browser visitors take lessons at once, on loopback.

Each opens a lesson, then sets a seed that nobody else has, so that the server must run both settings afresh. The
verdicts and the drawn trials on each page are compared with those computed here. The browsers share the machine with
the server.
"""

import asyncio
from pathlib import Path
from time import perf_counter
from typing import NamedTuple

import numpy as np
import psutil
from playwright.async_api import Browser, Page, async_playwright

from benchmarks.browser import DRAWN, QUIET
from benchmarks.row import Row
from benchmarks.timing import time_row
from bodiag.experiments.lessons import registry
from bodiag.experiments.lessons.measuring import RunPreview
from bodiag.plots.lessons import plot_preview
from tests import browsing

VISITORS = 20
SHOWN = """({reasons, sums}) => {
    const drawn = [...document.querySelectorAll('.js-plotly-plot')].map(plot => (plot._fullData || [])
        .flatMap(trace => Array.from(trace.y || [])).reduce((total, y) => total + (y || 0), 0));
    return reasons.every(reason => document.body.textContent.includes(reason))
        && sums.every((sum, i) => Math.abs(drawn[i] - sum) <= 1e-6 * Math.abs(sum));
}"""


class Visit(NamedTuple):
    opening: float
    running: float
    right: bool


class Task(NamedTuple):
    lesson: str
    seed: int
    reasons: list[str]  # what the page must say of its two runs
    sums: list[float]  # of the heights of all that is drawn for each


def _task(visitor: int) -> Task:
    name, seed = list(registry.LESSONS)[visitor % len(registry.LESSONS)], 1000 + visitor
    previews = [RunPreview.of(setting.run(seed)) for setting in registry.lesson(name).settings[:2]]
    figures = [plot_preview(sketch, previews, "", "").figure for sketch in previews]
    sums = [sum(np.nansum(np.array(trace.y, dtype=float)) for trace in figure.data) for figure in figures]
    return Task(name, seed, [sketch.reason for sketch in previews], list(map(float, sums)))


async def _until(page: Page, condition: str, argument: object) -> float:
    started = perf_counter()
    await page.wait_for_function(condition, arg=argument, polling=200, timeout=300_000)
    return perf_counter() - started


async def _visit(browser: Browser, url: str, task: Task, together: asyncio.Barrier) -> Visit:
    page = await (await browser.new_context(viewport={"width": 1366, "height": 768})).new_page()
    page.set_default_timeout(300_000)
    await together.wait()
    await page.goto(f"{url}/lessons?lesson={task.lesson}", wait_until="commit")
    opening = await _until(page, "drawn => document.querySelector(drawn)", DRAWN)
    seed = page.get_by_role("spinbutton", name="Seed")
    await seed.fill(str(task.seed))
    await together.wait()
    await seed.press("Enter")
    running = await _until(page, SHOWN, task._asdict())
    await together.wait()
    faults = await page.locator("[data-testid=stException], [role=alert].bd-note:not(:has(strong))").count()
    return Visit(opening, running, not faults and await page.evaluate(SHOWN, task._asdict()))


async def _hold(url: str, tasks: list[Task]) -> list[Visit]:
    async with async_playwright() as playwright:
        browser, together = await browsing.launch(playwright), asyncio.Barrier(len(tasks))
        return await asyncio.gather(*(_visit(browser, url, task, together) for task in tasks))


def measure(tables: Path | None, quick: bool) -> list[Row]:
    tasks = [_task(visitor) for visitor in range(5 if quick else VISITORS)]
    with browsing.dashboard("--host", "127.0.0.1", **QUIET) as server:
        visits = asyncio.run(_hold(server.url, tasks))
        process = psutil.Process(server.pid)
        megabytes, cpu = process.memory_info().rss / 2**20, sum(process.cpu_times()[:2])
    who, right = f"Classroom of {len(tasks)}", sum(visit.right for visit in visits)
    return [
        Row(
            f"{who}: pages with no error and their own results",
            f"{right}",
            "",
            "",
            f"{len(tasks)}",
            right == len(tasks),
        ),
        time_row(f"{who}: wait for the first chart, all opening at once", [visit.opening for visit in visits]),
        time_row(f"{who}: wait for two new runs, all asking at once", [visit.running for visit in visits]),
        Row(
            f"{who}: the server's memory at the end, and its CPU time",
            f"{megabytes:,.0f} MB, {cpu:.0f} s",
            "",
            "",
            "",
            True,
        ),
    ]
