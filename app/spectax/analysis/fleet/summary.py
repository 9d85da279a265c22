"""What the views across machines need to know of one machine."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import cache

from spectax.analysis.comparison.baseline import default_baseline, mitigation_order
from spectax.analysis.comparison.build import description_of
from spectax.analysis.comparison.pair import Pair, pair_up
from spectax.analysis.comparison.types import DEFAULT_THRESHOLD
from spectax.analysis.comparison.warnings import warnings_of
from spectax.analysis.fleet.costliest import Paired, PairOf, costliest
from spectax.analysis.fleet.types import (
    FleetConfig,
    FleetMachine,
    FleetPair,
    FleetResult,
    MachineSummary,
    PairResult,
)
from spectax.analysis.history.steps import TrackSteps, find_steps, latest_first, spanned
from spectax.analysis.stats.tally import Tallied, tally
from spectax.model.cpu import cpu_name, cpu_vendor
from spectax.model.records import ConfigRecord, MachineRecord, RunRecord
from spectax.model.state import changes, exposure, kernel_order
from spectax.model.state.affected import flaws_of
from spectax.model.workloads import workload_order

RECENT = timedelta(days=30)
"""A step is recent until its machine has been measured for this long after it."""

NO_RUNS = "it has no runs"
ONE_CONFIGURATION = "only one of its configurations has runs"
RAN_ONCE = "it ran this workload in only one configuration"
NOTHING_SHARED = "its configurations share no primary test that gives a ratio"


def summarise(machine: MachineRecord, *, example: bool = False) -> MachineSummary:
    configs = [config for config in machine.configs if config.runs]
    runs = [run for config in configs for run in config.runs]
    sides = [tally(config) for config in configs]
    by_id = {side.config.id: side for side in sides}

    @cache
    def pair_of(baseline_id: str, config_id: str) -> Pair:
        return pair_up(by_id[baseline_id], by_id[config_id], DEFAULT_THRESHOLD)

    usual = _pairs(sides, machine.pinned_baseline, pair_of)
    leading = costliest(machine, usual, pair_of)
    baseline = default_baseline(machine)
    steps = find_steps(configs, baseline.id) if baseline else []
    listing = _Listing([*usual, *leading.by_workload.values()])
    pairs = [_pair(pair, machine.cpu_model, steps) for pair in listing.pairs]
    results = _results(usual, listing)
    measured_at = max((run.measured_at for run in runs), default=None)
    paired = {config.id for pair in pairs for config in (pair.baseline, pair.config)}
    return MachineSummary(
        machine=_machine(machine, runs, example),
        configs=len(configs),
        runs=len(runs),
        measured_at=measured_at,
        kernels=sorted(dict.fromkeys(c.state.kernel for c in configs), key=kernel_order),
        active=sorted({name for config in configs for name in config.state.active}),
        flaws=sorted({name for c in configs for name in flaws_of(c.state, machine.cpu_model)}),
        sources=sorted({run.source for run in runs if run.source}),
        pairs=pairs,
        results=results,
        costliest={name: listing.result(leading.by_workload[name]) for name in results},
        newest_kernel=leading.newest_kernel,
        steps=[s for s in latest_first(steps) if measured_at and measured_at - s.at <= RECENT],
        unpaired={name: why for name, why in _reasons(sides).items() if name not in results},
        reason=None if pairs else _why_no_pair(len(sides)),
        run_ids={c.id: [run.id for run in c.runs] for c in configs if c.id in paired},
    )


def _why_no_pair(configs: int) -> str:
    if configs == 0:
        return NO_RUNS
    return ONE_CONFIGURATION if configs == 1 else NOTHING_SHARED


def _machine(machine: MachineRecord, runs: Sequence[RunRecord], example: bool) -> FleetMachine:
    telling = [run for run in runs if "virtualization" in run.hardware]
    latest = max(telling, key=lambda run: run.measured_at, default=None)
    return FleetMachine(
        id=machine.id,
        name=machine.name,
        cpu_model=cpu_name(machine.cpu_model),
        vendor=cpu_vendor(machine.cpu_model),
        virtualization=str(latest.hardware["virtualization"]).lower() if latest else "not reported",
        simulated=any(run.simulated for run in runs),
        example=example,
    )


def _pairs(sides: Sequence[Tallied], pinned: str | None, pair_of: PairOf) -> list[Paired]:
    """Pair each configuration, for each workload, with the least mitigated one on its kernel.

    Only a configuration with no partner on its own kernel is paired with one on another. The pinned
    baseline settles ties on a kernel, and is the first choice across kernels.
    """
    by_rank = sorted(
        sides,
        key=lambda s: (s.config.state.rank, s.config.id != pinned, mitigation_order(s.config)),
    )
    by_pin = sorted(by_rank, key=lambda side: side.config.id != pinned)
    workloads = {side.config.id: {t.test.workload for t in side.tests.values()} for side in sides}
    met: dict[str, set[str]] = defaultdict(set)
    chosen = []
    for order, own_kernel in ((by_rank, True), (by_pin, False)):
        for place, candidate in enumerate(order):
            new = candidate.config
            for baseline in order[:place]:
                old = baseline.config
                wanted = (workloads[new.id] - met[new.id]) & workloads[old.id]
                if not wanted or (old.state.kernel == new.state.kernel) != own_kernel:
                    continue
                if baseline.tests.keys().isdisjoint(candidate.tests):
                    continue
                pair = pair_of(old.id, new.id)
                if rows := [row for row in pair.workloads if row.workload in wanted]:
                    chosen += [Paired(pair, row) for row in rows]
                    met[new.id].update(row.workload for row in rows)
                    met[old.id].update(row.workload for row in rows)
    return chosen


class _Listing:
    """The pairs of a summary, each once, so that its results can point to them."""

    def __init__(self, results: Sequence[Paired]) -> None:
        distinct = {_ids(one.pair): one.pair for one in results}
        self.pairs = list(distinct.values())
        self._indexes = {ids: index for index, ids in enumerate(distinct)}
        sides = {side.config.id: side for p in self.pairs for side in (p.baseline, p.candidate)}
        self._latest = {config_id: _latest(side) for config_id, side in sides.items()}

    def measured_at(self, side: Tallied, workload: str) -> datetime:
        return self._latest[side.config.id][workload]

    def result(self, paired: Paired) -> PairResult:
        pair, row = paired
        sides = pair.baseline, pair.candidate
        moment = max(self.measured_at(side, row.workload) for side in sides)
        return PairResult(self._indexes[_ids(pair)], FleetResult(**dict(row), measured_at=moment))


def _ids(pair: Pair) -> tuple[str, str]:
    return pair.baseline.config.id, pair.candidate.config.id


def _results(chosen: Sequence[Paired], listing: _Listing) -> dict[str, list[PairResult]]:
    """By workload, the latest first."""
    dated = defaultdict(list)
    for paired in chosen:
        workload, new, found = paired.result.workload, paired.pair.candidate, listing.result(paired)
        recency = found.result.measured_at, listing.measured_at(new, workload), new.config.position
        dated[workload].append((recency, found))
    return {
        name: [found for _, found in sorted(dated[name], reverse=True)]
        for name in sorted(dated, key=workload_order)
    }


def _latest(side: Tallied) -> dict[str, datetime]:
    latest: dict[str, datetime] = {}
    for test in side.tests.values():
        moment = max(run.measured_at for run in test.runs)
        latest[test.test.workload] = max(moment, latest.get(test.test.workload, moment))
    return latest


def _pair(pair: Pair, cpu_model: str, steps: Sequence[TrackSteps]) -> FleetPair:
    old, new = pair.baseline.config, pair.candidate.config
    changed = changes(old.state, new.state)
    switches = [change.phrase for change in changed if change.kind in ("smt", "pcid", "flag")]
    description = description_of(changed)
    return FleetPair(
        baseline=_config(old, cpu_model),
        config=_config(new, cpu_model),
        subject=description.text or new.label,
        plural=description.plural if changed else None,
        mitigations=sorted(new.state.active - old.state.active, key=str.casefold) + switches,
        cross_kernel=old.state.kernel != new.state.kernel,
        simulated=any(run.simulated for run in (*old.runs, *new.runs)),
        warnings=[*spanned(steps, old, new), *warnings_of(pair)],
    )


def _config(config: ConfigRecord, cpu_model: str) -> FleetConfig:
    return FleetConfig(
        id=config.id,
        label=config.label,
        kernel=config.state.kernel,
        evidence=config.state.evidence,
        exposure=exposure(config.state, cpu_model),
    )


def _reasons(sides: Sequence[Tallied]) -> dict[str, str]:
    """For each workload, the reason to give if it has no pair."""
    reasons: dict[str, str] = {}
    for side in sides:
        for name in sorted({test.test.workload for test in side.tests.values()}):
            reasons[name] = NOTHING_SHARED if name in reasons else RAN_ONCE
    return reasons
