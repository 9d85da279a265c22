"""One workload across machines."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Annotated, NamedTuple

from pydantic import Field

from spectax.analysis.fleet import FACETS, Across, Facet, Filters, runs_behind
from spectax.analysis.fleet.listing import GroupedRow, Listing
from spectax.model.bundle import Name, Slug
from spectax.reports.charts.fleet import fleet_charts
from spectax.reports.display import Display
from spectax.reports.documents.across import AcrossDocument
from spectax.reports.text.fleet import facet_title, fleet_headline
from spectax.reports.text.order import ordered_groups, ordered_rows
from spectax.reports.text.terms import terms_of
from spectax.reports.text.warnings import worded
from spectax.store.db.connection import Database
from spectax.store.machine_names import ids_by_alias, names_by_id
from spectax.store.permalinks import Watched, runs_shown
from spectax.views.base import Context, Evidence, FrozenView, SharedView, Snapshot, Source
from spectax.views.toolkit.arguments import Arguments, FormQuery, canonical
from spectax.views.toolkit.filters import Filter, FilterValues, named, only, values_of
from spectax.views.toolkit.fleet import Fleet
from spectax.views.toolkit.menus import (
    MOST_CHOICES,
    WHOLE_MENU,
    Menu,
    across_menus,
    capitalised,
    named_menu,
)
from spectax.views.toolkit.paging import PageQuery, Slice, slice_of
from spectax.views.toolkit.workload import WorkloadRows


def _without_machines(values: Sequence[str]) -> str:
    return f"Without machine {named(values)}."


class AcrossQuery(FormQuery):
    group: Facet | None = Field(None, description="Gives a figure for each value of this.")
    vendor: Annotated[list[Name], Filter(only(facet_title("vendor")))] = Field([])
    cpu: Annotated[list[Name], Filter(only(facet_title("cpu")))] = Field([])
    kernel: Annotated[list[Name], Filter(only(facet_title("kernel")))] = Field([])
    virtualization: Annotated[list[Name], Filter(only(facet_title("virtualization")))] = Field([])
    mitigation: Annotated[list[Name], Filter(only(facet_title("mitigation")))] = Field([])
    machine: Annotated[list[Name], Filter(only("machine"))] = Field([], description="Name or id.")
    hide_machine: Annotated[list[Name], Filter(_without_machines)] = Field(
        [], description="Name or id of a machine to leave out."
    )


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
        listing = Listing.of(self)
        indexes, page, pages = slice_of(
            ordered_rows(self, self.view), arguments.read(PageQuery).page
        )
        rows = Slice([listing.rows[index] for index in indexes], page, pages)
        return _results(self, listing, self.view, rows)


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
        query = self._query
        names = names_by_id(self._database) if query.machine or query.hide_machine else {}
        query.machine = _by_name(query.machine, names, self._database)
        query.hide_machine = _by_name(query.hide_machine, names, self._database)

    @property
    def result(self) -> Across:  # type: ignore[override]
        return self._whole.result

    @cached_property
    def _whole(self) -> _Whole:
        """The view with every row. Its page does not need it."""
        with self._summaries.fleet() as fleet:
            rows = self._rows(fleet)
            summaries = rows.summaries()
        result = worded(rows.arranged.with_all_rows(summaries))
        return _Whole(result, runs_behind(result, summaries.values()), rows.fingerprint)

    def _rows(self, fleet: Fleet) -> WorkloadRows:
        filters = Filters(**self._query.model_dump(exclude={"group"}))
        return WorkloadRows(fleet, self._workload, filters, self._query.group)

    def fingerprint(self) -> str:
        return self._whole.fingerprint

    def filter_values(self) -> FilterValues:
        return values_of(self._query)

    def page(self) -> Context:
        with self._summaries.fleet() as fleet:
            rows = self._rows(fleet)
            frame, listing = worded(rows.arranged.frame), rows.listing()
            indexes, page, pages = slice_of(
                range(frame.row_count()), self._arguments.read(PageQuery).page
            )
            shown = rows.stretch(ordered_groups(frame, self._display), indexes)
            machines, workloads = self._machine_menu(rows), fleet.workloads()
        return {
            **_results(frame, listing, self._display, Slice(shown, page, pages)),
            "fingerprint": rows.fingerprint,
            "menus": [*across_menus(frame), machines],
            "groupings": {facet: capitalised(facet_title(facet)) for facet in FACETS},
            "workloads": workloads,
        }

    def _machine_menu(self, rows: WorkloadRows) -> Menu:
        whole = "machine" in self._arguments.values(WHOLE_MENU)
        names = rows.machine_names(None if whole else MOST_CHOICES)
        # Each machine has one vendor.
        machines = sum(choice.machines for choice in rows.arranged.frame.facets["vendor"])
        total = machines if machines > len(names) else None
        showing, hidden = self._query.machine, self._query.hide_machine
        return named_menu(
            "machine", "Machine", set(names), showing, hidden, whole=whole, total=total
        )

    def document(self) -> AcrossDocument:
        return AcrossDocument(self.result, self._display)

    def freeze(self) -> FrozenAcross:
        shown, query = self.result, self._query
        filters = {"machine": query.machine, "hide_machine": query.hide_machine}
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


def _by_name(given: Sequence[str], machines: Mapping[str, str], database: Database) -> list[str]:
    """Spell each machine by today's name, unless that would let in another of the same name."""
    if not given:
        return []
    uses = Counter(name.casefold() for name in machines.values())
    names = {name.casefold(): name for name in machines.values()}
    names |= {id_: name for id_, name in machines.items() if uses[name.casefold()] == 1}
    values = set(canonical(given))
    if unknown := values - names.keys() - machines.keys():
        # A link may be older than a machine's name, or than its merging into another.
        aliases = ids_by_alias(database)
        for alias in unknown & aliases.keys():
            values.remove(alias)
            values.update(aliases[alias])
    return sorted({names.get(value, value) for value in values})


def _results(shown: Across, listing: Listing, display: Display, rows: Slice[GroupedRow]) -> Context:
    return {
        "across": shown,
        "display": display,
        "groups": ordered_groups(shown, display),
        "rows": rows,
        "charts": fleet_charts(shown, display, listing=listing),
        "headline": fleet_headline(shown, listing, terms_of(display.values)),
    }
