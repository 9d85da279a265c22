"""The few SVG shapes that images are made of. All text is escaped here."""

import math
import textwrap
from collections.abc import Sequence
from functools import lru_cache
from html import escape

from spectax.model.phrases import plain
from spectax.reports.charts.palette import FADED, translucent

INK, MUTED, GRID, PAPER = "#1b2028", "#59616e", "#e3e6eb", "#ffffff"
FONTS = "Roboto, Helvetica, Arial, sans-serif"

_CORNERS = {
    "square": ((-0.9, -0.9), (0.9, -0.9), (0.9, 0.9), (-0.9, 0.9)),
    "diamond": ((0, -1.3), (1.3, 0), (0, 1.3), (-1.3, 0)),
    "triangle-up": ((0, -1.2), (1.2, 0.9), (-1.2, 0.9)),
    "triangle-down": ((0, 1.2), (1.2, -0.9), (-1.2, -0.9)),
}
_WIDTHS = dict.fromkeys(" .,:;'|!ijlI()[]·ftr-", 0.33) | dict.fromkeys("mwMW@%…", 0.92)


@lru_cache(maxsize=4096)
def text_width(text: str, size: float) -> float:
    """The width of `text` in pixels, erring on the wide side for any of `FONTS`."""
    return size * sum(
        _WIDTHS.get(c) or (1 if c > "\u2e7f" else 0.7 if c.isupper() else 0.56) for c in text
    )


def capacity(texts: Sequence[str], width: float, size: float) -> int:
    """How many characters such as those of `texts` fit in `width`."""
    each = max(text_width(text[:200], size) / max(1, len(text[:200])) for text in texts)
    return max(4, math.floor(width / max(each, size * 0.45)))


def paragraph(text: str, width: float, size: float, most_lines: int) -> list[str]:
    text = plain(text)
    room = capacity([text], width * 0.97, size)
    text = text[: room * (most_lines + 1)]
    return textwrap.wrap(text, room, max_lines=most_lines, placeholder=" …", break_on_hyphens=False)


def point_shape(
    x: float, y: float, colour: str, symbol: str, hollow: bool = False, size: float = 3.6
) -> str:
    paint = f'fill="{"none" if hollow else colour}" stroke="{colour}" stroke-width="1.4"'
    if corners := _CORNERS.get(symbol):
        steps = " ".join(f"{x + dx * size:.1f},{y + dy * size:.1f}" for dx, dy in corners)
        return f'<polygon points="{steps}" {paint}/>'
    return f'<circle cx="{x:.1f}" cy="{y:.1f}" r="{size}" {paint}/>'


class Canvas:
    def __init__(self) -> None:
        self.parts: list[str] = []
        self.y = 0.0
        """How far down it is filled."""

    def text(
        self,
        x: float,
        y: float,
        text: str,
        size: float = 12,
        colour: str = INK,
        anchor: str = "start",
        strong: bool = False,
    ) -> None:
        """Write one line of text, whose middle is at the height `y`."""
        aligned = "" if anchor == "start" else f' text-anchor="{anchor}"'
        weight = ' font-weight="700"' if strong else ""
        self.parts.append(
            f'<text x="{x:.1f}" y="{y + size * 0.35:.1f}" font-size="{size}" fill="{colour}"'
            f"{aligned}{weight}>{escape(plain(text), quote=False)}</text>"
        )

    def path(
        self,
        points: Sequence[tuple[float, float]],
        colour: str,
        width: float = 1,
        dashed: bool = False,
    ) -> None:
        steps = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
        dashes = ' stroke-dasharray="6 4"' if dashed else ""
        self.parts.append(
            f'<polyline points="{steps}" fill="none" stroke="{colour}" '
            f'stroke-width="{width}"{dashes}/>'
        )

    def box(self, x: float, y: float, width: float, height: float, fill: str) -> None:
        self.parts.append(
            f'<rect x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}" '
            f'fill="{fill}"/>'
        )

    def hatch(
        self, x: float, y: float, width: float, height: float, colour: str, pen: float
    ) -> None:
        """Hatch a box with lines. A pattern needs an id, which clashes on a page of several."""
        strokes = []
        for offset in range(3, math.ceil(width + height), 6):
            top, side = min(offset, width), min(offset, height)
            strokes.append(
                f"M{x + top:.1f} {y + offset - top:.1f}L{x + offset - side:.1f} {y + side:.1f}"
            )
        self.parts.append(f'<path d="{"".join(strokes)}" stroke="{colour}" stroke-width="{pen}"/>')

    def bar(
        self,
        x: float,
        y: float,
        width: float,
        height: float,
        colour: str,
        provisional: bool,
        inconclusive: bool,
    ) -> None:
        ink = translucent(colour, FADED) if inconclusive else colour
        if not provisional:
            self.box(x, y, width, height, ink)
            return
        self.box(x, y, width, height, translucent(colour, 0.25 * (FADED if inconclusive else 1)))
        self.hatch(x, y, width, height, ink, 1.6)
        right, bottom = x + width, y + height
        self.path([(x, y), (right, y), (right, bottom), (x, bottom), (x, y)], ink)

    def point(
        self, x: float, y: float, colour: str, symbol: str, hollow: bool = False, size: float = 3.6
    ) -> None:
        self.parts.append(point_shape(x, y, colour, symbol, hollow, size))
