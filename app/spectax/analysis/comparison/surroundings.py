"""Warnings that something besides the mitigations differs, between the sides or within one."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import get_args

from spectax.model.phrases import cut
from spectax.model.records import ConfigRecord, RunRecord
from spectax.model.settings import is_setting
from spectax.model.state import State
from spectax.model.values import Value, param_value
from spectax.model.warnings import (
    AnyWarning,
    Extent,
    FirstFew,
    Origin,
    OtherSurroundings,
    OtherVersion,
    Setting,
)

MEMORY_ROUNDING = 1.06
"""A kernel reports up to this much less than is installed, and how much depends on the kernel."""

LONGEST_VALUE = 80
_SETTINGS: dict[str, Setting] = {name: name for name in get_args(Setting)}

Facts = dict[str, list[Value]]


def surroundings(
    old: ConfigRecord,
    old_runs: Sequence[RunRecord],
    new: ConfigRecord,
    new_runs: Sequence[RunRecord],
) -> Iterator[AnyWarning]:
    yield from _versions(old.state, new.state, of_host=False)
    if old.state.hypervisor and new.state.hypervisor:
        yield from _versions(old.state.hypervisor, new.state.hypervisor, of_host=True)
    before, after = _facts(r.hardware for r in old_runs), _facts(r.hardware for r in new_runs)
    if old.state.smt != new.state.smt and _smt_explains(before, after):
        del before["threads"], after["threads"]
    yield from _differences("hardware", old.label, new.label, before, after)
    before, after = _facts(r.environment for r in old_runs), _facts(r.environment for r in new_runs)
    yield from _differences("environment", old.label, new.label, before, after)


def _versions(old: State, new: State, of_host: bool) -> Iterator[AnyWarning]:
    if old.kernel and new.kernel and old.kernel != new.kernel:
        yield OtherVersion(part="kernel", of_host=of_host, before=old.kernel, after=new.kernel)
    if old.microcode and new.microcode and old.microcode != new.microcode:
        yield OtherVersion(
            part="microcode", of_host=of_host, before=old.microcode, after=new.microcode
        )


def _facts(reports: Iterable[Mapping[str, Value]]) -> Facts:
    """The distinct values of each fact, in order of upload."""
    facts: dict[str, dict[Value, None]] = defaultdict(dict)
    for name, value in dict.fromkeys(item for report in reports for item in report.items()):
        if is_setting(name):
            continue
        plain = param_value(value)
        facts[name.casefold()][plain.casefold() if isinstance(plain, str) else plain] = None
    return {name: list(values) for name, values in facts.items()}


def _smt_explains(old: Facts, new: Facts) -> bool:
    match old.get("threads"), new.get("threads"):
        case [int(before)], [int(after)]:
            return max(before, after) in [min(before, after) * ways for ways in (2, 4, 8)]
    return False


def _differences(
    origin: Origin, old_label: str, new_label: str, old: Facts, new: Facts
) -> Iterator[AnyWarning]:
    for name in sorted(old.keys() | new.keys()):
        before, after = old.get(name, []), new.get(name, [])
        if _alike(name, before + after):
            continue
        yield OtherSurroundings(
            origin=origin,
            name=name,
            setting=_SETTINGS.get(name),
            extent=_extent(before, after),
            baseline=old_label,
            candidate=new_label,
            before=_shown(before),
            after=_shown(after),
        )


def _extent(before: Sequence[Value], after: Sequence[Value]) -> Extent:
    if before and after:
        return "within-both" if set(before) == set(after) else "between"
    return "within-baseline" if before else "within-candidate"


def _alike(name: str, values: Sequence[Value]) -> bool:
    sizes = [value for value in values if not isinstance(value, str)]
    if name == "memory_gb" and len(sizes) == len(values):
        return max(sizes) <= min(sizes) * MEMORY_ROUNDING or len(set(sizes)) == 1
    return len(set(values)) == 1


def _shown(values: Sequence[Value]) -> FirstFew:
    return FirstFew.of(cut(str(value), LONGEST_VALUE) for value in values)
