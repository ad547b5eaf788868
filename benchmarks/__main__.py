"""Measure bodiag beside its peers, and print one Markdown table."""

import argparse
import os
import platform
import sys
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

from benchmarks.row import HEADER

#: Each is a module here with `measure(tables, quick) -> list[Row]`.
PARTS = ("engine", "reading", "browser", "interfaces", "classroom")
PACKAGES = ("numpy", "scikit-learn", "streamlit", "optuna", "rustuna", "smac", "pyswarms", "optuna-dashboard")


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}; all by default")
    parser.add_argument("--tables", type=Path, help="a folder of tables of results (CSV) to search as well")
    parser.add_argument("--quick", action="store_true", help="fewer repeats: a rough figure, sooner")
    arguments = parser.parse_args()
    if strays := set(arguments.parts) - set(PARTS):
        parser.error(f"no part {min(strays)}; choose from {', '.join(PARTS)}")

    print(f"{os.cpu_count()} {platform.machine()} cores, Python {platform.python_version()},", end=" ")
    print(", ".join(f"{name} {version(name)}" for name in PACKAGES), end="\n\n")
    print(HEADER)
    missed = 0
    for part in arguments.parts or PARTS:
        for row in import_module(f"benchmarks.{part}").measure(arguments.tables, arguments.quick):
            print(row, flush=True)
            missed += not row.met
    sys.exit(bool(missed))


if __name__ == "__main__":
    main()
