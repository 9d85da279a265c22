"""A chart on a canvas."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from spectax.reports.charts.chart import Axis, Chart, Key, Mark
from spectax.reports.charts.palette import translucent
from spectax.reports.render.canvas import GRID, INK, MUTED, Canvas, capacity, text_width
from spectax.reports.render.fitting import fit_in, word_room, wrap
from spectax.reports.render.geometry import BAR, LINE, bands, cell_height, lay_out

CURVE_HEIGHT = 260
SMALL = 10
LABELS = 260
SWATCH = 14
NARROWEST_CELL = 40

Place = Callable[[float], float]


def draw(canvas: Canvas, chart: Chart, left: float, right: float) -> None:
    {"heatmap": _heatmap, "curve": _curve}.get(chart.kind, _bars)(canvas, chart, left, right)


def draw_swatch(canvas: Canvas, key: Key, x: float, y: float) -> None:
    if key.symbol:
        canvas.point(x + SWATCH / 2, y + SWATCH / 2, key.colour, key.symbol, size=4.2)
    else:
        canvas.bar(
            x + 1, y + 1, SWATCH - 2, SWATCH - 2, key.colour, key.provisional, key.inconclusive
        )


def draw_legend(canvas: Canvas, keys: Sequence[Key], left: float, right: float) -> None:
    x = left
    labels = fit_in([key.label for key in keys], right - left - 30, 12, 1)
    for key, (label,) in zip(keys, labels, strict=True):
        width = SWATCH + 5 + text_width(label, 12)
        if x > left and x + width > right:
            x, canvas.y = left, canvas.y + 20
        draw_swatch(canvas, key, x, canvas.y)
        canvas.text(x + SWATCH + 5, canvas.y + SWATCH / 2, label)
        x += width + 14
    canvas.y += 24 if keys else 0


def _place(axis: Axis, start: float, end: float, value: float) -> float:
    share = (min(max(value, axis.low), axis.high) - axis.low) / (axis.high - axis.low)
    return start + share * (end - start)


def _row_labels(chart: Chart, room: float) -> tuple[list[list[str]], float]:
    labels = fit_in([row.text for row in chart.rows], room, 12, 3)
    return labels, max(text_width(line, 12) for lines in labels for line in lines) + 14


def _lines(canvas: Canvas, x: float, y: float, lines: Sequence[str], strong: bool) -> None:
    for n, line in enumerate(lines):
        canvas.text(x, y + (n - (len(lines) - 1) / 2) * LINE, line, strong=strong)


def _across(canvas: Canvas, axis: Axis, place: Place, bottom: float) -> None:
    for value, text in axis.ticks:
        canvas.text(place(value), bottom + 12, text, colour=MUTED, anchor="middle")
    start, end = place(axis.low), place(axis.high)
    (title,) = wrap(axis.title, capacity([axis.title], end - start, 12), 1)
    canvas.text((start + end) / 2, bottom + 31, title, colour=MUTED, anchor="middle")
    canvas.y = bottom + 44


def _whisker(
    canvas: Canvas,
    mark: Mark,
    axis: Axis,
    at: Callable[[float, float], tuple[float, float]],
    colour: str,
) -> None:
    """Draw a mark's interval. `at` gives the point for a value and a sideways step in pixels."""
    if mark.low is None or mark.high is None:
        return
    canvas.path([at(mark.low, 0), at(mark.high, 0)], colour, 1.2)
    for end in (mark.low, mark.high):
        if axis.low <= end <= axis.high:
            canvas.path([at(end, -3), at(end, 3)], colour, 1.2)


def _bars(canvas: Canvas, chart: Chart, left: float, right: float) -> None:
    # The same margins for every chart, so that equal effects are equal bars.
    labels, _ = _row_labels(chart, LABELS - 14)
    rows, top, axis = lay_out(chart, labels), canvas.y, chart.axis
    figures = max(text_width(mark.text, 12) for one in chart.series for mark in one.marks)
    place = partial(_place, axis, left + LABELS, right - max(figures, 56) - 14)
    origin, bottom = place(axis.origin or 0), top + rows.height
    for value, _ in axis.ticks:
        canvas.path([(place(value), top), (place(value), bottom)], GRID)
    for edge in rows.edges:
        canvas.path([(left, top + edge), (right, top + edge)], GRID, 0.6)
    canvas.path([(origin, top), (origin, bottom)], MUTED, 1.4)
    for lines, row, middle in zip(labels, chart.rows, rows.labels, strict=True):
        _lines(canvas, left, top + middle, lines, row.strong)
    for one, lanes in zip(chart.series, rows.marks, strict=True):
        for mark, lane in zip(one.marks, lanes, strict=True):
            y, (start, end) = top + lane, sorted((origin, place(mark.value)))
            canvas.bar(
                start,
                y - BAR / 2,
                max(1, end - start),
                BAR,
                one.colour,
                mark.provisional,
                mark.inconclusive,
            )
            at = partial(lambda y, value, step: (place(value), y + step), y)
            _whisker(canvas, mark, axis, at, MUTED if mark.inconclusive else INK)
            strong = chart.rows[int(mark.place)].strong
            canvas.text(right, y, mark.text, 12, MUTED if mark.inconclusive else INK, "end", strong)
    _across(canvas, axis, place, bottom)


def _heatmap(canvas: Canvas, chart: Chart, left: float, right: float) -> None:
    labels, indent = _row_labels(chart, (right - left) * (0.38 if len(chart.series) < 7 else 0.24))
    names = [one.label for one in chart.series]
    room = right - left - indent
    groups = bands(len(names), room, max(NARROWEST_CELL, word_room(names, SMALL) + 4))
    width = min(200, room / len(groups[0]))
    size = 12 if word_room(names, 12) + 4 <= width else SMALL
    heads = fit_in(names, width - 4, size, 6)
    for band in groups:
        canvas.y += LINE if band.start else 0
        _heads(canvas, heads[band.start : band.stop], size, left + indent, width)
        part = replace(chart, series=chart.series[band.start : band.stop])
        _band(canvas, part, labels, left, indent, width)


def _band(
    canvas: Canvas, chart: Chart, labels: list[list[str]], left: float, indent: float, width: float
) -> None:
    """The rows of a heat map's columns, each `width` wide, which start `indent` from `left`."""
    top, height = canvas.y, cell_height(labels)
    intervals = max(text_width(m.interval, SMALL) for one in chart.series for m in one.marks)
    beside = 0 < intervals <= width / 2
    below = not beside and 0 < intervals <= width * 1.35
    if below:
        height = max(height, 34)
    for row, lines in enumerate(labels):
        _lines(canvas, left, top + (row + 0.5) * height, lines, chart.rows[row].strong)
    for column, one in enumerate(chart.series):
        for mark in one.marks:
            x, y = left + indent + (column + 0.5) * width, top + (mark.place + 0.5) * height
            cell = x - width / 2 + 1, y - height / 2 + 1, width - 2, height - 2
            canvas.box(*cell, mark.shade)
            if mark.provisional:
                canvas.hatch(*cell, translucent(INK, 0.22), 0.8)
            ink, strong = MUTED if mark.inconclusive else INK, chart.rows[int(mark.place)].strong
            size = min(12, round((width - 4) / text_width(mark.text, 1)))
            if beside:
                canvas.text(x - 14, y, mark.text, size, ink, "end", strong)
                canvas.text(x - 6, y + 0.7, mark.interval, SMALL, ink)
                continue
            canvas.text(x, y - 6 if below else y, mark.text, size, ink, "middle", strong)
            if below:
                canvas.text(x, y + 8, mark.short_interval, SMALL - 1, ink, "middle")
    canvas.y = top + height * len(labels) + 24
    told = "Small figures are 95% intervals." if beside or below else "The CSV has any intervals."
    canvas.text(left, canvas.y - 10, f"{wrap(chart.axis.title, 90, 1)[0]}. {told}", colour=MUTED)


def _heads(canvas: Canvas, heads: list[list[str]], size: int, left: float, width: float) -> None:
    bottom = canvas.y + LINE * max(map(len, heads)) + 4
    for column, head in enumerate(heads):
        x = left + (column + 0.5) * width
        for n, line in enumerate(reversed(head)):
            canvas.text(x, bottom - 11 - n * LINE, line, size, anchor="middle")
    canvas.y = bottom


def _curve(canvas: Canvas, chart: Chart, left: float, right: float) -> None:
    assert chart.across is not None
    axis, title = chart.axis, canvas.y + 8
    top = title + (34 if chart.milestones else 16)
    bottom = top + CURVE_HEIGHT
    start = left + max(text_width(text, 12) for _, text in axis.ticks) + 8
    x_of, y_of = partial(_place, chart.across, start, right), partial(_place, axis, bottom, top)
    canvas.text(left, title, wrap(axis.title, 100, 1)[0], colour=MUTED)
    for value, text in axis.ticks:
        colour = MUTED if value == axis.origin else GRID
        canvas.path([(start, y_of(value)), (right, y_of(value))], colour)
        canvas.text(start - 8, y_of(value), text, colour=MUTED, anchor="end")
    for place, text in chart.milestones:
        x = x_of(place)
        canvas.path([(x, top), (x, bottom)], MUTED, dashed=True)
        canvas.text(x, top - 10, text, anchor="end" if x > (start + right) / 2 else "start")
    for one in chart.series:
        points = [(x_of(mark.place), y_of(mark.value)) for mark in one.marks]
        canvas.path(points, one.colour, 2, dashed=any(mark.provisional for mark in one.marks))
        for mark, (x, y) in zip(one.marks, points, strict=True):
            at = partial(lambda x, value, step: (x + step, y_of(value)), x)
            _whisker(canvas, mark, axis, at, one.colour)
            canvas.point(x, y, one.colour, one.symbol, hollow=mark.inconclusive)
            if mark.ringed:
                canvas.point(x, y, one.colour, "circle", hollow=True, size=9)
    _across(canvas, chart.across, x_of, bottom)
