"""The overview: every workload on every machine."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from pydantic import Field

from spectax.analysis.fleet import MachineSummary, Overview, overview
from spectax.analysis.fleet.overview import in_order, with_latest_steps
from spectax.analysis.fleet.types import FleetMachine, OverviewRow, PairChoice
from spectax.analysis.history.types import Step
from spectax.model.workloads import workload_order
from spectax.reports.text.warnings import worded
from spectax.store.campaigns import campaigns_under_way
from spectax.views.base import Context, Source, View
from spectax.views.campaign import campaign_items
from spectax.views.search import Words, matching, matching_flaws
from spectax.views.toolkit.arguments import Arguments
from spectax.views.toolkit.fleet import Fleet
from spectax.views.toolkit.paging import PageQuery, slice_of

MOST_COLUMNS = 24
MOST_STEPS = 10


class OverviewQuery(PageQuery):
    q: Words = ""
    pair: PairChoice = Field(
        "costliest",
        description="`costliest` is the largest clear cost on the newest kernel, and `latest` the "
        "pair measured last.",
    )


class OverviewPage(Overview):
    machines: int = Field(description="On all pages together.")
    page: int
    pages: int


class MachineStep(NamedTuple):
    machine: FleetMachine
    step: Step


class _Paged(NamedTuple):
    overview: OverviewPage
    summaries: list[MachineSummary]
    """Those of its rows."""
    latest_steps: list[MachineStep]
    steps: int
    """On all pages together."""


class HeatMap(NamedTuple):
    simulated: bool
    rows: list[OverviewRow]
    workloads: list[str]
    more: int
    """How many workloads it has no room for."""


class OverviewView(View):
    """Every workload on every machine, with each machine's recent steps."""

    kind = "overview"
    path = "/"
    api_path = "/api/v1/overview"
    query_type = OverviewQuery
    result_type = OverviewPage

    def __init__(self, source: Source, arguments: Arguments) -> None:
        self._query = arguments.read(OverviewQuery)
        self._words = self._query.q.strip()
        self._source = source

    @cached_property
    def result(self) -> OverviewPage:  # type: ignore[override]
        with self._source.summaries.fleet() as fleet:
            return self._paged(fleet).overview

    def _paged(self, fleet: Fleet) -> _Paged:
        machines = in_order(fleet.machines(self._words))
        shown, page, pages = slice_of(machines, self._query.page)
        stepped = with_latest_steps(machines)[:MOST_STEPS]
        loaded = {
            one.machine.id: one for one in fleet.summaries({m.id for m in (*shown, *stepped)})
        }
        summaries = [loaded[machine.id] for machine in shown]
        found = overview(summaries, self._query.pair, [machine.outline for machine in machines])
        steps = [
            MachineStep(loaded[m.id].machine, step) for m in stepped for step in loaded[m.id].steps
        ]
        steps.sort(
            key=lambda one: (not one.machine.example, not one.machine.simulated, one.step.at),
            reverse=True,
        )
        return _Paged(
            overview=worded(
                OverviewPage(**dict(found), machines=len(machines), page=page, pages=pages)
            ),
            summaries=summaries,
            latest_steps=steps[:MOST_STEPS],
            steps=sum(machine.outline.steps for machine in machines),
        )

    def _matches(self, summary: MachineSummary) -> list[str]:
        names = matching([*summary.kernels, *summary.active], self._words)
        return [*matching_flaws(summary.flaws, self._words), *names]

    def page(self) -> Context:
        with self._source.summaries.fleet(may_lag=True) as fleet:
            paged = self._paged(fleet)
        matches = {one.machine.id: self._matches(one) for one in paged.summaries if self._words}
        under_way = [] if self._words else campaigns_under_way(self._source.database)
        shown = paged.overview
        return {
            "overview": shown,
            "lagging": fleet.lagging,
            "groups": list(_heat_maps(shown.rows)),
            "pair": self._query.pair,
            "steps": paged.latest_steps,
            "more_steps": max(0, paged.steps - MOST_STEPS),
            "q": self._words,
            "matches": matches,
            "campaigns": campaign_items(under_way, base_url=""),
        }


def _heat_maps(all_rows: Sequence[OverviewRow]) -> Iterator[HeatMap]:
    """Measured and simulated machines apart, each with the workloads that most of them ran."""
    for simulated in (False, True):
        if rows := [row for row in all_rows if row.machine.simulated == simulated]:
            machines = Counter(workload for row in rows for workload in row.cells)
            columns = sorted(dict(machines.most_common(MOST_COLUMNS)), key=workload_order)
            yield HeatMap(simulated, rows, columns, len(machines) - len(columns))
