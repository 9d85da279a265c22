"""Results in brief: only what is needed to filter, count and rank them among thousands."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import astuple, dataclass
from functools import cache

from pydantic_core import from_json

from spectax.analysis.comparison.weight import BriefSummary, in_brief
from spectax.analysis.fleet.types import Facet, FleetMachine, FleetPair, FleetResult, MachineSummary
from spectax.model.identity import digest
from spectax.model.warnings import SpansStep

NO_MITIGATION = "other changes"


@dataclass(slots=True, eq=False)
class Traits:
    """What a row is filtered, grouped and counted by. Rows that are alike share one object."""

    vendor: str
    cpu: str
    kernel: str
    virtualization: str
    mitigations: list[str]
    test_set: str
    test_count: int
    simulated: bool
    cross_kernel: bool
    provisional: bool
    single_host: bool
    alternated: bool
    spans_step: bool

    def values(self, facet: Facet) -> list[str]:
        return self.mitigations if facet == "mitigation" else [getattr(self, facet)]


@dataclass(slots=True, eq=False)
class Brief:
    """A row of a view across machines."""

    machine_id: str
    position: int
    """Among the machine's results for the workload, the latest first."""
    traits: Traits
    result: BriefSummary


@dataclass(slots=True)
class MachineBriefs:
    """What one machine has of a workload."""

    id: str
    name: str
    cpu_model: str
    rows: Sequence[Brief] = ()
    unpaired: str | None = None
    """Why it has no row, though it ran the workload."""
    sources: Sequence[str] = ()
    checksum: str = ""
    """Of the rows in full."""


def traits_of(machine: FleetMachine, pair: FleetPair, result: FleetResult, workload: str) -> Traits:
    steps = [warning for warning in pair.warnings if isinstance(warning, SpansStep)]
    return Traits(
        vendor=machine.vendor,
        cpu=machine.cpu_model,
        kernel=pair.config.kernel,
        virtualization=machine.virtualization,
        mitigations=pair.mitigations or [NO_MITIGATION],
        test_set=result.test_set,
        test_count=result.test_count,
        simulated=pair.simulated,
        cross_kernel=pair.cross_kernel,
        provisional=result.provisional,
        single_host=result.single_host,
        alternated=all(warning.code != "not-alternated" for warning in pair.warnings),
        spans_step=any(step.workload == workload for step in steps),
    )


def write_briefs(summary: MachineSummary) -> Iterator[tuple[str, str]]:
    """Give each workload that the machine ran, with the text that `read_briefs` takes.

    It is JSON without names, and is not validated, as that would take most of a page's time.
    """
    machine = summary.machine
    pair_digests = [digest(pair.model_dump_json()) for pair in summary.pairs]
    for workload, results in summary.results.items():
        rows, in_full = [], [machine.model_dump_json()]
        for index, result in results:
            traits = traits_of(machine, summary.pairs[index], result, workload)
            rows.append([json.dumps(astuple(traits)), astuple(in_brief(result))])
            in_full += [pair_digests[index], result.model_dump_json()]
        yield workload, json.dumps([rows, None, summary.sources, digest("".join(in_full))[:16]])
    for workload, reason in summary.unpaired.items():
        yield workload, json.dumps([[], reason, [], ""])


def read_briefs(machines: Iterable[tuple[str, str, str, str | None]]) -> Iterator[MachineBriefs]:
    """Take each machine's id, name and CPU, with its text if it ran the workload."""
    read_traits = cache(lambda text: Traits(*from_json(text)))
    for id_, name, cpu_model, text in machines:
        if text is None:
            yield MachineBriefs(id_, name, cpu_model)
            continue
        rows, unpaired, sources, checksum = from_json(text)
        briefs = [
            Brief(id_, position, read_traits(traits), BriefSummary(*figures))
            for position, (traits, figures) in enumerate(rows)
        ]
        yield MachineBriefs(id_, name, cpu_model, briefs, unpaired, sources, checksum)
