"""Compares a machine's configurations for its summary, with work that grows with its recent runs.

What was worked out from older runs is kept with the summary. While those runs stay as they are, the
next summary takes it over, and their measurements are not even loaded.
"""

from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from pydantic import BaseModel, Field

from spectax.analysis.comparison.background import Background
from spectax.analysis.comparison.baseline import default_baseline
from spectax.analysis.comparison.pair import pair_up
from spectax.analysis.comparison.recent import around, last_nights, with_runs
from spectax.analysis.comparison.types import DEFAULT_THRESHOLD, WorkloadResult
from spectax.analysis.comparison.warnings import warnings_of
from spectax.analysis.history.lineage import lineage_of, lineages
from spectax.analysis.history.nights import by_night
from spectax.analysis.history.steps import TrackSteps, by_config, find_steps
from spectax.analysis.stats.allowance import BootNoise
from spectax.analysis.stats.tally import Tallied, tally
from spectax.model.identity import digest
from spectax.model.records import ConfigRecord, LoadResults, MachineRecord
from spectax.model.warnings import AnyWarning

RECENT_NIGHTS = 180
"""A machine's recent steps are sought in so many nights."""


class Outcome(BaseModel):
    """Of comparing two configurations."""

    results: list[WorkloadResult] = []
    warnings: list[AnyWarning] = []


class Reusable(BaseModel):
    """What was worked out from runs that are not all recent, by a digest of what it rests on."""

    measured_at: dict[str, dict[str, datetime]] = Field({}, description="Of configurations.")
    outcomes: dict[str, Outcome] = {}


class Paired(NamedTuple):
    baseline: ConfigRecord
    candidate: ConfigRecord
    result: WorkloadResult
    warnings: list[AnyWarning]


class Pairing:
    def __init__(self, machine: MachineRecord, load: LoadResults, earlier: Reusable) -> None:
        self.machine, self.load, self._earlier = machine, load, earlier
        nights = by_night(machine.runs)
        recent = {run.id for night in nights[-RECENT_NIGHTS:] for run in night}
        latest = last_nights(machine)
        self._last_nights = {run.id for run in latest.runs}
        self._boot_noise = BootNoise(lambda: latest.configs)
        self._older = {
            config.id: _digest_of(config)
            for config in machine.configs
            if any(run.id not in recent for run in config.runs)
        }
        """The digests of the configurations that have older runs, by their ids."""
        self._tallies: dict[str, Tallied] = {}
        self._measured_at: dict[str, dict[str, datetime]] = {}
        self._outcomes: dict[tuple[str, str], Outcome] = {}
        self.reusable = Reusable()
        self.recent_steps = self._steps_in(
            with_runs(machine, lambda config: (run for run in config.runs if run.id in recent))
        )

    def measured_at(self, config: ConfigRecord) -> dict[str, datetime]:
        """When each of its workloads was last measured."""
        if config.id not in self._measured_at:
            key = self._older.get(config.id, "")
            found = self._earlier.measured_at.get(key) or self._last_runs(config)
            self._measured_at[config.id] = found
            if key:
                self.reusable.measured_at[key] = found
        return self._measured_at[config.id]

    def results(self, baseline: ConfigRecord, candidate: ConfigRecord) -> list[Paired]:
        """One for each workload that gives a ratio."""
        ids = baseline.id, candidate.id
        if ids not in self._outcomes:
            self._outcomes[ids] = self._outcome(baseline, candidate)
        outcome = self._outcomes[ids]
        return [Paired(baseline, candidate, result, outcome.warnings) for result in outcome.results]

    def _outcome(self, baseline: ConfigRecord, candidate: ConfigRecord) -> Outcome:
        sides = baseline, candidate
        if all(side.id not in self._older for side in sides):
            return self._compare(baseline, candidate, is_recent=True)
        # Nights that are still to come may yet show a step among their runs.
        if any(run.id in self._last_nights for side in sides for run in side.runs):
            return self._compare(baseline, candidate, is_recent=False)
        key = " ".join(self._older.get(side.id) or _digest_of(side) for side in sides)
        found = self._earlier.outcomes.get(key) or self._compare(
            baseline, candidate, is_recent=False
        )
        # A provisional interval rests on the noise of the machine's latest boots too.
        if not any(result.provisional for result in found.results):
            self.reusable.outcomes[key] = found
        return found

    def _compare(self, baseline: ConfigRecord, candidate: ConfigRecord, is_recent: bool) -> Outcome:
        old, new = self._tally(baseline), self._tally(candidate)
        if old.tests.keys().isdisjoint(new.tests):
            return Outcome()
        steps = self.recent_steps if is_recent else self._steps_around(baseline, candidate)
        pair = pair_up(old, new, DEFAULT_THRESHOLD, Background(self._boot_noise, by_config(steps)))
        return Outcome(results=pair.workloads, warnings=warnings_of(pair))

    def _tally(self, config: ConfigRecord) -> Tallied:
        if config.id not in self._tallies:
            self.load(config.runs)
            self._tallies[config.id] = tally(config)
        return self._tallies[config.id]

    def _last_runs(self, config: ConfigRecord) -> dict[str, datetime]:
        self.load(config.runs)
        runs = sorted(config.runs, key=lambda run: run.measured_at)
        return {
            name: run.measured_at for run in runs for name in sorted(run.measurements.workloads)
        }

    def _steps_around(self, baseline: ConfigRecord, candidate: ConfigRecord) -> list[TrackSteps]:
        """As the comparison of the two finds them."""
        ids = baseline.id, candidate.id
        pair = with_runs(self.machine, lambda config: config.runs if config.id in ids else [])
        history = around(pair, self.machine)
        self.load(history.runs)
        return find_steps(history.configs, baseline.id, [candidate.id])

    def _steps_in(self, recent: MachineRecord) -> list[TrackSteps]:
        self.load(recent.runs)
        pinned = recent.pinned_baseline
        if pinned and pinned in self._older:
            # The pin stands for its mitigation state on later kernels too.
            pinned = lineage_of(pinned, lineages(self.machine.configs))[-1].id
        baseline = default_baseline(replace(recent, pinned_baseline=pinned))
        return find_steps(recent.configs, baseline.id) if baseline else []


def _digest_of(config: ConfigRecord) -> str:
    """A run is never edited, but its warnings and its unusual settings depend on other runs."""
    runs = [
        (run.id, [warning.message for warning in run.warnings], run.unusual_settings)
        for run in config.runs
    ]
    return digest(repr([config.state.key, config.label, runs]))[:24]
