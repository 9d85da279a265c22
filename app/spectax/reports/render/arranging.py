"""Each kind of chart, laid out for a page."""

import math
from collections import defaultdict

from spectax.reports.charts.chart import Axis, Chart, Mark
from spectax.reports.render.canvas import text_width
from spectax.reports.render.fitting import fit_in, widest, word_room
from spectax.reports.render.geometry import LANE, LINE, bands, cell_height, lay_out
from spectax.reports.render.layout import (
    NARROW,
    SMALL,
    TEXT,
    WIDE,
    Anchor,
    ChartLayout,
    HeatCell,
    LinkArea,
    Spot,
    Strip,
    Style,
    Text,
    share_of,
)

NARROW_LABELS = 84
"""Pixels that labels may take beside bars on a phone. Longer ones go above their bars."""
WIDE_LABELS = 300
CURVE_HEIGHT = 260
TALL_CELL = 34
"""The height of a cell whose interval stands below its figure."""
LABEL_LINES = 3
HEADING_LINES = 6
PADDING = 8
CELL_PADDING = 4
SCREEN = 600
"""After so many pixels of rows a phone shows the headings again, as they have scrolled away."""


def layouts(chart: Chart) -> list[ChartLayout]:
    """One layout for every width, or a narrow and a wide one where a phone's would waste a desk."""
    if chart.kind == "curve":
        return [_curve(chart)]
    if chart.kind != "heatmap":
        names = [row.text for row in chart.rows]
        if widest(names, TEXT) <= NARROW_LABELS:
            return [_rows(chart, NARROW, NARROW_LABELS)]
        return [_rows(chart, NARROW, NARROW, above=True), _rows(chart, WIDE, WIDE_LABELS)]
    narrow = _HeatMap(chart, NARROW)
    if narrow.suits_any_width():
        return [narrow.layout()]
    return [narrow.layout(), _HeatMap(chart, WIDE).layout()]


def _rows(chart: Chart, least_width: int, label_room: int, above: bool = False) -> ChartLayout:
    """Bars with their figures on the right, or rows of dots."""
    is_bars, right = chart.kind == "bars", 2 * PADDING
    if is_bars:
        figures = [mark.text for one in chart.series for mark in one.marks]
        right = min(NARROW // 2, math.ceil(widest([*figures, "(100.0%)"], TEXT)) + PADDING)
    labels = fit_in([row.text for row in chart.rows], label_room, TEXT, LABEL_LINES)
    left = PADDING if above else _margin_for(labels)
    rows = lay_out(chart, labels, above)
    layout = ChartLayout(chart, left, right, bottom=math.ceil(rows.height), lanes=rows.marks)
    in_row: dict[int, list[tuple[Mark, float]]] = defaultdict(list)
    if is_bars:
        layout.edges = rows.edges
        for one, lanes in zip(chart.series, rows.marks, strict=True):
            for mark, y in zip(one.marks, lanes, strict=True):
                in_row[int(mark.place)].append((mark, y))
                layout.texts.append(Text(mark.text, y, 1, right, "end", _style(chart, mark)))
    tops = [0, *rows.edges, rows.height]
    for row, lines in enumerate(labels):
        name = layout.row_name(row, lines, rows.labels[row])
        _add_row(layout, row, name, Strip(tops[row], tops[row + 1] - tops[row]), in_row[row])
    _add_axis_below(layout, chart.axis, least_width)
    return layout


def _margin_for(labels: list[list[str]]) -> int:
    return math.ceil(widest((line for lines in labels for line in lines), TEXT)) + PADDING


def _style(chart: Chart, mark: Mark) -> Style:
    return "strong" if chart.rows[int(mark.place)].strong and not mark.inconclusive else ""


def _add_row(
    layout: ChartLayout,
    row: int,
    name: tuple[Text, ...],
    area: Strip,
    bars: list[tuple[Mark, float]],
) -> None:
    """Make a whole row a link, with its name, or each of its bars if they open different things."""
    title = layout.chart.rows[row].text
    targets = {mark.target for mark, _ in bars} or {layout.chart.rows[row].target}
    if len(targets) == 1 and (target := targets.pop()):
        layout.links.append(LinkArea(target, title, area, name))
        return
    layout.texts += name
    layout.links += [
        LinkArea(mark.target, f"{title}: {mark.text}", Strip(y - LANE / 2, LANE))
        for mark, y in bars
        if mark.target
    ]


def _add_axis_below(layout: ChartLayout, axis: Axis, least_width: int) -> None:
    """Write the ticks that there is room for, and the axis's title."""
    plot, free_from = least_width - layout.left - layout.right, -math.inf
    for value, text in axis.ticks:
        share, width = share_of(axis, value), text_width(text, TEXT)
        wanted = share * plot - width / 2
        start = min(max(wanted, -layout.left), plot + layout.right - width)
        if start >= free_from:
            y = layout.bottom + 11
            layout.texts.append(Text(text, y, share, start - wanted, "middle", "muted"))
            free_from = start + width + 2
    _add_caption(layout, _title_lines(axis, least_width), layout.bottom + 22)


def _title_lines(axis: Axis, width: int) -> list[str]:
    """The axis's title, with its remark on a line of its own where both do not fit in one."""
    name, remark = axis.caption
    if remark and text_width(axis.title, TEXT) > width:
        return [*fit_in([name], width, TEXT, 2)[0], f"({remark})"]
    return fit_in([axis.title], width, TEXT, 2)[0]


def _add_caption(layout: ChartLayout, lines: list[str], top: int) -> None:
    """End the chart with some lines in the middle of its whole width."""
    shift = (layout.right - layout.left) / 2
    for n, line in enumerate(lines):
        layout.texts.append(Text(line, top + (n + 0.5) * LINE, 0.5, shift, "middle", "muted"))
    layout.height = top + len(lines) * LINE + 4


def _curve(chart: Chart) -> ChartLayout:
    assert chart.across is not None
    title = _title_lines(chart.axis, NARROW)
    left = _margin_for([[text for _, text in chart.axis.ticks]])
    top = LINE * len(title) + 12
    if any(milestone.text for milestone in chart.milestones):
        top += LINE
    layout = ChartLayout(chart, left, PADDING, top, top + CURVE_HEIGHT)
    for n, line in enumerate(title):
        layout.texts.append(Text(line, (n + 0.5) * LINE, shift=-left, style="muted"))
    for value, text in chart.axis.ticks:
        layout.texts.append(Text(text, layout.y_of(value), 0, -6, "end", "muted"))
    for place, text in chart.milestones:
        if text:
            share = share_of(chart.across, place)
            anchor: Anchor = "end" if share > 0.5 else "start"
            room = max(share, 1 - share) * (NARROW - left - PADDING)
            (line,) = fit_in([text], room, TEXT, 1)[0]
            layout.texts.append(Text(line, top - 9, share, anchor=anchor))
    for one in chart.series:
        for mark in one.marks:
            if mark.target:
                spot = Spot(share_of(chart.across, mark.place), layout.y_of(mark.value))
                layout.links.append(LinkArea(mark.target, f"{one.label}: {mark.detail}", spot))
    _add_axis_below(layout, chart.across, NARROW)
    return layout


class _HeatMap:
    """A heat map for one least width. Columns that do not fit go on in a band below."""

    def __init__(self, chart: Chart, width: int) -> None:
        self.chart, self.width = chart, width
        marks = [mark for one in chart.series for mark in one.marks]
        names, heads = [row.text for row in chart.rows], [one.label for one in chart.series]
        figures = widest((mark.text for mark in marks), TEXT)
        intervals = widest((mark.short_interval for mark in marks), SMALL)
        column = max(figures, intervals, word_room(heads, SMALL)) + CELL_PADDING
        # Labels stand beside the cells if they get a fair share of the width there.
        wanted = widest(names, TEXT) + PADDING
        spare = min(width - column * len(heads), width * 0.65)
        room = max(spare, width / 4)
        self.above = width == NARROW and room < min(wanted, width / 2)
        self.labels = fit_in(names, width if self.above else room - PADDING, TEXT, LABEL_LINES)
        self.left = 0 if self.above else _margin_for(self.labels)
        self.bands = bands(len(heads), width - self.left, column)
        cell = (width - self.left) / len(self.bands[0])
        self.heads = fit_in(heads, cell - CELL_PADDING, SMALL, HEADING_LINES)
        self.has_intervals = intervals > 0
        self.stacked = self.has_intervals and cell < figures + intervals + 2 * PADDING
        self.parting = (figures - intervals) / 2
        """From a cell's middle, where its figure ends and its interval starts."""

    def suits_any_width(self) -> bool:
        is_wrapped = any(len(lines) > 1 for lines in self.labels)
        return len(self.bands) == 1 and not self.above and not is_wrapped

    def layout(self) -> ChartLayout:
        layout = ChartLayout(self.chart, self.left, 0)
        top = 0
        for band in self.bands:
            layout.bottom = self._add_band(layout, band, self._add_headings(layout, band, top))
            top = layout.bottom + 2 * PADDING
        lines = _title_lines(self.chart.axis, self.width)
        if self.has_intervals:
            lines.append("Small figures are 95% intervals.")
        _add_caption(layout, lines, layout.bottom + 6)
        return layout

    def _add_headings(self, layout: ChartLayout, band: range, top: int) -> int:
        """Write a band's headings, and give where they end."""
        bottom = top + LINE * max(len(self.heads[column]) for column in band)
        for place, column in enumerate(band):
            share = (place + 0.5) / len(self.bands[0])
            for n, line in enumerate(reversed(self.heads[column])):
                y = bottom - (n + 0.5) * LINE
                layout.texts.append(Text(line, y, share, 0, "middle", "fine"))
        return bottom + 4

    def _add_band(self, layout: ChartLayout, band: range, top: int) -> int:
        """Place a band's rows and cells, and give where they end."""
        chart, width = self.chart, 1 / len(self.bands[0])
        targets = {int(m.place): m.target for column in band for m in chart.series[column].marks}
        strips, headed_at = {}, top
        for row in sorted(targets):
            if self.above and len(band) > 1 and top - headed_at > SCREEN:
                top = headed_at = self._add_headings(layout, band, top + PADDING)
            lines = self.labels[row]
            heading = LINE * len(lines) + 4 if self.above else 0
            height = cell_height([[""] if self.above else lines])
            if self.stacked:
                height = max(height, TALL_CELL)
            middle = top + 2 + heading / 2 if self.above else top + height / 2
            name = layout.row_name(row, lines, middle)
            if target := targets[row]:
                area = Strip(top, heading + height)
                layout.links.append(LinkArea(target, chart.rows[row].text, area, name))
            else:
                layout.texts += name
            strips[row] = Strip(top + heading, height)
            top += heading + height
        for place, column in enumerate(band):
            for mark in chart.series[column].marks:
                strip = strips[int(mark.place)]
                cell = HeatCell(mark, place * width, width, strip.top, strip.height)
                layout.cells.append(cell)
                layout.texts += self._figures(cell)
        return top

    def _figures(self, cell: HeatCell) -> list[Text]:
        mark, style = cell.mark, _style(self.chart, cell.mark)
        share, y = cell.left + cell.width / 2, cell.top + cell.height / 2
        if not mark.short_interval:
            return [Text(mark.text, y, share, 0, "middle", style)]
        if self.stacked:
            return [
                Text(mark.text, y - 7, share, 0, "middle", style),
                Text(mark.short_interval, y + 7, share, 0, "middle", "fine"),
            ]
        return [
            Text(mark.text, y, share, self.parting - 4, "end", style),
            Text(mark.short_interval, y, share, self.parting + 4, "start", "fine"),
        ]
