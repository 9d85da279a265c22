"""The SVG that every chart is drawn on, for pages and files alike. All text is escaped here.

A canvas is laid out for a least width, and stretches to any larger one with its text at full size.
Heights are fixed, in pixels from its top. Across, a place is a share of the plot's width, plus
some pixels. The SVG's viewport is the plot, and labels lie in the margins on either side of it.
"""

from collections import defaultdict
from collections.abc import Sequence
from html import escape
from typing import NamedTuple

from spectax.model.phrases import plain
from spectax.reports.charts.chart import Axis, Key
from spectax.reports.charts.palette import FADED, NEUTRAL
from spectax.reports.render.fitting import text_width, wrap

NARROW = 308
"""The pixels that a chart has on a phone of 360, inside a card."""
WIDE = 860
"""From this width on, a chart that has two layouts shows its wide one. charts.css says so too."""
TEXT, SMALL = 12, 11
LINE = 15
PADDING = 8
SWATCH = 14

# Styles are attributes, as a file has no style sheet. Ink is `currentColor`, which a theme sets.
MIDDLE, END = ' text-anchor="middle"', ' text-anchor="end"'
STRONG, MUTED, FINE = ' font-weight="600"', ' opacity=".75"', f' font-size="{SMALL}"'
GRID = f'stroke="{NEUTRAL}" opacity=".22"'
RULE = f'stroke="{NEUTRAL}" stroke-width="1.5"'
DASHED = ' stroke-dasharray="4 3"'

_SYMBOLS = {
    "circle": "M-3.5 0a3.5 3.5 0 1 0 7 0a3.5 3.5 0 1 0-7 0",
    "square": "M-3-3h6v6h-6z",
    "diamond": "M0-4.5 4.5 0 0 4.5-4.5 0z",
    "triangle-up": "M0-4 4 3h-8z",
    "triangle-down": "M0 4 4-3h-8z",
    "ring": "M-8 0a8 8 0 1 0 16 0a8 8 0 1 0-16 0",
}


class Opens(NamedTuple):
    """The address that a mark opens, in two pieces around its target."""

    before: str
    after: str = ""


def share_of(axis: Axis, value: float) -> float:
    """How far along an axis a value lies, from 0 to 1. One beyond it lies at its end."""
    if value <= axis.low:
        return 0
    return 1 if value >= axis.high else (value - axis.low) / (axis.high - axis.low)


def bar_style(colour: str, provisional: bool, inconclusive: bool) -> str:
    style = f'fill="{colour}" stroke="{colour}"'
    if provisional:
        return f'{style} fill-opacity="{0.1 if inconclusive else FADED}"{DASHED}'
    return f'{style} opacity="{FADED}"' if inconclusive else style


def point_style(colour: str, hollow: bool) -> str:
    return f'fill="{"none" if hollow else colour}" stroke="{colour}" stroke-width="1.4"'


def swatch(key: Key) -> str:
    """A legend entry's sample."""
    if key.symbol:
        shape = f'd="{_SYMBOLS[key.symbol]}" {point_style(key.colour, key.inconclusive)}'
    else:
        shape = f'd="M-6-6h12v12h-12z" {bar_style(key.colour, key.provisional, key.inconclusive)}'
    return (
        f'<svg width="{SWATCH}" height="{SWATCH}" viewBox="-7 -7 14 14" aria-hidden="true">'
        f"<path {shape}/></svg>"
    )


class Canvas:
    def __init__(self, width: int, left: int, right: int, opens: Opens | None = None) -> None:
        self.width, self.left, self.right, self.opens = width, left, right, opens
        self.plot_width = width - left - right
        self.top = self.bottom = self.height = 0
        """The heights at which the plot starts and ends, and at which the whole chart ends."""
        self.links: list[str] = []
        self._paths: dict[str, list[str]] = defaultdict(list)
        self._points: dict[str, list[str]] = defaultdict(list)
        self._texts: list[str] = []

    def x(self, axis: Axis, value: float) -> float:
        """Where a value lies, for the steps of a path."""
        return round(share_of(axis, value) * self.plot_width, 1)

    def path(self, style: str, steps: str) -> None:
        """Add to the one path that has this style. Paths lie in the order of their first steps."""
        self._paths[style].append(steps)

    def point(self, style: str, symbol: str, share: float, y: float) -> None:
        """A shape that keeps its size."""
        place = f'x="{share * 100:.4g}%" y="{y:.1f}" overflow="visible"'
        self._points[style].append(f'<svg {place}><path d="{_SYMBOLS[symbol]}"/></svg>')

    def text(
        self, text: str, y: float, share: float = 0, shift: float = 0, style: str = ""
    ) -> None:
        """Write one line, whose middle is at the height `y`."""
        self._texts.append(_text(text, y, share, shift, style))

    def row_name(self, lines: Sequence[str], middle: float, strong: bool) -> str:
        """A row's label at the chart's left edge, to pass to `row`."""
        first, style = middle - (len(lines) - 1) / 2 * LINE, STRONG if strong else ""
        return "".join(
            _text(line, first + n * LINE, 0, -self.left, style) for n, line in enumerate(lines)
        )

    def row(self, target: str | None, title: str, top: float, height: float, name: str) -> None:
        """A strip across the chart that opens `target`, if the page has an address for that."""
        if self.opens and target:
            area = f'<rect x="{-self.left}" y="{top:.0f}" width="100%" height="{height:.0f}"/>'
            self.link(target, title, area + name)
        else:
            self._texts.append(name)

    def link(self, target: str, title: str, shapes: str) -> None:
        assert self.opens
        address = escape(f"{self.opens.before}{target}{self.opens.after}")
        self.links.append(f'<a href="{address}" aria-label="{escape(plain(title))}">{shapes}</a>')

    def axis_below(self, axis: Axis) -> None:
        """End the chart with the ticks that there is room for, and the axis's title."""
        free_from = float(-self.left)
        for value, text in axis.ticks:
            share, width = share_of(axis, value), text_width(text, TEXT)
            wanted = share * self.plot_width - width / 2
            start = min(max(wanted, -self.left), self.plot_width + self.right - width)
            if start >= free_from:
                self.text(text, self.bottom + 11, share, start - wanted, MIDDLE + MUTED)
                free_from = start + width + 2
        self.caption(self.title_lines(axis), self.bottom + 22)

    def title_lines(self, axis: Axis) -> list[str]:
        """The axis's title, with its remark on a line of its own where both do not fit in one."""
        name, remark = axis.caption
        if remark and text_width(axis.title, TEXT) > self.width:
            return [*wrap(name, self.width, TEXT, 2), f"({remark})"]
        return wrap(axis.title, self.width, TEXT, 2)

    def caption(self, lines: Sequence[str], top: int) -> None:
        """End the chart with some lines, in the middle of the plot if they fit there."""
        fits = all(text_width(line, TEXT) <= self.plot_width for line in lines)
        shift = 0 if fits else (self.right - self.left) / 2
        for n, line in enumerate(lines):
            self.text(line, top + (n + 0.5) * LINE, 0.5, shift, f' class="title"{MIDDLE}{MUTED}')
        self.height = top + len(lines) * LINE + 4

    def svg(self, placement: str = 'width="100%"') -> str:
        paths = "".join(
            f'<path {style} vector-effect="non-scaling-stroke" d="{"".join(steps)}"/>'
            for style, steps in self._paths.items()
        )
        points = "".join(f"<g {style}>{''.join(own)}</g>" for style, own in self._points.items())
        return (
            f'<svg {placement} height="{self.height}" overflow="visible" font-size="{TEXT}" '
            f'fill="currentColor"><g aria-hidden="true">'
            f'<svg class="marks" viewBox="0 0 {self.plot_width} {self.height}" '
            f'preserveAspectRatio="none" overflow="visible" fill="none">{paths}</svg>'
            f"{points}{''.join(self._texts)}</g>{''.join(self.links)}</svg>"
        )


def _text(text: str, y: float, share: float, shift: float, style: str) -> str:
    place = f'x="{share * 100:.4g}%" dx="{shift:.0f}"' if share else f'x="{shift:.0f}"'
    # The space keeps neighbours apart for whoever copies or searches the page's text.
    return f'<text {place} y="{y + 4:.0f}"{style}>{escape(text, quote=False)}</text> '
