import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

from tests.browsing import dashboard, visit

ROOT = Path(__file__).parents[1]


def test_the_wheel_works_outside_the_checkout(tmp_path, page):
    subprocess.run([sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, ROOT], check=True)
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(site := tmp_path / "site")
    outside = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site)}}

    def python(*words):
        return subprocess.check_output([sys.executable, *words], text=True, **outside)

    assert python("-c", "from bodiag.ui.launch import APP; print(APP)").strip() == str(site / "bodiag" / "_app")
    python("-m", "bodiag", "run", "--problem", "digits", "--generator", "smac", "--out", "run.jsonl")
    assert json.loads(python("-m", "bodiag", "diagnose", "run.jsonl", "--json"))["trials"] == 100
    with dashboard(**outside) as server:
        for path in ("/lessons", "/check", "/"):
            visit(page, server.url + path)
            assert page.locator(".js-plotly-plot").count() > 0
