"""One workload across machines, each against its own baseline.

The database counts the rows by stratum. The groups' figures and the warnings follow from those
counts, so only the rows that are shown need to be loaded.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from spectax.analysis.fleet.briefs import Census
from spectax.analysis.fleet.facets import Grouping, GroupName, traits_of
from spectax.analysis.fleet.listing import GroupedRow, Listing
from spectax.analysis.fleet.overview import in_order, machine_order
from spectax.analysis.fleet.types import Across, Figure, Group, LeftOut, MachineSummary, Row
from spectax.model.phrases import count
from spectax.model.warnings import (
    AnyWarning,
    CrossKernelPairs,
    FirstFew,
    ProvisionalResults,
    UnequalTestSets,
)

NOT_RUN = "it did not run this workload"
FILTERED = "the filters hide it"
MOST_NAMED = 20


class SetOfTests(NamedTuple):
    size: int
    fingerprint: str


class Latest(NamedTuple):
    """Each machine's latest result in a stratum."""

    machines: int
    log_sum: float
    """The sum of the logarithms of their ratios."""
    lowest: float
    highest: float
    provisional: int
    inconclusive: int
    mixes_mitigations: bool


class Stratum(NamedTuple):
    """The rows of a group that can be averaged together."""

    group: int
    """Into the grouping's `groups`."""
    cross_kernel: bool
    tests: SetOfTests
    census: Census
    latest: Latest


class Counts(NamedTuple):
    """What is known of a view's rows without loading any."""

    strata: Sequence[Stratum]
    machines: int
    machines_by_simulated: Mapping[bool, int]
    machines_by_group: Mapping[int, int]
    machines_by_tests: Mapping[bool, Mapping[SetOfTests, int]]
    """Apart for simulated rows and measured ones."""
    left_out: list[LeftOut]
    sources: list[str]


class RowKey(NamedTuple):
    machine_id: str
    position: int
    """Among the machine's results for the workload."""


class Arrangement:
    """A view across machines, which makes any of its rows from their machine's summary."""

    def __init__(self, workload: str, grouping: Grouping, counts: Counts) -> None:
        self._grouping, self._counts = grouping, counts
        strata = defaultdict(list)
        for stratum in counts.strata:
            strata[stratum.group].append(stratum)
        self.groups: dict[int, Group] = {}
        """By their index in the grouping."""
        self._counted: dict[int, Stratum] = {}
        start = 0
        for index in sorted(strata):
            name, machines = grouping.groups[index], counts.machines_by_group[index]
            usual = _commonest(counts.machines_by_tests[name.simulated])
            self._counted[index] = _like_for_like(strata[index], usual)
            figure = _figure(self._counted[index], machines, usual)
            rows = range(start, start + sum(one.census.results for one in strata[index]))
            self.groups[index] = _group(name, machines, figure, rows)
            start = rows.stop
        self.frame = Across(
            workload=workload,
            filters=grouping.filters,
            group_by=grouping.group_by,
            machines=counts.machines,
            rows=[],
            groups=list(self.groups.values()),
            facets=grouping.facets,
            left_out=counts.left_out,
            warnings=[*grouping.unmatched, *_warnings(counts.strata, workload)],
            simulated=any(group.simulated for group in self.groups.values()),
            sources=counts.sources,
        )
        """The view without its `rows`."""

    def rows_of(self, summaries: Iterable[MachineSummary]) -> dict[RowKey, GroupedRow]:
        """Give all the rows of these machines, in the view's order."""
        found = []
        for summary in summaries:
            machine = machine_order(summary.machine)
            for position, index, row in self._rows_of_one(summary):
                order = index, row.result.relative, machine, position
                key = RowKey(summary.machine.id, position)
                found.append((order, key, GroupedRow(self.groups[index], row)))
        return {key: row for _, key, row in sorted(found)}

    def _rows_of_one(self, summary: MachineSummary) -> Iterator[tuple[int, int, Row]]:
        """Give each row after its position and the index of its group."""
        workload, counted_in = self.frame.workload, set()
        for position, traits in enumerate(traits_of(summary, workload)):
            index = self._grouping.group_of.get(traits.key())
            if index is None:
                continue
            pair_index, result = summary.results[workload][position]
            pair, stratum = summary.pairs[pair_index], self._counted[index]
            counted = (
                index not in counted_in
                and pair.cross_kernel == stratum.cross_kernel
                and result.test_set == stratum.tests.fingerprint
            )
            if counted:
                counted_in.add(index)
            row = Row(machine=summary.machine, pair=pair, result=result, counted=counted)
            yield position, index, row

    @property
    def speaks_of_simulated(self) -> bool:
        """Whether the headline does, as there is no measured row."""
        return all(group.simulated for group in self.groups.values())

    def listing(self, rows: Sequence[GroupedRow]) -> Listing:
        """List these rows, which must include all that can be named or drawn."""
        simulated = self.speaks_of_simulated
        speaking = [
            stratum.census
            for stratum in self._counts.strata
            if self.groups[stratum.group].simulated == simulated
        ]
        machines = self._counts.machines_by_simulated.get(simulated, 0)
        return Listing(rows, machines, Census.total(speaking))

    def whole(self, summaries: Iterable[MachineSummary]) -> Across:
        """Give the view, from the summaries of all the machines that have a row."""
        rows = [row for _, row in self.rows_of(summaries).values()]
        return self.frame.model_copy(update={"rows": rows})


def runs_behind(view: Across, summaries: Iterable[MachineSummary]) -> list[str]:
    """The ids of the runs that its numbers rest on, for a permalink to name."""
    used = {
        (row.machine.id, config.id)
        for row in view.rows
        for config in (row.pair.baseline, row.pair.config)
    }
    return [
        run_id
        for summary in in_order(summaries)
        for config_id, run_ids in summary.run_ids.items()
        if (summary.machine.id, config_id) in used
        for run_id in run_ids
    ]


def _group(name: GroupName, machines: int, figure: Figure, rows: range) -> Group:
    return Group(
        name=name.name, simulated=name.simulated, machines=machines, figure=figure, rows=list(rows)
    )


def _commonest(machines: Mapping[SetOfTests, int]) -> SetOfTests:
    """The set of tests that most machines ran. A tie goes to the larger set."""
    return max(machines, key=lambda tests: (machines[tests], tests))


def _like_for_like(strata: Sequence[Stratum], usual: SetOfTests) -> Stratum:
    """Choose a group's rows on one set of tests, and on one kernel if it has such."""
    strata = [stratum for stratum in strata if not stratum.cross_kernel] or strata
    by_tests = {stratum.tests: stratum for stratum in strata}
    if usual in by_tests:
        return by_tests[usual]
    return by_tests[_commonest({one.tests: one.latest.machines for one in strata})]


def _figure(counted: Stratum, machines: int, usual: SetOfTests) -> Figure:
    latest = counted.latest
    # Rounding must not put the mean of equal ratios outside their range.
    relative = min(max(math.exp(latest.log_sum / latest.machines), latest.lowest), latest.highest)
    notes = []
    if others := machines - latest.machines:
        notes.append(f"It leaves out {count(others, 'machine')} with other tests or two kernels.")
    if counted.tests != usual:
        notes.append("It rests on other tests than most machines ran.")
    if counted.cross_kernel:
        notes.append("It includes whatever else changed between kernels.")
    if latest.mixes_mitigations:
        notes.append("Its machines switched on different mitigations.")
    if latest.inconclusive:
        notes.append(f"It includes {count(latest.inconclusive, 'inconclusive result')}.")
    return Figure(
        relative=relative,
        slowdown=1 / relative - 1,
        lowest=latest.lowest,
        highest=latest.highest,
        machines=latest.machines,
        test_count=counted.tests.size,
        provisional=latest.provisional > 0,
        inconclusive=latest.inconclusive == latest.machines,
        cross_kernel=counted.cross_kernel,
        comparable=counted.tests == usual,
        note=" ".join(notes) or None,
    )


def _warnings(strata: Sequence[Stratum], workload: str) -> Iterator[AnyWarning]:
    if len({stratum.tests for stratum in strata}) > 1:
        yield UnequalTestSets(among="machines", workloads=FirstFew.of([workload]))
    if crossing := sum(stratum.census.results for stratum in strata if stratum.cross_kernel):
        yield CrossKernelPairs(count=crossing)
    census = Census.total([stratum.census for stratum in strata])
    if census.provisional:
        yield ProvisionalResults(count=census.provisional, single_host=census.single_host > 0)
