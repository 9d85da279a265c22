"""Exposure: each configuration's performance, beside what it leaves open."""

from typing import Annotated

from pydantic import AfterValidator, Field

from spectax.analysis.tradeoffs import Tradeoffs, tradeoffs_of
from spectax.model.state.threats import Threat, answer_of
from spectax.model.workloads import workload_order
from spectax.reports.documents.exposure import ExposureDocument, exposure_headline
from spectax.reports.text.terms import terms_of
from spectax.reports.text.vectors import answer_text
from spectax.views.base import Context, Evidence, Snapshot, Source
from spectax.views.toolkit.arguments import Arguments
from spectax.views.toolkit.compare_query import CompareQuery
from spectax.views.toolkit.filters import Filter
from spectax.views.toolkit.one_machine import MachineView


class ExposureQuery(CompareQuery):
    threat: Annotated[list[Threat], AfterValidator(answer_of), Filter(answer_text)] = Field(
        [], description="What runs on these hosts. Without it, every open flaw matters."
    )


class FrozenExposure(Snapshot, Tradeoffs):
    def evidence(self) -> Evidence:
        return Evidence([self.machine.id], self.run_ids)

    def document(self) -> ExposureDocument:
        return ExposureDocument(self, self.view)

    def page(self, arguments: Arguments) -> Context:
        return {
            "tradeoffs": self,
            "display": self.view,
            "headline": exposure_headline(self, terms_of(self.view.values)),
        }


class ExposureView(MachineView):
    """Each configuration's performance and rank, beside the flaws that it leaves open."""

    kind = "exposure"
    path = file_path = "/compare/exposure"
    api_path = "/api/v1/compare/exposure"
    query_type = ExposureQuery
    result_type = Tradeoffs
    snapshot_type = FrozenExposure

    result: Tradeoffs

    def __init__(self, source: Source, arguments: Arguments) -> None:
        super().__init__(source, arguments)
        self._threats = arguments.read(ExposureQuery).threat
        self.result = tradeoffs_of(
            self._compared.shown, self._compared.history.configs, self._threats
        )

    def page(self) -> Context:
        measured = {
            row.workload for one in self._compared.whole.candidates for row in one.workloads
        }
        return {
            "tradeoffs": self.result,
            "display": self._display,
            "headline": exposure_headline(self.result, terms_of(self._display.values)),
            "workloads": sorted(measured, key=workload_order),
        }

    def document(self) -> ExposureDocument:
        return ExposureDocument(self.result, self._display)

    def freeze(self) -> FrozenExposure:
        found = tradeoffs_of(self._shown(), self._compared.history.configs, self._threats)
        return FrozenExposure(**dict(found), view=self._frozen_view())
