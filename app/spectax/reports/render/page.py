"""What the templates need to put a chart on a page."""

from collections.abc import Mapping
from typing import NamedTuple

from markupsafe import Markup
from pydantic_core import to_json

from spectax.analysis.comparison.types import Candidate, Comparison, WorkloadResult
from spectax.reports.charts.axes import effect_axis, in_points
from spectax.reports.charts.marks import effect_mark
from spectax.reports.charts.palette import colour
from spectax.reports.charts.ranked import MOST_BY_COLOUR
from spectax.reports.display import Display, Values
from spectax.reports.render.arranging import layouts
from spectax.reports.render.inline import Opens, lone_bar_svg, marks_svg, words_svg
from spectax.reports.render.layout import ChartLayout
from spectax.reports.render.plotly import figure
from spectax.reports.render.svg import swatch
from spectax.reports.text.order import ordered_candidates

MOST_COLUMNS_OF_BARS = 3


def _drawing(layout: ChartLayout, opens: tuple[str, str] | None) -> Markup:
    return Markup(marks_svg(layout) + words_svg(layout, Opens(*opens) if opens else None))


def in_single_quotes(value: object) -> Markup:
    """JSON for an attribute. Its many double quotes stay as they are, which keeps a page small."""
    text = to_json(value, inf_nan_mode="null").decode()
    return Markup(text.replace("&", "&amp;").replace("'", "&#39;").replace("<", "&lt;"))


class SummaryRows(NamedTuple):
    candidates: list[Candidate]
    bars: dict[tuple[str, str], Markup]
    """By workload and the candidate's id. Without one, a cell is shaded."""


def _summary_rows(
    comparison: Comparison, summaries: Mapping[str, Mapping[str, WorkloadResult]], values: Values
) -> SummaryRows:
    """Many candidates are ranked, as bars on one axis if there are few workloads."""
    if len(comparison.candidates) <= MOST_BY_COLOUR:
        return SummaryRows(comparison.candidates, {})
    candidates = ordered_candidates(comparison, Display(sort="effect"))
    if len(summaries) > MOST_COLUMNS_OF_BARS:
        return SummaryRows(candidates, {})
    results = [result for by_config in summaries.values() for result in by_config.values()]
    axis = effect_axis([in_points(result, values) for result in results], values)
    bars = {}
    for workload, by_config in summaries.items():
        for config in (candidate.config for candidate in candidates):
            if result := by_config.get(config.id):
                mark = effect_mark(0, in_points(result, values), result, values)
                drawn = lone_bar_svg(mark, colour(config.position), axis)
                bars[workload, config.id] = Markup(drawn)
    return SummaryRows(candidates, bars)


CHART_GLOBALS = {
    "chart_layouts": layouts,
    "chart_drawing": _drawing,
    "chart_figure": lambda layout: in_single_quotes(figure(layout)),
    "key_swatch": swatch,
    "summary_rows": _summary_rows,
}
