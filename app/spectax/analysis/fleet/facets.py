"""What rows are filtered and grouped by.

Many rows have the same traits. So filters and groups are worked out here for each set of traits,
and the database applies the outcome to the rows.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

from pydantic import BaseModel, Field

from spectax.analysis.fleet.types import FACETS, Facet, FacetValue, Filters, MachineSummary
from spectax.analysis.order import natural
from spectax.model.cpu import cpu_key
from spectax.model.identity import digest
from spectax.model.state import kernel_order
from spectax.model.values import squeeze
from spectax.model.warnings import FirstFew, NoMatch

NO_MITIGATION = "other changes"
OF_A_PAIR: tuple[Facet, ...] = ("kernel", "mitigation")
"""The facets in which the rows of one machine can differ."""
Values = dict[Facet, list[str]]


class Traits(BaseModel):
    """What a row has of each facet."""

    simulated: bool
    values: Values
    repeated: Values = Field(
        description="Those that an earlier row of its machine has too, so that it counts once."
    )

    def key(self) -> str:
        return digest(self.model_dump_json())[:16]


class TraitsCount(NamedTuple):
    key: str
    traits: Traits
    rows: int


class GroupName(NamedTuple):
    simulated: bool
    name: str


class Grouping(NamedTuple):
    """What a view's facets make of a workload's rows."""

    filters: Filters
    group_by: Facet | None
    facets: dict[Facet, list[FacetValue]]
    groups: list[GroupName]
    """In order. A filter of machines may yet leave some of them empty."""
    group_of: dict[str, int]
    """By the key of the traits that pass the filters, an index into `groups`."""
    unmatched: list[NoMatch]

    @property
    def splits_machines(self) -> bool:
        """Whether it may keep only some of a machine's rows, or group them apart."""
        return self.group_by in OF_A_PAIR or any(_wanted(self.filters, one) for one in OF_A_PAIR)


def traits_of(summary: MachineSummary, workload: str) -> Iterator[Traits]:
    """Give the traits of each of a machine's results for a workload."""
    machine = summary.machine
    seen: dict[Facet, set[str]] = {facet: set() for facet in FACETS}
    for pair_index, _ in summary.results[workload]:
        pair = summary.pairs[pair_index]
        values: Values = {
            "vendor": [machine.vendor],
            "cpu": [machine.cpu_model],
            "kernel": [pair.config.kernel],
            "virtualization": [machine.virtualization],
            "mitigation": pair.mitigations or [NO_MITIGATION],
        }
        repeated = {facet: sorted(seen[facet].intersection(values[facet])) for facet in FACETS}
        yield Traits(simulated=pair.simulated, values=values, repeated=repeated)
        for facet in FACETS:
            seen[facet].update(values[facet])


def grouping_of(
    counts: Sequence[TraitsCount], filters: Filters, group_by: Facet | None
) -> Grouping:
    cpus = _cpu_spellings(cpu for one in counts for cpu in one.traits.values["cpu"])

    def spelled(facet: Facet, value: str) -> str:
        return cpus[value] if facet == "cpu" else value

    def group_name(traits: Traits) -> GroupName:
        if group_by is None:
            return GroupName(traits.simulated, "All machines")
        # Mitigations that changed together are one group: their cost cannot be divided.
        name = " + ".join(spelled(group_by, value) for value in traits.values[group_by])
        return GroupName(traits.simulated, name)

    facets = {facet: _choices(counts, facet, spelled) for facet in FACETS}
    names = {one.key: group_name(one.traits) for one in _matching(counts, filters)}
    groups = sorted(set(names.values()), key=lambda g: (g.simulated, _order(group_by, g.name)))
    indexes = {group: index for index, group in enumerate(groups)}
    return Grouping(
        filters=filters,
        group_by=group_by,
        facets=facets,
        groups=groups,
        group_of={key: indexes[group] for key, group in names.items()},
        unmatched=list(_unmatched(facets, filters)),
    )


def machines_called(values: Iterable[str], names: Mapping[str, str]) -> dict[str, list[str]]:
    """Give the ids of the machines that each of a filter's values names. `names` are by id."""
    called: dict[str, list[str]] = {_folded(value): [] for value in values}
    for machine_id, name in names.items():
        for spelling in (_folded(machine_id), _folded(name)):
            if spelling in called:
                called[spelling].append(machine_id)
    return {value: called[_folded(value)] for value in values}


def _cpu_spellings(spellings: Iterable[str]) -> dict[str, str]:
    """Choose one spelling for all the machines that have a model."""
    chosen: dict[str, str] = {}
    return {one: chosen.setdefault(cpu_key(one), one) for one in sorted(set(spellings))}


def _order(facet: Facet | None, value: str) -> tuple[Any, ...]:
    return (kernel_order(value), value) if facet == "kernel" else natural(value)


def _choices(
    counts: Sequence[TraitsCount], facet: Facet, spelled: Callable[[Facet, str], str]
) -> list[FacetValue]:
    machines: Counter[str] = Counter()
    for _, traits, rows in counts:
        for value in set(traits.values[facet]).difference(traits.repeated[facet]):
            machines[spelled(facet, value)] += rows
    ordered = sorted(machines, key=lambda value: _order(facet, value))
    return [FacetValue(value=value, machines=machines[value]) for value in ordered]


def _folded(value: str) -> str:
    return squeeze(value).casefold()


def _folding(facet: Facet) -> Callable[[str], str]:
    return cache(cpu_key if facet == "cpu" else _folded)


def _wanted(filters: Filters, facet: Facet) -> list[str]:
    return [value for value in getattr(filters, facet) if value.strip()]


def _matching(counts: Sequence[TraitsCount], filters: Filters) -> Sequence[TraitsCount]:
    for facet in FACETS:
        fold = _folding(facet)
        if wanted := set(map(fold, _wanted(filters, facet))):
            counts = [one for one in counts if wanted & set(map(fold, one.traits.values[facet]))]
    return counts


def _unmatched(facets: Mapping[Facet, list[FacetValue]], filters: Filters) -> Iterator[NoMatch]:
    """Give a warning for each facet's filter with values that no row has."""
    for facet, choices in facets.items():
        if wanted := _wanted(filters, facet):
            fold = _folding(facet)
            offered = {fold(choice.value) for choice in choices}
            if strays := sorted(value for value in wanted if fold(value) not in offered):
                yield NoMatch(argument=facet, values=FirstFew.of(strays))
