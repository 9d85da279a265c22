"""A comparison as a document."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from spectax.analysis.capacity import Capacity
from spectax.analysis.comparison.types import Candidate, Comparison, Configuration, TestResult
from spectax.model.phrases import count, listed, shortened, shortened_apart
from spectax.model.workloads import workload_title
from spectax.reports.charts import marks
from spectax.reports.charts.comparison import charts
from spectax.reports.display import Display
from spectax.reports.documents.base import (
    Document,
    EffectRow,
    Frame,
    Picture,
    Section,
    TextTable,
    credit,
    effect_columns,
)
from spectax.reports.documents.capacity import capacity_blocks, capacity_sections
from spectax.reports.documents.comparison_csv import comparison_csv
from spectax.reports.text.exposure import exposure_lines
from spectax.reports.text.headline import findings, headline
from spectax.reports.text.numbers import amount, effect_text
from spectax.reports.text.order import ordered_candidates
from spectax.reports.text.tables import ResultRow, WorkloadTable, slowdowns_text, tables
from spectax.reports.text.terms import Terms, terms_of
from spectax.reports.text.warnings import warning_lines
from spectax.reports.text.words import side_text, test_title

# How much one image has room for.
MOST_CANDIDATES = 12
MOST_ROWS = 48
MOST_BARS = 120
MOST_CELLS = 300
MOST_SECONDARY_MARKS = 12


@dataclass
class ComparisonDocument(Document):
    comparison: Comparison
    display: Display
    capacity: Capacity | None = None

    def frame(self) -> Frame:
        return _frame(self.comparison, terms_of(self.display.values))

    def body(self) -> Sequence[Section | TextTable]:
        hosts = capacity_blocks(self.capacity) if self.capacity else []
        return [*_body(self.comparison, self.display), *hosts]

    def picture(self) -> Picture:
        picture = _picture(self.comparison, self.display)
        if self.capacity:
            picture.frame.remarks[:0] = capacity_sections(self.capacity)
        return picture

    def csv(self) -> str:
        return comparison_csv(self.comparison, self.display, self.capacity)


def _frame(comparison: Comparison, terms: Terms) -> Frame:
    machine, baseline = comparison.machine, comparison.baseline
    remarks = [
        Section("Warnings", warning_lines(comparison, terms)),
        Section("Not compared", _skipped_lines(comparison)),
    ]
    return Frame(
        f"{machine.name} · {machine.cpu_model}",
        headline(comparison, terms),
        [f"Baseline: {_described(baseline, comparison)}"],
        Section("Left open", exposure_lines(comparison.configurations)),
        remarks,
        credit(comparison),
    )


def _body(comparison: Comparison, display: Display) -> list[Section | TextTable]:
    several = len(comparison.candidates) > 1
    ordered = comparison.model_copy(update={"candidates": ordered_candidates(comparison, display)})
    sections = [
        Section(
            _described(finding.candidate.config, comparison),
            [
                *map(str, finding.sentences),
                *_slowdown_lines(finding.candidate, display),
                *_change_lines(finding.candidate),
                finding.exposure,
            ],
        )
        for finding in findings(ordered, terms_of(display.values))
    ]
    text_tables = [
        text
        for table in tables(comparison, display)
        for text in _text_tables(table, display, several)
    ]
    return [*sections, *text_tables, Section("Notes", _note_lines(comparison))]


def _described(config: Configuration, comparison: Comparison) -> str:
    counts = side_text(config)
    label = shortened_apart(one.label for one in comparison.configurations)[config.label]
    if f"kernel {config.kernel}" in label:
        return f"{label}: {counts}"
    return f"{label} (kernel {shortened(config.kernel)}; {counts})"


def _slowdown_lines(candidate: Candidate, display: Display) -> list[str]:
    return [
        f"{workload_title(row.workload)}: {text}."
        for row in candidate.workloads
        if display.values == "slowdown" and (text := slowdowns_text(row))
    ]


def _change_lines(candidate: Candidate) -> list[str]:
    changes = [
        f"{change.name} from “{change.old}” to “{change.new}”" for change in candidate.changes
    ]
    return [f"Changes: {'; '.join(changes)}."] if changes else []


def _skipped_lines(comparison: Comparison) -> list[str]:
    tests: dict[str, dict[str, str]] = defaultdict(dict)
    for candidate in comparison.candidates:
        for test in candidate.skipped:
            tests[test.reason][test.id] = f"{workload_title(test.workload)} {test_title(test)}"
    return [
        f"{count(len(found), 'test')}, {reason}: {listed(found.values(), most=5)}."
        for reason, found in tests.items()
    ]


def _note_lines(comparison: Comparison) -> list[str]:
    names = defaultdict(list)
    for candidate in comparison.candidates:
        for test in candidate.tests:
            if test.note:
                names[test.note].append(test_title(test))
        for row in candidate.workloads:
            if row.note and row.test_count > 1:
                names[row.note].append(workload_title(row.workload))
    return [f"{listed(found)}: {note}" for note, found in names.items()]


def _text_tables(table: WorkloadTable, display: Display, several: bool) -> Iterable[TextTable]:
    names = ["Test", "Configuration"] if several else ["Test"]
    columns = [*names, "Baseline", "Candidate", *effect_columns(display)]
    for primary, title in ((True, table.title), (False, f"{table.title}, secondary metrics")):
        rows = [row for row in table.rows if row.primary == primary]
        metrics = {row.metric for row in rows if row.test_id}
        row_names = [
            f"{row.title}, {row.metric}" if len(metrics) > 1 and row.test_id else row.title
            for row in rows
        ]
        cells = [
            [
                name,
                *([row.config.label] if several else []),
                row.baseline,
                row.value,
                *effect_text(row.effect, display.values),
                row.verdict,
            ]
            for name, row in zip(row_names, rows, strict=True)
        ]
        if cells:
            heading = f"{title}: {metrics.pop()}" if len(metrics) == 1 else title
            effects = [
                _effect_row(name, row, display, several)
                for name, row in zip(row_names, rows, strict=True)
            ]
            yield TextTable(heading, columns, cells, effects)


def _effect_row(name: str, row: ResultRow, display: Display, several: bool) -> EffectRow:
    heading, details = name, []
    if isinstance(row.effect, TestResult):
        # The heading has the unit.
        heading, details = f"{name}, baseline {row.baseline}", [amount(row.effect.mean)]
    if several:
        details.append(row.config.label)
    figure, interval = effect_text(row.effect, display.values)
    return EffectRow(heading, figure, interval, row.effect, ", ".join(details))


def _picture(comparison: Comparison, display: Display) -> Picture:
    around = _frame(comparison, terms_of(display.values))
    candidates = marks.largest(
        comparison.candidates,
        MOST_CANDIDATES,
        lambda c: max((marks.distance(row.relative) for row in c.workloads), default=0),
    )
    drawn = comparison.model_copy(update={"candidates": [*candidates]})
    around.exposure.lines[:] = exposure_lines(drawn.configurations)
    around.context.extend(
        marks.left_out_notes(len(candidates), len(comparison.candidates), "candidates")
    )
    room = MOST_BARS if display.chart == "bars" else MOST_CELLS
    most_rows = min(MOST_ROWS, room // len(drawn.configurations))
    found = charts(drawn, display, most_rows)
    covered = {chart.workload for chart in found if not chart.secondary}
    extra = [chart for chart in found if chart.secondary and chart.workload in covered]
    crowd = sum(len(one.marks) for chart in extra if chart.kind != "curve" for one in chart.series)
    if crowd > MOST_SECONDARY_MARKS or any(chart.kind == "curve" for chart in extra):
        found = [chart for chart in found if not (chart.secondary and chart.workload in covered)]
        around.context.append(f"Not drawn: {count(len(extra), 'chart')} of secondary metrics.")
    return Picture(around, found)
