"""A comparison arranged for a page, live or frozen: a section for each workload."""

from collections import defaultdict
from itertools import groupby
from typing import Any, NamedTuple

from spectax.analysis.comparison.filter import select
from spectax.analysis.comparison.types import Comparison, Configuration, TestResult, WorkloadResult
from spectax.reports.charts.chart import Chart
from spectax.reports.charts.comparison import charts
from spectax.reports.display import Display
from spectax.reports.text.headline import WorkloadSentence, findings, headline
from spectax.reports.text.numbers import amount
from spectax.reports.text.order import ordered_candidates, ordered_workloads
from spectax.reports.text.tables import ResultRow, WorkloadTable, tables
from spectax.reports.text.terms import terms_of
from spectax.reports.text.warnings import warning_lines
from spectax.reports.text.words import params_text

MOST_WORKLOADS = 100
MOST_ROWS = 1000
"""Of one table. The downloads have them all."""
LONGEST_UNIT = 10
"""A longer one is said once beside the test, not in each of its cells."""


class TestRows(NamedTuple):
    name: str
    detail: str
    rows: list[ResultRow]
    """One for each candidate."""


class MetricsPart(NamedTuple):
    """A workload's primary metrics, or its secondary ones."""

    charts: list[Chart]
    tests: list[TestRows]
    row_count: int
    left_out: int
    notes: dict[str, int]
    """Each note's number, so that one that many rows share is printed once."""


class WorkloadSection(NamedTuple):
    workload: str
    title: str
    sentences: list[tuple[Configuration, WorkloadSentence]]
    primary: MetricsPart
    secondary: MetricsPart


def comparison_context(comparison: Comparison, display: Display) -> dict[str, Any]:
    slugs, terms = ordered_workloads(comparison, display), terms_of(display.values)
    shown = comparison
    if len(slugs) > MOST_WORKLOADS:
        shown = select(comparison, slugs[:MOST_WORKLOADS])
    candidates = ordered_candidates(comparison, display)
    return {
        "comparison": comparison.model_copy(update={"candidates": candidates}),
        "display": display,
        "headline": headline(comparison, terms),
        "warnings": warning_lines(comparison, terms),
        "sections": _sections(shown, display),
        "more_workloads": max(0, len(slugs) - MOST_WORKLOADS),
        "summaries": _summaries(shown, slugs),
    }


def _summaries(comparison: Comparison, slugs: list[str]) -> dict[str, dict[str, WorkloadResult]]:
    """Each workload's results, by the candidate's id."""
    found: dict[str, dict[str, WorkloadResult]] = defaultdict(dict)
    for candidate in comparison.candidates:
        for row in candidate.workloads:
            found[row.workload][candidate.config.id] = row
    return {slug: found[slug] for slug in slugs if slug in found}


def _sections(comparison: Comparison, display: Display) -> list[WorkloadSection]:
    drawn = defaultdict(list)
    for chart in charts(comparison, display):
        drawn[chart.workload].append(chart)
    sentences: dict[str, dict[str, WorkloadSentence]] = defaultdict(dict)
    for finding in findings(comparison, terms_of(display.values)):
        for sentence in finding.sentences:
            sentences[sentence.workload][finding.candidate.config.id] = sentence
    return [
        WorkloadSection(
            table.workload,
            table.title,
            [
                (one.config, sentences[table.workload][one.config.id])
                for one in ordered_candidates(comparison, display, table.workload)
                if one.config.id in sentences[table.workload]
            ],
            _part(table, drawn[table.workload], primary=True),
            _part(table, drawn[table.workload], primary=False),
        )
        for table in tables(comparison, display)
    ]


def _part(table: WorkloadTable, drawn: list[Chart], primary: bool) -> MetricsPart:
    rows = [row for row in table.rows if row.primary == primary]
    # The mean of a single test would only repeat it.
    if all(row.effect.test_count == 1 for row in rows if isinstance(row.effect, WorkloadResult)):
        rows = [row for row in rows if row.test_id]
    shown = rows[:MOST_ROWS]
    notes = dict.fromkeys(row.effect.note for row in shown if row.effect.note)
    return MetricsPart(
        [chart for chart in drawn if chart.secondary != primary],
        [_named([*same]) for _, same in groupby(shown, lambda row: (row.test_id, row.title))],
        len(shown),
        len(rows) - len(shown),
        {note: number for number, note in enumerate(notes, 1)},
    )


def _named(rows: list[ResultRow]) -> TestRows:
    first = rows[0]
    if not isinstance(test := first.effect, TestResult):
        return TestRows(first.title, first.metric, rows)
    metric = test.metric
    results = [row.effect for row in rows if isinstance(row.effect, TestResult)]
    if len(test.unit) > LONGEST_UNIT and all(result.unit == test.unit for result in results):
        metric = f"{metric} in {test.unit}"
        rows = [
            row._replace(baseline=amount(result.baseline_mean), value=amount(result.mean))
            for row, result in zip(rows, results, strict=True)
        ]
    detail = " · ".join(filter(None, [params_text(test.params), metric]))
    return TestRows(test.test, detail, rows)
