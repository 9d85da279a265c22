"""Narrowing a machine to some of its runs. None of this needs their measurements."""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable
from dataclasses import replace

from spectax.analysis.history.lineage import lineage_of, lineages
from spectax.analysis.history.nights import by_night
from spectax.analysis.stats.tally import UNKNOWN_BOOT, boot_of
from spectax.model.records import ConfigRecord, MachineRecord, RunRecord
from spectax.model.repeats import RepeatNotice
from spectax.model.state.versions import kernel_name

NIGHTS_AROUND = 30
"""Steps in a period are sought in so many nights before and after it too."""


def kernel_key(kernel: str) -> str:
    """The same for every spelling of a kernel."""
    return kernel_name(kernel).casefold()


def on_kernels(
    machine: MachineRecord, kernels: Collection[str], baseline_id: str | None = None
) -> MachineRecord:
    """The machine without the runs of other kernels.

    A baseline that was chosen keeps its runs, whatever its kernel. So does a pinned one, unless its
    mitigation state also ran on these kernels: then the pin moves there.
    """
    if not kernels:
        return machine
    wanted = set(map(kernel_key, kernels))
    kept = {config.id for config in machine.configs if kernel_key(config.state.kernel) in wanted}
    pinned = machine.pinned_baseline
    if pinned and pinned not in kept:
        lineage = lineage_of(pinned, lineages(machine.configs))
        pinned = next((config.id for config in reversed(lineage) if config.id in kept), pinned)
    if kept and (baseline := baseline_id or pinned):
        kept.add(baseline)
    narrowed = with_runs(machine, lambda config: config.runs if config.id in kept else [])
    return replace(narrowed, pinned_baseline=pinned)


def latest_boots(machine: MachineRecord, boots: int | None) -> MachineRecord:
    """The machine with only each configuration's last so many boots, on each host of a pool."""
    if boots is None:
        return machine
    return with_runs(machine, lambda config: _of_latest_boots(config.runs, boots))


def only_runs(machine: MachineRecord, counts: Callable[[RunRecord], bool]) -> MachineRecord:
    """The machine with the runs that count. To repeat a run that does not count is no fault."""
    kept = {run.id for run in machine.runs if counts(run)}

    def without_stale_repeats(run: RunRecord) -> RunRecord:
        warnings = [
            notice
            for notice in run.warnings
            if not isinstance(notice, RepeatNotice) or notice.earlier_run_id in kept
        ]
        return run if len(warnings) == len(run.warnings) else replace(run, warnings=warnings)

    return with_runs(machine, lambda c: (without_stale_repeats(r) for r in c.runs if r.id in kept))


def of_configs(machine: MachineRecord, config_ids: Collection[str]) -> MachineRecord:
    """The machine with only these configurations' runs."""
    kept = {run.id for config in machine.configs if config.id in config_ids for run in config.runs}
    return only_runs(machine, lambda run: run.id in kept)


def around(compared: MachineRecord, whole: MachineRecord) -> MachineRecord:
    """The part of `whole` in which to seek the steps that the runs of `compared` may span.

    It has the lineages of those runs, through their period and some nights on either side.
    """
    times = [run.measured_at for run in compared.runs]
    if len(times) in (0, len(whole.runs)):
        return compared
    first, last = min(times), max(times)
    start, end = first, last
    measured, followed = {config.id for config in compared.configs if config.runs}, set[str]()
    for lineage in lineages(whole.configs):
        if any(config.id in measured for config in lineage):
            followed |= {config.id for config in lineage}
            runs = [run for config in lineage for run in config.runs]
            before = by_night(run for run in runs if run.measured_at < first)[-NIGHTS_AROUND:]
            after = by_night(run for run in runs if run.measured_at > last)[:NIGHTS_AROUND]
            start = min(start, before[0][0].measured_at) if before else start
            end = max(end, after[-1][-1].measured_at) if after else end

    def near(config: ConfigRecord) -> list[RunRecord]:
        runs = config.runs if config.id in followed else []
        return [run for run in runs if start <= run.measured_at <= end]

    return with_runs(whole, near)


def last_nights(machine: MachineRecord) -> MachineRecord:
    """The machine with the runs from which its noise between boots is taken."""
    kept = {run.id for night in by_night(machine.runs)[-NIGHTS_AROUND:] for run in night}
    return with_runs(machine, lambda config: (run for run in config.runs if run.id in kept))


def with_runs(
    machine: MachineRecord, choose: Callable[[ConfigRecord], Iterable[RunRecord]]
) -> MachineRecord:
    """The machine with the runs that `choose` gives for each configuration."""
    return replace(machine, configs=[replace(c, runs=list(choose(c))) for c in machine.configs])


def _of_latest_boots(runs: list[RunRecord], most: int) -> list[RunRecord]:
    by_host: dict[str | None, dict[Hashable, list[str]]] = defaultdict(dict)
    for number, night in enumerate(by_night(runs)):
        for run in night:
            # Runs that name no boot go by their night, or no limit would ever drop one.
            boot = number if boot_of(run) == UNKNOWN_BOOT else boot_of(run)
            boots = by_host[run.host]
            # Put back at the end, so that the boots stand in the order of their last runs.
            boots[boot] = boots.pop(boot, [])
            boots[boot].append(run.id)
    kept = {id_ for boots in by_host.values() for ids in [*boots.values()][-most:] for id_ in ids}
    return [run for run in runs if run.id in kept]
