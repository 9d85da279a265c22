"""Reads the summaries of many machines: counted, ordered and paged by the database."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

from sqlalchemy import Connection, LargeBinary, Subquery, Table, func, not_, select

from spectax.store.db import tables as t
from spectax.store.db.among import among
from spectax.store.db.connection import AnySelect
from spectax.store.db.json_values import given_rows
from spectax.store.search import matches
from spectax.store.summaries import StoredSummary

WHOLES_AT_ONCE = 200


@dataclass(frozen=True)
class StoredFleet:
    """The machines' summaries, as one transaction sees them."""

    connection: Connection
    version: str
    unstored: Mapping[str, StoredSummary]
    """By machine id, newer summaries that take the place of the stored ones."""
    machine_pks: list[int] | None = None
    """Those that a search found."""

    def found_by(self, words: str) -> Self:
        query = select(t.machines.c.pk, t.machines.c.id).where(matches(words, self.unstored))
        found = {id_: pk for pk, id_ in self.connection.execute(query)}
        unstored = {id_: summary for id_, summary in self.unstored.items() if id_ in found}
        return replace(self, unstored=unstored, machine_pks=list(found.values()))

    def outlines(self) -> Counter[str]:
        """Give each distinct outline, with the number of machines that have it."""
        query = self._select(t.summaries.c.outline, func.count()).group_by(t.summaries.c.outline)
        counts: Counter[str] = Counter(dict(self.connection.execute(query).all()))
        counts.update(summary.columns.outline for summary in self.unstored.values())
        return counts

    def in_order(self, start: int, limit: int) -> list[str]:
        """Give the whole summaries of a stretch of machines, in the order of their `place`."""
        # Any of the unstored ones may belong before the stretch, and shift it by one.
        skipped = max(0, start - len(self.unstored))
        query = self._select(t.summaries.c.place, t.summaries.c.machine_pk)
        query = query.order_by(t.summaries.c.place).offset(skipped).limit(start + limit - skipped)
        places = sorted((self._wholes_of(query) | self._unstored_wholes()).items())
        return [whole for _, whole in places[start - skipped :][:limit]]

    def with_latest_steps(self, limit: int) -> list[str]:
        """Give whole summaries, among them those of the machines with the latest steps."""
        query = (
            self._select(t.summaries.c.place, t.summaries.c.machine_pk)
            .where(t.summaries.c.latest_step.is_not(None))
            .order_by(t.summaries.c.latest_step.desc(), t.summaries.c.place)
        )
        wholes = self._wholes_of(query.limit(limit)) | self._unstored_wholes()
        return [whole for _, whole in sorted(wholes.items())]

    def machine_count(self) -> int:
        return self.connection.execute(select(func.count()).select_from(t.machines)).scalar_one()

    def workloads(self) -> list[str]:
        """Give those that have a result on any machine, each found by one step in an index."""
        workload = self.rows(t.result_summaries).c.workload
        found = select(func.min(workload).label("workload")).cte(recursive=True)
        following = select(func.min(workload)).where(workload > found.c.workload).scalar_subquery()
        found = found.union_all(select(following).where(found.c.workload.is_not(None)))
        return list(filter(None, self.connection.scalars(select(found))))

    def rows(self, table: Table, workload: str | None = None) -> Subquery:
        """Give a table of summaries, or a workload's part of it, with the unstored in their place.

        It lacks the `revision` and the binary keys.
        """
        columns = [
            c for c in table.c if c.key != "revision" and not isinstance(c.type, LargeBinary)
        ]
        stored = select(*columns).where(table.c.version == self.version)
        if workload:
            stored = stored.where(table.c.workload == workload)
        if not self.unstored:
            return stored.subquery()
        pks = self._unstored_pks
        unstored = [
            row
            for id_, pk in pks.items()
            for row in self.unstored[id_].rows_of(table, pk, self.version)
            if not workload or row["workload"] == workload
        ]
        stored = stored.where(not_(among(table.c.machine_pk, pks.values())))
        return stored.union_all(given_rows(self.connection, columns, unstored)).subquery()

    @cached_property
    def _unstored_pks(self) -> dict[str, int]:
        query = select(t.machines.c.id, t.machines.c.pk)
        return dict(
            self.connection.execute(query.where(among(t.machines.c.id, self.unstored))).all()
        )

    def wholes(self, machine_ids: Collection[str]) -> Iterator[str]:
        """Give these machines' whole summaries, in any order."""
        yield from (self.unstored[id_].whole for id_ in machine_ids if id_ in self.unstored)
        stored = [id_ for id_ in machine_ids if id_ not in self.unstored]
        query = self._select(t.whole_summaries.c.content).join(t.whole_summaries).join(t.machines)
        for start in range(0, len(stored), WHOLES_AT_ONCE):
            wanted = among(t.machines.c.id, stored[start : start + WHOLES_AT_ONCE])
            yield from self.connection.scalars(query.where(wanted)).all()

    def _wholes_of(self, places: AnySelect) -> dict[bytes, str]:
        """Give the whole summaries by their place, for a query of `place` and `machine_pk`."""
        chosen, wholes = places.subquery(), t.whole_summaries
        query = select(chosen.c.place, wholes.c.content).join_from(
            chosen, wholes, wholes.c.machine_pk == chosen.c.machine_pk
        )
        return dict(self.connection.execute(query).all())

    def _unstored_wholes(self) -> dict[bytes, str]:
        return {summary.columns.place: summary.whole for summary in self.unstored.values()}

    def _select(self, *columns: Any) -> AnySelect:
        query = select(*columns).select_from(t.summaries)
        query = query.where(t.summaries.c.version == self.version)
        if self.machine_pks is not None:
            query = query.where(among(t.summaries.c.machine_pk, self.machine_pks))
        if self.unstored:
            replaced = select(t.machines.c.pk).where(among(t.machines.c.id, self.unstored))
            query = query.where(t.summaries.c.machine_pk.not_in(replaced.correlate(None)))
        return query
