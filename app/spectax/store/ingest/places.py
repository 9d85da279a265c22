"""Finds the machine and configuration that a run belongs to, and remembers them."""

from typing import NamedTuple

from sqlalchemy import Connection, bindparam, select, update

from spectax.model.arm import arm_cores
from spectax.model.bundle import Machine
from spectax.model.values import squeeze
from spectax.store.db import tables as t
from spectax.store.db.connection import new_id
from spectax.store.db.precompiled import Precompiled
from spectax.store.ingest.rows import NewRun

_REMEMBERED = 50_000


class Place(NamedTuple):
    machine_pk: int
    machine_id: str
    config_id: str | None
    """None if the machine has no such configuration yet."""


_MACHINE_PK = (
    select(t.machine_keys.c.machine_pk)
    .where(t.machine_keys.c.key == bindparam("machine_key"))
    .scalar_subquery()
)
"""The machine that the parameter `machine_key` leads to."""
_CONFIG_PK = (
    select(t.config_keys.c.config_pk)
    .where(t.config_keys.c.machine_pk == t.machines.c.pk)
    .where(t.config_keys.c.key == bindparam("config_key"))
    .correlate(t.machines)
    .scalar_subquery()
)
_CONFIG_ID = select(t.configs.c.id).where(t.configs.c.pk == _CONFIG_PK).scalar_subquery()
_PLACE = Precompiled(
    select(t.machines.c.pk, t.machines.c.id, _CONFIG_ID.label("config_id")).where(
        t.machines.c.pk == _MACHINE_PK
    )
)

_LOCK = (
    update(t.machines).where(t.machines.c.pk == _MACHINE_PK).values(revision=bindparam("renewed"))
)
_LOCK_MACHINE = Precompiled(_LOCK.returning(t.machines.c.pk))
_LOCK_AND_FIND = Precompiled(
    _LOCK.returning(t.machines.c.pk, t.machines.c.id, _CONFIG_ID.label("config_id"))
)

_remembered: dict[tuple[str, str], Place] = {}


def lock_machine(connection: Connection, machine_key: str) -> None:
    """Lock a machine against other writers and outdate its summary, without awaiting an answer."""
    _LOCK_MACHINE.execute(connection, {"machine_key": machine_key, "renewed": new_id()})


def lock_if_known(connection: Connection, machine_key: str) -> bool:
    """Do what `lock_machine` does, and tell whether there is such a machine."""
    locked = _LOCK_MACHINE.first(connection, {"machine_key": machine_key, "renewed": new_id()})
    return locked is not None


def find_place(connection: Connection, run: NewRun) -> Place | None:
    """Give None if the machine is new."""
    keys = {"machine_key": run.machine_key, "config_key": run.config_key}
    row = _PLACE.first(connection, keys)
    return Place(*row) if row else None


def machine_by_cores(connection: Connection, machine: Machine) -> int | None:
    """Give the `pk` of a machine with this name whose Arm cores were reported in other words."""
    if not (cores := arm_cores(machine.cpu_model)):
        return None
    namesakes = select(t.machine_keys).where(t.machine_keys.c.name == squeeze(machine.name))
    rows = connection.execute(namesakes.order_by(t.machine_keys.c.machine_pk))
    return next((row.machine_pk for row in rows.all() if arm_cores(row.cpu_model) == cores), None)


def lock_likely_place(connection: Connection, run: NewRun) -> Place | None:
    """Lock the run's machine and give what `find_place` gives, from memory where possible.

    The answer may be out of date: after a join, a purge or the freeing of a label, or if the lock's
    last holder added the configuration. The database refuses a run that is added to such a place.
    """
    keys = (run.machine_key, run.config_key)
    if place := _remembered.get(keys):
        lock_machine(connection, run.machine_key)
        return place
    values = {"machine_key": run.machine_key, "config_key": run.config_key, "renewed": new_id()}
    row = _LOCK_AND_FIND.first(connection, values)
    place = Place(*row) if row else None
    if place and place.config_id:
        if len(_remembered) >= _REMEMBERED:
            _remembered.clear()
        _remembered[keys] = place
    return place


def forget_place(run: NewRun) -> None:
    _remembered.pop((run.machine_key, run.config_key), None)
