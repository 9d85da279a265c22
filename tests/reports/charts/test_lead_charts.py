"""The charts that pages open with: all workloads, and a large suite in brief."""

import pytest

from spectax.analysis.comparison.build import compare
from spectax.reports.charts.suite import Suite
from spectax.reports.charts.workloads import HIDES_A_LOSS, workloads_chart
from spectax.reports.display import Display
from tests.reports.cases import crowd, pti, runs, sides, study
from tests.support.crowds import WORST


def test_one_chart_has_every_workloads_summary_with_its_interval_and_verdict():
    comparison = study("postgres")
    chart = workloads_chart(comparison, Display(values="absolute"))
    assert ([row.text for row in chart.rows], chart.with_verdicts) == (["OLTP", "OLAP"], True)
    assert [(m.target, m.value, m.low, m.high, m.verdict) for m in chart.marks] == [
        (r.workload, r.relative * 100, r.low * 100, r.high * 100, r.verdict)
        for candidate in comparison.candidates
        for r in candidate.workloads
    ]


def test_the_configurations_of_one_workload_are_named_beside_their_bars():
    assert workloads_chart(crowd(), Display()).rows[0].text == WORST


def test_a_summary_that_hides_a_loss_is_starred():
    chart = workloads_chart(pti({"a": 100, "b": 100}, {"a": 80, "b": 125}), Display())
    assert (chart.marks[0].text, chart.notes[-1]) == ("100.0%*", HIDES_A_LOSS)


def test_a_comparison_with_no_test_in_common_has_no_such_charts():
    comparison = compare(sides(runs({"a": 9}), runs({"b": 9})))
    assert workloads_chart(comparison, Display()) is None
    assert Suite(comparison, ["oltp"], Display()).distribution_chart() is None
    assert Suite(comparison, ["oltp"], Display()).losses_chart() is None


@pytest.fixture(scope="module")
def suite():
    """30 tests of two metrics each. Test n loses n + ½ percent in one of them."""

    def side(loss):
        means = {f"t{n}": 100 - loss * (n + 0.5) for n in range(30)}
        return runs(means, noise=0.0001) + runs(dict.fromkeys(means, 50), metric="reads")

    comparison = compare(sides(side(0), side(1)))
    for test in comparison.candidates[0].tests:
        if test.test == "t29":
            test.verdict = "inconclusive"
    return comparison


def test_a_distribution_counts_tests_and_keeps_the_inconclusive_apart(suite):
    chart = Suite(suite, ["oltp"], Display()).distribution_chart()
    assert [(chart.rows[mark.place].text, mark.text) for mark in chart.marks] == [
        ("lose over 20%", "9"),
        ("lose over 20%", "(1)"),
        ("lose 10–20%", "10"),
        ("lose 5–10%", "5"),
        ("lose 2–5%", "3"),
        ("within 2%", "2"),
    ]
    losing = Suite(suite, ["oltp"], Display()).losing(suite.candidates[0].config)
    assert losing == (9 + 10 + 5, 30, 1, False)


def test_the_ten_largest_clear_losses_are_named(suite):
    chart = Suite(suite, ["oltp"], Display()).losses_chart()
    assert [row.text for row in chart.rows] == [f"t{n}" for n in range(28, 18, -1)]
    assert chart.marks[0].value == pytest.approx(71.5)
