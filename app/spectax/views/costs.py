"""By mitigation: what each change between a machine's configurations costs."""

from dataclasses import replace

from spectax.analysis.attribution import Attribution, attribute
from spectax.reports.documents.blocks import Document
from spectax.reports.documents.costs import costs_document
from spectax.reports.documents.extent import SUMMARY, Extent
from spectax.reports.text.warnings import worded
from spectax.views.base import Evidence, Snapshot, Source
from spectax.views.toolkit.arguments import Arguments
from spectax.views.toolkit.compared import Compared
from spectax.views.toolkit.one_machine import MachineView


class FrozenCosts(Snapshot, Attribution):
    run_ids: list[str]

    def evidence(self) -> Evidence:
        return Evidence([self.machine.id], self.run_ids)

    def document(self, extent: Extent = SUMMARY) -> Document:
        return costs_document(self, self.view, extent)


class CostsView(MachineView):
    """From pairs of the compared configurations that differ in one thing, or in one group."""

    kind, tab = "costs", "By mitigation"
    path = file_path = "/compare/costs"
    api_path = "/api/v1/compare/costs"
    result_type = Attribution
    snapshot_type = FrozenCosts

    result: Attribution

    def __init__(self, source: Source, arguments: Arguments) -> None:
        super().__init__(source, arguments)
        self.result = costs_of(self._compared)

    def document(self, extent: Extent = SUMMARY) -> Document:
        return costs_document(self.result, self._display, extent)

    def freeze(self) -> FrozenCosts:
        view, run_ids = self._frozen_view(), self._shown().run_ids
        return FrozenCosts(**dict(self.result), view=view, run_ids=run_ids)


def costs_of(compared: Compared) -> Attribution:
    compared = compared.in_upload_order()
    query = compared.query
    machine = replace(compared.machine, configs=compared.configs)
    found = attribute(machine, query.threshold, compared.background)
    if query.workload or query.rows.picks_tests:
        wanted = {row.workload for row in compared.tests_shown}
        for cost in found.costs:
            for context in cost.contexts:
                context.workloads = [row for row in context.workloads if row.workload in wanted]
    # A cost has no baseline, so a swap of it changes nothing here.
    found.warnings += [one for one in compared.left_out if one.kind != "baseline-swapped"]
    return worded(found)
