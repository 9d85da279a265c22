"""A layout's marks as Plotly's figure: a plain dict, for any width and any background.

It has no text but what a mark tells when it is pointed at. The words lie above it, in an SVG.
"""

from spectax.reports.charts.chart import Axis, Chart, ChartSeries
from spectax.reports.charts.palette import FADED, NEUTRAL, translucent
from spectax.reports.render import plotly_parts as parts
from spectax.reports.render.geometry import BAR, LANE
from spectax.reports.render.layout import ChartLayout, HeatCell
from spectax.reports.render.plotly_parts import Json

CLEAR = "rgba(0,0,0,0)"


def figure(layout: ChartLayout) -> Json:
    data, own = {"heatmap": _heatmap, "curve": _curve}.get(layout.chart.kind, _rows)(layout)
    margin = {
        "l": layout.left,
        "r": layout.right,
        "t": layout.top,
        "b": layout.height - layout.bottom,
        "autoexpand": False,
    }
    common = {
        "height": layout.height,
        "margin": margin,
        "paper_bgcolor": CLEAR,
        "plot_bgcolor": CLEAR,
        "showlegend": False,
        "dragmode": False,
        "hovermode": "closest",
        "hoverlabel": {
            "align": "left",
            "bgcolor": "#1f242c",
            "font": {"color": "#fff", "size": 12, "family": "Spectax, Arial, sans-serif"},
        },
        "barmode": "overlay",
    }
    return {"data": data, "layout": common | own}


def _rows(layout: ChartLayout) -> tuple[list[Json], Json]:
    """The traces and the axes for bars, or for rows of dots."""
    chart = layout.chart
    own: Json = {
        "xaxis": parts.value_axis(chart.axis),
        "yaxis": parts.unseen_axis(layout.bottom, 0),
    }
    placed = [*zip(chart.series, layout.lanes, strict=True)]
    if chart.kind == "samples":
        return [trace for one, ys in placed for trace in _dots(chart, one, ys)], own
    origin = chart.axis.origin
    own["shapes"] = [
        parts.rule(x0=origin, x1=origin, y0=0, y1=1, yref="paper"),
        *parts.edges(layout.edges),
    ]
    data = [_bars(one, ys, chart.axis) for one, ys in placed]
    return [*data, _targets(chart, [y for ys in layout.lanes for y in ys])], own


def _targets(chart: Chart, lanes: list[float]) -> Json:
    """Clear bars that make each whole lane answer to the pointer, however small its effect."""
    return parts.pointing(chart, chart.series) | {
        "type": "bar",
        "orientation": "h",
        "base": chart.axis.low,
        "x": [parts.short(chart.axis.high - chart.axis.low)] * len(lanes),
        "y": lanes,
        "width": LANE,
        "marker": {"color": CLEAR, "line": {"width": 0}},
    }


def _bars(one: ChartSeries, ys: list[float], axis: Axis) -> Json:
    origin = axis.origin or 0
    marker: Json = {"color": one.colour, "line": {"color": one.colour, "width": 1}}
    if any(mark.inconclusive for mark in one.marks):
        marker["opacity"] = [FADED if mark.inconclusive else 1 for mark in one.marks]
    if any(mark.provisional for mark in one.marks):
        marker["pattern"] = parts.hatching(one.colour, translucent(one.colour, 0.25), 0.4)
        marker["pattern"]["shape"] = ["/" if mark.provisional else "" for mark in one.marks]
    return {
        "type": "bar",
        "orientation": "h",
        "base": origin,
        "x": [parts.short(mark.value - origin) for mark in one.marks],
        "y": ys,
        "width": BAR,
        "marker": marker,
        "error_x": parts.whiskers(one.marks, axis, "#59616e"),
        "hoverinfo": "skip",
    }


def _dots(chart: Chart, one: ChartSeries, ys: list[float]) -> list[Json]:
    xs = [parts.short(mark.value) for mark in one.marks]
    marker = {"color": one.colour, "symbol": one.symbol, "size": 8, "opacity": 0.65}
    dots = {"type": "scatter", "mode": "markers", "x": xs, "y": ys, "marker": marker}
    return [dots | parts.pointing(chart, [one]), *parts.rings(xs, ys, one)]


def _curve(layout: ChartLayout) -> tuple[list[Json], Json]:
    chart = layout.chart
    assert chart.across is not None
    axis, data = chart.axis, []
    for one in chart.series:
        xs = [parts.on_axis(chart.across, mark.place) for mark in one.marks]
        ys = [parts.short(mark.value) for mark in one.marks]
        dash = "dash" if any(mark.provisional for mark in one.marks) else "solid"
        symbols = [f"{one.symbol}-open" if mark.inconclusive else one.symbol for mark in one.marks]
        line = {
            "type": "scatter",
            "mode": "lines+markers",
            "cliponaxis": False,
            "x": xs,
            "y": ys,
            "line": {"color": one.colour, "width": 2, "dash": dash},
            "marker": {"symbol": symbols, "size": 7, "line": {"width": 1.5, "color": one.colour}},
            "error_y": parts.whiskers(one.marks, axis, one.colour),
        }
        data += [line | parts.pointing(chart, [one]), *parts.rings(xs, ys, one)]
    origin = parts.rule(x0=0, x1=1, xref="paper", y0=axis.origin, y1=axis.origin)
    return data, {
        "xaxis": parts.value_axis(chart.across) | {"showgrid": False},
        "yaxis": parts.value_axis(axis),
        "shapes": [origin, *parts.milestones(chart, chart.across)],
    }


def _heatmap(layout: ChartLayout) -> tuple[list[Json], Json]:
    """Cells are bars, as Plotly's heat maps have neither patterns nor gaps between bands."""
    shades = {"color": [cell.mark.shade for cell in layout.cells]}
    data = [_boxes(layout.cells, shades) | parts.pointing(layout.chart, layout.chart.series)]
    # A bar that has a colour of its own would lose it to a pattern, so hatching lies on top.
    if provisional := [cell for cell in layout.cells if cell.mark.provisional]:
        pattern = parts.hatching(translucent(NEUTRAL, 0.55), CLEAR, 0.15)
        data.append(
            _boxes(provisional, {"color": CLEAR, "pattern": pattern}) | {"hoverinfo": "skip"}
        )
    return data, {"xaxis": parts.unseen_axis(0, 1), "yaxis": parts.unseen_axis(layout.bottom, 0)}


def _boxes(cells: list[HeatCell], marker: Json) -> Json:
    return {
        "type": "bar",
        "orientation": "h",
        "base": [parts.short(cell.left) for cell in cells],
        "x": [parts.short(cell.width) for cell in cells],
        "y": [cell.top + cell.height / 2 for cell in cells],
        "width": [cell.height for cell in cells],
        "marker": marker,
    }
