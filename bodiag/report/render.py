"""Templates to HTML. Everything is escaped unless a template says otherwise."""

from importlib.resources import files
from typing import Any

import jinja2
from markupsafe import Markup
from plotly.offline import get_plotlyjs

from bodiag import summary, text
from bodiag.plots.theme import CONFIG, Chart

STYLE = (files("bodiag.report") / "templates" / "blocks.css").read_text(encoding="utf-8")


def _plot(chart: Chart) -> Markup:
    return Markup(chart.figure.to_html(config=CONFIG, include_plotlyjs=False, full_html=False))


_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("bodiag.report"), autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True
)
_TEMPLATES.globals["summary"] = summary
_TEMPLATES.filters |= {"plot": _plot, "number": text.number, "value": text.value, "counted": text.count}


def block(name: str, *arguments: Any, template: str = "blocks.html") -> str:
    """The macro `name` of a `template`, called with `arguments`, as an HTML fragment styled by `STYLE`."""
    return str(getattr(_TEMPLATES.get_template(template).module, name)(*arguments))


def render(template: str, **context: Any) -> str:
    """A whole page, with Plotly inside it, from a `template` that extends `page.html` and its `context`."""
    return _TEMPLATES.get_template(template).render(style=Markup(STYLE), plotly=Markup(get_plotlyjs()), **context)
