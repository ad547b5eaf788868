"""Work done once before the first visitor."""

from importlib import import_module
from threading import Thread

from bodiag.plots.theme import panels
from bodiag.ui.launch import LAUNCH
from bodiag.ui.sources import SavedRun


def preload() -> None:
    """Import the heavy libraries now: Plotly takes a module that another thread is still importing for a whole one."""
    for module in ("pandas", "pyarrow", "bodiag.ui.actions"):
        import_module(module)
    panels(["", ""], 2).add_scatter().add_bar().to_json()
    Thread(target=_read_first_path, daemon=True).start()


def _read_first_path() -> None:
    """Read it while the browser is still loading the page. The page reports any fault."""
    for path in LAUNCH.paths[:1]:
        SavedRun("", path, dict(LAUNCH.settings)).read()
