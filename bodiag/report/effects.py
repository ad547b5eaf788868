"""Effects in a report, on a page and in a notebook."""

import plotly.graph_objects as go

from bodiag.diagnostics.effects import Effects
from bodiag.plots.effects import plot_importance, plot_slices
from bodiag.plots.theme import Chart, figure, label
from bodiag.report.render import STYLE, block

SLICES = 6


def effects_charts(effects: Effects) -> list[Chart]:
    """The importances in `effects` and the curves of the most important parameters; none if the run cannot tell."""
    if effects.obstacle:
        return []
    return [plot_importance(effects), plot_slices(effects, [p.name for p in effects.parameters if p.curve][:SLICES])]


def effects_figure(effects: Effects) -> go.Figure:
    """The curves of `effects`. If the run cannot tell, the trials alone under the reason."""
    if not effects.obstacle:
        return effects_charts(effects)[-1].figure
    chart = plot_slices(effects, [p.name for p in effects.parameters[:SLICES]]).figure if effects.sample else figure()
    return chart.update_layout(title={"text": label(effects.obstacle, 200), "font_size": 13}, margin_t=80)


def effects_block(effects: Effects, name: str = "answers") -> str:
    """A macro of `effects.html` on `effects`. `name` is "answers" (all of them), "summary", "table" or "notebook"."""
    return block(name, effects, template="effects.html")


def effects_fragment(effects: Effects) -> str:
    """The answers of `effects` as HTML for a notebook, with no script in it."""
    return f"<style>{STYLE}</style>{effects_block(effects, 'notebook')}"
