"""Where a table's unit comes from."""

from tests.support.importing import bundles, codes, imported, refusal
from tests.support.tools import output


def figures(text, **options):
    return [(r.unit, *r.samples) for bundle in bundles(text, **options) for r in bundle.results]


def test_a_metric_may_name_its_unit():
    table = "config,metric,value\noff,syscall_time_ns,200\non,syscall_time_ns,400\n"
    assert figures(table) == [("ns", 200), ("ns", 400)]


def test_a_title_may_name_the_unit_and_a_table_of_percentages_is_left_out():
    document = output("csv/percentages.md")
    assert figures(document) == [("µs", 2), ("µs", 1), ("µs", 2.5), ("µs", 0.99)]
    assert codes(imported(document).warnings) == ["table-left-out"]


def test_one_unit_cannot_fit_a_rate_and_a_latency():
    table = "config,metric,value\noff,{},500\noff,latency,1.0\n"
    assert [f.place for f in refusal(table.format("transfer_rate"), unit="ms").faults] == ["unit"]
    assert figures(table.format("wall_time"), unit="ms") == [("ms", 500), ("ms", 1)]
