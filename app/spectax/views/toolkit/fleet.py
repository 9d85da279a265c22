"""The form in which summaries are stored, and their reading for views across machines."""

import json
import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from datetime import UTC
from typing import Any, Self

from spectax.analysis.comparison.types import METHOD
from spectax.analysis.comparison.weight import weight
from spectax.analysis.fleet import MachineSummary, summarise
from spectax.analysis.fleet.briefs import brief_of
from spectax.analysis.fleet.facets import Traits, traits_of
from spectax.analysis.fleet.overview import Outline, machine_order, name_order, outline_of, place_of
from spectax.model.identity import digest
from spectax.model.records import MachineRecord
from spectax.model.state import STATE_VERSION
from spectax.model.workloads import workload_order
from spectax.store.fleet import StoredFleet
from spectax.store.summaries import StoredSummary, SummaryColumns

RANKING_VERSION = 1
"""Raise it when the same results would be ordered, weighed or found in another way."""


def summary_version() -> str:
    """Give a text that changes with the rules and the form of a stored summary."""
    schemas = [
        MachineSummary.model_json_schema(),
        Outline.model_json_schema(),
        Traits.model_json_schema(),
    ]
    return digest(json.dumps([METHOD, STATE_VERSION, RANKING_VERSION, schemas]))[:12]


def stored_summary(machine: MachineRecord) -> StoredSummary:
    summary = summarise(machine)
    return StoredSummary(
        columns=SummaryColumns(
            place=place_of(summary),
            machine_order=machine_order(summary.machine),
            latest_step=_latest_step(summary),
            runs=summary.runs,
            flaws=f" {' '.join(summary.flaws)} ",
            machine=summary.machine.model_dump_json(),
            outline=outline_of(summary).model_dump_json(),
        ),
        whole=summary.model_dump_json(by_alias=True),
        workloads=list(_workload_rows(summary)),
        results=list(_result_rows(summary)),
    )


def _workload_rows(summary: MachineSummary) -> Iterator[dict[str, Any]]:
    name = summary.machine.name
    order = name_order(name)
    for workload in (*summary.results, *summary.unpaired):
        unpaired = summary.unpaired.get(workload)
        yield {
            "workload": workload,
            "unpaired": unpaired,
            "name": name,
            "name_order": order,
        }


def _result_rows(summary: MachineSummary) -> Iterator[dict[str, Any]]:
    machine, order = summary.machine.model_dump_json(), machine_order(summary.machine)
    sources = json.dumps(summary.sources) if summary.sources else None
    pair_digests = [digest(machine + pair.model_dump_json()) for pair in summary.pairs]
    for workload, results in summary.results.items():
        halves: set[bool] = set()
        strata: set[tuple[bool, bool, str]] = set()
        for position, traits in enumerate(traits_of(summary, workload)):
            pair_index, result = results[position]
            pair = summary.pairs[pair_index]
            weight_class, weight_in_class = weight(result)
            whole = f"{position} {pair_digests[pair_index]} {result.model_dump_json()}"
            stratum = pair.simulated, pair.cross_kernel, result.test_set
            yield {
                "workload": workload,
                "position": position,
                "is_simulated": pair.simulated,
                "is_cross_kernel": pair.cross_kernel,
                "is_faster": result.verdict == "faster",
                "is_first_in_half": pair.simulated not in halves,
                "is_first_in_stratum": stratum not in strata,
                **brief_of(pair, result, workload)._asdict(),
                "relative": result.relative,
                "log_relative": math.log(result.relative),
                "low": result.low,
                "high": result.high,
                "distance": max(result.relative, 1 / result.relative),
                "weight_class": weight_class,
                "weight": weight_in_class,
                "test_count": result.test_count,
                "checksum": _checksum(whole),
                "test_set": result.test_set,
                "mitigations_key": _checksum(json.dumps(pair.mitigations)),
                "traits_key": traits.key(),
                "machine_order": order,
                "sources": sources,
                "traits": traits.model_dump_json(),
            }
            halves.add(pair.simulated)
            strata.add(stratum)


def _checksum(text: str) -> int:
    """Give forty bits, so that those of millions of rows can be added up."""
    return int(digest(text)[:10], 16)


def _latest_step(summary: MachineSummary) -> bytes | None:
    """Give a key that sorts the latest steps last, and those of measured machines after all."""
    if not summary.steps:
        return None
    moment = max(step.at for step in summary.steps).astimezone(UTC)
    return f"{not summary.machine.simulated:d} {moment:%Y-%m-%d %H:%M:%S.%f}".encode()


@dataclass(frozen=True)
class Fleet:
    """Every machine's summary at one moment. Only what is asked for is loaded."""

    stored: StoredFleet
    lagging: Collection[str]
    """The ids of the machines whose summaries are from before their latest change."""

    def found_by(self, words: str) -> Self:
        return replace(self, stored=self.stored.found_by(words))

    def outlines(self) -> list[tuple[Outline, int]]:
        """Give each distinct outline, with the number of machines that have it."""
        counts = self.stored.outlines()
        return [(Outline.model_validate_json(text), machines) for text, machines in counts.items()]

    def in_order(self, start: int, limit: int) -> list[MachineSummary]:
        """Give a stretch of the machines, in the overview's order."""
        return list(map(MachineSummary.model_validate_json, self.stored.in_order(start, limit)))

    def with_latest_steps(self, limit: int) -> list[MachineSummary]:
        """Give machines, in the overview's order, that have at least so many latest steps."""
        return list(map(MachineSummary.model_validate_json, self.stored.with_latest_steps(limit)))

    def workloads(self) -> list[str]:
        """Give those that have a result on any machine."""
        return sorted(self.stored.workloads(), key=workload_order)

    def summaries(self, machine_ids: Collection[str]) -> Iterator[MachineSummary]:
        return map(MachineSummary.model_validate_json, self.stored.wholes(machine_ids))
