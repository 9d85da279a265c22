"""Counts the rows of a view across machines."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import ColumnElement, Subquery, case, distinct, exists, func, or_, select

from spectax.store.across.rows import StoredRows
from spectax.store.db import tables as t
from spectax.store.db.connection import AnyRow

_STRATUM = ("group", "is_simulated", "is_cross_kernel", "test_count", "test_set")
_COUNTED = (
    *("is_provisional", "is_single_host", "is_inconclusive", "is_alternated"),
    *("largest_loss", "is_doubtful_alone", "is_doubtful_beside_loss"),
    *("relative", "log_relative", "mitigations_key", "checksum", "sources"),
)
_LOG_SCALE = 2.0**20


def strata(stored: StoredRows, *, splits_machines: bool) -> Sequence[AnyRow]:
    """Count the rows of each group that have the same tests, and cross kernels or do not.

    To count machines, each one's first row is marked: in the view, in its measured or its simulated
    half, in a group, and in a stratum. The stored marks serve unless the view `splits_machines`.
    """
    rows = (_marked_anew(stored) if splits_machines else _marked_as_stored(stored)).c

    def having(*conditions: ColumnElement[bool]) -> ColumnElement[int]:
        return func.count().filter(*conditions)

    def of_latest(aggregate: Any) -> Any:
        return aggregate.filter(rows.is_new_in_stratum)

    # Whole numbers add up exactly, and what is left of each is too small to lose anything.
    # So the sum does not depend on the order of the rows.
    scaled = rows.log_relative * _LOG_SCALE
    whole = func.round(scaled)
    log_sum = of_latest(func.sum(whole)) + of_latest(func.sum(scaled - whole))
    mitigations = rows.mitigations_key
    mixes = of_latest(func.min(mitigations)) != of_latest(func.max(mitigations))
    stratum = [rows[name] for name in _STRATUM]
    query = select(
        *stratum,
        # Of all its rows:
        func.count().label("results"),
        having(rows.is_provisional).label("provisional"),
        having(rows.is_single_host).label("single_host"),
        having(rows.is_inconclusive).label("inconclusive"),
        having(rows.is_alternated).label("alternated"),
        having(rows.largest_loss > 0).label("losses"),
        having(rows.is_doubtful_alone).label("doubtful_alone"),
        having(rows.is_doubtful_beside_loss).label("doubtful_beside_loss"),
        func.count(rows.sources).label("credited"),
        func.sum(rows.checksum).label("checksum"),
        # Of each machine's latest row:
        having(rows.is_new_in_stratum).label("machines"),
        (log_sum / _LOG_SCALE).label("log_sum"),
        of_latest(func.min(rows.relative)).label("lowest"),
        of_latest(func.max(rows.relative)).label("highest"),
        having(rows.is_new_in_stratum, rows.is_provisional).label("latest_provisional"),
        having(rows.is_new_in_stratum, rows.is_inconclusive).label("latest_inconclusive"),
        mixes.label("mixes_mitigations"),
        # The machines that no earlier stratum has, so that these can be added up:
        having(rows.is_new_in_view).label("new_in_view"),
        having(rows.is_new_in_half).label("new_in_half"),
        having(rows.is_new_in_group).label("new_in_group"),
    )
    return stored.source.fetch(query.group_by(*stratum))


def _marked_as_stored(stored: StoredRows) -> Subquery:
    results = stored.source.results.c
    marks = (
        (results.position == 0).label("is_new_in_view"),
        results.is_first_in_half.label("is_new_in_half"),
        results.is_first_in_half.label("is_new_in_group"),
        results.is_first_in_stratum.label("is_new_in_stratum"),
    )
    return stored.select(*_STRATUM, *_COUNTED).add_columns(*marks).subquery()


def _marked_anew(stored: StoredRows) -> Subquery:
    """One sort serves all four marks, as the groups of a half are numbered together."""
    rows = stored.select("machine_pk", "position", *_STRATUM, *_COUNTED).subquery().c
    machine = rows.machine_pk
    stratum = rows.group, rows.is_cross_kernel, rows.test_set
    order = [machine, *stratum, rows.position]

    def changes(*columns: ColumnElement[Any]) -> ColumnElement[bool]:
        return or_(*(func.lag(one).over(order_by=order).is_distinct_from(one) for one in columns))

    return select(
        *rows,
        changes(machine).label("is_new_in_view"),
        changes(machine, rows.is_simulated).label("is_new_in_half"),
        changes(machine, rows.group).label("is_new_in_group"),
        changes(machine, *stratum).label("is_new_in_stratum"),
    ).subquery()


def machines_by_tests(stored: StoredRows) -> Sequence[AnyRow]:
    """Count the `machines` that ran each set of tests, the simulated apart."""
    rows = stored.select("machine_pk", "is_simulated", "test_count", "test_set").subquery().c
    tests = rows.is_simulated, rows.test_count, rows.test_set
    machines = func.count(distinct(rows.machine_pk)).label("machines")
    return stored.source.fetch(select(*tests, machines).group_by(*tests))


def sources(stored: StoredRows) -> list[str]:
    query = stored.select("sources").where(stored.source.results.c.sources.is_not(None))
    return [row.sources for row in stored.source.fetch(query.distinct())]


def left_out(stored: StoredRows, not_run: str, filtered: str, most: int) -> Sequence[AnyRow]:
    """Give each `reason` why machines have no row, with their `total` and the first few."""
    every, ran = stored.source.fleet.rows(t.summaries), stored.source.machines
    shown = stored.select("machine_pk").subquery()
    reason = case(
        (ran.c.machine_pk.is_(None), not_run), else_=func.coalesce(ran.c.unpaired, filtered)
    )
    absent = (
        select(every.c.machine, every.c.machine_order, reason.label("reason"))
        .outerjoin_from(every, ran, ran.c.machine_pk == every.c.machine_pk)
        .where(~exists().where(shown.c.machine_pk == every.c.machine_pk))
        .subquery()
    ).c
    number = func.row_number().over(partition_by=absent.reason, order_by=absent.machine_order)
    total = func.count().over(partition_by=absent.reason)
    numbered = select(
        absent.reason, absent.machine, number.label("number"), total.label("total")
    ).subquery()
    query = select(numbered).where(numbered.c.number <= most).order_by(numbered.c.number)
    return stored.source.fetch(query)
