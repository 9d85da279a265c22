"""Loads a view across machines. The database counts the rows, and only a few are loaded."""

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from spectax.analysis.fleet import Facet, Filters, Group, MachineSummary
from spectax.analysis.fleet.across import (
    FILTERED,
    MOST_NAMED,
    NOT_RUN,
    Arrangement,
    Counts,
    Latest,
    RowKey,
    SetOfTests,
    Stratum,
)
from spectax.analysis.fleet.briefs import Census
from spectax.analysis.fleet.facets import Traits, TraitsCount, grouping_of, machines_called
from spectax.analysis.fleet.listing import GroupedRow, Listing
from spectax.analysis.fleet.types import FleetMachine, LeftOut
from spectax.model.errors import NotFoundError
from spectax.model.identity import digest
from spectax.model.warnings import FirstFew, NoMatch
from spectax.reports.charts.fleet import MOST_ROWS
from spectax.reports.text import ranking
from spectax.reports.text.warnings import worded
from spectax.store.across import counts, rankings
from spectax.store.across.rows import StoredRows, StoredWorkload
from spectax.store.db.connection import AnyRow
from spectax.views.toolkit.fleet import Fleet


class WorkloadRows:
    """The rows of a view, as one transaction sees them."""

    def __init__(
        self,
        fleet: Fleet,
        workload: str,
        filters: Filters,
        group_by: Facet | None,
        names: Mapping[str, str],
    ) -> None:
        """`names` has every machine's name by its id, if the filters name any machine."""
        self._fleet = fleet
        self._stored = StoredWorkload(fleet.stored, workload)
        traits = [
            TraitsCount(row.key, Traits.model_validate_json(row.traits), row.rows)
            for row in self._stored.traits()
        ]
        if not traits and not self._stored.was_run():
            raise NotFoundError(f"no machine has runs of the workload {workload!r}")
        grouping = grouping_of(traits, filters, group_by)
        only = machines_called(filters.machine, names)
        hidden = machines_called(filters.hide_machine, names)
        unmatched = [*self._unmatched("machine", only), *self._unmatched("hide_machine", hidden)]
        grouping = grouping._replace(unmatched=[*grouping.unmatched, *unmatched])
        self._rows = StoredRows(
            self._stored,
            grouping.group_of,
            has_all_traits=len(grouping.group_of) == len(traits),
            only_machines=_ids(only) if only else None,
            hidden_machines=_ids(hidden),
        )
        strata = counts.strata(self._rows, splits_machines=grouping.splits_machines)
        self.arranged = Arrangement(workload, grouping, self._counts(strata))
        checksum = sum(int(row.checksum) for row in strata)
        self.fingerprint = digest(f"{self.arranged.frame.model_dump_json()}{checksum}")
        """It changes whenever the whole view does."""
        self._loaded: dict[str, MachineSummary] = {}

    def machine_names(self, limit: int | None) -> list[str]:
        """Give the name of each of the first machines that have results, before any filter."""
        return self._stored.names(limit)

    def summaries(self) -> list[MachineSummary]:
        """Give those of all the machines that have a row, with no other workload's results."""
        summaries = self._fleet.summaries(self._rows.machine_ids())
        return [_only(self._stored.workload, summary) for summary in summaries]

    def listing(self) -> Listing:
        """List the rows that the page's headline can name and its chart can draw."""
        simulated = self.arranged.speaks_of_simulated
        notable = rankings.notable(self._rows, simulated, ranking.MOST_NAMED, MOST_ROWS)
        rows = self._rows_of(notable).values()
        return self.arranged.listing(list(rows))

    def stretch(self, groups: Sequence[Group], indexes: Sequence[int]) -> list[GroupedRow]:
        """Give consecutive rows of the table in which the view's groups have this order."""
        if not indexes:
            return []
        places = {(group.simulated, group.name): place for place, group in enumerate(groups)}
        place_of = {
            index: places[group.simulated, group.name]
            for index, group in self.arranged.groups.items()
        }
        group_of = {
            key: place_of[index] for key, index in self._rows.group_of.items() if index in place_of
        }
        found = rankings.in_order(replace(self._rows, group_of=group_of), indexes[0], len(indexes))
        rows = self._rows_of({row.id for row in found})
        shown = (rows[RowKey(row.id, row.position)] for row in found)
        return [GroupedRow(group, worded(row)) for group, row in shown]

    def _rows_of(self, machine_ids: Collection[str]) -> dict[RowKey, GroupedRow]:
        missing = [id_ for id_ in machine_ids if id_ not in self._loaded]
        self._loaded.update((one.machine.id, one) for one in self._fleet.summaries(missing))
        return self.arranged.rows_of(self._loaded[id_] for id_ in machine_ids)

    def _unmatched(self, argument: str, called: Mapping[str, list[str]]) -> list[NoMatch]:
        """Give a warning if any of a filter's values names no machine that has a result."""
        if not called:
            return []
        offered = self._stored.with_results(_ids(called))
        strays = sorted(value for value, ids in called.items() if offered.isdisjoint(ids))
        return [NoMatch(argument=argument, values=FirstFew.of(strays))] if strays else []

    def _counts(self, strata: Sequence[AnyRow]) -> Counts:
        by_simulated: Counter[bool] = Counter()
        by_group: Counter[int] = Counter()
        for row in strata:
            by_simulated[row.is_simulated] += row.new_in_half
            by_group[row.group] += row.new_in_group
        credits = counts.sources(self._rows) if any(row.credited for row in strata) else []
        machines = sum(row.new_in_view for row in strata)
        return Counts(
            strata=[_stratum(row) for row in strata],
            machines=machines,
            machines_by_simulated=by_simulated,
            machines_by_group=by_group,
            machines_by_tests=self._machines_by_tests(strata, by_simulated),
            left_out=self._left_out() if machines < self._fleet.stored.machine_count() else [],
            sources=sorted({name for names in credits for name in json.loads(names)}),
        )

    def _machines_by_tests(
        self, strata: Sequence[AnyRow], by_simulated: Mapping[bool, int]
    ) -> dict[bool, dict[SetOfTests, int]]:
        found: dict[bool, dict[SetOfTests, int]] = defaultdict(dict)
        for row in strata:
            found[row.is_simulated][_tests(row)] = by_simulated[row.is_simulated]
        # That is right as long as all machines ran the same tests.
        if any(len(sets) > 1 for sets in found.values()):
            for row in counts.machines_by_tests(self._rows):
                found[row.is_simulated][_tests(row)] = row.machines
        return found

    def _left_out(self) -> list[LeftOut]:
        found: dict[str, LeftOut] = {}
        for row in counts.left_out(self._rows, not_run=NOT_RUN, filtered=FILTERED, most=MOST_NAMED):
            entry = found.setdefault(
                row.reason, LeftOut(reason=row.reason, count=row.total, machines=[])
            )
            entry.machines.append(FleetMachine.model_validate_json(row.machine))
        return [found[reason] for reason in sorted(found)]


def _ids(called: Mapping[str, list[str]]) -> set[str]:
    return {machine_id for machine_ids in called.values() for machine_id in machine_ids}


def _tests(row: AnyRow) -> SetOfTests:
    return SetOfTests(size=row.test_count, fingerprint=row.test_set)


def _stratum(row: AnyRow) -> Stratum:
    return Stratum(
        group=row.group,
        cross_kernel=row.is_cross_kernel,
        tests=_tests(row),
        census=Census(**{name: getattr(row, name) for name in Census._fields}),
        latest=Latest(
            machines=row.machines,
            log_sum=row.log_sum,
            lowest=row.lowest,
            highest=row.highest,
            provisional=row.latest_provisional,
            inconclusive=row.latest_inconclusive,
            mixes_mitigations=row.mixes_mitigations,
        ),
    )


def _only(workload: str, summary: MachineSummary) -> MachineSummary:
    """Give the summary without the results that would only take up memory."""
    kept = {"results": {workload: summary.results[workload]}, "costliest": {}, "steps": []}
    return summary.model_copy(update=kept)
