"""Cost against exposure as a document."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from spectax.analysis.tradeoffs import Tradeoff, Tradeoffs
from spectax.model.phrases import quoted
from spectax.reports.charts.summaries import NamedSummary, summary_charts
from spectax.reports.display import Display
from spectax.reports.documents.base import Document, Frame, Picture, Section, TextTable, credit
from spectax.reports.documents.cells import remark_rows, sides_cells
from spectax.reports.documents.summaries import (
    SUMMARY_COLUMNS,
    summary_caveats,
    summary_cells,
    summary_table,
)
from spectax.reports.render.spreadsheet import Cells, spreadsheet
from spectax.reports.text.exposure import (
    difference_cell,
    difference_lines,
    exposure_lines,
    vulnerability_text,
)
from spectax.reports.text.headline import Headline
from spectax.reports.text.ranking import Placed, loss_caveats, order_caveats, spanned_steps
from spectax.reports.text.steps import step_caveats
from spectax.reports.text.terms import COSTS, Terms, terms_of
from spectax.reports.text.tradeoffs import mattering_cell, order_text, ranking_lines
from spectax.reports.text.vectors import cve_page, explained, kernel_page, meaning
from spectax.reports.text.warnings import tradeoff_warning_lines

COLUMNS = (
    *("kind", "machine", *SUMMARY_COLUMNS, "more_exposed_to", "better_protected_against"),
    *("rank", "clearly_behind", "mattering", "cmdline"),
)
AS_REPORTED = "An old kernel does not know of newer vulnerabilities, and cannot report them."


@dataclass
class ExposureDocument(Document):
    tradeoffs: Tradeoffs
    display: Display

    def frame(self) -> Frame:
        found, terms = self.tradeoffs, terms_of(self.display.values)
        return Frame(
            title=f"Cost against exposure on {found.machine.name} · {found.machine.cpu_model}",
            headline=exposure_headline(found, terms),
            context=[*filter(None, [order_text(found), AS_REPORTED])],
            exposure=Section("Left open", exposure_lines([one.config for one in found.configs])),
            remarks=[
                Section("Who could read what", _meanings(found)),
                Section("Warnings", tradeoff_warning_lines(found, terms)),
            ],
            credit=credit(found),
        )

    def body(self) -> Sequence[Section | TextTable]:
        candidates = self.tradeoffs.candidates
        differences = [
            line
            for candidate in candidates
            for line in difference_lines(quoted(candidate.config.label), candidate)
        ]
        blocks: list[Section | TextTable] = []
        if summaries := self._summaries():
            blocks.append(summary_table("Performance", "Configuration", summaries, self.display))
        return [*blocks, self._ranking(), Section("Against the baseline", differences)]

    def picture(self) -> Picture:
        subtitle = f"Against {quoted(self.tradeoffs.baseline.label)}"
        charts = summary_charts(self._summaries(), subtitle, self.display, self.tradeoffs.simulated)
        frame = self.frame()
        return Picture(frame._replace(remarks=[self._ranking(), *frame.remarks]), charts)

    def csv(self) -> str:
        shared = {"machine": self.tradeoffs.machine.name, "simulated": self.tradeoffs.simulated}
        return spreadsheet(COLUMNS, ({**shared, **row} for row in _rows(self.tradeoffs)))

    def _ranking(self) -> Section:
        return Section("By speed, with the flaws that matter", ranking_lines(self.tradeoffs))

    def _summaries(self) -> list[NamedSummary]:
        return [
            NamedSummary(candidate.config.label, result)
            for candidate in self.tradeoffs.ranked
            for result in candidate.workloads
        ]


def exposure_headline(tradeoffs: Tradeoffs, terms: Terms = COSTS) -> Headline:
    results = [result for candidate in tradeoffs.candidates for result in candidate.workloads]
    baseline = quoted(tradeoffs.baseline.label)
    caveats = summary_caveats(results, tradeoffs.simulated)
    shown = {row.workload for one in tradeoffs.candidates for row in one.workloads}
    caveats += step_caveats(spanned_steps(tradeoffs.candidates, shown), terms)
    caveats += order_caveats(tradeoffs.candidates)
    caveats += _loss_lines(tradeoffs.candidates, tradeoffs.threshold, terms)
    if not results:
        caveats.append(f"There is no performance result against {baseline} to show.")
        return Headline("What each configuration leaves open.", caveats)
    return Headline(
        f"What each configuration leaves open, beside its performance against {baseline}.", caveats
    )


def _loss_lines(candidates: Sequence[Tradeoff], threshold: float, terms: Terms) -> list[str]:
    """Tell the candidates' losses, since a table of means can hide a test that is slower."""
    placed = []
    for candidate in candidates:
        where = f" with {quoted(candidate.config.label)}" if len(candidates) > 1 else ""
        placed += [Placed(result.workload, result, where) for result in candidate.workloads]
    return loss_caveats(None, placed, threshold, terms)


def _meanings(tradeoffs: Tradeoffs) -> list[str]:
    return [f"{vulnerability_text(one)}: {meaning(one)}" for one in explained(tradeoffs.flaws)]


def _rows(tradeoffs: Tradeoffs) -> Iterator[Cells]:
    for tradeoff in (*tradeoffs.candidates, tradeoffs.configs[0]):
        sides = {
            **sides_cells(tradeoffs.baseline, tradeoff.config),
            "more_exposed_to": difference_cell(tradeoff.opens, tradeoff),
            "better_protected_against": difference_cell(tradeoff.closes, tradeoff),
            "rank": tradeoff.rank,
            "clearly_behind": tradeoff.clearly_behind,
            "mattering": mattering_cell(tradeoff),
            "cmdline": tradeoff.cmdline,
        }
        for result in tradeoff.workloads:
            yield {"kind": "workload", **sides, **summary_cells(result, tradeoffs.simulated)}
        # The baseline has no result, and a candidate may have none; what they leave open stays.
        if not tradeoff.workloads:
            yield {"kind": "configuration", **sides}
    for entry in explained(tradeoffs.flaws):
        links = " ".join([kernel_page(entry), *map(cve_page, entry.cves)])
        yield {"kind": "flaw", "note": f"{vulnerability_text(entry)}: {meaning(entry)} {links}"}
    yield from remark_rows("warning", tradeoff_warning_lines(tradeoffs))
    yield from remark_rows("source", tradeoffs.sources)
