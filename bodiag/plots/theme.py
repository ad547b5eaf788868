"""The look of every chart. Backgrounds are clear and lines grey, so that one figure suits light and dark pages."""

import html
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import Any

import plotly.graph_objects as go
from plotly.colors import hex_to_rgb
from plotly.subplots import make_subplots

from bodiag import text

WARMUP, MODEL, NEUTRAL = "#DC3B34", "#2B7BDE", "#8A919E"
TARGET = "#8465E8"  # the best and the optimum, in a colour that no choice has
GOOD, WARN, BAD = "#009E73", "#E69F00", "#D55E00"
#: Okabe and Ito's colours for colour-blind readers, then some of Paul Tol's. Those nearest to the phases' come late.
PALETTE = ("#E69F00", "#CC79A7", "#56B4E9", "#009E73", "#D55E00", "#0072B2", "#999933", "#AA4499", "#44AA99", "#A6761D")

_AXIS = {"gridcolor": "rgba(138,145,158,0.18)", "zeroline": False, "automargin": True, "exponentformat": "e"}
_TEMPLATE = {
    "layout": {
        "paper_bgcolor": "rgba(0,0,0,0)",
        "plot_bgcolor": "rgba(0,0,0,0)",
        "font": {"family": "'Source Sans', system-ui, sans-serif", "size": 13},
        "colorway": PALETTE,
        "hovermode": "closest",
        "hoverlabel": {"align": "left", "namelength": -1},
        "xaxis": _AXIS | {"minexponent": 7, "separatethousands": True},  # trial numbers, in full
        "yaxis": _AXIS,
    }
}
#: Plotly's `config` for every chart.
CONFIG = {"displaylogo": False, "modeBarButtons": [["zoom2d", "pan2d", "resetScale2d", "toImage"]]}


@dataclass(frozen=True)
class Chart:
    """A figure with the words around it.

    Attributes:
        key: A name that no other kind of chart on a page has.
        title: Its heading, as plain text.
        figure: The Plotly figure.
        caption: One sentence on how to read it, as plain text.
    """

    key: str
    title: str
    figure: go.Figure
    caption: str


def figure(x: str | None = None, y: str | None = None, height: int = 340, **layout: Any) -> go.Figure:
    """An empty figure, `height` pixels high, with the plain-text axis titles `x` and `y`. `layout` goes to Plotly."""
    chart = go.Figure(layout=_layout(height, top=12))
    return chart.update_layout(xaxis_title=x and label(x), yaxis_title=y and label(y), **layout)


def panels(titles: Sequence[str], columns: int, height: int = 240, **options: Any) -> go.Figure:
    """An empty grid of panels.

    Args:
        titles: A plain-text title for each panel.
        columns: How many stand in a row.
        height: Of one panel, in pixels.
        **options: For Plotly's `make_subplots`.
    """
    rows = -(-len(titles) // columns)
    total = rows * height + 98
    spacing = {"vertical_spacing": 75 / total, "horizontal_spacing": 0.06} | options
    chart = go.Figure(layout=_layout(total, top=58))
    make_subplots(rows, columns, subplot_titles=labels(titles), figure=chart, **spacing)
    return chart.update_annotations(font_size=13)


def _layout(height: int, top: int) -> dict[str, Any]:
    legend = {"orientation": "h", "yref": "container", "y": 1, "yanchor": "top", "x": 0, "tracegroupgap": 0}
    margin = {"l": 10, "r": 10, "t": top, "b": 10}
    return {"template": _TEMPLATE, "height": height, "margin": margin, "legend": legend}


def label(value: Any, most: int = 48) -> str:
    """Any `value` as text that Plotly shows literally, cut to `most` characters.

    In a hover template, pass it through `text` or `customdata`.
    """
    words = " ".join(text.value(value).split())
    escaped = html.escape(words if len(words) <= most else words[: most - 1] + "…", quote=False)
    return escaped.replace("%{", "%&#123;").replace("$", "&#36;")


def labels(names: Iterable[str], most: int = 48) -> list[str]:
    """The `label` of each of `names`, cut to about `most` characters in a way that keeps them apart."""
    return [label(name, 4 * most) for name in text.abridged(names, most)]


def wrapped(value: Any, width: int) -> str:
    """The `label` of `value` on up to two lines of `width`, broken at a space or an underscore if there is one."""
    pieces = textwrap.wrap(text.value(value).replace("_", "_ "), width + 1) or [""]
    lines = pieces[0], " ".join(pieces[1:])
    return "<br>".join(label(line.replace("_ ", "_"), width + 1) for line in lines if line)


def colours(values: Iterable[Any]) -> dict[str, str]:
    """A colour for each of `values`, keyed by its `str`. They go by alphabetical order, the same on every page."""
    return dict(zip(sorted(set(map(str, values))), cycle(PALETTE)))


def fade(colour: str, opacity: float = 0.2) -> str:
    """A hex `colour` with this `opacity`, for bands and fills."""
    return "rgba({},{},{},{})".format(*hex_to_rgb(colour), opacity)
