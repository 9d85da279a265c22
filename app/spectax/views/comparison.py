"""The comparison: a machine's candidates against its baseline."""

from collections.abc import Iterable
from typing import Self

from spectax.analysis.capacity import Capacity
from spectax.analysis.comparison.types import Comparison
from spectax.analysis.curves import curves
from spectax.model.phrases import shortened_apart
from spectax.reports.charts.curves import curve_parameters
from spectax.reports.documents.blocks import Document
from spectax.reports.documents.comparison import comparison_document
from spectax.reports.documents.extent import SUMMARY, Extent
from spectax.views.base import Context, Evidence, Snapshot, Source
from spectax.views.redaction import Public
from spectax.views.toolkit.arguments import Arguments
from spectax.views.toolkit.capacity import CapacityQuery, capacity_if_asked
from spectax.views.toolkit.controls import (
    Switch,
    order_switch,
    values_switch,
)
from spectax.views.toolkit.one_machine import MachineView

MOST_PARAMETERS = 8


class FrozenComparison(Snapshot, Comparison):
    capacity: Capacity | None

    def evidence(self) -> Evidence:
        return Evidence([self.machine.id], self.run_ids)

    def redacted(self, names: Iterable[str]) -> Public[Self]:
        """A curve's id is a digest of its test's names, so it changes when one is masked."""
        public = super().redacted(names)
        masked, before, after = public.snapshot, curves(self), curves(public.snapshot)
        if len(before) == len(after):
            ids = {old.id: new.id for old, new in zip(before, after, strict=True)}
            for peaks in masked.unfiltered_peaks:
                peaks.curve_id = ids.get(peaks.curve_id, peaks.curve_id)
        return public

    def document(self, extent: Extent = SUMMARY) -> Document:
        return comparison_document(self, self.view, extent, self.capacity)


class ComparisonView(MachineView):
    """Candidates against a baseline, on one machine. Filters hide rows and change no number."""

    kind, tab = "compare", "Comparison"
    path = file_path = "/compare"
    api_path = "/api/v1/compare"
    result_type = Comparison
    snapshot_type = FrozenComparison

    result: Comparison

    def __init__(self, source: Source, arguments: Arguments) -> None:
        super().__init__(source, arguments)
        self.result = self._compared.shown

    def document(self, extent: Extent = SUMMARY) -> Document:
        needs = capacity_if_asked(self.result, self._arguments.read(CapacityQuery))
        return comparison_document(self.result, self._display, extent, needs)

    def page(self) -> Context:
        has_summaries = any(candidate.workloads for candidate in self.result.candidates)
        has_tests = any(candidate.tests for candidate in self.result.candidates)
        return {**super().page(), "has_summaries": has_summaries, "has_tests": has_tests}

    def _switches(self) -> list[Switch]:
        display = self._display
        kinds = {"auto": "Auto", "bars": "Bars", "heatmap": "Heat map", "curve": "Curves"}
        switches = [
            values_switch(display, with_absolute=True),
            Switch("chart", "Chart", kinds, display.chart),
            order_switch(display),
        ]
        names = curve_parameters(self.result) if display.chart == "curve" else []
        if len(names) > 1:
            options = shortened_apart(names[:MOST_PARAMETERS], 20)
            switches.append(Switch("x", "Curves along", options, display.x or names[0]))
        return switches

    def freeze(self) -> FrozenComparison:
        shown, sizing = self._shown(), self._arguments.read(CapacityQuery)
        needs = capacity_if_asked(shown, sizing)
        pool = sizing.model_dump(exclude_none=True) if needs else {}
        view = self._frozen_view(pool)
        return FrozenComparison(**dict(shown), view=view, capacity=needs)
