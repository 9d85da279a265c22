"""What all machines have of a workload, and the rows of it that pass a view's filters."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from sqlalchemy import ColumnElement, Integer, Subquery, func, literal, select

from spectax.store.db import tables as t
from spectax.store.db.among import among
from spectax.store.db.connection import AnyRow, AnySelect
from spectax.store.db.json_values import looked_up
from spectax.store.fleet import StoredFleet


@dataclass(frozen=True)
class StoredWorkload:
    fleet: StoredFleet
    workload: str

    @cached_property
    def results(self) -> Subquery:
        return self.fleet.rows(t.result_summaries, self.workload)

    @cached_property
    def machines(self) -> Subquery:
        """Those that ran it."""
        return self.fleet.rows(t.workload_summaries, self.workload)

    def fetch(self, query: AnySelect) -> Sequence[AnyRow]:
        return self.fleet.connection.execute(query).all()

    def was_run(self) -> bool:
        return bool(self.fetch(select(self.machines.c.machine_pk).limit(1)))

    def traits(self) -> Sequence[AnyRow]:
        """Give each distinct `traits` of the results, with its `key` and the number of `rows`."""
        results = self.results.c
        # An index holds these columns, so the text is read from only one machine's rows.
        counts = (
            select(
                results.traits_key,
                func.min(results.machine_pk).label("machine_pk"),
                func.count().label("rows"),
            )
            .group_by(results.traits_key)
            .subquery()
        ).c
        text = select(results.traits).where(
            results.traits_key == counts.traits_key, results.machine_pk == counts.machine_pk
        )
        traits = text.limit(1).scalar_subquery().label("traits")
        return self.fetch(select(counts.traits_key.label("key"), counts.rows, traits))

    def names(self, limit: int | None) -> list[str]:
        """Give the name of each of the first machines that have results."""
        machines = self.machines.c
        query = select(machines.name).where(machines.unpaired.is_(None))
        query = query.order_by(machines.name_order).limit(limit)
        return [row.name for row in self.fetch(query)]

    def with_results(self, machine_ids: Collection[str]) -> set[str]:
        """Give those of the machines that have results."""
        query = (
            select(t.machines.c.id)
            .join(self.machines, self.machines.c.machine_pk == t.machines.c.pk)
            .where(self.machines.c.unpaired.is_(None), among(t.machines.c.id, machine_ids))
        )
        return {row.id for row in self.fetch(query)}

    def ids_of(self, machine_pks: Any) -> list[str]:
        """Give the ids of the machines whose `pk` a query selects."""
        query = select(t.machines.c.id).where(t.machines.c.pk.in_(machine_pks))
        return [row.id for row in self.fetch(query)]


@dataclass(frozen=True)
class StoredRows:
    source: StoredWorkload
    group_of: Mapping[str, int]
    """The `traits_key` of the results that pass, with the number of their group."""
    has_all_traits: bool
    only_machines: Collection[str] | None
    hidden_machines: Collection[str]

    @property
    def is_narrowed(self) -> bool:
        """Whether the filters may leave only a small part of the workload's results."""
        return not self.has_all_traits or self.only_machines is not None

    def select(self, *names: str) -> AnySelect:
        """Select columns of `result_summaries`, or the row's `group`."""
        results = self.source.results.c
        query = select(*(self._group() if name == "group" else results[name] for name in names))
        if not self.has_all_traits:
            query = query.where(among(results.traits_key, self.group_of))
        if self.only_machines is not None:
            query = query.where(results.machine_pk.in_(_pks(self.only_machines)))
        if self.hidden_machines:
            query = query.where(results.machine_pk.not_in(_pks(self.hidden_machines)))
        return query

    def machine_ids(self) -> list[str]:
        return self.source.ids_of(self.select("machine_pk"))

    def _group(self) -> ColumnElement[int]:
        numbers = set(self.group_of.values())
        if len(numbers) == 1:
            return literal(numbers.pop(), Integer).label("group")
        key = self.source.results.c.traits_key
        return looked_up(self.source.fleet.connection, key, self.group_of).label("group")


def _pks(machine_ids: Collection[str]) -> AnySelect:
    return select(t.machines.c.pk).where(among(t.machines.c.id, machine_ids)).correlate(None)
