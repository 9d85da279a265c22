"""Runs grouped into nights, and each night of a candidate set against the baseline's nearest."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

from spectax.analysis.history.lineage import Lineage
from spectax.model.records import ConfigRecord, RunRecord

NIGHT = timedelta(hours=18)
"""A night is this long from its first run. Calendar days would cut a job in two at midnight."""


@dataclass(eq=False, slots=True)
class Night:
    """The runs of one configuration in one night."""

    config: ConfigRecord
    runs: list[RunRecord]
    start: datetime
    end: datetime
    workloads: set[str]


class PairedNight(NamedTuple):
    baseline: Night
    candidate: Night


def by_night(runs: Iterable[RunRecord]) -> list[list[RunRecord]]:
    """The runs of each night, all in order of time."""
    found: list[list[RunRecord]] = []
    ends = None
    for run in sorted(runs, key=lambda run: run.measured_at):
        if ends is None or run.measured_at >= ends:
            found.append([])
            ends = run.measured_at + NIGHT
        found[-1].append(run)
    return found


def nights_of(lineage: Lineage) -> list[Night]:
    """In order of time."""
    found = [
        Night(
            config,
            runs,
            start=runs[0].measured_at,
            end=runs[-1].measured_at,
            workloads={name for run in runs for name in run.measurements.workloads},
        )
        for config in lineage
        for runs in by_night(config.runs)
    ]
    return sorted(found, key=lambda night: night.start)


def paired_nights(
    baseline: Sequence[Night], candidate: Sequence[Night]
) -> dict[str, list[PairedNight]]:
    """For each workload, the candidate's nights that have a baseline on their kernel."""
    on_kernel, on_microcode = defaultdict(list), defaultdict(list)
    for night in baseline:
        state = night.config.state
        for workload in night.workloads:
            on_kernel[workload, state.kernel].append(night)
            on_microcode[workload, state.kernel, state.microcode].append(night)
    found = defaultdict(list)
    for night in candidate:
        state = night.config.state
        for workload in night.workloads:
            choices = on_microcode.get((workload, state.kernel, state.microcode))
            if choices := choices or on_kernel.get((workload, state.kernel)):
                found[workload].append(PairedNight(_nearest(choices, night), night))
    return dict(found)


def _nearest(choices: Sequence[Night], night: Night) -> Night:
    later = bisect_left(choices, night.start, key=lambda choice: choice.start)
    if later == 0 or later == len(choices):
        return choices[min(later, len(choices) - 1)]
    before, after = choices[later - 1], choices[later]
    return before if night.start - before.start <= after.start - night.start else after


def first_measurement(previous: PairedNight, night: PairedNight) -> datetime:
    """When a night began, on either side. A baseline that served before is no part of it."""
    if night.baseline is not previous.baseline and night.baseline.start > previous.candidate.end:
        return min(night.baseline.start, night.candidate.start)
    return night.candidate.start
