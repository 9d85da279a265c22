"""What only an admin may do. Each change is recorded."""

from fastapi import APIRouter, Request
from pydantic import BaseModel, Field

from spectax.analysis.comparison.recent import of_configs
from spectax.formats.host.description import read_flags
from spectax.formats.importing.flags import flag_doubts
from spectax.model.bundle import Name, Notice, Part, Text
from spectax.model.errors import InputError
from spectax.store import curation, events, permalinks, pooling, purge
from spectax.store.db.paging import DEFAULT_LIMIT, Page
from spectax.store.events import Event
from spectax.store.machines import MachineDetail, get_machine
from spectax.store.records import load_results, load_runs
from spectax.web.api.runs import Limit
from spectax.web.http.access import AdminToken
from spectax.web.imports.joining import join_doubts
from spectax.web.site import site_of

router = APIRouter(tags=["admin"])


class MachineName(Part):
    name: Name


class Baseline(Part):
    config: Name = Field(description="The id of one of the machine's configurations.")


class Label(Part):
    label: Name | None = Field(description="Null names it by what sets it apart.")


class Join(Part):
    into: Name = Field(description="The configuration that stays, with its label.")


class Merge(Part):
    into: Name = Field(description="The machine that stays, with its name and CPU.")


class Flags(Part):
    flags: Text | None = Field(description="As in `pti=on,pcid=off`. Null takes them back.")


class JoinDoubts(BaseModel):
    warnings: list[Notice]


@router.patch("/api/v1/machines/{machine_id}")
def rename_machine(
    request: Request, machine_id: str, body: MachineName, token: AdminToken
) -> MachineDetail:
    """Uploads under the old name still reach it."""
    site = site_of(request)
    site.settings.enforce("max_name_length", len(body.name), "name", "characters")
    curation.rename_machine(site.database, machine_id, body.name, token)
    return get_machine(site.database, machine_id)


@router.post("/api/v1/machines/{machine_id}/merge")
def merge_machines(
    request: Request, machine_id: str, body: Merge, token: AdminToken
) -> MachineDetail:
    """Make one machine of two. Both ids and both names keep working."""
    database = site_of(request).database
    return get_machine(database, pooling.merge_machines(database, machine_id, body.into, token))


@router.put("/api/v1/machines/{machine_id}/baseline")
def pin_baseline(
    request: Request, machine_id: str, body: Baseline, token: AdminToken
) -> MachineDetail:
    database = site_of(request).database
    curation.pin_baseline(database, machine_id, body.config, token)
    return get_machine(database, machine_id)


@router.delete("/api/v1/machines/{machine_id}/baseline")
def unpin_baseline(request: Request, machine_id: str, token: AdminToken) -> MachineDetail:
    database = site_of(request).database
    curation.pin_baseline(database, machine_id, None, token)
    return get_machine(database, machine_id)


@router.patch("/api/v1/configs/{config_id}")
def rename_config(
    request: Request, config_id: str, body: Label, token: AdminToken
) -> MachineDetail:
    """Uploads with the old label still reach it."""
    site = site_of(request)
    site.settings.enforce("max_name_length", len(body.label or ""), "label", "characters")
    machine_id = curation.rename_config(site.database, config_id, body.label, token)
    return get_machine(site.database, machine_id)


@router.post("/api/v1/configs/{config_id}/free-label")
def free_label(request: Request, config_id: str, body: Label, token: AdminToken) -> MachineDetail:
    """Stop uploads under one of its former labels from reaching it."""
    database = site_of(request).database
    return get_machine(database, curation.free_label(database, config_id, body.label, token))


@router.put("/api/v1/configs/{config_id}/flags")
def state_flags(request: Request, config_id: str, body: Flags, token: AdminToken) -> MachineDetail:
    """Say what the flags of a configuration were. Its runs stay as they were reported."""
    site = site_of(request)
    flags = read_flags(body.flags or "")
    site.settings.enforce("max_entries", len(flags), "flags", "entries")
    for doubt in flag_doubts(flags):
        raise InputError("flags", doubt.message)
    return get_machine(site.database, curation.state_flags(site.database, config_id, flags, token))


@router.get("/api/v1/configs/{config_id}/join")
def doubt_join(request: Request, config_id: str, into: str, _: AdminToken) -> JoinDoubts:
    """Say whether the numbers of two configurations speak against joining them."""
    with site_of(request).database.read() as connection:
        machine, ids = load_runs(connection, config_ids=[config_id, into])
        machine = of_configs(machine, ids.values())
        load_results(connection, machine.runs)
    return JoinDoubts(warnings=join_doubts(machine, ids[config_id], ids[into]))


@router.post("/api/v1/configs/{config_id}/join")
def join_configs(request: Request, config_id: str, body: Join, token: AdminToken) -> MachineDetail:
    """Pool two configurations that differ only in label. Both ids and both labels keep working."""
    database = site_of(request).database
    return get_machine(database, pooling.join_configs(database, config_id, body.into, token))


@router.post("/api/v1/runs/{run_id}/purge", status_code=204)
def purge_run(request: Request, run_id: str, token: AdminToken) -> None:
    """Delete a run for good, with its raw output and every permalink that shows it."""
    purge.purge_run(site_of(request).database, run_id, token)


@router.delete("/api/v1/permalinks/{slug}", status_code=204)
def unpublish_chart(request: Request, slug: str, token: AdminToken) -> None:
    """Take down a permalink or a public chart. Its link then answers 410."""
    permalinks.unpublish(site_of(request).database, slug, token)


@router.get("/api/v1/events")
def list_events(
    request: Request, _: AdminToken, limit: Limit = DEFAULT_LIMIT, cursor: str | None = None
) -> Page[Event]:
    """Who changed or published what, newest first."""
    return events.list_events(site_of(request).database, limit, cursor)
