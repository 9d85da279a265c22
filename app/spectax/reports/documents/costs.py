"""Cost by mitigation as a document."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from spectax.analysis.attribution import Attribution, Cost, CostInContext
from spectax.analysis.comparison.types import WorkloadResult
from spectax.analysis.comparison.weight import weight
from spectax.model.phrases import quoted, shortened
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
from spectax.reports.text.effects import sentence
from spectax.reports.text.exposure import exposure_lines, going_without, leaves_open
from spectax.reports.text.headline import Headline, capitalised_subject, certainty, is_saving
from spectax.reports.text.ranking import Placed, loss_caveats, order_caveats, spanned_steps
from spectax.reports.text.steps import step_caveats
from spectax.reports.text.terms import COSTS, Terms, terms_of
from spectax.reports.text.warnings import cost_warning_lines, nothing_left

COLUMNS = ("kind", "machine", "change", "context", *SUMMARY_COLUMNS, "going_without")
HOW_TO_READ = "Each figure compares performance with a change and without it."
NO_SUMS = "Costs do not add up, so only combinations that were measured are shown."
NO_PAIR = (
    "A cost needs two configurations that report their mitigation state, share a test, "
    "and differ in one thing or in one group."
)
ALIKE_PAIRS = (
    "Several pairs show one change in the same context, so the configurations may differ in more "
    "than is named, and a figure would include that too."
)
NO_SUMMARY = "The workloads chosen have no primary test that both sides share."


class _Measured(NamedTuple):
    cost: Cost
    context: CostInContext
    result: WorkloadResult


@dataclass
class CostsDocument(Document):
    attribution: Attribution
    display: Display

    def frame(self) -> Frame:
        found, terms = self.attribution, terms_of(self.display.values)
        sides = {
            config.id: config
            for cost in found.costs
            for context in cost.contexts
            for config in (context.baseline, context.config)
        }
        unused = [f"{quoted(one.config.label)}: {one.reason}." for one in found.unattributed]
        left_open = [
            f"{capitalised_subject(cost.title)}: {' '.join(going_without(cost.contexts))}"
            for cost in found.costs
        ]
        if sides:
            left_open += exposure_lines([*sides.values()])
        return Frame(
            title=f"Cost by mitigation on {found.machine.name} · {found.machine.cpu_model}",
            headline=costs_headline(found, terms),
            context=[HOW_TO_READ, NO_SUMS] if _measured(found) else [],
            exposure=Section("Left open", left_open),
            remarks=[
                Section("Warnings", cost_warning_lines(found, terms)),
                Section("Not used", unused),
            ],
            credit=credit(found),
        )

    def body(self) -> Sequence[Section | TextTable]:
        tables = []
        for cost in self.attribution.costs:
            summaries = [
                NamedSummary(_context_text(context), result)
                for context in cost.contexts
                for result in context.workloads
            ]
            if summaries:
                title = f"{cost.title} (changed together)" if cost.group else cost.title
                tables.append(summary_table(title, "Context", summaries, self.display))
        return tables

    def picture(self) -> Picture:
        bars = [
            NamedSummary(_bar_name(cost, context), result)
            for cost, context, result in _measured(self.attribution)
        ]
        subtitle = "With each change, relative to without it"
        charts = summary_charts(bars, subtitle, self.display, self.attribution.simulated)
        return Picture(self.frame(), charts)

    def csv(self) -> str:
        shared = {"machine": self.attribution.machine.name, "simulated": self.attribution.simulated}
        return spreadsheet(COLUMNS, ({**shared, **row} for row in _rows(self.attribution)))


def costs_headline(attribution: Attribution, terms: Terms = COSTS) -> Headline:
    """Word the result that matters most, and then every loss that its sentence leaves untold."""
    measured = sorted(_measured(attribution), key=lambda one: weight(one.result))
    caveats = summary_caveats([one.result for one in measured], attribution.simulated)
    if filtered_out := nothing_left(attribution):
        return Headline(filtered_out, caveats)
    if not measured:
        caveats.append(NO_SUMMARY if attribution.costs else NO_PAIR)
        return Headline("What each mitigation costs is not known from these results.", caveats)
    workloads = {one.result.workload for one in measured}
    caveats += step_caveats(spanned_steps((one.context for one in measured), workloads), terms)
    caveats += order_caveats(one.context for one in measured)
    cost, context, result = measured[0]
    subject = capitalised_subject(cost.title)
    # The same change may cost far less in another context, so the sentence names its own.
    where = f" on this machine, {context.context}" if context.context else " on this machine"
    text = sentence(subject, result.workload, result, where, cost.plural, terms)
    caveats.append(f"The figure is for {_pair_text(context)}.")
    if len(measured) > 1 and result.verdict == "slower":
        shown = f"the {len(measured):,} results shown"
        caveats.append(f"It is the largest {certainty(result)} {terms.cost} among {shown}.")
    if any(_has_alike_pairs(one) for one in attribution.costs):
        caveats.append(ALIKE_PAIRS)
    lead, *others = (Placed(one.result.workload, one.result, _where(one)) for one in measured)
    caveats += loss_caveats(lead, others, attribution.threshold, terms)
    if is_saving(result):
        caveats.append(f"{quoted(context.config.label)} {leaves_open(context.config)}.")
    return Headline(f"{text}.", caveats)


def _has_alike_pairs(cost: Cost) -> bool:
    """Whether it takes more than their contexts to tell the cost's measured pairs apart."""
    contexts = [one.context for one in cost.contexts if one.workloads]
    return len(set(contexts)) < len(contexts)


def _bar_name(cost: Cost, context: CostInContext) -> str:
    where = _pair_text(context) if _has_alike_pairs(cost) else context.context
    return f"{cost.title} · {where}" if where else cost.title


def _where(one: _Measured) -> str:
    where = f" for {shortened(one.cost.title)}"
    return f"{where} in {quoted(one.context.config.label)}" if len(one.cost.contexts) > 1 else where


def _measured(attribution: Attribution) -> list[_Measured]:
    return [
        _Measured(cost, context, result)
        for cost in attribution.costs
        for context in cost.contexts
        for result in context.workloads
    ]


def _pair_text(context: CostInContext) -> str:
    return f"{quoted(context.config.label)} against {quoted(context.baseline.label)}"


def _context_text(context: CostInContext) -> str:
    pair = _pair_text(context)
    return f"{pair}, {context.context}" if context.context else pair


def _rows(attribution: Attribution) -> Iterator[Cells]:
    for cost, context, result in _measured(attribution):
        yield {
            "kind": "cost",
            "change": cost.title,
            "context": context.context,
            **sides_cells(context.baseline, context.config),
            **summary_cells(result, attribution.simulated),
            "going_without": " ".join(going_without([context])),
        }
    for unused in attribution.unattributed:
        yield {"kind": "not used", "config": unused.config.label, "note": unused.reason}
    yield from remark_rows("warning", cost_warning_lines(attribution))
    yield from remark_rows("source", attribution.sources)
