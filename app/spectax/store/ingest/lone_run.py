"""Stores a lone bundle on PostgreSQL, with one statement for all the rows that it adds.

It takes the run to be new, and looks for nothing that would only seldom be found. If that was
wrong, a constraint objects, and the caller stores the run in the careful way.
"""

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any, NamedTuple

from sqlalchemy import (
    JSON,
    BigInteger,
    ColumnElement,
    Connection,
    Insert,
    Integer,
    Table,
    Text,
    any_,
    bindparam,
    case,
    cast,
    func,
    insert,
    literal,
    select,
)

from spectax.model.arm import arm_cores
from spectax.store.db import tables as t
from spectax.store.db.bulk import array_parameter, array_value, batch
from spectax.store.db.connection import new_id
from spectax.store.db.precompiled import Precompiled
from spectax.store.ingest.places import Place, lock_likely_place
from spectax.store.ingest.rows import (
    NewRun,
    config_key_columns,
    config_row,
    machine_key_columns,
    new_machine_row,
)
from spectax.store.outputs import keep_outputs

Number = ColumnElement[int]

_CHECKSUM = t.results.c.first_sample_checksum
_ARRAYS = [column for column in t.results.c if column.key not in ("run_pk", "machine_pk")]


class AddedRun(NamedTuple):
    id: str
    machine_id: str
    config_id: str


def add_lone_run(
    connection: Connection, run: NewRun, token_id: str | None, example: bool
) -> AddedRun | None:
    """Add a run, along with its machine and configuration if they are new.

    Give None, and add nothing, if it takes a closer look to tell its machine.
    """
    run_id, columns = new_id(), run.result_columns()
    row = run.row(run_id, datetime.now(UTC), token_id=token_id, example=example)
    values = _parameters(t.runs, row)
    values |= {column.key: array_value(column, columns[column.key]) for column in _ARRAYS}
    with batch(connection):
        # A statement of its own, so that the next sees what the lock's last holder stored.
        place = lock_likely_place(connection, run)
        # A new name for Arm cores may lead to a known machine.
        if place is None and arm_cores(run.bundle.machine.cpu_model):
            return None
        added = AddedRun(
            id=run_id,
            machine_id=place.machine_id if place else new_id(),
            config_id=(place and place.config_id) or new_id(),
        )
        statement, of_place = _statement_for(run, place, added)
        statement.execute(connection, values | of_place)
        keep_outputs(connection, run_id, run.bundle.raw, {})
    return added


def _statement_for(
    run: NewRun, place: Place | None, added: AddedRun
) -> tuple[Precompiled, dict[str, Any]]:
    """Give the statement that adds a run at this place, with the parameters that tell the place."""
    values: dict[str, Any] = {}
    if place is None:
        statement, machine = _ON_NEW_MACHINE, run.bundle.machine
        values |= _parameters(t.machines, new_machine_row(added.machine_id, machine))
        values |= _parameters(t.machine_keys, machine_key_columns(machine))
    else:
        statement = _ON_KNOWN_CONFIG if place.config_id else _ON_NEW_CONFIG
        checksums = array_value(_CHECKSUM, run.checksums_on(place.machine_pk))
        values |= {"machine": place.machine_pk, "checksums": checksums}
    if place and place.config_id:
        values |= {"config_id": place.config_id, "config_key": run.config_key}
    else:
        values |= _parameters(t.configs, config_row(added.config_id, run.config))
        values |= _parameters(t.config_keys, config_key_columns(run.config))
    return statement, values


def _parameters(table: Table, row: Mapping[str, Any]) -> dict[str, Any]:
    """Give a row as the parameters of `_adding`. The columns that it lacks are null."""
    return {f"{table.name}_{column.key}": row.get(column.key) for column in table.c}


def _adding(table: Table, **given: ColumnElement[Any]) -> Insert:
    """Give an INSERT with a parameter for each column that is not `given`."""
    parameters = {
        column.key: bindparam(f"{table.name}_{column.key}", type_=column.type)
        for column in table.c
        if column.key != "pk"
    }
    return insert(table).values(parameters | given)


def _returned(added: Insert, column: str) -> Number:
    """Give a column of the added row.

    Each INSERT takes a value from the one before. So they run in the order of the careful way, and
    cannot deadlock with it.
    """
    return select(added.returning(added.table.c[column]).cte()).scalar_subquery()


def _new_config_pk(machine_pk: Number) -> Number:
    pk = _returned(_adding(t.configs, machine_pk=machine_pk), "pk")
    return _returned(_adding(t.config_keys, machine_pk=machine_pk, config_pk=pk), "config_pk")


def _adding_run(machine_pk: Number, config_pk: Number, repeats: ColumnElement[Any]) -> Insert:
    run = _adding(t.runs, machine_pk=machine_pk, config_pk=config_pk, repeats=repeats)
    run_pk = _returned(run, "pk")
    columns: dict[str, ColumnElement[Any]] = {"run_pk": run_pk, "machine_pk": machine_pk}
    columns |= {column.key: func.unnest(array_parameter(column, column.key)) for column in _ARRAYS}
    columns[_CHECKSUM.key] += cast(machine_pk, BigInteger) * 2**32
    return insert(t.results).from_select(list(columns), select(*columns.values()))


def _on_new_machine() -> Insert:
    pk = _returned(_adding(t.machines), "pk")
    machine_pk = _returned(_adding(t.machine_keys, machine_pk=pk), "machine_pk")
    return _adding_run(machine_pk, _new_config_pk(machine_pk), literal({}, JSON))


def _on_new_config() -> Insert:
    machine_pk = bindparam("machine", type_=Integer)
    return _adding_run(machine_pk, _new_config_pk(machine_pk), _no_repeats())


def _on_known_config() -> Insert:
    by_key = (
        select(t.config_keys.c.config_pk)
        .where(t.config_keys.c.machine_pk == t.configs.c.machine_pk)
        .where(t.config_keys.c.key == bindparam("config_key", type_=Text))
        .correlate(t.configs)
        .scalar_subquery()
    )
    # It is null, which its column refuses, if the run's key no longer leads to the configuration.
    config_pk = select(t.configs.c.pk).where(
        t.configs.c.id == bindparam("config_id", type_=Text), t.configs.c.pk == by_key
    )
    machine_pk = bindparam("machine", type_=Integer)
    return _adding_run(machine_pk, config_pk.scalar_subquery(), _no_repeats())


def _no_repeats() -> ColumnElement[Any]:
    """Give null, which `runs.repeats` refuses, if a stored result has one of the checksums."""
    # PostgreSQL takes a minimum from the index even where the table has no statistics yet. For
    # EXISTS it would expect an early match, and scan the whole table.
    is_match = any_(array_parameter(_CHECKSUM, "checksums")) == _CHECKSUM
    a_match = select(func.min(_CHECKSUM)).where(is_match).correlate(None).scalar_subquery()
    return case((a_match.is_(None), literal({}, JSON)))


_ON_NEW_MACHINE = Precompiled(_on_new_machine())
_ON_NEW_CONFIG = Precompiled(_on_new_config())
_ON_KNOWN_CONFIG = Precompiled(_on_known_config())
