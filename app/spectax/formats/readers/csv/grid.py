"""A table as rows of cells, and the spellings that count as one."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

from spectax.formats.readers.csv.numbers import is_known, split_number
from spectax.model.phrases import quoted

HEAD_ROWS = 300
_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}


class GridRow(NamedTuple):
    line: int
    cells: list[str]
    heading: str = ""
    """What tells the table that the row stands in from the file's others."""
    caption: str = ""
    """The words just above that table, where they are not its `heading`."""


@dataclass
class Grid:
    """Rows under one header. Several tables of a file that share their header are one grid."""

    separator: str
    header: GridRow
    head: list[GridRow]
    """The first rows, enough to tell what a column holds."""
    rows: Iterable[GridRow] = ()
    """All rows. They can be gone through only once."""
    sheet: str = ""
    """The sheet's name, in a workbook that has several."""

    def place(self, line: int) -> str:
        return f"sheet {quoted(self.sheet)}, line {line}" if self.sheet else f"line {line}"


def plain(text: str) -> str:
    """`text` with ordinary spaces, composed accents and no full-width letters."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text.translate(_FULL_WIDTH))
    return " ".join(text.split())


def fold(name: str) -> str:
    """A column's name, whatever its letter case and spacing."""
    return plain(plain(name).casefold().replace("_", " ").lstrip("# ")) or name.strip()


def bare(name: str) -> str:
    """`fold`, without a remark in brackets at the end."""
    name = plain(name)
    return fold(re.split(r"[(\[]", name)[0] if name.endswith((")", "]")) else name)


def holds_a_unit(row: GridRow) -> bool:
    return any(is_known(cell.strip("()[]")) for cell in row.cells if cell)


def is_of_shares(rows: Iterable[GridRow]) -> bool:
    """Whether all the rows' figures are percentages or factors, as in a table of overheads."""
    figures = [cell for row in rows for cell in row.cells[1:] if re.search(r"\d", cell)]
    return bool(figures) and all(cell.endswith(("%", "x", "×")) for cell in figures)


def with_units(grid: Grid) -> Grid:
    """`grid` with its row of units, if it has one, made part of the header."""
    if not grid.head:
        return grid
    first, names = grid.head[0], grid.header.cells
    if len(first.cells) != len(names) or not holds_a_unit(first):
        return grid
    has_unit_column = any(fold(name).endswith(("unit", "units")) for name in names)
    if has_unit_column or any(map(split_number, first.cells)):
        return grid
    units = [cell.strip("()[]") for cell in first.cells]
    named = [
        f"{name} ({unit})"
        if is_known(unit) and name[-len(unit) - 2 :].strip("()[]") != unit
        else name
        for name, unit in zip(names, units, strict=True)
    ]
    rows = (row for row in grid.rows if row.cells != first.cells)
    return replace(grid, header=grid.header._replace(cells=named), head=grid.head[1:], rows=rows)
