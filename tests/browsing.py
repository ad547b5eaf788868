"""Start the real dashboard and drive it with Chromium; shared by the tests and the benchmark."""

import http.client
import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import closing, contextmanager, suppress
from urllib.parse import parse_qs, urlsplit

from playwright.sync_api import expect

TOKEN = "for-tests"
TIMEOUT = 90_000  # ms; generous, because nothing here is a test of speed
expect.set_options(timeout=TIMEOUT)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def listening(command, port, **popen):
    """Run a server until the block ends. Yields its process, whose `url` is its address."""
    with subprocess.Popen([str(word) for word in command], **popen) as process:
        try:
            for _ in range(3000):
                assert process.poll() is None, "the server exited"
                with suppress(OSError), closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
                    connection.request("HEAD", "/")
                    connection.getresponse()
                    break
                time.sleep(0.03)
            process.url = f"http://127.0.0.1:{port}"
            yield process
        finally:
            process.terminate()
            try:
                process.wait(20)
            except subprocess.TimeoutExpired:
                process.kill()


def dashboard(*arguments, python=sys.executable, **popen):
    port = free_port()
    return listening([python, "-m", "bodiag", "dashboard", *arguments, "--no-browser", "--port", port], port, **popen)


def classroom(*arguments, **popen):
    """A dashboard as it is with --host, but on loopback. Its token is `TOKEN`."""
    return dashboard("--host", "127.0.0.1", *arguments, env=os.environ | {"BODIAG_TOKEN": TOKEN}, **popen)


def launch(playwright):
    """Chromium from $CHROMIUM or the PATH, else the one that Playwright installed."""
    path = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
    flags = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
    return playwright.chromium.launch(executable_path=path, args=flags)


def settle(page):
    """Wait until the page has finished running and drawing, and assert that it raised nothing."""
    app = page.get_by_test_id("stApp")
    for _ in range(2):  # a click takes a moment to start a run
        page.wait_for_timeout(250)
        expect(app).to_have_attribute("data-test-script-state", "notRunning")
    expect(page.get_by_test_id("stSkeleton")).to_have_count(0)
    assert page.get_by_test_id("stException").count() == 0, "the page raised; see the server's output"


def visit(page, url):
    """Open a page and wait for its first chart."""
    page.goto(url)
    expect(page.locator(".js-plotly-plot .main-svg, [data-testid=stException], .bd-note.bd-bad").first).to_be_visible()
    settle(page)


def go(page, group, name):
    """Open a page by the menu."""
    page.get_by_test_id("stTopNavSection").filter(has_text=group).filter(visible=True).last.click()
    page.get_by_test_id("stTopNavPopover").get_by_text(name).click()
    settle(page)


def unfold(within, label):
    """Open an expander and wait until it stands still: a click on a control that is sliding into place can miss."""
    title = within.get_by_text(label)
    details = title.locator("xpath=ancestor::details[1]")
    settle(title.page)
    title.click()
    expect(details).to_have_attribute("open", "")
    title.page.wait_for_function("e => !e.getAnimations().length && !e.style.height", arg=details.element_handle())


def tick(page, label):
    """Pick a radio button."""
    page.get_by_text(label, exact=True).click()
    expect(page.get_by_role("radio", name=label)).to_be_checked()
    settle(page)


def query(page):
    """The settings in the page's address."""
    return parse_qs(urlsplit(page.url).query)


def enter(page, label, value):
    """Type into a box, and press Enter."""
    box(page, label).fill(value)
    box(page, label).press("Enter")
    settle(page)


def box(page, label):
    return page.get_by_label(label, exact=True).and_(page.locator("input")).first


def choose(page, label, option):
    """Pick an option of a select box."""
    page.get_by_role("combobox", name=label).first.click()
    page.get_by_role("option", name=option).first.click()
    settle(page)
