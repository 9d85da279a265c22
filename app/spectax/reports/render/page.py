"""What the templates need to put a chart on a page."""

from markupsafe import Markup
from pydantic_core import to_json

from spectax.reports.charts.chart import Chart
from spectax.reports.render.canvas import Canvas, Opens, swatch
from spectax.reports.render.figures import figure_address
from spectax.reports.render.svg import layouts


def in_single_quotes(value: object) -> Markup:
    """JSON for an attribute. Its many double quotes stay as they are, which keeps a page small."""
    text = to_json(value, inf_nan_mode="null").decode()
    return Markup(text.replace("&", "&amp;").replace("'", "&#39;").replace("<", "&lt;"))


def _layouts(chart: Chart, opens: tuple[str, str] | None) -> list[Canvas]:
    return layouts(chart, Opens(*opens) if opens else None)


CHART_GLOBALS = {"chart_layouts": _layouts, "figure_address": figure_address, "key_swatch": swatch}
