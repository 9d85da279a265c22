"""One workload across machines, each against its own baseline.

All is worked out from the results in brief, so only the rows that are shown need loading in full.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from spectax.analysis.comparison.types import MachineRef
from spectax.analysis.fleet import means
from spectax.analysis.fleet.briefs import Brief, MachineBriefs
from spectax.analysis.fleet.facets import Facets, GroupName
from spectax.analysis.fleet.listing import GroupedRow
from spectax.analysis.fleet.overview import machine_order
from spectax.analysis.fleet.types import (
    FACETS,
    Across,
    Facet,
    Filters,
    GridCell,
    Group,
    LeftOut,
    MachineSummary,
    Row,
)
from spectax.model.identity import digest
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


class Arrangement:
    """A view across machines with its rows in brief."""

    def __init__(
        self,
        workload: str,
        machines: Iterable[MachineBriefs],
        filters: Filters,
        group_by: Facet | None,
    ) -> None:
        self.machines = sorted(machines, key=lambda one: machine_order(one.name, one.id))
        facets = Facets(self.machines)
        kept, unmatched = facets.filtered(filters)
        self.briefs: list[Brief] = []
        """In the order of the view's rows."""
        self._group_of: dict[Brief, Group] = {}
        self._counted: set[Brief] = set()
        groups = list(self._add_groups(facets.grouped(kept, group_by), group_by))
        shown_ids = {row.machine_id for row in kept}
        self._shown = [one for one in self.machines if one.id in shown_ids]
        self.frame = Across(
            workload=workload,
            filters=filters,
            group_by=group_by,
            machines=len(shown_ids),
            rows=[],
            groups=groups,
            grid=list(_grid(facets, kept)),
            facets={facet: facets.choices(facet) for facet in FACETS},
            left_out=_left_out(one for one in self.machines if one.id not in shown_ids),
            warnings=[*unmatched, *_warnings(kept, workload)],
            simulated=any(group.simulated for group in groups),
            sources=sorted({source for one in self._shown for source in one.sources}),
        )
        """The view without its `rows`."""

    def fingerprint(self) -> str:
        """Give a text that changes whenever the view with all its rows does."""
        return digest(self.frame.model_dump_json() + "".join(one.checksum for one in self._shown))

    def in_full(self, brief: Brief, summary: MachineSummary) -> GroupedRow:
        """Make a row from its machine's summary."""
        pair_index, result = summary.results[self.frame.workload][brief.position]
        pair, counted = summary.pairs[pair_index], brief in self._counted
        row = Row(machine=summary.machine, pair=pair, result=result, counted=counted)
        return GroupedRow(self._group_of[brief], row)

    def with_all_rows(self, summaries: Mapping[str, MachineSummary]) -> Across:
        """`summaries` are by the machine's id."""
        rows = [self.in_full(brief, summaries[brief.machine_id]).row for brief in self.briefs]
        return self.frame.model_copy(update={"rows": rows})

    def _add_groups(
        self, members: Mapping[GroupName, Sequence[Brief]], group_by: Facet | None
    ) -> Iterator[Group]:
        by_simulated: dict[bool, list[Brief]] = defaultdict(list)
        for name, rows in members.items():
            by_simulated[name.simulated] += rows
        usual = {kind: means.commonest_tests(rows) for kind, rows in by_simulated.items()}
        comparable = [
            means.comparable_rows(rows, usual[name.simulated]) for name, rows in members.items()
        ]
        chosen = means.one_for_each_machine(comparable, alike=group_by == "kernel")
        unlike = means.with_unlike_pairs(chosen) if group_by == "kernel" else set()
        for (name, rows), counted in zip(members.items(), chosen, strict=True):
            machines, start = len({row.machine_id for row in rows}), len(self.briefs)
            group = Group(
                name=name.name,
                simulated=name.simulated,
                machines=machines,
                figure=means.figure_of(counted, machines, usual[name.simulated], unlike),
                rows=list(range(start, start + len(rows))),
            )
            self.briefs += sorted(rows, key=lambda row: row.result.relative)
            self._group_of |= dict.fromkeys(rows, group)
            self._counted.update(counted)
            yield group


def runs_behind(view: Across, summaries: Iterable[MachineSummary]) -> list[str]:
    """The ids of the runs that its numbers rest on, for a permalink to name."""
    used = {
        (row.machine.id, config.id)
        for row in view.rows
        for config in (row.pair.baseline, row.pair.config)
    }
    return [
        run_id
        for summary in sorted(summaries, key=lambda one: one.machine.id)
        for config_id, run_ids in summary.run_ids.items()
        if (summary.machine.id, config_id) in used
        for run_id in run_ids
    ]


def _grid(facets: Facets, rows: Sequence[Brief]) -> Iterator[GridCell]:
    """Each cell follows the rules of a group's figure."""
    usual = {
        simulated: means.commonest_tests(row for row in rows if row.traits.simulated == simulated)
        for simulated in {row.traits.simulated for row in rows}
    }
    for cpu, of_cpu in facets.grouped(rows, "cpu").items():
        for mitigation, own in facets.grouped(of_cpu, "mitigation").items():
            tests, machines = usual[cpu.simulated], len({row.machine_id for row in own})
            (counted,) = means.one_for_each_machine(
                [means.comparable_rows(own, tests)], alike=False
            )
            figure = means.figure_of(counted, machines, tests, set())
            yield GridCell(
                cpu=cpu.name, mitigation=mitigation.name, simulated=cpu.simulated, figure=figure
            )


def _left_out(machines: Iterable[MachineBriefs]) -> list[LeftOut]:
    by_reason = defaultdict(list)
    for one in machines:
        by_reason[FILTERED if one.rows else one.unpaired or NOT_RUN].append(one)
    return [
        LeftOut(
            reason=reason,
            count=len(found),
            machines=[
                MachineRef(id=m.id, name=m.name, cpu_model=m.cpu_model) for m in found[:MOST_NAMED]
            ],
        )
        for reason, found in sorted(by_reason.items())
    ]


def _warnings(rows: Sequence[Brief], workload: str) -> Iterator[AnyWarning]:
    counts = Counter([row.traits for row in rows])
    if len({traits.test_set for traits in counts}) > 1:
        yield UnequalTestSets(among="machines", workloads=FirstFew.of([workload]))
    if crossing := sum(count for traits, count in counts.items() if traits.cross_kernel):
        yield CrossKernelPairs(count=crossing)
    if provisional := sum(count for traits, count in counts.items() if traits.provisional):
        single_host = any(traits.single_host for traits in counts)
        yield ProvisionalResults(count=provisional, single_host=single_host)
