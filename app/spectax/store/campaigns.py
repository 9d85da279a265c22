"""Campaigns. Each is known by its host's last report, by its runs, or by both."""

import json
from collections.abc import Collection
from datetime import UTC, datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection, Integer, case, cast, delete, exists, func, select, union

from spectax.model.bundle import Machine
from spectax.model.campaign import CampaignReport
from spectax.model.errors import ForbiddenError, NotFoundError
from spectax.model.identity import machine_key
from spectax.store.db import tables as t
from spectax.store.db.among import among
from spectax.store.db.connection import AnyRow, Database, upsert
from spectax.store.events import record
from spectax.store.tokens import Token


class StoredCampaign(NamedTuple):
    id: str
    machine_id: str | None
    """None until the machine has a run."""
    machine_name: str
    host: str | None
    """The one that its runs name, unless they name none or several."""
    report: CampaignReport | None
    reported_at: datetime | None
    last_measured_at: datetime | None
    simulated: bool


def save_report(
    database: Database, campaign_id: str, report: CampaignReport, token: Token | None
) -> None:
    """Keep a report in place of the one before. An example's report has no token."""
    with database.write() as connection:
        row = campaign_row(campaign_id, report, datetime.now(UTC), token.id if token else None)
        if token and token.role != "admin":
            _check_owner(connection, campaign_id, token)
        elif _campaigns(connection, [campaign_id]):
            # An admin may correct a campaign's report, and the campaign stays its host's.
            del row["token_id"]
        added = upsert(connection, t.campaigns).values(row)
        connection.execute(added.on_conflict_do_update(index_elements=["id"], set_=row))


def check_may_add_runs(database: Database, campaign_id: str, token: Token) -> None:
    if token.role != "admin":
        with database.connect() as connection:
            _check_owner(connection, campaign_id, token)


def campaign_row(
    campaign_id: str, report: CampaignReport, reported_at: datetime, token_id: str | None
) -> dict[str, Any]:
    return {
        "id": campaign_id,
        "machine_key": machine_key(Machine(name=report.machine, cpu_model=report.cpu_model)),
        "under_way": report.under_way,
        "report": report.model_dump(mode="json"),
        "reported_at": reported_at,
        "token_id": token_id,
    }


def delete_report(database: Database, campaign_id: str, token: Token) -> None:
    with database.write() as connection:
        deleted = delete(t.campaigns).filter_by(id=campaign_id).returning(t.campaigns.c.id)
        if connection.scalar(deleted) is None:
            raise NotFoundError(f"no campaign with the id {campaign_id!r} has a report")
        record(connection, token, "purge", campaign_id, "the campaign's report")


def drop_reports_without_runs(connection: Connection, campaign_ids: Collection[str]) -> None:
    has_runs = exists().where(t.runs.c.campaign_id == t.campaigns.c.id)
    connection.execute(delete(t.campaigns).where(among(t.campaigns.c.id, campaign_ids), ~has_runs))


def get_campaign(database: Database, campaign_id: str) -> StoredCampaign:
    with database.read() as connection:
        for found in _campaigns(connection, [campaign_id]):
            return found
    raise NotFoundError(f"no campaign has the id {campaign_id!r}")


def reported_labels(database: Database, campaign_id: str) -> dict[str, str]:
    """Give the label that each of a campaign's runs came with, which no renaming changes."""
    query = select(t.runs.c.id, t.runs.c.settings).where(t.runs.c.campaign_id == campaign_id)
    with database.read() as connection:
        rows = connection.execute(query).all()
    return {row.id: json.loads(row.settings).get("label") or "" for row in rows}


def campaigns_under_way(database: Database) -> list[StoredCampaign]:
    with database.read() as connection:
        ids = connection.scalars(select(t.campaigns.c.id).where(t.campaigns.c.under_way)).all()
        return _campaigns(connection, ids)


def list_campaigns(database: Database, machine_id: str | None = None) -> list[StoredCampaign]:
    """Give the campaigns of one machine or of all, the one last heard of first."""
    reported = select(t.campaigns.c.id)
    measured = select(t.runs.c.campaign_id).where(t.runs.c.campaign_id.is_not(None))
    if machine_id:
        pk = select(t.machines.c.pk).filter_by(id=machine_id).scalar_subquery()
        keys = select(t.machine_keys.c.key).where(t.machine_keys.c.machine_pk == pk)
        reported = reported.where(t.campaigns.c.machine_key.in_(keys))
        measured = measured.where(t.runs.c.machine_pk == pk)
    with database.read() as connection:
        return _campaigns(connection, connection.scalars(union(reported, measured)).all())


def _check_owner(connection: Connection, campaign_id: str, token: Token) -> None:
    """A campaign belongs to the token that sent its report or its runs, until that is revoked."""
    senders = union(
        select(t.campaigns.c.token_id).filter_by(id=campaign_id),
        select(t.runs.c.token_id).filter_by(campaign_id=campaign_id),
    )
    in_force = select(t.tokens.c.id).where(
        t.tokens.c.id.in_(senders), t.tokens.c.revoked_at.is_(None)
    )
    owners = connection.scalars(in_force).all()
    if owners and token.id not in owners:
        raise ForbiddenError(
            f"the campaign {campaign_id!r} is another token's; "
            "revoke that token to take it over, or choose another id"
        )


def _campaigns(connection: Connection, ids: Collection[str]) -> list[StoredCampaign]:
    if not ids:
        return []
    machine = t.machines.c.id.label("machine_id"), t.machines.c.name
    reports = (
        select(t.campaigns, *machine)
        .outerjoin(t.machine_keys, t.machine_keys.c.key == t.campaigns.c.machine_key)
        .outerjoin(t.machines, t.machines.c.pk == t.machine_keys.c.machine_pk)
        .where(among(t.campaigns.c.id, ids))
    )
    host = t.runs.c.header["machine", "host"].as_string()
    runs = (
        select(
            t.runs.c.campaign_id,
            *machine,
            func.max(t.runs.c.measured_at).label("measured_at"),
            func.max(cast(t.runs.c.simulated, Integer)).label("simulated"),
            case((func.min(host) == func.max(host), func.min(host))).label("host"),
        )
        .join_from(t.runs, t.machines, t.machines.c.pk == t.runs.c.machine_pk)
        .where(among(t.runs.c.campaign_id, ids))
        .group_by(t.runs.c.campaign_id, *machine)
        # Should several machines use one id, it stays with the first, whose row comes last.
        .order_by(func.min(t.runs.c.pk).desc())
    )
    reported = {row.id: row for row in connection.execute(reports)}
    measured = {row.campaign_id: row for row in connection.execute(runs)}
    found = [
        _campaign(campaign_id, reported.get(campaign_id), measured.get(campaign_id))
        for campaign_id in sorted(reported | measured)
    ]
    return sorted(found, key=_last_heard_of, reverse=True)


def _campaign(campaign_id: str, reported: AnyRow | None, measured: AnyRow | None) -> StoredCampaign:
    known_by = measured or reported
    assert known_by is not None
    return StoredCampaign(
        id=campaign_id,
        machine_id=known_by.machine_id,
        machine_name=known_by.name or known_by.report["machine"],
        host=measured.host if measured else None,
        report=CampaignReport.model_validate(reported.report) if reported else None,
        reported_at=reported.reported_at if reported else None,
        last_measured_at=measured.measured_at if measured else None,
        simulated=bool(measured and measured.simulated),
    )


def _last_heard_of(campaign: StoredCampaign) -> datetime:
    return max(filter(None, [campaign.reported_at, campaign.last_measured_at]))
