"""A pool's ratio for each host."""

from pytest import approx

from spectax.analysis.comparison.build import compare
from spectax.reports.charts.hosts import hosts_chart
from spectax.reports.display import Display
from tests.reports.cases import pti, sides
from tests.support.records import result, run

LEVELS = {f"db-{n}": 0.9 + n / 1000 for n in range(7)} | {"db-odd": 0.5}


def pool():
    """Hosts of unlike speed. Test `a` has their own ratios, and `b` has 100% on all but db-0."""

    def side(is_on):
        for n, (host, level) in enumerate(LEVELS.items()):
            mean = 1000 + 200 * n
            results = [result([mean * (level if is_on else 1)], "a")]
            results += [result([mean], "b")] if n else []
            yield run(*results, host=host, boot=f"{host} {is_on}")

    return compare(sides([*side(False)], [*side(True)]))


def test_a_test_gives_each_hosts_own_ratio_and_marks_the_odd_one():
    comparison = pool()
    test = comparison.candidates[0].tests[0]
    assert test.host_ratios == approx(LEVELS)
    chart = hosts_chart(comparison, Display(values="slowdown"), test_id=test.id)
    assert [row.text for row in chart.rows[:3]] == ["on: all hosts", "db-odd (odd)", "db-0"]
    assert [mark.value for mark in chart.marks[:2]] == approx([test.slowdown * 100, 100])
    assert [mark.text for mark in chart.marks[1:3]] == ["+100.0%", "+11.1%"]


def test_a_workload_gives_only_the_hosts_that_ran_all_its_tests():
    comparison = pool()
    expected = {host: level**0.5 for host, level in LEVELS.items() if host != "db-0"}
    assert comparison.candidates[0].workloads[0].host_ratios == approx(expected)
    assert len(hosts_chart(comparison, Display(), "oltp").marks) == 1 + 7


def test_one_host_has_no_such_chart():
    assert hosts_chart(pti(100, 90), Display(), "oltp") is None
