"""A large suite in two charts: how its tests are distributed, and its largest losses by name.

Both count tests, not metrics: a test with several primary metrics stands by its worst.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import replace
from typing import NamedTuple

from spectax.analysis.comparison.types import Candidate, Comparison, TestResult
from spectax.model.phrases import count
from spectax.model.workloads import workload_title
from spectax.reports.charts import axes, marks
from spectax.reports.charts.chart import AxisTitle, Chart, ChartSeries, Mark, RowLabel
from spectax.reports.charts.comparison import effects_chart
from spectax.reports.charts.palette import colour, symbol
from spectax.reports.charts.ranked import MOST_BY_COLOUR
from spectax.reports.display import Display
from spectax.reports.text.order import ordered_candidates
from spectax.reports.text.tables import CandidateResult, WorkloadGroup
from spectax.reports.text.words import marked_simulated

MOST_LOSSES = 10
MOST_BARS_A_LOSS = 3
LARGE_LOSS = 0.95
"""A test whose relative performance is below this loses more than 5%."""
_EDGES = (0.8, 0.9, LARGE_LOSS, 0.98, 1.02, 1.05)
_BANDS = (
    "lose over 20%",
    "lose 10–20%",
    "lose 5–10%",
    "lose 2–5%",
    "within 2%",
    "gain 2–5%",
    "gain over 5%",
)


class Losing(NamedTuple):
    tests: int
    """How many are clearly slower, by more than 5%."""
    total: int


def losing(candidate: Candidate, workload: str) -> Losing:
    tests = _worst_metrics(candidate, workload).values()
    return Losing(sum(t.verdict == "slower" and t.relative < LARGE_LOSS for t in tests), len(tests))


def distribution_chart(comparison: Comparison, workload: str, display: Display) -> Chart | None:
    """How many tests lie in each band. The inconclusive ones have a bar of their own."""
    candidates, notes = _costliest(comparison, workload, display)
    if not candidates:
        return None
    series = [
        ChartSeries(
            one.config.label,
            colour(one.config.position),
            symbol(one.config.position),
            _counts(one, workload),
        )
        for one in candidates
    ]
    title = f"{workload_title(workload)}, tests by effect"
    return Chart(
        kind="bars",
        title=marked_simulated(title, comparison.simulated),
        subtitle="",
        axis=axes.count_axis(marks.bounded(series), AxisTitle("Number of tests")),
        series=series,
        rows=[RowLabel(band) for band in _BANDS],
        legend=marks.series_keys(series) + marks.doubt_keys(series),
        notes=notes,
        workload=workload,
    )


def largest_losses(candidates: Iterable[Candidate], workload: str) -> list[CandidateResult]:
    """The ten tests that lose most, each with the candidate that is worst for it.

    Those that are clearly slower come before any that may be.
    """
    worst: dict[Hashable, CandidateResult] = {}
    results = [
        (name, CandidateResult(one.config, test))
        for one in candidates
        for name, test in _worst_metrics(one, workload).items()
        if test.relative < 1 and test.verdict != "equivalent"
    ]
    for name, result in sorted(results, key=lambda named: _worst_first(named[1].test)):
        worst.setdefault(name, result)
    return [*worst.values()][:MOST_LOSSES]


def losses_chart(comparison: Comparison, workload: str, display: Display) -> Chart | None:
    losses = largest_losses(comparison.candidates, workload)
    rows: dict[str, list[CandidateResult]] = {test.id: [] for _, test in losses}
    if not rows:
        return None
    # Among many candidates, a row has only the one that is worst for its test.
    is_crowded = len(comparison.candidates) > MOST_BARS_A_LOSS
    candidates = ordered_candidates(comparison, display, workload)
    every = (CandidateResult(one.config, test) for one in candidates for test in one.tests)
    for result in losses if is_crowded else every:
        if result.test.id in rows:
            rows[result.test.id].append(result)
    notes = ["Each test shows only the configuration that costs it most."] if is_crowded else []
    group = WorkloadGroup(workload, [], [*rows.values()], [one.config for one in candidates])
    chart = effects_chart(group, Display(values=marks.ratio_values(display), chart="bars"))
    title = marked_simulated(f"{chart.title}, largest losses", comparison.simulated)
    return replace(chart, title=title, notes=chart.notes + notes, with_verdicts=True)


def _worst_first(test: TestResult) -> tuple[bool, bool, float]:
    return test.verdict != "slower", test.verdict != "inconclusive", test.relative


def _worst_metrics(candidate: Candidate, workload: str) -> dict[Hashable, TestResult]:
    """Each test's worst primary metric, by the test's name and parameters."""
    found: dict[Hashable, TestResult] = {}
    for test in candidate.tests:
        if test.workload == workload and test.primary:
            name = test.test, frozenset(test.params.items())
            found[name] = min(found.get(name, test), test, key=_worst_first)
    return found


def _costliest(
    comparison: Comparison, workload: str, display: Display
) -> tuple[list[Candidate], list[str]]:
    """As many candidates as colours can tell apart, and a note on any that are left out."""
    totals = {one.config.id: losing(one, workload) for one in comparison.candidates}
    ordered = ordered_candidates(comparison, display, workload)
    every = [one for one in ordered if totals[one.config.id].total]
    shown = marks.largest(every, MOST_BY_COLOUR, lambda one: totals[one.config.id].tests)
    return [*shown], marks.left_out_notes(len(shown), len(every), "candidates")


def _counts(candidate: Candidate, workload: str) -> list[Mark]:
    bands = defaultdict(list)
    for test in _worst_metrics(candidate, workload).values():
        bands[bisect_right(_EDGES, test.relative), test.verdict == "inconclusive"].append(test)
    return [
        Mark(
            place=band,
            value=len(tests),
            low=None,
            high=None,
            text=f"({len(tests):,})" if inconclusive else f"{len(tests):,}",
            detail=count(len(tests), "inconclusive test" if inconclusive else "test"),
            provisional=any(test.provisional for test in tests),
            inconclusive=inconclusive,
        )
        for (band, inconclusive), tests in sorted(bands.items())
    ]
