"""Every workload on every machine."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import get_args

from pydantic import BaseModel, Field

from spectax.analysis.fleet.types import (
    Cell,
    FleetMachine,
    MachineSummary,
    Overview,
    OverviewRow,
    PairChoice,
)
from spectax.analysis.order import natural
from spectax.model.warnings import AnyWarning, FirstFew, UnequalTestSets
from spectax.model.workloads import workload_order


class Outline(BaseModel):
    """What a machine adds to the overview besides its row. Many machines have the same."""

    simulated: bool
    steps: int
    test_sets: dict[PairChoice, dict[str, str]] = Field(description="Of each workload's cell.")


def outline_of(summary: MachineSummary) -> Outline:
    test_sets = {
        pair: {name: _cell(summary, name, pair).result.test_set for name in summary.results}
        for pair in get_args(PairChoice)
    }
    return Outline(
        simulated=summary.machine.simulated, steps=len(summary.steps), test_sets=test_sets
    )


def name_order(name: str) -> str:
    """Give a text that sorts as `natural` does, for a database to sort by."""
    return "\x01".join(natural(name))


def machine_order(machine: FleetMachine) -> str:
    return f"{machine.simulated:d}{name_order(machine.name)}\x01{machine.id}"


def in_order(summaries: Iterable[MachineSummary]) -> list[MachineSummary]:
    return sorted(summaries, key=lambda summary: machine_order(summary.machine))


def place_of(summary: MachineSummary) -> bytes:
    """Give a key that sorts measured machines first, then compared ones first, then by name.

    Every database sorts bytes alike, which is not so for text.
    """
    machine = summary.machine
    group = f"{machine.simulated:d}{not summary.results:d}"
    return "\0".join([group, *natural(machine.name), machine.id]).encode()


def overview(
    summaries: Iterable[MachineSummary],
    pair: PairChoice = "latest",
    outlines: Sequence[Outline] | None = None,
) -> Overview:
    """Give a row for each summary. If these are one page of many, `outlines` are those of all."""
    ordered = sorted(summaries, key=place_of)
    if outlines is None:
        outlines = [outline_of(summary) for summary in ordered]
    test_sets = defaultdict(set)
    for outline in outlines:
        for workload, test_set in outline.test_sets[pair].items():
            test_sets[workload].add(test_set)
    workloads = sorted(test_sets, key=workload_order)
    warnings: list[AnyWarning] = []
    if unequal := [workload for workload in workloads if len(test_sets[workload]) > 1]:
        warnings.append(UnequalTestSets(among="machines", workloads=FirstFew.of(unequal, most=5)))
    return Overview(
        workloads=workloads,
        rows=[_row(summary, pair) for summary in ordered],
        warnings=warnings,
        simulated=any(outline.simulated for outline in outlines),
    )


def _row(summary: MachineSummary, pair: PairChoice) -> OverviewRow:
    return OverviewRow(
        machine=summary.machine,
        configs=summary.configs,
        runs=summary.runs,
        measured_at=summary.measured_at,
        cells={workload: _cell(summary, workload, pair) for workload in summary.results},
        newest_kernel=summary.newest_kernel,
        steps=summary.steps,
        unpaired=summary.unpaired,
        reason=summary.reason,
    )


def _cell(summary: MachineSummary, workload: str, pair: PairChoice) -> Cell:
    chosen = summary.costliest[workload] if pair == "costliest" else summary.results[workload][0]
    return Cell(pair=summary.pairs[chosen.pair_index], result=chosen.result)
