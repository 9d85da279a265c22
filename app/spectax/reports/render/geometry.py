"""Where a chart's rows and bars lie, in pixels from its top, for Plotly and the SVG alike."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from spectax.reports.charts.chart import Chart

LINE = 15
"""The height of a line of a label."""
LANE = 17
BAR = 13
CELL = 24
GAP = 9


class RowLayout(NamedTuple):
    labels: list[float]
    """The middle of each row's label."""
    marks: list[list[float]]
    """The middle of each mark, by series."""
    edges: list[float]
    """Where one row ends and the next begins."""
    height: float


def lay_out(chart: Chart, labels: Sequence[Sequence[str]], above: bool = False) -> RowLayout:
    """Place a chart's rows, with each label beside its marks or `above` them.

    Bars take a lane each, while the dots of a row share one.
    """
    stacked = chart.kind == "bars"
    lanes = Counter(int(mark.place) for one in chart.series for mark in one.marks)
    top, middles, next_lane, edges = 0.0, [], [], []
    for row, lines in enumerate(labels):
        text, bars = len(lines) * LINE, LANE * (lanes[row] if stacked else min(1, lanes[row]))
        edges.append(top)
        top += GAP if chart.rows[row].strong and row else 0
        height = text + bars if above else max(text, bars)
        middles.append(top + GAP / 2 + (text if above else height) / 2)
        next_lane.append(top + GAP / 2 + LANE / 2 + (text if above else (height - bars) / 2))
        top += height + GAP
    marks = []
    for one in chart.series:
        marks.append([next_lane[int(mark.place)] for mark in one.marks])
        if stacked:
            for mark in one.marks:
                next_lane[int(mark.place)] += LANE
    return RowLayout(middles, marks, edges[1:], top)


def cell_height(labels: Sequence[Sequence[str]]) -> int:
    return max(CELL, max(map(len, labels)) * LINE + 4)


def bands(columns: int, room: float, column_width: float) -> list[range]:
    """Split a heat map's columns evenly into as few bands, one below the other, as fit `room`."""
    most = max(1, math.floor(room / column_width))
    each = math.ceil(columns / math.ceil(columns / most))
    return [range(start, min(start + each, columns)) for start in range(0, columns, each)]
