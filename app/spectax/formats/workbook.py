"""An .xlsx workbook as CSV text, which is then read like any other table."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from typing import Any

from spectax.model.errors import InputError
from spectax.model.limits import Limits
from spectax.model.values import squeeze

_SHEET_MARK = re.compile(r"^==> sheet (.{1,200}) <==\n", re.MULTILINE)
_MAX_ROWS = 1_048_576
"""As many as a sheet of Excel has."""
_MAX_SHEETS = 200
_MAX_GROWTH = 100
"""How many times larger a workbook may get when it is unpacked. Real ones grow 5 to 20 times."""
_LONGEST_FORMAT = 255
"""As long as a number format of Excel can be."""


def is_workbook(data: bytes) -> bool:
    return data.startswith(b"PK\x03\x04") and b"xl/workbook.xml" in data


class Unpacker:
    """Unpacks the workbooks of one request, which together must keep to its limit on bytes."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._xml_bytes = self._text_bytes = self._rows = 0

    def text_of(self, data: bytes) -> str:
        """The visible sheets as CSV, a line for each row. Several stand under their names."""
        try:
            sheets = {name: text for name, text in self._sheets(data) if text.strip()}
        except InputError:
            raise
        except Exception as error:  # On a damaged file, the library raises whatever it runs into.
            raise InputError("", "a damaged .xlsx workbook; save it again, or as CSV") from error
        if len(sheets) == 1:
            return "".join(sheets.values())
        return "".join(f"==> sheet {name} <==\n{text}" for name, text in sheets.items())

    def _sheets(self, data: bytes) -> Iterator[tuple[str, str]]:
        import openpyxl  # It takes a while to load, and few requests need it.

        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
        self._xml_bytes += unpacked
        self._limits.enforce("max_body_bytes", self._xml_bytes, "", "bytes once unpacked")
        if unpacked > _MAX_GROWTH * len(data):
            cause = f"unpacks to more than {_MAX_GROWTH} times its size; save it again, or as CSV"
            raise InputError("", cause)
        # It warns of styles and extensions that it would not save again.
        warnings.filterwarnings("ignore", module="openpyxl")
        book: Any = openpyxl.load_workbook(
            io.BytesIO(data), read_only=True, data_only=True, keep_links=False
        )
        if len(book.worksheets) > _MAX_SHEETS:
            raise InputError("", f"past the limit of {_MAX_SHEETS} sheets")
        if len({sheet._worksheet_path for sheet in book.worksheets}) < len(book.worksheets):
            raise ValueError("several sheets share their cells")
        for sheet in book.worksheets:
            if sheet.sheet_state == "visible":
                yield squeeze(sheet.title)[:200], self._as_csv(sheet)

    def _as_csv(self, sheet: Any) -> str:
        rows = []
        for row in _filled_cells(sheet):
            self._rows += 1
            if self._rows > _MAX_ROWS:
                raise InputError("", f"past the limit of {_MAX_ROWS:,} rows in workbooks")
            texts = {}
            for cell in row:
                self._count(len(str(cell.value)))
                if shown := _shown(cell):
                    place = f"cell {cell.coordinate}"
                    self._limits.enforce("max_import_runs", cell.column, place, "columns")
                    texts[cell.column] = shown
            rows.append(texts)
        columns = range(1, max((max(texts) for texts in rows if texts), default=0) + 1)
        self._count(len(columns) * sum(map(bool, rows)))
        text = io.StringIO()
        writer = csv.writer(text, lineterminator="\n")
        writer.writerows([texts.get(n, "") for n in columns] if texts else [] for texts in rows)
        return text.getvalue()

    def _count(self, characters: int) -> None:
        self._text_bytes += characters
        self._limits.enforce("max_body_bytes", self._text_bytes, "", "bytes once unpacked")


def _filled_cells(sheet: Any) -> Iterator[list[Any]]:
    """Give each row's cells that have a value.

    openpyxl has no public way to do so. It pads a row up to its last cell, even an empty one.
    """
    from openpyxl.cell.read_only import ReadOnlyCell

    sheet.reset_dimensions()  # Some programs state a sheet's size wrongly.
    sheet._get_row = lambda cells, *_: [
        ReadOnlyCell(sheet, **cell) for cell in cells if cell["value"] is not None
    ]
    yield from sheet.iter_rows()


def _shown(cell: Any) -> str:
    value = cell.value
    if isinstance(value, bool) or not isinstance(value, int | float):
        return squeeze(str(value))
    if "%" in cell.number_format[:_LONGEST_FORMAT]:
        return f"{value * 100:.15g}%"
    digits = f"{value:.15g}"  # As many digits as a spreadsheet shows.
    # A fourth decimal keeps 1.234 from being taken for thousands.
    return f"{digits}0" if re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", digits) else digits


def sheets_in(text: str) -> dict[str, str]:
    """The sheets by name, if `text` is that of a workbook with several."""
    if not _SHEET_MARK.match(text):
        return {}
    _, *parts = _SHEET_MARK.split(text, maxsplit=_MAX_SHEETS)
    return dict(zip(parts[::2], parts[1::2], strict=True))
