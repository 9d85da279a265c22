"""A comparison in a terminal. Everything is `Text`, so that no label is read as markup."""

from collections.abc import Iterator

from rich import box
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from spectax.analysis.comparison import Comparison
from spectax.reports.report import NUMERIC, Grid, Section, body, frame
from spectax.reports.view import DEFAULT_VIEW, View
from spectax.reports.words import plain

_VERDICTS = {"slower": "red", "faster": "blue", "inconclusive": "dim"}


def terminal(comparison: Comparison, view: View = DEFAULT_VIEW) -> Group:
    around = frame(comparison)
    top = [
        _text(around.title, "dim"),
        _text(around.opening.sentence, "bold"),
        *map(_text, [*around.opening.caveats, *around.context]),
    ]
    blocks = [*body(comparison, view), around.exposure, *around.remarks]
    parts = [part for block in blocks for part in _block(block)]
    return Group(*top, *parts, Text(), _text(around.credit, "dim"))


def _text(text: str, style: str = "") -> Text:
    return Text(plain(text), style, overflow="fold")


def _block(block: Section | Grid) -> Iterator[RenderableType]:
    if isinstance(block, Grid) or block.lines:
        yield from (Text(), _text(block.title, "bold"))
        yield _table(block) if isinstance(block, Grid) else _bullets(block)


def _bullets(section: Section) -> Table:
    table = Table.grid(padding=(0, 1))
    for line in section.lines:
        table.add_row("-", _text(line))
    return table


def _table(grid: Grid) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for index, column in enumerate(grid.columns):
        # A number is never cut: a narrow terminal breaks its cell between words.
        words = [word for row in grid.rows for word in row[index].split()]
        least = min(13, max(map(len, words), default=0))
        table.add_column(
            column,
            justify="right" if column in NUMERIC else "left",
            overflow="fold",
            min_width=least,
        )
    for *cells, verdict in grid.rows:
        table.add_row(*map(_text, cells), _text(verdict, _VERDICTS.get(verdict.split(",")[0], "")))
    return table
