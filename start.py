"""Set bodiag up in .venv, then use it. Needs only Python 3.11 or later.

python start.py [ARGUMENTS]              the bodiag command; with no arguments, the dashboard
python start.py test [ARGUMENTS]         the tests, browser tests included; arguments go to pytest
python start.py test-lowest [ARGUMENTS]  those that need no browser, on the lowest versions declared, in .venv-lowest
python start.py lint                     ruff, mypy and the direction of imports
python start.py bench [ARGUMENTS]        the benchmark
"""

import hashlib
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
BIN = VENV / ("Scripts" if os.name == "nt" else "bin")
PYTHON = BIN / "python"


def run(*command: object) -> None:
    """Run a `command` in the project's folder, and exit with its status if it fails."""
    if status := subprocess.call([str(word) for word in command], cwd=ROOT):
        sys.exit(status)


def install(group: str | None = None) -> None:
    """Install the project and one dependency `group`, unless that was done since the requirements last changed."""
    wanted = b"".join((ROOT / name).read_bytes() for name in ("pyproject.toml", "requirements.txt"))
    stamp = VENV / f"installed-{group or 'project'}-{hashlib.sha256(wanted).hexdigest()[:12]}"
    if stamp.exists():
        return
    print("Installing into .venv; the first time takes a few minutes.", file=sys.stderr)
    if not any(VENV.glob("installed-*")):
        venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
    pip = PYTHON, "-m", "pip", "install", "--quiet"
    run(*pip, "pip>=25.1")  # the first to know dependency groups
    run(*pip, "--editable", ".", *(["--group", group] if group else []))
    stamp.touch()


def install_lowest() -> Path:
    """Make a fresh environment with the lowest version of each dependency that has a wheel, and return its Python."""
    folder = ROOT / ".venv-lowest"
    venv.create(folder, clear=True, with_pip=True, symlinks=os.name != "nt")
    python = folder / BIN.name / "python"
    run(python, "-m", "pip", "install", "--quiet", "uv>=0.8")
    lowest = "--resolution=lowest-direct", "--only-binary=:all:", "--no-binary=bodiag"
    extras = "dask,hyperopt,optuna,pytest"  # not smac3, which would raise scikit-learn above its floor
    run(python, "-m", "uv", "pip", "install", "--quiet", *lowest, f"--editable=.[{extras}]", "--group=test")
    return python


def install_browser() -> None:
    """Use the Chromium that is there; else Debian's, where that needs no password; else Playwright's."""
    if os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome"):
        return
    debian = Path("/etc/os-release").exists() and "ID=debian" in Path("/etc/os-release").read_text().split()
    if debian and os.geteuid() == 0:
        run("apt-get", "update", "-qq")
        run("apt-get", "install", "-y", "-qq", "chromium")
    else:
        run(PYTHON, "-m", "playwright", "install", "--with-deps", "chromium")


def main(arguments: list[str]) -> None:
    """Do the task that the first of the `arguments` names, or else pass them all to the bodiag command."""
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit(f"bodiag needs Python 3.11 or later, and this is {sys.version.split()[0]}.")
    task, rest = arguments[:1], arguments[1:]
    if task == ["test"]:
        install("dev")
        install_browser()
        run(PYTHON, "-m", "pytest", *rest)
    elif task == ["test-lowest"]:
        run(install_lowest(), "-m", "pytest", "-m", "not browser", *rest)
    elif task == ["lint"]:
        install("dev")
        run(BIN / "ruff", "check")
        run(BIN / "ruff", "format", "--check")
        run(BIN / "mypy")
        run(BIN / "lint-imports")
    elif task == ["bench"]:
        install("bench")
        install_browser()
        run(PYTHON, "-m", "benchmarks", *rest)
    else:
        install()
        if os.name == "nt":
            sys.exit(subprocess.call([BIN / "bodiag", *arguments]))
        os.execv(BIN / "bodiag", ["bodiag", *arguments])  # so that signals reach it


if __name__ == "__main__":
    main(sys.argv[1:])
