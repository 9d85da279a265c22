"""Where the parts of a chart lie on a page, whose width the server does not know.

Heights are fixed, in pixels from the chart's top. Across, a place is a share of the plot's width
plus some pixels. So a layout that fits its least width fits any larger one, with its text at full
size. The page's SVG and Plotly's figure both follow it, so one can replace the other in place.
"""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from spectax.reports.charts.chart import Axis, Chart, Mark
from spectax.reports.render.geometry import LINE

NARROW = 308
"""The pixels that a chart has on a phone of 360, inside a card."""
WIDE = 860
"""From this width on, a chart that has two layouts shows its wide one. charts.css says so too."""
TEXT = 12
SMALL = 11

Anchor = Literal["start", "middle", "end"]
Style = Literal["", "strong", "muted", "fine"]


class Text(NamedTuple):
    """One line, whose middle is at the height `y`."""

    text: str
    y: float
    share: float = 0
    shift: float = 0
    anchor: Anchor = "start"
    style: Style = ""


class Strip(NamedTuple):
    """A part of the chart across its whole width."""

    top: float
    height: float


class Spot(NamedTuple):
    share: float
    y: float


class LinkArea(NamedTuple):
    """A part of the chart that opens `target`, where the page has an address for that."""

    target: str
    title: str
    area: Strip | Spot
    name: tuple[Text, ...] = ()


class HeatCell(NamedTuple):
    """A mark of a heat map. Its left edge and its width are shares."""

    mark: Mark
    left: float
    width: float
    top: float
    height: float


@dataclass
class ChartLayout:
    chart: Chart
    left: int
    right: int
    """The margins beside the plot."""
    top: int = 0
    bottom: int = 0
    """The heights at which the plot starts and ends."""
    height: int = 0
    texts: list[Text] = field(default_factory=list)
    links: list[LinkArea] = field(default_factory=list)
    lanes: list[list[float]] = field(default_factory=list)
    """The height of each bar or dot, by series."""
    edges: list[float] = field(default_factory=list)
    """Where one row of bars ends and the next begins."""
    cells: list[HeatCell] = field(default_factory=list)
    """Series by series, as the chart has its marks."""

    def y_of(self, value: float) -> float:
        """The height of a value on a curve."""
        return self.bottom - share_of(self.chart.axis, value) * (self.bottom - self.top)

    def row_name(self, row: int, lines: list[str], middle: float) -> tuple[Text, ...]:
        """A row's label, at the chart's left edge."""
        style: Style = "strong" if self.chart.rows[row].strong else ""
        first = middle - (len(lines) - 1) / 2 * LINE
        return tuple(
            Text(line, first + n * LINE, shift=-self.left, style=style)
            for n, line in enumerate(lines)
        )


def share_of(axis: Axis, value: float) -> float:
    """How far along an axis a value lies, from 0 to 1. One beyond it lies at its end."""
    if value <= axis.low:
        return 0
    return 1 if value >= axis.high else (value - axis.low) / (axis.high - axis.low)
