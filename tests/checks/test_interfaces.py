"""The command, the tutorial, the pytest helper and the page."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

import bodiag
from bodiag.checks import CHECKS
from bodiag.testing import parametrize_with_checks
from tests.browsing import choose, settle, visit

ROOT = Path(__file__).parents[2]
BUGGY = (ROOT / "examples" / "my_tpe.py").read_text()


def python(folder, *arguments):
    return subprocess.run([sys.executable, *arguments], cwd=folder, capture_output=True, text=True, check=False)


def test_the_tutorial_goes_from_a_failing_check_to_a_passing_one(tmp_path):
    tutorial = (ROOT / "docs" / "checking.md").read_text()
    (tmp_path / "my_tpe.py").write_text(BUGGY)
    (tmp_path / "direction.jsonl").write_text("mine")
    before = python(tmp_path, "-m", "bodiag", "check", "my_tpe:MyTPE", "--out", ".")
    assert before.returncode == 1 and "fail: direction" in before.stdout
    assert "bodiag direction-2.jsonl" in before.stdout and (tmp_path / "direction.jsonl").read_text() == "mine"
    assert bodiag.diagnose(bodiag.load(tmp_path / "direction-2.jsonl")).to_dict()["correct"]["answer"] == "no"

    lines = re.search(r"To reproduce:\n(.*)  To see", before.stdout, re.S)[1]
    early, late = map(float, python(tmp_path, "-c", re.sub(r"(?m)^    ", "", lines)).stdout.split())
    assert late > early

    wrong, right = re.search(r"```diff\n-(.*)\n\+(.*)\n```", tutorial).groups()
    (tmp_path / "my_tpe.py").write_text(BUGGY.replace(wrong, right) + "\n")
    after = python(tmp_path, "-m", "bodiag", "check", "my_tpe:MyTPE")
    assert after.returncode == 0 and "MyTPE passed" in after.stdout


def test_json_is_all_that_a_noisy_optimiser_leaves_on_standard_output(tmp_path):
    noise = "import os\nprint('hello')\nos.write(1, b'banner')\n"
    (tmp_path / "noisy.py").write_text(noise + BUGGY.replace("        values =", "        print(loss); values ="))
    done = python(tmp_path, "-m", "bodiag", "check", "noisy:MyTPE", "--json", "--out", "runs")
    result = json.loads(done.stdout)
    assert done.returncode == 1 and result["passed"] is False
    assert [entry["name"] for entry in result["checks"]] == list(CHECKS)
    [failure] = [entry for entry in result["checks"] if entry["status"] == "fail"]
    assert (tmp_path / failure["run"]).is_file()


def test_a_class_that_is_not_there_exits_with_2(tmp_path):
    done = python(tmp_path, "-m", "bodiag", "check", "nowhere:Mine", "--json")
    assert (done.returncode, done.stdout) == (2, "") and "Cannot load nowhere:Mine" in done.stderr


def test_the_pytest_helper_gives_one_test_a_check(tmp_path):
    (tmp_path / "my_tpe.py").write_text(BUGGY)
    (tmp_path / "test_mine.py").write_text(
        "from bodiag.testing import parametrize_with_checks\nfrom my_tpe import MyTPE\n"
        "@parametrize_with_checks(MyTPE, expected_failed_checks={'direction': 'sorts backwards', 'seed': 'stale'})\n"
        "def test_mine(generator, check):\n    check(generator)\n"
    )
    out = python(tmp_path, "-m", "pytest", "-q", "-rxf").stdout
    assert "1 failed, 2 passed, 9 skipped, 1 xfailed" in out
    assert "test_mine[MyTPE-direction] - sorts backwards" in out and "XPASS(strict)] stale" in out


def test_the_pytest_helper_refuses_an_unknown_check():
    with pytest.raises(bodiag.InputError, match="Did you mean 'direction'"):
        parametrize_with_checks("tpe", expected_failed_checks={"direktion": "typo"})


def test_the_page_shows_its_example_and_a_class_from_the_command_line(page, serve):
    visit(page, serve("--generator", "my_tpe:MyTPE", cwd=ROOT / "examples") + "/check")
    expect(page.get_by_text("Does it move toward lower losses? (fail)")).to_be_visible()
    choose(page, "Optimiser", "Example with a planted fault")
    expect(page.get_by_text("Does it cope with failed trials? (fail)")).to_be_visible()
    expect(page.locator(".js-plotly-plot")).to_have_count(2)
    page.locator("button", has_text="coverage").click()
    expect(page.get_by_text("times proposed")).to_be_visible()

    choose(page, "Optimiser", "MyTPE")
    expect(page.get_by_text("Does it move toward lower losses? (fail)")).to_be_visible()
    page.get_by_role("button", name="Diagnose this run").click()
    expect(page).not_to_have_url(re.compile("/check"))
    settle(page)
    expect(page.get_by_text("MyTPE, direction check").first).to_be_visible()
