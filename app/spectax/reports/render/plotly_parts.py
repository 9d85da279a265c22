"""The pieces of Plotly's figures. All text is escaped here."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from spectax.reports.charts.chart import Axis, Chart, ChartSeries, Mark
from spectax.reports.charts.palette import NEUTRAL, translucent
from spectax.reports.render.fitting import fit, wrap

Json = dict[str, Any]

ABSENT = "none"
"""For a missing whisker: Plotly would read null as zero, and draw a perfect interval."""
FULL_LINE = 42


def _escaped(text: str) -> str:
    """Escape tags and entities, which Plotly reads in any text, and `%{…}`, read in some."""
    text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return text.replace("%{", "%&#123;")


def markup(lines: Sequence[str], strong: bool = False) -> str:
    text = "<br>".join(map(_escaped, lines))
    return f"<b>{text}</b>" if strong else text


def short(value: float) -> float:
    return float(f"{value:.6g}")


def on_axis(axis: Axis, value: float) -> float | str:
    """A time goes as text, since Plotly would read a number in the browser's time zone."""
    return f"{datetime.fromtimestamp(value, UTC):%Y-%m-%d %H:%M:%S}" if axis.is_time else value


def value_axis(axis: Axis) -> Json:
    kind = {"type": "date"} if axis.is_time else {}
    return kind | {
        "range": [on_axis(axis, axis.low), on_axis(axis, axis.high)],
        "tickvals": [on_axis(axis, value) for value, _ in axis.ticks],
        "showticklabels": False,
        "gridcolor": translucent(NEUTRAL, 0.2),
        "zeroline": False,
        "fixedrange": True,
    }


def unseen_axis(start: float, end: float) -> Json:
    return {"range": [start, end], "visible": False, "fixedrange": True}


def pointing(chart: Chart, series: Sequence[ChartSeries]) -> Json:
    """What the marks tell when pointed at."""
    names = fit([row.text for row in chart.rows], FULL_LINE, 4)
    rows = [markup(lines, strong=True) + "<br>" for lines in names]
    texts = []
    for one in series:
        name = markup(wrap(one.label, FULL_LINE, 6))
        texts += [
            f"{rows[int(mark.place)] if rows else ''}{name}<br>"
            + markup(
                [part for line in mark.detail.split("\n") for part in wrap(line, FULL_LINE, 3)]
            )
            for mark in one.marks
        ]
    return {"hoverinfo": "text", "hovertext": texts}


def whiskers(marks: Sequence[Mark], axis: Axis, colour: str) -> Json:
    # Past the axis a whisker is clipped, and so shows no end.
    reach = axis.high - axis.low
    below = [ABSENT if m.low is None else short(min(m.value - m.low, reach * 2)) for m in marks]
    above = [ABSENT if m.high is None else short(min(m.high - m.value, reach * 2)) for m in marks]
    return {"array": above, "arrayminus": below, "color": colour, "thickness": 1.3, "width": 3}


def rings(xs: Sequence[float | str], ys: Sequence[float], one: ChartSeries) -> list[Json]:
    points = [(x, y) for x, y, mark in zip(xs, ys, one.marks, strict=True) if mark.ringed]
    ring = {"symbol": "circle-open", "size": 17, "color": one.colour, "line": {"width": 1.5}}
    trace = {
        "type": "scatter",
        "mode": "markers",
        "marker": ring,
        "cliponaxis": False,
        "hoverinfo": "skip",
    }
    return [trace | {"x": [x for x, _ in points], "y": [y for _, y in points]}] if points else []


def rule(**ends: object) -> Json:
    return {"type": "line", "line": {"color": NEUTRAL, "width": 1.5}, "layer": "below", **ends}


def milestones(chart: Chart, across: Axis) -> list[Json]:
    dotted = {"color": NEUTRAL, "width": 1.2, "dash": "dot"}
    places = [on_axis(across, milestone.place) for milestone in chart.milestones]
    return [rule(x0=x, x1=x, y0=0, y1=1, yref="paper", line=dotted) for x in places]


def edges(ys: Sequence[float]) -> list[Json]:
    """Hairlines, which lead the eye from a label to bars that may lie far from it."""
    line = {"color": translucent(NEUTRAL, 0.3), "width": 1}
    path = "".join(f"M0,{y:g}L1,{y:g}" for y in ys)
    shape = {"type": "path", "path": path, "xref": "paper", "line": line, "layer": "below"}
    return [shape] if ys else []


def hatching(colour: str, behind: str, solidity: float) -> Json:
    return {"shape": "/", "fgcolor": colour, "bgcolor": behind, "size": 6, "solidity": solidity}
