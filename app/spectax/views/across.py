"""One workload across machines."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import Annotated, NamedTuple

from pydantic import Field

from spectax.analysis.fleet import FACETS, Across, Facet, Filters, MachineSummary, Row, runs_behind
from spectax.analysis.fleet.across import Arrangement, Participant, arrange
from spectax.analysis.fleet.briefs import Listing
from spectax.model.bundle import Name, Slug
from spectax.model.errors import NotFoundError
from spectax.model.workloads import workload_order
from spectax.reports.charts.fleet import fleet_charts
from spectax.reports.display import Display
from spectax.reports.documents.across import AcrossDocument
from spectax.reports.text.fleet import facet_title, fleet_headline
from spectax.reports.text.order import ordered_groups, ordered_rows
from spectax.reports.text.terms import terms_of
from spectax.reports.text.warnings import worded
from spectax.store.machine_names import names_by_id
from spectax.store.permalinks import Watched, runs_shown
from spectax.views.base import Context, Evidence, FrozenView, SharedView, Snapshot, Source
from spectax.views.toolkit.arguments import Arguments, FormQuery, canonical
from spectax.views.toolkit.filters import Filter, FilterValues, only, values_of
from spectax.views.toolkit.fleet import Fleet
from spectax.views.toolkit.menus import across_menus, capitalised, named_menu
from spectax.views.toolkit.paging import PageQuery, Slice, slice_of


class AcrossQuery(FormQuery):
    group: Facet | None = Field(None, description="Gives a figure for each value of this.")
    vendor: Annotated[list[Name], Filter(only(facet_title("vendor")))] = Field([])
    cpu: Annotated[list[Name], Filter(only(facet_title("cpu")))] = Field([])
    kernel: Annotated[list[Name], Filter(only(facet_title("kernel")))] = Field([])
    virtualization: Annotated[list[Name], Filter(only(facet_title("virtualization")))] = Field([])
    mitigation: Annotated[list[Name], Filter(only(facet_title("mitigation")))] = Field([])
    machine: Annotated[list[Name], Filter(only("machine"))] = Field([], description="Name or id.")


class _WorkloadQuery(FormQuery):
    """A request to share has no path, so it names the workload in its query."""

    workload: Slug


class FrozenAcross(Snapshot, Across):
    run_ids: list[str]

    def evidence(self) -> Evidence:
        return Evidence([row.machine.id for row in self.rows], self.run_ids)

    def watched(self) -> Watched:
        return Watched([self.workload], on_any_machine=True)

    def document(self) -> AcrossDocument:
        return AcrossDocument(self, self.view)

    def page(self, arguments: Arguments) -> Context:
        return _results(self, Listing.of(self), self.view, arguments.read(PageQuery).page)


class _Whole(NamedTuple):
    result: Across
    run_ids: list[str]
    fingerprint: str


class AcrossView(SharedView):
    """One workload across machines, each against its own baseline."""

    kind = "across"
    path = "/workloads/{slug}"
    api_path = "/api/v1/workloads/{slug}"
    # A workload's slug may hold dots, so the file's ending cannot follow it directly.
    file_path = "/workloads/{slug}/across"
    query_type = AcrossQuery
    result_type = Across
    snapshot_type = FrozenAcross

    def __init__(self, source: Source, arguments: Arguments) -> None:
        self._display = arguments.read(Display)
        workload = arguments.in_path.get("slug") or arguments.read(_WorkloadQuery).workload
        self._workload = workload.lower()
        self._arguments, self._query = arguments, arguments.read(AcrossQuery)
        self._database, self._summaries = source.database, source.summaries
        self._query.machine = self._by_name(self._query.machine)

    @property
    def result(self) -> Across:  # type: ignore[override]
        return self._whole.result

    @cached_property
    def _whole(self) -> _Whole:
        """The view with every row. Its page does not need it."""
        with self._summaries.fleet() as fleet:
            arranged = self._arranged(fleet.participants(self._workload))
            shown = arranged.machines_of(range(len(arranged.places)))
            summaries = [_only(self._workload, summary) for summary in fleet.summaries(shown)]
        result = worded(arranged.whole(summaries))
        return _Whole(result, runs_behind(result, summaries), arranged.fingerprint)

    def _arranged(self, participants: Sequence[Participant]) -> Arrangement:
        if not any(one.brief for one in participants):
            raise NotFoundError(f"no machine has runs of the workload {self._workload!r}")
        filters = Filters(**self._query.model_dump(exclude={"group"}))
        return arrange(participants, self._workload, filters, self._query.group)

    def fingerprint(self) -> str:
        return self._whole.fingerprint

    def _by_name(self, given: Sequence[str]) -> list[str]:
        """Spell each machine by its name, unless that would let in another of the same name."""
        if not given:
            return []
        machines = names_by_id(self._database)
        uses = Counter(name.casefold() for name in machines.values())
        names = {name.casefold(): name for name in machines.values()}
        names |= {id_: name for id_, name in machines.items() if uses[name.casefold()] == 1}
        return sorted({names.get(value, value) for value in canonical(given)})

    def filter_values(self) -> FilterValues:
        return values_of(self._query)

    def page(self) -> Context:
        page = self._arguments.read(PageQuery).page
        key = (self._workload, self._query.model_dump_json(), self._display.model_dump_json(), page)
        return dict(self._summaries.remembered((self.kind, key), lambda: self._page(page)))

    def _page(self, page: int) -> Context:
        with self._summaries.fleet() as fleet:
            participants = fleet.participants(self._workload)
            arranged = self._arranged(participants)
            frame = worded(arranged.frame)
            results = _results(frame, _listing(arranged, fleet), self._display, page)
            outlines = fleet.outlines()
        workloads = {name for outline, _ in outlines for name in outline.test_sets["latest"]}
        names = {machine.name for machine, brief in participants if brief and brief.results}
        machines = named_menu("machine", "Machine", names, self._query.machine)
        return {
            **results,
            "fingerprint": arranged.fingerprint,
            "menus": [*across_menus(frame), machines],
            "groupings": {facet: capitalised(facet_title(facet)) for facet in FACETS},
            "workloads": sorted(workloads, key=workload_order),
        }

    def document(self) -> AcrossDocument:
        return AcrossDocument(self.result, self._display)

    def freeze(self) -> FrozenAcross:
        shown, query = self.result, self._query
        filters = {"machine": query.machine}
        for facet, choices in shown.facets.items():
            spellings = {choice.value.casefold(): choice.value for choice in choices}
            filters[facet] = [spellings.get(v, v) for v in canonical(getattr(query, facet))]
        path = self.path.format(slug=shown.workload)
        grouping = {"group": query.group} if query.group else {}
        # Machines that are not shown stay unnamed, as purging their runs would not reach this.
        left_out = [reason.model_copy(update={"machines": []}) for reason in shown.left_out]
        return FrozenAcross(
            **dict(shown) | {"facets": {}, "left_out": left_out, "filters": Filters(**filters)},
            view=FrozenView.of(self.kind, path, self._display, filters, grouping),
            run_ids=runs_shown(self._database, self._whole.run_ids, [shown.workload]),
        )


def _only(workload: str, summary: MachineSummary) -> MachineSummary:
    """Give the summary without the results that would only take up memory."""
    kept = {"results": {workload: summary.results[workload]}, "costliest": {}, "steps": []}
    return summary.model_copy(update=kept)


def _listing(arranged: Arrangement, fleet: Fleet) -> Listing:
    """List the rows, loading a machine's summary when one of its rows is first asked for."""
    loaded: dict[str, MachineSummary] = {}

    def load(indexes: Sequence[int]) -> list[Row]:
        missing = arranged.machines_of(indexes) - loaded.keys()
        loaded.update((summary.machine.id, summary) for summary in fleet.summaries(missing))
        return [worded(row) for row in arranged.rows(indexes, loaded.values())]

    entries = [place.entry for place in arranged.places]
    return Listing([one.machine.id for one in entries], [one.brief for one in entries], load)


def _results(shown: Across, listing: Listing, display: Display, page: int) -> Context:
    indexes, page, pages = slice_of(ordered_rows(shown, display), page)
    return {
        "across": shown,
        "display": display,
        "groups": ordered_groups(shown, display),
        "rows": Slice(listing.with_groups(shown, indexes), page, pages),
        "charts": fleet_charts(shown, display, listing=listing),
        "headline": fleet_headline(shown, listing, terms_of(display.values)),
    }
