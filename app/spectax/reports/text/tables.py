"""A comparison's numbers as rows of text: a table a workload."""

from collections import defaultdict
from typing import NamedTuple

from spectax.analysis.comparison.types import (
    Comparison,
    Configuration,
    Effect,
    TestResult,
    WorkloadResult,
)
from spectax.analysis.order import natural
from spectax.model.phrases import count
from spectax.model.values import Value
from spectax.model.workloads import workload_title
from spectax.reports.display import DEFAULT_DISPLAY, Display, Values
from spectax.reports.text.numbers import amount, effect_text, signed
from spectax.reports.text.order import ordered_candidates, ordered_workloads
from spectax.reports.text.words import side_text, test_title, verdict_text


class CandidateResult(NamedTuple):
    config: Configuration
    test: TestResult


class CandidateSummary(NamedTuple):
    config: Configuration
    result: WorkloadResult


Results = list[CandidateResult]
"""One test's results, one for each candidate that ran it."""


class WorkloadGroup(NamedTuple):
    """A workload's results across candidates, in the order in which they are shown."""

    slug: str
    summaries: list[CandidateSummary]
    tests: list[Results]
    """Primary metrics first."""
    configs: list[Configuration]
    """The candidates, in their order for this workload."""


class ResultRow(NamedTuple):
    config: Configuration
    effect: Effect
    test_id: str | None
    """None for the workload's summary."""
    title: str
    metric: str
    primary: bool
    baseline: str
    value: str
    figure: str
    """The relative performance, or the slowdown if the display asks for that."""
    interval: str
    """Of `figure`."""
    slowdown: str
    slowdown_interval: str
    verdict: str
    evidence: str
    """What the interval rests on."""


class WorkloadTable(NamedTuple):
    workload: str
    title: str
    rows: list[ResultRow]


def by_workload(comparison: Comparison, display: Display = DEFAULT_DISPLAY) -> list[WorkloadGroup]:
    tests: dict[str, dict[str, Results]] = defaultdict(lambda: defaultdict(list))
    summaries = defaultdict(list)
    for candidate in comparison.candidates:
        for test in candidate.tests:
            tests[test.workload][test.id].append(CandidateResult(candidate.config, test))
        for summary in candidate.workloads:
            summaries[summary.workload].append(CandidateSummary(candidate.config, summary))
    workloads = []
    for slug in ordered_workloads(comparison, display):
        ordered = list(tests[slug].values())
        # Each candidate's tests come in order, so only those that the first lacks are out of place.
        if len({results[0].config.id for results in ordered}) > 1:
            ordered.sort(key=_by_name)
        if display.sort == "effect":
            summaries[slug].sort(key=lambda summary: summary.result.relative)
            for results in ordered:
                results.sort(key=lambda result: result.test.relative)
            ordered.sort(key=lambda results: results[0].test.relative)
        ordered.sort(key=lambda results: not results[0].test.primary)
        configs = [one.config for one in ordered_candidates(comparison, display, slug)]
        workloads.append(WorkloadGroup(slug, summaries[slug], ordered, configs))
    return workloads


def _by_name(results: Results) -> tuple[object, ...]:
    test = results[0].test
    params = [(name, _by_value(value)) for name, value in test.params.items()]
    return natural(test.test), params, natural(test.metric)


def _by_value(value: Value) -> tuple[object, ...]:
    return (1, natural(value)) if isinstance(value, str) else (0, value)


def tables(comparison: Comparison, display: Display = DEFAULT_DISPLAY) -> list[WorkloadTable]:
    """Each workload's summaries, then its primary metrics, then its secondary ones."""
    return [
        WorkloadTable(
            workload.slug,
            workload_title(workload.slug),
            [_summary_row(*summary, display.values) for summary in workload.summaries]
            + [
                _test_row(*result, display.values)
                for results in workload.tests
                for result in results
            ],
        )
        for workload in by_workload(comparison, display)
    ]


def basis_text(effect: Effect) -> str:
    if effect.basis == "none":
        return "no interval"
    if effect.paired_by in ("hosts", "rounds"):
        return f"interval from paired {effect.paired_by}"
    return f"{'interleaved, ' if effect.interleaved else ''}interval from {effect.basis}"


def slowdowns_text(summary: WorkloadResult) -> str:
    if summary.test_count == 1:
        return ""
    worst = f"{signed(summary.worst_slowdown)} in {test_title(summary.worst_test)}"
    return f"the tests' slowdowns average {signed(summary.mean_slowdown)}, worst {worst}"


def _summary_row(config: Configuration, summary: WorkloadResult, values: Values) -> ResultRow:
    figure, interval = effect_text(summary, values)
    slowdown, slowdown_interval = effect_text(summary, "slowdown")
    return ResultRow(
        config=config,
        effect=summary,
        test_id=None,
        title=f"Overall ({count(summary.test_count, 'test')})",
        metric="geometric mean",
        primary=True,
        baseline="",
        value="",
        figure=figure,
        interval=interval,
        slowdown=slowdown,
        slowdown_interval=slowdown_interval,
        verdict=verdict_text(summary),
        evidence="; ".join(filter(None, [basis_text(summary), slowdowns_text(summary)])),
    )


def _test_row(config: Configuration, test: TestResult, values: Values) -> ResultRow:
    figure, interval = effect_text(test, values)
    slowdown, slowdown_interval = effect_text(test, "slowdown")
    evidence = f"{basis_text(test)}; {side_text(test.side)} against {side_text(test.baseline_side)}"
    if test.side.outliers or test.baseline_side.outliers:
        evidence += "; outliers kept"
    return ResultRow(
        config=config,
        effect=test,
        test_id=test.id,
        title=test_title(test),
        metric=test.metric,
        primary=test.primary,
        baseline=amount(test.baseline_mean, test.unit),
        value=amount(test.mean, test.unit),
        figure=figure,
        interval=interval,
        slowdown=slowdown,
        slowdown_interval=slowdown_interval,
        verdict=verdict_text(test),
        evidence=evidence,
    )
