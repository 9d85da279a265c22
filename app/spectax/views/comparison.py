"""The comparison: a machine's candidates against its baseline."""

from collections.abc import Iterable
from typing import Self

from pydantic import Field

from spectax.analysis.capacity import HIGHEST_PRICE, MOST_HOSTS, Capacity, capacity
from spectax.analysis.comparison.types import Comparison
from spectax.analysis.curves import curves
from spectax.model.errors import InputError
from spectax.reports.charts.curves import curve_parameters
from spectax.reports.documents.comparison import ComparisonDocument
from spectax.reports.text.headline import steps_shown
from spectax.views.base import Context, Evidence, Snapshot, Source
from spectax.views.redaction import Public
from spectax.views.toolkit.arguments import Arguments, FormQuery
from spectax.views.toolkit.menus import WHOLE_MENU, comparison_menus
from spectax.views.toolkit.one_machine import MachineView
from spectax.views.toolkit.sections import comparison_context

DEFAULT_CEILING = 80


class CapacityQuery(FormQuery):
    hosts: int | None = Field(None, ge=1, le=MOST_HOSTS, description="How many run the load.")
    peak: float | None = Field(None, ge=1, le=100, description="Their utilisation, in percent.")
    ceiling: float = Field(DEFAULT_CEILING, ge=1, le=100, description="The most to allow.")
    price: float | None = Field(None, ge=0, le=HIGHEST_PRICE, description="Of a host for a year.")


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

    def document(self) -> ComparisonDocument:
        return ComparisonDocument(self, self.view, self.capacity)

    def page(self, arguments: Arguments) -> Context:
        return {**comparison_context(self, self.view), "capacity": self.capacity}


class ComparisonView(MachineView):
    """Candidates against a baseline, on one machine. Filters hide rows and change no number."""

    kind = "compare"
    path = file_path = "/compare"
    api_path = "/api/v1/compare"
    result_type = Comparison
    snapshot_type = FrozenComparison

    result: Comparison

    def __init__(self, source: Source, arguments: Arguments) -> None:
        super().__init__(source, arguments)
        self.result = self._compared.shown

    def page(self) -> Context:
        display, sizing = self._display, self._arguments.read(CapacityQuery)
        return {
            **comparison_context(self.result, display),
            "query": self._compared.query,
            "machine": self._compared.machine,
            "menus": comparison_menus(self._compared, self._arguments.values(WHOLE_MENU)),
            "parameters": curve_parameters(self.result) if display.chart == "curve" else [],
            "steps": steps_shown(self.result),
            "sizing": sizing,
            "capacity": capacity_if_asked(self.result, sizing),
        }

    def document(self) -> ComparisonDocument:
        needs = capacity_if_asked(self.result, self._arguments.read(CapacityQuery))
        return ComparisonDocument(self.result, self._display, needs)

    def freeze(self) -> FrozenComparison:
        shown, sizing = self._shown(), self._arguments.read(CapacityQuery)
        needs = capacity_if_asked(shown, sizing)
        pool = sizing.model_dump(exclude_none=True) if needs else {}
        view = self._frozen_view(pool)
        return FrozenComparison(**dict(shown), view=view, capacity=needs)


def capacity_of(comparison: Comparison, query: CapacityQuery) -> Capacity:
    if query.hosts is None or query.peak is None:
        place = "hosts" if query.hosts is None else "peak"
        raise InputError(place, "capacity needs both hosts and peak, such as hosts=40&peak=65")
    return capacity(comparison, query.hosts, query.peak, query.ceiling, query.price)


def capacity_if_asked(comparison: Comparison, query: CapacityQuery) -> Capacity | None:
    return capacity_of(comparison, query) if query.hosts or query.peak else None
