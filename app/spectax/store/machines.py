"""Reading machines: lists, search and details."""

from collections import defaultdict
from datetime import datetime
from typing import Any

from pydantic import BaseModel, Field
from sqlalchemy import Integer, case, cast, distinct, func, select

from spectax.model.bundle import Config
from spectax.model.cpu import cpu_vendor
from spectax.model.records import ConfigRecord, hardware_facts
from spectax.model.state import Evidence, Exposure, State, exposure, state_of
from spectax.model.state.exposed import EVIDENCE
from spectax.model.values import Value, squeeze
from spectax.store.configs import config_records
from spectax.store.db import tables as t
from spectax.store.db.among import among
from spectax.store.db.connection import AnyRow, Database
from spectax.store.db.paging import DEFAULT_LIMIT, Page, page_of
from spectax.store.records import resolve_machine
from spectax.store.search import matches


class MachineItem(BaseModel):
    id: str
    name: str
    cpu_model: str
    vendor: str
    config_count: int
    run_count: int = Field(description="Withdrawn runs are not counted.")
    measured_at: datetime | None
    simulated: bool
    example: bool


class ConfigItem(BaseModel):
    id: str
    label: str
    position: int
    kernel: str
    pinned: bool
    boots: int = Field(description="Runs with no `boot_id` share one.")
    runs: int
    samples: int
    measured_at: datetime | None
    simulated: bool
    settings: Config
    flags_stated: bool = Field(description="Its flags are an admin's word, and were not reported.")
    former_labels: list[str | None] = Field(description="Uploads under these still reach it.")
    facts: dict[str, str] = Field(description="The canonical state that is compared.")
    evidence: Evidence = Field(description=EVIDENCE)
    exposure: list[Exposure] = Field(description="What it leaves open, or may leave open.")

    def state(self) -> State:
        return state_of(self.settings)


class MachineDetail(MachineItem):
    former_names: list[str]
    hardware: dict[str, Value]
    pinned_baseline: str | None
    configs: list[ConfigItem]


_COUNTED = t.runs.c.withdrawn_at.is_(None)
_TOTALS = (
    func.count(case((_COUNTED, 1))).label("runs"),
    func.max(case((_COUNTED, t.runs.c.measured_at))).label("measured_at"),
    func.max(cast(t.runs.c.simulated, Integer)).label("simulated"),
    func.max(cast(t.runs.c.example, Integer)).label("example"),
)
_BY_MACHINE = select(
    t.runs.c.machine_pk, func.count(distinct(t.runs.c.config_pk)).label("config_count"), *_TOTALS
).group_by(t.runs.c.machine_pk)
_BY_CONFIG = select(
    t.runs.c.config_pk,
    func.count(distinct(case((_COUNTED, func.coalesce(t.runs.c.boot_id, ""))))).label("boots"),
    func.sum(case((_COUNTED, t.runs.c.sample_count), else_=0)).label("samples"),
    *_TOTALS,
).group_by(t.runs.c.config_pk)


def list_machines(
    database: Database,
    name: str | None = None,
    search: str | None = None,
    limit: int = DEFAULT_LIMIT,
    cursor: str | None = None,
    summary_version: str = "",
) -> Page[MachineItem]:
    """List machines, newest first.

    `name` is a whole name, today's or a former one. Each word of `search` must be found.
    `summary_version` is as for `matches`.
    """
    query = select(t.machines)
    if name:
        named = select(t.machine_keys.c.machine_pk).where(t.machine_keys.c.name == squeeze(name))
        query = query.where(t.machines.c.pk.in_(named))
    with database.read() as connection:
        query = query.where(matches(connection, search or "", summary_version))
        rows, following = page_of(connection, query, t.machines.c.pk, limit, cursor)
        listed = among(t.runs.c.machine_pk, [row.pk for row in rows])
        totals = {row.machine_pk: row for row in connection.execute(_BY_MACHINE.where(listed))}
    return Page(items=[MachineItem(**_item(row, totals[row.pk])) for row in rows], next=following)


def get_machine(database: Database, machine_id: str) -> MachineDetail:
    with database.read() as connection:
        row = resolve_machine(connection, machine_id)
        its_runs = t.runs.c.machine_pk == row.pk
        total = connection.execute(_BY_MACHINE.where(its_runs)).one()
        totals = {
            found.config_pk: found for found in connection.execute(_BY_CONFIG.where(its_runs))
        }
        configs = connection.execute(
            select(t.configs).where(t.configs.c.machine_pk == row.pk).order_by(t.configs.c.pk)
        ).all()
        names = select(t.machine_keys.c.name).where(t.machine_keys.c.machine_pk == row.pk)
        former_names = sorted(set(connection.scalars(names)) - {row.name})
        labels = defaultdict(set)
        for key in connection.execute(select(t.config_keys).filter_by(machine_pk=row.pk)):
            labels[key.config_pk].add(squeeze(key.label or ""))
        latest = select(t.runs.c.header).where(its_runs).order_by(t.runs.c.pk.desc()).limit(1)
        hardware = connection.execute(latest).scalar_one()["machine"].get("hardware", {})
    return MachineDetail(
        **_item(row, total),
        former_names=former_names,
        hardware=hardware_facts(hardware),
        pinned_baseline=next((config.id for config in configs if config.pinned), None),
        configs=[
            _config(
                config, record, totals[config.pk], cpu_model=row.cpu_model, labels=labels[config.pk]
            )
            for config, record in zip(configs, config_records(configs), strict=True)
        ],
    )


def _item(row: AnyRow, total: AnyRow) -> dict[str, Any]:
    return {
        **row._asdict(),
        **total._asdict(),
        "vendor": cpu_vendor(row.cpu_model),
        "run_count": total.runs,
    }


def _config(
    row: AnyRow, record: ConfigRecord, total: AnyRow, *, cpu_model: str, labels: set[str]
) -> ConfigItem:
    return ConfigItem(
        **total._asdict(),
        id=record.id,
        label=record.label,
        position=record.position,
        kernel=record.state.kernel,
        pinned=row.pinned,
        settings=Config.model_validate_json(row.settings),
        flags_stated=row.flags_stated,
        former_labels=[label or None for label in sorted(labels - {record.state.label or ""})],
        facts=dict(record.state.facts),
        evidence=record.state.evidence,
        exposure=exposure(record.state, cpu_model),
    )
