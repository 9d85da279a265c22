"""Filtering and grouping rows by their vendor, CPU, kernel, virtualisation and mitigations."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from spectax.analysis.fleet.briefs import Brief, MachineBriefs, Traits
from spectax.analysis.fleet.types import FACETS, Facet, FacetValue, Filters
from spectax.analysis.order import natural
from spectax.model.cpu import cpu_key
from spectax.model.state import kernel_order
from spectax.model.values import squeeze
from spectax.model.warnings import FirstFew, NoMatch

ALL = "All machines"


class GroupName(NamedTuple):
    simulated: bool
    name: str


class Filtered(NamedTuple):
    rows: list[Brief]
    unmatched: list[NoMatch]
    """For each filter, the values that no row has."""


class Facets:
    """The values that a workload's rows have, before any filter."""

    def __init__(self, machines: Sequence[MachineBriefs]) -> None:
        self._machines = [machine for machine in machines if machine.rows]
        self._rows = [row for machine in machines for row in machine.rows]
        self._machine_ids: dict[Traits, list[str]] = defaultdict(list)
        for row in self._rows:
            self._machine_ids[row.traits].append(row.machine_id)
        # One spelling stands for all the machines that have a CPU model.
        chosen: dict[str, str] = {}
        self._cpus = {
            cpu: chosen.setdefault(cpu_key(cpu), cpu)
            for cpu in sorted({one.cpu for one in self._machine_ids})
        }

    def choices(self, facet: Facet) -> list[FacetValue]:
        machines = defaultdict(set)
        for traits, ids in self._machine_ids.items():
            for value in self._values(traits, facet):
                machines[value].update(ids)
        ordered = sorted(machines, key=lambda value: _order(facet, value))
        return [FacetValue(value=value, machines=len(machines[value])) for value in ordered]

    def filtered(self, filters: Filters) -> Filtered:
        rows, unmatched = self._rows, []
        for argument, given in filters:
            wanted = [value for value in given if value.strip()]
            if not wanted:
                continue
            fold = cpu_key if argument == "cpu" else _folded
            named = self._named_by(argument, fold)
            if strays := sorted(value for value in wanted if fold(value) not in named):
                unmatched.append(NoMatch(argument=argument, values=FirstFew.of(strays)))
            found = {one for value in wanted for one in named.get(fold(value), ())}
            if argument in FACETS:
                passing = {
                    one for one in self._machine_ids if found.intersection(one.values(argument))
                }
                rows = [row for row in rows if row.traits in passing]
            else:
                rows = [row for row in rows if (row.machine_id in found) == (argument == "machine")]
        return Filtered(rows, unmatched)

    def grouped(self, rows: Iterable[Brief], facet: Facet | None) -> dict[GroupName, list[Brief]]:
        """Give the groups in order. Simulated rows form groups of their own, which come last."""
        # Mitigations that changed together are one group: their cost cannot be divided.
        names = {
            one: GroupName(one.simulated, " + ".join(self._values(one, facet)) if facet else ALL)
            for one in self._machine_ids
        }
        groups = defaultdict(list)
        for row in rows:
            groups[names[row.traits]].append(row)
        ordered = sorted(groups, key=lambda group: (group.simulated, _order(facet, group.name)))
        return {group: groups[group] for group in ordered}

    def _values(self, traits: Traits, facet: Facet) -> list[str]:
        return [self._cpus[traits.cpu]] if facet == "cpu" else traits.values(facet)

    def _named_by(self, argument: str, fold: Callable[[str], str]) -> dict[str, list[str]]:
        """By each value that a filter can take, the facet's values or machines' ids it means."""
        named = defaultdict(list)
        if argument in FACETS:
            for value in {value for one in self._machine_ids for value in one.values(argument)}:
                named[fold(value)].append(value)
        else:
            for machine in self._machines:
                named[fold(machine.id)].append(machine.id)
                named[fold(machine.name)].append(machine.id)
        return named


def _order(facet: Facet | None, value: str) -> tuple[Any, ...]:
    return (kernel_order(value), value) if facet == "kernel" else natural(value)


def _folded(value: str) -> str:
    return squeeze(value).casefold()
