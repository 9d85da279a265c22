"""A curve along a parameter or along time."""

import math

from spectax.reports.charts.chart import Axis, Chart, ChartSeries
from spectax.reports.charts.palette import NEUTRAL
from spectax.reports.render.canvas import (
    DASHED,
    END,
    GRID,
    LINE,
    MUTED,
    PADDING,
    RULE,
    TEXT,
    Canvas,
    Opens,
    point_style,
    share_of,
)
from spectax.reports.render.fitting import widest, wrap

HEIGHT = 260
MOST_SYMBOLS = 30
"""A longer series has small dots, as symbols would hide its line."""
MOST_LINKS = 48
"""More points lie too close for a finger. Plotly and the table open those."""
SPOT = 12
"""The radius within which a point answers to a finger."""
MILESTONE = f'stroke="{NEUTRAL}" stroke-dasharray="2 3"'


def draw_curve(chart: Chart, width: int, opens: Opens | None) -> Canvas:
    axis, across = chart.axis, chart.across
    assert across is not None
    left = math.ceil(widest((text for _, text in axis.ticks), TEXT)) + PADDING
    canvas = Canvas(width, left, PADDING, opens if len(chart.marks) <= MOST_LINKS else None)
    title = canvas.title_lines(axis)
    canvas.top = LINE * (len(title) + any(one.text for one in chart.milestones)) + 12
    canvas.bottom = canvas.top + HEIGHT
    for n, line in enumerate(title):
        canvas.text(line, (n + 0.5) * LINE, 0, -left, f' class="title"{MUTED}')
    for value, text in axis.ticks:
        canvas.path(GRID, f"M0 {_y(canvas, axis, value):g}h{canvas.plot_width}")
        canvas.text(text, _y(canvas, axis, value), 0, -6, END + MUTED)
    canvas.path(RULE, f"M0 {_y(canvas, axis, axis.origin or 0):g}h{canvas.plot_width}")
    for place, text in chart.milestones:
        canvas.path(MILESTONE, f"M{canvas.x(across, place):g} {canvas.top}v{HEIGHT}")
        if text:
            share = share_of(across, place)
            (line,) = wrap(text, max(share, 1 - share) * canvas.plot_width, TEXT, 1)
            canvas.text(line, canvas.top - 9, share, 0, END if share > 0.5 else "")
    dashes = "" if chart.all_provisional else DASHED
    for one in chart.series:
        _add_series(canvas, one, axis, across, dashes)
    canvas.axis_below(across)
    return canvas


def _y(canvas: Canvas, axis: Axis, value: float) -> float:
    return round(canvas.bottom - share_of(axis, value) * HEIGHT, 1)


def _add_series(canvas: Canvas, one: ChartSeries, axis: Axis, across: Axis, dashes: str) -> None:
    pen, is_long, steps = f'stroke="{one.colour}"', len(one.marks) > MOST_SYMBOLS, []
    for mark in one.marks:
        x, y = canvas.x(across, mark.place), _y(canvas, axis, mark.value)
        share = share_of(across, mark.place)
        steps.append(f"{x:g} {y:g}")
        if mark.low is not None and mark.high is not None:
            low, high = _y(canvas, axis, mark.low), _y(canvas, axis, mark.high)
            canvas.path(f'{pen} stroke-width="1.3" opacity=".7"', f"M{x:g} {low:g}V{high:g}")
        if is_long and not mark.inconclusive:
            canvas.path(f'{pen} stroke-width="5" stroke-linecap="round"', f"M{x:g} {y:g}v.01")
        else:
            canvas.point(point_style(one.colour, mark.inconclusive), one.symbol, share, y)
        if mark.ringed:
            canvas.point(point_style(one.colour, hollow=True), "ring", share, y)
        if canvas.opens and mark.target:
            spot = f'<circle cx="{share * 100:.4g}%" cy="{y:.0f}" r="{SPOT}"/>'
            canvas.link(mark.target, f"{one.label}: {mark.detail}", spot)
    dashes = dashes if any(mark.provisional for mark in one.marks) else ""
    canvas.path(f'{pen} stroke-width="2" stroke-linejoin="round"{dashes}', f"M{' '.join(steps)}")
