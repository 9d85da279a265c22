"""A layout as two SVGs for a page, one upon the other: its marks, and its words and links.

Both stretch to the page's width and take its colours from charts.css. Plotly replaces the marks
once it has loaded, and the words and links stay. All text is escaped here.
"""

from functools import lru_cache
from html import escape
from typing import NamedTuple

from spectax.model.phrases import plain
from spectax.reports.charts.chart import Axis, ChartSeries, Mark
from spectax.reports.charts.palette import FADED, NEUTRAL, translucent
from spectax.reports.render.canvas import point_shape
from spectax.reports.render.geometry import BAR, LANE
from spectax.reports.render.layout import ChartLayout, LinkArea, Spot, Text, share_of

WIDEST_PLOT = 1200
SPOT = 12
"""The radius, in pixels, within which a point answers to a finger."""


class Opens(NamedTuple):
    """The address that a mark opens, in two pieces around its target."""

    before: str
    after: str = ""


def words_svg(layout: ChartLayout, opens: Opens | None) -> str:
    texts, links = list(layout.texts), []
    for link in layout.links:
        if opens:
            links.append(_link(layout, link, opens))
        else:
            texts += link.name
    written = "".join(_text(layout, text) for text in texts)
    return (
        f'<svg class="words" width="100%" height="{layout.height}">'
        f'<g aria-hidden="true">{written}</g>{"".join(links)}</svg>'
    )


def marks_svg(layout: ChartLayout) -> str:
    draw = {"heatmap": _cells, "curve": _curve}.get(layout.chart.kind, _rows)
    box = f"left:{layout.left}px;width:calc(100% - {layout.left + layout.right}px)"
    return (
        f'<svg class="marks" style="{box}" height="{layout.height}" aria-hidden="true">'
        f"{''.join(draw(layout))}</svg>"
    )


def lone_bar_svg(mark: Mark, colour: str, axis: Axis) -> str:
    """One bar with its whisker and the line of no impact, for a table's cell."""
    origin = _percent(share_of(axis, axis.origin or 0))
    parts = [_line(origin, 0, origin, LANE, "rule"), *_bar(mark, colour, axis, LANE / 2)]
    return (
        f'<svg class="lone-bar" width="100%" height="{LANE}" aria-hidden="true">'
        f"{''.join(parts)}</svg>"
    )


@lru_cache(maxsize=1024)
def _percent(share: float) -> str:
    return f"{share * 100:.4g}%"


def _shift(layout: ChartLayout, share: float) -> float:
    """The pixels from a share of the chart's whole width to the same share of its plot."""
    return layout.left - share * (layout.left + layout.right)


def _text(layout: ChartLayout, text: Text) -> str:
    # The space keeps neighbours apart for whoever copies or searches the page's text.
    return (
        f'<text x="{_percent(text.share)}" dx="{_shift(layout, text.share) + text.shift:.0f}" '
        f'y="{text.y + 4:.0f}" class="{text.anchor} {text.style}">'
        f"{escape(text.text, quote=False)}</text> "
    )


def _link(layout: ChartLayout, link: LinkArea, opens: Opens) -> str:
    if isinstance(link.area, Spot):
        share, y = link.area
        area = (
            f'<circle cx="{_percent(share)}" cy="{y:.0f}" r="{SPOT}" '
            f'transform="translate({_shift(layout, share):.0f})"/>'
        )
    else:
        area = f'<rect y="{link.area.top:.0f}" width="100%" height="{link.area.height:.0f}"/>'
    address = escape(f"{opens.before}{link.target}{opens.after}")
    name = "".join(_text(layout, text) for text in link.name)
    return f'<a href="{address}" aria-label="{escape(plain(link.title))}">{area}{name}</a>'


def _line(x1: str, y1: float, x2: str, y2: float, kind: str) -> str:
    return f'<line x1="{x1}" y1="{y1:.1f}" x2="{x2}" y2="{y2:.1f}" class="{kind}"/>'


def _box(left: float, width: float, top: float, height: float) -> str:
    """The attributes that place a rectangle, whose left edge and width are shares."""
    return f'x="{_percent(left)}" y="{top:g}" width="{_percent(width)}" height="{height:g}"'


def _hatching(box: str, height: float, colour: str, pen: float) -> str:
    """Stripes, as the dashes of one slanted line. A pattern needs an id, which could clash."""
    return (
        f'<svg {box}><path d="M0 {height / 2:g}h{WIDEST_PLOT}" stroke="{colour}" '
        f'stroke-width="{height:g}" stroke-dasharray="{pen:g} {8.5 - pen:g}" '
        'transform="skewX(-45)"/></svg>'
    )


def _at(share: float, y: float, shapes: str) -> str:
    """Shapes that are drawn in pixels around a point."""
    return f'<svg x="{_percent(share)}" y="{y:.1f}" overflow="visible">{shapes}</svg>'


def _rows(layout: ChartLayout) -> list[str]:
    chart, axis = layout.chart, layout.chart.axis
    ticks = [_percent(share_of(axis, value)) for value, _ in axis.ticks]
    parts = [_line(x, 0, x, layout.bottom, "grid") for x in ticks]
    parts += [_line("0", y, "100%", y, "edge") for y in layout.edges]
    if chart.kind == "bars":
        origin = _percent(share_of(axis, axis.origin or 0))
        parts.append(_line(origin, 0, origin, layout.bottom, "rule"))
    for one, lanes in zip(chart.series, layout.lanes, strict=True):
        for mark, y in zip(one.marks, lanes, strict=True):
            if chart.kind == "bars":
                parts += _bar(mark, one.colour, axis, y)
            else:
                dot = point_shape(0, 0, one.colour, one.symbol, size=3.3)
                shapes = f'<g opacity="0.65">{dot}</g>{_ring(one, mark)}'
                parts.append(_at(share_of(axis, mark.value), y, shapes))
    return parts


def _bar(mark: Mark, colour: str, axis: Axis, y: float) -> list[str]:
    start, end = sorted((share_of(axis, axis.origin or 0), share_of(axis, mark.value)))
    box = _box(start, max(end - start, 0.0001), y - BAR / 2, BAR)
    fill = translucent(colour, 0.25) if mark.provisional else colour
    bar = f'<rect {box} fill="{fill}" stroke="{colour}"/>'
    if mark.provisional:
        bar += _hatching(box, BAR, colour, 3.4)
    parts = [f'<g opacity="{FADED}">{bar}</g>' if mark.inconclusive else bar]
    if mark.low is not None and mark.high is not None:
        low, high = _percent(share_of(axis, mark.low)), _percent(share_of(axis, mark.high))
        parts.append(_line(low, y, high, y, "whisker"))
        for value, x in ((mark.low, low), (mark.high, high)):
            if axis.low <= value <= axis.high:
                parts.append(_line(x, y - 3, x, y + 3, "whisker"))
    return parts


def _ring(one: ChartSeries, mark: Mark) -> str:
    return point_shape(0, 0, one.colour, "circle", hollow=True, size=8.5) if mark.ringed else ""


def _cells(layout: ChartLayout) -> list[str]:
    parts = []
    for cell in layout.cells:
        box = _box(cell.left, cell.width, cell.top, cell.height)
        parts.append(f'<rect {box} fill="{cell.mark.shade}" class="cell"/>')
        if cell.mark.provisional:
            parts.append(_hatching(box, cell.height, translucent(NEUTRAL, 0.55), 1.3))
    return parts


def _curve(layout: ChartLayout) -> list[str]:
    chart, axis, across = layout.chart, layout.chart.axis, layout.chart.across
    assert across is not None
    heights = [layout.y_of(value) for value, _ in axis.ticks]
    parts = [_line("0", y, "100%", y, "grid") for y in heights]
    origin = layout.y_of(axis.origin or 0)
    parts.append(_line("0", origin, "100%", origin, "rule"))
    for milestone in chart.milestones:
        x = _percent(share_of(across, milestone.place))
        parts.append(_line(x, layout.top, x, layout.bottom, "milestone"))
    for one in chart.series:
        spots = [Spot(share_of(across, m.place), layout.y_of(m.value)) for m in one.marks]
        parts.append(_polyline(one, spots, layout.height))
        for mark, spot in zip(one.marks, spots, strict=True):
            point = point_shape(0, 0, one.colour, one.symbol, hollow=mark.inconclusive)
            whisker = _upright_whisker(layout, mark, one.colour)
            parts.append(_at(spot.share, spot.y, whisker + point + _ring(one, mark)))
    return parts


def _polyline(one: ChartSeries, spots: list[Spot], height: int) -> str:
    """A series' line. Points cannot be given in percent, so its box is stretched instead."""
    steps = " ".join(f"{spot.share * 1000:.1f},{spot.y:.1f}" for spot in spots)
    dashes = ' stroke-dasharray="9 9"' if any(mark.provisional for mark in one.marks) else ""
    return (
        f'<svg viewBox="0 0 1000 {height}" preserveAspectRatio="none"><polyline points="{steps}" '
        f'fill="none" stroke="{one.colour}" stroke-width="2"{dashes} '
        'vector-effect="non-scaling-stroke"/></svg>'
    )


def _upright_whisker(layout: ChartLayout, mark: Mark, colour: str) -> str:
    """A point's interval, in pixels from the point."""
    if mark.low is None or mark.high is None:
        return ""
    axis, middle = layout.chart.axis, layout.y_of(mark.value)
    steps = f"M0 {layout.y_of(mark.low) - middle:.1f}V{layout.y_of(mark.high) - middle:.1f}"
    for end in (mark.low, mark.high):
        if axis.low <= end <= axis.high:
            steps += f"M-3 {layout.y_of(end) - middle:.1f}h6"
    return f'<path d="{steps}" stroke="{colour}" stroke-width="1.3"/>'
