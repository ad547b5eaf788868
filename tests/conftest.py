import inspect
from contextlib import ExitStack
from functools import partialmethod
from urllib.parse import urlsplit

import pytest
from click.testing import CliRunner, Result
from playwright.sync_api import sync_playwright

from tests import browsing

if "mix_stderr" in inspect.signature(CliRunner).parameters:  # make click 8.1 capture output as later versions do
    CliRunner.__init__ = partialmethod(CliRunner.__init__, mix_stderr=False)
    Result.output = property(lambda result: result.stdout + result.stderr)


def pytest_itemcollected(item):
    if "browser" in item.fixturenames:
        item.add_marker("browser")


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright, browsing.launch(playwright) as chromium:
        yield chromium


@pytest.fixture
def page(browser):
    """A new visitor. The test fails if the page asks anything of another host."""
    with browser.new_context(viewport={"width": 1366, "height": 768}) as context:
        context.set_default_timeout(browsing.TIMEOUT)
        requested = []
        context.on("request", lambda request: requested.append(urlsplit(request.url)))
        yield context.new_page()
    assert {url.hostname for url in requested if url.scheme.startswith("http")} <= {"127.0.0.1", "localhost"}


@pytest.fixture(scope="session")
def server():
    """The address of a dashboard started with no arguments."""
    with browsing.dashboard() as process:
        yield process.url


@pytest.fixture
def serve():
    """Start a dashboard with these arguments, and return its address."""
    with ExitStack() as stack:
        yield lambda *arguments, **popen: stack.enter_context(browsing.dashboard(*arguments, **popen)).url
