"""Filtering and grouping rows by their vendor, CPU, kernel, virtualisation and mitigations."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from spectax.analysis.fleet.briefs import Brief, MachineBriefs
from spectax.analysis.fleet.types import FACETS, Facet, FacetValue, Filters
from spectax.analysis.order import natural
from spectax.model.cpu import cpu_key
from spectax.model.state import kernel_order
from spectax.model.values import squeeze
from spectax.model.warnings import FirstFew, NoMatch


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
        self._machines = [one for one in machines if one.briefs and one.briefs.rows]
        self._rows = [row for one in machines if one.briefs for row in one.briefs.rows]
        self._holders = {facet: _machines_by_value(self._rows, facet) for facet in FACETS}
        # One spelling stands for all the machines that have a CPU model.
        chosen: dict[str, str] = {}
        self._cpus = {
            cpu: chosen.setdefault(cpu_key(cpu), cpu) for cpu in sorted(self._holders["cpu"])
        }

    def choices(self, facet: Facet) -> list[FacetValue]:
        machines: dict[str, int] = defaultdict(int)
        for value, holders in self._holders[facet].items():
            machines[self._spelled(facet, value)] += len(holders)
        ordered = sorted(machines, key=lambda value: _order(facet, value))
        return [FacetValue(value=value, machines=machines[value]) for value in ordered]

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
                rows = [row for row in rows if not found.isdisjoint(row.facets[argument])]
            else:
                rows = [row for row in rows if (row.machine_id in found) == (argument == "machine")]
        return Filtered(rows, unmatched)

    def grouped(self, rows: Iterable[Brief], facet: Facet | None) -> dict[GroupName, list[Brief]]:
        """Give the groups in order. Simulated rows form groups of their own, which come last."""
        groups = defaultdict(list)
        for row in rows:
            name = "All machines"
            if facet:
                # Mitigations that changed together are one group: their cost cannot be divided.
                name = " + ".join([self._spelled(facet, value) for value in row.facets[facet]])
            groups[row.simulated, name].append(row)
        ordered = sorted(groups, key=lambda key: (key[0], _order(facet, key[1])))
        return {GroupName(*key): groups[key] for key in ordered}

    def _spelled(self, facet: Facet, value: str) -> str:
        return self._cpus[value] if facet == "cpu" else value

    def _named_by(self, argument: str, fold: Callable[[str], str]) -> dict[str, list[str]]:
        """By each value that a filter can take, the facet's values or machines' ids it means."""
        named = defaultdict(list)
        if argument in FACETS:
            for value in self._holders[argument]:
                named[fold(value)].append(value)
        else:
            for machine in self._machines:
                named[fold(machine.id)].append(machine.id)
                named[fold(machine.name)].append(machine.id)
        return named


def _machines_by_value(rows: Iterable[Brief], facet: Facet) -> dict[str, set[str]]:
    machines = defaultdict(set)
    for row in rows:
        for value in row.facets[facet]:
            machines[value].add(row.machine_id)
    return machines


def _order(facet: Facet | None, value: str) -> tuple[Any, ...]:
    return (kernel_order(value), value) if facet == "kernel" else natural(value)


def _folded(value: str) -> str:
    return squeeze(value).casefold()
