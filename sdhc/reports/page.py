"""The self-contained HTML page that every report fills in."""

from typing import Any

import plotly.graph_objects as go
import plotly.offline
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup


def _chart(figure: go.Figure) -> Markup:
    options = {"displayModeBar": False, "responsive": True}
    return Markup(figure.to_html(full_html=False, include_plotlyjs=False, config=options))


def render(template: str, **values: Any) -> str:
    """Fill a template that extends page.html. Text is escaped, and `{{ figure | chart }}` draws a Plotly figure."""
    environment = Environment(
        loader=PackageLoader("sdhc.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["chart"] = _chart
    return environment.get_template(template).render(plotly=Markup(plotly.offline.get_plotlyjs()), **values)
