"""Results as HTML: blocks that the dashboard shows, and whole reports that open offline."""

from bodiag.report.render import STYLE, block, render

__all__ = ["STYLE", "block", "render"]
