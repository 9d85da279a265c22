"""Results in brief: only what is needed to filter, count and rank them among thousands."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from pydantic import TypeAdapter

from spectax.analysis.comparison.weight import BriefSummary
from spectax.analysis.fleet.types import Facet, FleetMachine, FleetPair, FleetResult, MachineSummary
from spectax.model.identity import digest
from spectax.model.warnings import SpansStep

NO_MITIGATION = "other changes"

_BRIEF_SUMMARY = TypeAdapter(BriefSummary)


@dataclass(slots=True, eq=False)
class Brief:
    """A row of a view across machines."""

    machine_id: str
    position: int
    """Among the machine's results for the workload, the latest first."""
    result: BriefSummary
    test_set: str
    facets: dict[Facet, tuple[str, ...]]
    simulated: bool
    cross_kernel: bool
    alternated: bool
    spans_step: bool


@dataclass(slots=True)
class WorkloadBriefs:
    """What one machine has of a workload that it ran."""

    rows: tuple[Brief, ...] = ()
    unpaired: str | None = None
    """Why it has no row."""
    sources: tuple[str, ...] = ()
    checksum: str = ""
    """Of the rows in full."""


class MachineBriefs(NamedTuple):
    id: str
    name: str
    cpu_model: str
    briefs: WorkloadBriefs | None
    """None if it did not run the workload."""


def briefs_of(summary: MachineSummary) -> Iterator[tuple[str, WorkloadBriefs]]:
    """Give each workload that the machine ran, with its results in brief."""
    machine = summary.machine
    pair_digests = [digest(pair.model_dump_json()) for pair in summary.pairs]
    for workload, results in summary.results.items():
        rows = tuple(
            brief_of(machine, summary.pairs[index], result, workload, position)
            for position, (index, result) in enumerate(results)
        )
        in_full = [pair_digests[index] + result.model_dump_json() for index, result in results]
        checksum = digest(machine.model_dump_json() + "".join(in_full))[:16]
        yield workload, WorkloadBriefs(rows, sources=tuple(summary.sources), checksum=checksum)
    for workload, reason in summary.unpaired.items():
        yield workload, WorkloadBriefs(unpaired=reason)


def brief_of(
    machine: FleetMachine, pair: FleetPair, result: FleetResult, workload: str, position: int
) -> Brief:
    steps = [warning for warning in pair.warnings if isinstance(warning, SpansStep)]
    return Brief(
        machine_id=machine.id,
        position=position,
        result=_BRIEF_SUMMARY.validate_python(result.model_dump()),
        test_set=result.test_set,
        facets={
            "vendor": (machine.vendor,),
            "cpu": (machine.cpu_model,),
            "kernel": (pair.config.kernel,),
            "virtualization": (machine.virtualization,),
            "mitigation": tuple(pair.mitigations or [NO_MITIGATION]),
        },
        simulated=pair.simulated,
        cross_kernel=pair.cross_kernel,
        alternated=all(warning.code != "not-alternated" for warning in pair.warnings),
        spans_step=any(step.workload == workload for step in steps),
    )
