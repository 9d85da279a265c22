"""Where a table's unit comes from, and the deviation that stands beside a mean."""

import pytest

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


@pytest.mark.parametrize(
    "table",
    [
        "metric,value\nops_per_s,10\n",
        "metric,value\nbytes_per_us,10\n",
        "metric,value\nrows_sec,10\n",
        "config,req_per_sec\noff,10\n",
        "With 4 thread(s)\n\n| test | off |\n|---|---|\n| a | 10 |\n",
        "Times in ms\n\n| test | off |\n|---|---|\n| throughput | 10 |\n",
    ],
)
def test_a_rate_is_never_taken_for_a_time(table):
    assert refusal(table).faults[0].place == "unit"
    assert figures(table, unit="ops/s") == [("ops/s", 10)]


def statistics(text):
    return [(r.metric, r.statistics or r.samples) for b in bundles(text) for r in b.results]


def test_a_mean_with_its_deviation_displaces_no_other_column():
    assert statistics("config,tps,avg latency (ms),sd,n\noff,900,10,1,5\n") == [
        ("tps", [900]),
        ("avg latency", (10, 1, 5)),
    ]
    table = "value,unit,mean,sd,n\n10,ms,11,1,2\n12,ms,11,1,2\n"
    assert statistics(table) == [("value", [10, 12])]


def test_a_deviation_may_be_a_percentage():
    assert statistics("config,mean (ms),sd (%),n\noff,200,1,5\n") == [("value", (200, 2, 5))]


def test_a_count_may_have_a_decimal_point():
    assert statistics("config,mean (ms),std,count\noff,200,1,5.0\n") == [("value", (200, 1, 5))]


def test_a_column_that_numbers_the_rows_is_no_count():
    assert statistics("config,n,mean (ms),sd\noff,1,10,1\noff,2,11,1\n") == [("value", [10, 11])]


def test_all_names_of_a_header_may_end_in_a_colon():
    assert figures("test:   off:   on:\na   1ms   2ms\nb   3ms   4ms\n")[0] == ("ms", 1)
