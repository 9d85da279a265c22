"""A chart as Plotly's figure: a plain dict, for any width from 390 px and any background.

It has no title or legend, which a page sets better as HTML. Its text inherits `layout.font`.
"""

from collections.abc import Sequence
from typing import Any

from spectax.reports.chart import Axis, Chart, Mark, Series
from spectax.reports.fitting import fit, wrap
from spectax.reports.geometry import BAR, LANE, LINE, cell_height, lay_out
from spectax.reports.palette import FADED, NEUTRAL, translucent

Json = dict[str, Any]

CLEAR = "rgba(0,0,0,0)"
CHARACTER = 7
"""Pixels, generously, for a character of a label."""
BESIDE = 16
"""Row labels of more characters go above their bars, which a narrow screen has room for."""
FULL_LINE = 42
CURVE_HEIGHT = 320


def figure(chart: Chart) -> Json:
    """`layout.meta.min_width` is the width below which the figure should scroll, not shrink."""
    data, own = {"heatmap": _heatmap, "curve": _curve}.get(chart.kind, _rows)(chart)
    layout = {
        "paper_bgcolor": CLEAR,
        "plot_bgcolor": CLEAR,
        "font": {"size": 12},
        "showlegend": False,
        "dragmode": False,
        "hovermode": "closest",
        "hoverlabel": {"align": "left", "bgcolor": "#1f242c", "font": {"color": "#fff"}},
        "barmode": "overlay",
        "meta": {"min_width": 280},
    }
    return {"data": data, "layout": layout | own}


def _escaped(text: str) -> str:
    """Plotly reads tags and entities in any text, and `%{…}` in some."""
    text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return text.replace("%{", "%&#123;")


def _text(lines: Sequence[str], strong: bool = False) -> str:
    text = "<br>".join(map(_escaped, lines))
    return f"<b>{text}</b>" if strong else text


def _short(value: float) -> float:
    return float(f"{value:.6g}")


def _axis(axis: Axis, width: int = FULL_LINE) -> Json:
    return {
        "title": {"text": _text(wrap(axis.title, width, 2)), "font": {"size": 12}, "standoff": 8},
        "range": [axis.low, axis.high],
        "tickvals": [value for value, _ in axis.ticks],
        "ticktext": [text for _, text in axis.ticks],
        "tickangle": 0,
        "gridcolor": translucent(NEUTRAL, 0.2),
        "zeroline": False,
        "fixedrange": True,
    }


def _label_axis(places: Sequence[float], texts: Sequence[str], start: float, end: float) -> Json:
    return {
        "range": [start, end],
        "tickvals": [*places],
        "ticktext": [*texts],
        "tickangle": 0,
        "ticks": "",
        "ticklabelstandoff": 4,
        "showgrid": False,
        "zeroline": False,
        "fixedrange": True,
    }


def _pointing(chart: Chart, series: Sequence[Series]) -> Json:
    """What the marks tell when pointed at, and the test that a click opens."""
    rows = [_text(wrap(row.text, FULL_LINE, 4), strong=True) + "<br>" for row in chart.rows]
    texts = []
    for one in series:
        name = _text(wrap(one.label, FULL_LINE, 3))
        texts += [
            f"{rows[int(mark.place)] if rows else ''}{name}<br>"
            + _text([part for line in mark.detail.split("\n") for part in wrap(line, FULL_LINE, 3)])
            for mark in one.marks
        ]
    ids = [mark.test_id for one in series for mark in one.marks]
    return {"hoverinfo": "text", "hovertext": texts, "customdata": ids}


def _whiskers(marks: Sequence[Mark], axis: Axis, colour: str) -> Json:
    # Past the axis a whisker is clipped, and so shows no end.
    reach = axis.high - axis.low
    below = [None if m.low is None else _short(min(m.value - m.low, reach * 2)) for m in marks]
    above = [None if m.high is None else _short(min(m.high - m.value, reach * 2)) for m in marks]
    return {"array": above, "arrayminus": below, "color": colour, "thickness": 1.3, "width": 3}


def _rings(xs: Sequence[float], ys: Sequence[float], one: Series) -> list[Json]:
    points = [(x, y) for x, y, mark in zip(xs, ys, one.marks, strict=True) if mark.ringed]
    ring = {"symbol": "circle-open", "size": 17, "color": one.colour, "line": {"width": 1.5}}
    trace = {"type": "scatter", "mode": "markers", "marker": ring, "hoverinfo": "skip"}
    return [trace | {"x": [x for x, _ in points], "y": [y for _, y in points]}] if points else []


def _rule(**ends: object) -> Json:
    return {"type": "line", "line": {"color": NEUTRAL, "width": 1.5}, "layer": "below", **ends}


def _rows(chart: Chart) -> tuple[list[Json], Json]:
    """Bars, or rows of dots."""
    above = chart.kind == "bars" and any(len(row.text) > BESIDE for row in chart.rows)
    labels = fit([row.text for row in chart.rows], FULL_LINE if above else BESIDE + 4, 3)
    rows = lay_out(chart, labels, above)
    texts = [_text(lines, row.strong) for lines, row in zip(labels, chart.rows, strict=True)]
    x_axis = _axis(chart.axis, 41)
    bottom = 44 + LINE * x_axis["title"]["text"].count("<br>")
    layout: Json = {
        "height": round(rows.height) + 4 + bottom,
        "margin": {"l": 16 if above else _room(labels), "r": 16, "t": 4, "b": bottom},
        "xaxis": x_axis,
        "yaxis": _label_axis(rows.labels, texts, rows.height, 0) | {"showticklabels": not above},
    }
    placed = [*zip(chart.series, rows.marks, strict=True)]
    if chart.kind == "samples":
        return [trace for one, ys in placed for trace in _dots(chart, one, ys)], layout
    figures = [mark.text for one in chart.series for mark in one.marks]
    lanes = [y for ys in rows.marks for y in ys]
    layout["margin"]["r"] = _room([figures, ["(100.0%)"]])
    layout["yaxis2"] = _label_axis(lanes, figures, rows.height, 0)
    layout["yaxis2"] |= {"overlaying": "y", "side": "right"}
    origin = chart.axis.origin
    layout["shapes"] = [_rule(x0=origin, x1=origin, y0=0, y1=1, yref="paper")]
    data = [_bars(one, ys, chart.axis) for one, ys in placed]
    if above:
        # Tick labels inside a plot would not take the page's text colour.
        data.append(_words([chart.axis.low] * len(texts), rows.labels, texts, "middle right"))
    return [*data, _targets(chart, lanes)], layout


def _room(labels: Sequence[Sequence[str]]) -> int:
    return 12 + CHARACTER * max(len(line) for lines in labels for line in lines)


def _words(xs: Sequence[float], ys: Sequence[float], texts: list[str], position: str) -> Json:
    trace = {"type": "scatter", "mode": "text", "hoverinfo": "skip", "cliponaxis": False}
    return trace | {"x": xs, "y": ys, "text": texts, "textposition": position}


def _targets(chart: Chart, lanes: list[float]) -> Json:
    """A small effect is a small bar, so its whole lane answers to the pointer."""
    return _pointing(chart, chart.series) | {
        "type": "bar",
        "orientation": "h",
        "yaxis": "y2",
        "base": chart.axis.low,
        "x": [_short(chart.axis.high - chart.axis.low)] * len(lanes),
        "y": lanes,
        "width": LANE,
        "marker": {"color": CLEAR, "line": {"width": 0}},
    }


def _bars(one: Series, ys: list[float], axis: Axis) -> Json:
    origin = axis.origin or 0
    marker: Json = {"color": one.colour, "line": {"color": one.colour, "width": 1}}
    if any(mark.faded for mark in one.marks):
        marker["opacity"] = [FADED if mark.faded else 1 for mark in one.marks]
    if any(mark.hatched for mark in one.marks):
        marker["pattern"] = _hatching(one.colour, translucent(one.colour, 0.25), 0.4)
        marker["pattern"]["shape"] = ["/" * mark.hatched for mark in one.marks]
    return {
        "type": "bar",
        "name": _text(wrap(one.label, FULL_LINE, 1)),
        "orientation": "h",
        "base": origin,
        "x": [_short(mark.value - origin) for mark in one.marks],
        "y": ys,
        "width": BAR,
        "marker": marker,
        "error_x": _whiskers(one.marks, axis, "#59616e"),
        "customdata": [mark.test_id for mark in one.marks],
        "hoverinfo": "skip",
    }


def _hatching(colour: str, behind: str, solidity: float) -> Json:
    return {"shape": "/", "fgcolor": colour, "bgcolor": behind, "size": 6, "solidity": solidity}


def _dots(chart: Chart, one: Series, ys: list[float]) -> list[Json]:
    xs = [_short(mark.value) for mark in one.marks]
    marker = {"color": one.colour, "symbol": one.symbol, "size": 8, "opacity": 0.65}
    dots = {"type": "scatter", "mode": "markers", "x": xs, "y": ys, "marker": marker}
    return [dots | _pointing(chart, [one]), *_rings(xs, ys, one)]


def _curve(chart: Chart) -> tuple[list[Json], Json]:
    assert chart.across is not None
    axis, data = chart.axis, []
    for one in chart.series:
        xs, ys = [mark.place for mark in one.marks], [_short(mark.value) for mark in one.marks]
        dash = "dash" if any(mark.hatched for mark in one.marks) else "solid"
        symbols = [one.symbol + "-open" * mark.faded for mark in one.marks]
        line = {
            "type": "scatter",
            "name": _text(wrap(one.label, FULL_LINE, 1)),
            "mode": "lines+markers",
            "x": xs,
            "y": ys,
            "line": {"color": one.colour, "width": 2, "dash": dash},
            "marker": {"symbol": symbols, "size": 7, "line": {"width": 1.5, "color": one.colour}},
            "error_y": _whiskers(one.marks, axis, one.colour),
        }
        data += [line | _pointing(chart, [one]), *_rings(xs, ys, one)]
    return data, {
        "height": CURVE_HEIGHT,
        "margin": {"l": 40, "r": 12, "t": 12, "b": 44},
        "xaxis": _axis(chart.across) | {"showgrid": False, "automargin": True},
        "yaxis": _axis(axis) | {"automargin": True, "ticklabelstandoff": 4},
        "shapes": [_rule(x0=0, x1=1, xref="paper", y0=axis.origin, y1=axis.origin)],
    }


def _heatmap(chart: Chart) -> tuple[list[Json], Json]:
    cells = [(column, mark) for column, one in enumerate(chart.series) for mark in one.marks]
    labels = fit([row.text for row in chart.rows], 26, 3)
    heads = fit([one.label for one in chart.series], 16 if len(chart.series) < 3 else 12, 4)
    texts = [_text(lines, row.strong) for lines, row in zip(labels, chart.rows, strict=True)]
    left = _room(labels)
    widest = max(map(len, [*(m.text for _, m in cells), *(line for h in heads for line in h)]))
    top = 12 + LINE * max(map(len, heads))
    xs, ys = [column for column, _ in cells], [mark.place for _, mark in cells]
    figures = _words(xs, ys, [mark.text for _, mark in cells], "middle center")
    columns = _label_axis(range(len(heads)), [*map(_text, heads)], -0.5, len(heads) - 0.5)
    rows = _label_axis(range(len(texts)), texts, len(texts) - 0.5, -0.5)
    caption = {"text": _text(wrap(chart.axis.title, 41, 2)), "showarrow": False, "yanchor": "top"}
    return [_cells(chart), *_hatched_cells(cells), figures], {
        "height": top + cell_height(labels) * len(labels) + 42,
        "margin": {"l": left, "r": 4, "t": top, "b": 42},
        "xaxis": columns | {"side": "top"},
        "yaxis": rows,
        "annotations": [
            caption | {"xref": "paper", "yref": "paper", "x": 0.5, "y": 0, "yshift": -4}
        ],
        "meta": {"min_width": max(280, left + 4 + len(heads) * (CHARACTER * widest + 2))},
    }


def _cells(chart: Chart) -> Json:
    """The colours are steps, so `z` is a cell's index among them."""
    shades = [*dict.fromkeys(mark.shade for one in chart.series for mark in one.marks)]
    pointing = _pointing(chart, chart.series)
    flat = {
        "z": [shades.index(mark.shade) for one in chart.series for mark in one.marks],
        "hovertext": pointing["hovertext"],
        "customdata": pointing["customdata"],
    }
    places = [(int(m.place), n) for n, one in enumerate(chart.series) for m in one.marks]
    grids = {}
    for name, values in flat.items():
        grids[name] = [[None] * len(chart.series) for _ in chart.rows]
        for (row, column), value in zip(places, values, strict=True):
            grids[name][row][column] = value
    return grids | {
        "type": "heatmap",
        "zmin": 0,
        "zmax": len(shades),
        "colorscale": [[n / len(shades), shade] for n, shade in enumerate([*shades, CLEAR])],
        "showscale": False,
        "xgap": 2,
        "ygap": 2,
        "hoverinfo": "text",
        "hoverongaps": False,
    }


def _hatched_cells(cells: Sequence[tuple[int, Mark]]) -> list[Json]:
    """A heat map has no patterns, so bars that hold only a pattern lie over it."""
    hatched = [(column, mark.place) for column, mark in cells if mark.hatched]
    pattern = _hatching(translucent(NEUTRAL, 0.4), CLEAR, 0.15)
    trace = {
        "type": "bar",
        "x": [column for column, _ in hatched],
        "base": [row - 0.46 for _, row in hatched],
        "y": [0.92] * len(hatched),
        "width": 0.98,
        "marker": {"color": CLEAR, "line": {"width": 0}, "pattern": pattern},
        "hoverinfo": "skip",
    }
    return [trace] if hatched else []
