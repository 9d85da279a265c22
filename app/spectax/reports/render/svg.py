"""An image that stands alone: what was measured, the charts, and what to bear in mind."""

from collections.abc import Sequence
from html import escape

from spectax.model.phrases import count, plain
from spectax.reports.charts.chart import Chart, Key
from spectax.reports.charts.marks import WHISKERS
from spectax.reports.documents.base import Frame, Section
from spectax.reports.render.canvas import FONTS, GRID, INK, MUTED, PAPER, Canvas, paragraph
from spectax.reports.render.drawing import SWATCH, draw, draw_legend, draw_swatch

WIDTH = 960
LEFT, RIGHT = 36, WIDTH - 36
CHARTS_HEIGHT = 2400
CHARTS_SHAPES = 1200
"""No chart starts past either of these, which bounds a PNG's size and its time to draw."""
TITLE_LINES = 8
"""Enough for the longest name of a machine, and after it the longest of a CPU."""
BOLD_WIDENING = 1.12
"""How much wider bold text may be, where an SVG's reader has none of the fonts that it names."""
MOST_REMARKS = 5
MOST_EXPOSURES = 30


def svg(frame: Frame, charts: Sequence[Chart], link: str | None = None) -> str:
    canvas = Canvas()
    canvas.y = 28
    _write(canvas, frame.title, 14, MUTED, TITLE_LINES)
    canvas.y += 4
    _write(canvas, frame.headline.sentence, 22, INK, 5, strong=True)
    canvas.y += 4
    for caveat in frame.headline.caveats:
        _write(canvas, caveat, 14, INK, 10)
    for line in frame.context:
        _write(canvas, line, 14, MUTED, 3)
    said: set[str] = set()
    for drawn, chart in enumerate(charts):
        if canvas.y > CHARTS_HEIGHT or len(canvas.parts) > CHARTS_SHAPES:
            more = count(len(charts) - drawn, "more chart")
            _write(canvas, f"Left out of this image: {more}; the CSV has all.", 12, INK, 1)
            break
        _chart(canvas, chart, [note for note in chart.notes if note not in said])
        said |= {WHISKERS} & {*chart.notes}
    _rule(canvas)
    _section(canvas, frame.exposure, MOST_EXPOSURES, 16)
    for section in frame.remarks:
        _section(canvas, section, MOST_REMARKS, 3)
    _write(canvas, frame.credit, 12, MUTED, 3)
    _write(canvas, link or "", 12, MUTED, 2)
    height = round(canvas.y + 26)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" '
        f'viewBox="0 0 {WIDTH} {height}" font-family="{FONTS}" role="img">\n'
        f"<title>{escape(plain(frame.title))}</title>\n"
        f"<desc>{escape(plain(str(frame.headline)))}</desc>\n"
        f'<rect width="{WIDTH}" height="{height}" fill="{PAPER}"/>\n'
        + "\n".join(canvas.parts)
        + "\n</svg>\n"
    )


def swatch(key: Key) -> str:
    """A legend entry's sample, to put in a page. It holds no text."""
    canvas = Canvas()
    draw_swatch(canvas, key, 0, 0)
    return (
        f'<svg width="{SWATCH}" height="{SWATCH}" aria-hidden="true">{"".join(canvas.parts)}</svg>'
    )


def _write(
    canvas: Canvas, text: str, size: int, colour: str, most_lines: int, strong: bool = False
) -> None:
    room = (RIGHT - LEFT) / (BOLD_WIDENING if strong else 1)
    for line in paragraph(text, room, size, most_lines):
        canvas.text(LEFT, canvas.y + size * 0.7, line, size, colour, strong=strong)
        canvas.y += size * 1.4


def _rule(canvas: Canvas) -> None:
    canvas.path([(LEFT, canvas.y + 14), (RIGHT, canvas.y + 14)], GRID)
    canvas.y += 28


def _chart(canvas: Canvas, chart: Chart, notes: Sequence[str]) -> None:
    _rule(canvas)
    _write(canvas, chart.title, 16, INK, 2, strong=True)
    _write(canvas, chart.subtitle, 12, MUTED, 2)
    canvas.y += 8
    draw_legend(canvas, chart.legend, LEFT, RIGHT)
    draw(canvas, chart, LEFT, RIGHT)
    _write(canvas, " ".join(notes), 12, MUTED, 6)


def _section(canvas: Canvas, section: Section, most: int, most_lines: int) -> None:
    if not section.lines:
        return
    _write(canvas, section.title, 12, INK, 1, strong=True)
    for line in section.lines[:most]:
        _write(canvas, line, 12, INK, most_lines)
        canvas.y += 2
    if (more := len(section.lines) - most) > 0:
        _write(canvas, f"And {more:,} more, which the CSV has.", 12, INK, 1)
    canvas.y += 8
