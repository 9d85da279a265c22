import io
import zipfile

import openpyxl
import pytest

from spectax.model.limits import Limits
from tests.support.importing import bundles, codes, imported, refusal

ROWS = [["Results"], [], ["query", "off (ms)", "on (ms)"], ["q1", 1.234, 987], ["q2", 14, None]]


def workbook(change=None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    if change:
        change(book)
    data = io.BytesIO()
    book.save(data)
    return data.getvalue()


def samples(content, **options):
    found = bundles(content, **options)
    return {(b.config.label, r.test): r.samples for b in found for r in b.results}


@pytest.mark.parametrize("options", [{}, {"decimal": "comma"}])
def test_a_sheet_reads_as_the_same_table(options):
    expected = samples("query,off (ms),on (ms)\nq1,1.234,987\nq2,14,\n")
    assert samples(workbook(data=ROWS, empty=[]), **options) == expected


def test_sheets_are_tables_under_their_names():
    data = workbook(notes=[["Measured in March"]], memory=ROWS, disk=ROWS)
    assert {test for _, test in samples(data)} == {
        "memory: q1",
        "memory: q2",
        "disk: q1",
        "disk: q2",
    }
    assert codes(imported(data).warnings) == ["table-left-out", "table-headings"]
    one = [["test", "ms"], ["a", 5]]
    assert list(samples(workbook(off=one, on=one), columns="config=heading")) == [
        ("off", "a"),
        ("on", "a"),
    ]


def test_percentages_and_hidden_sheets_are_left_out():
    def change(book):
        book["data"]["D2"].number_format = "0%"
        book["old"].sheet_state = "hidden"

    data = workbook(change, data=[["test", "off", "on", "loss"], ["a", 1, 0.6, 0.4]], old=ROWS)
    assert samples(data, unit="s") == {("off", "a"): [1], ("on", "a"): [0.6]}


def test_a_bad_cell_names_its_sheet_and_row():
    bad = [*ROWS, ["q3", -5, 1]]
    assert "1.txt, line 6: “-5”" in str(refusal(workbook(data=bad)))
    assert "1.txt, sheet “b”, line 6: “-5”" in str(refusal(workbook(a=ROWS, b=bad)))


def test_a_damaged_workbook_is_refused():
    assert "damaged .xlsx" in str(refusal(workbook(data=ROWS)[:-30]))


def test_the_limit_on_bytes_holds_once_unpacked_and_for_the_whole_request():
    first, second = (workbook(data=[["value"], *[[n]] * 500]) for n in (1, 2))
    unpacked = sum(each.file_size for each in zipfile.ZipFile(io.BytesIO(first)).infolist())
    limits = Limits(max_body_bytes=unpacked + 100)
    assert bundles(first, unit="s", limits=limits)
    assert "once unpacked" in str(refusal(first, second, unit="s", limits=limits))


def far_cells(value, column=16_384):
    def change(book):
        for row in range(1, 200):
            book["data"].cell(row, column, value).number_format = "0.00"

    return workbook(change, data=ROWS)


def test_empty_cells_take_no_space_however_far_they_are():
    limits = Limits(max_body_bytes=100_000)
    assert samples(far_cells(None), limits=limits) == samples(workbook(data=ROWS))


def test_far_values_count_towards_the_limits():
    assert "XFD1" in str(refusal(far_cells(1)))
    assert "once unpacked" in str(refusal(far_cells(1, 900), limits=Limits(max_body_bytes=100_000)))
