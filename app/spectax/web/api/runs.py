"""Reading, withdrawing and restoring runs."""

from typing import Annotated

from fastapi import APIRouter, Query, Request
from fastapi.responses import JSONResponse, PlainTextResponse

from spectax.model.bundle import Bundle
from spectax.store import runs, withdrawal
from spectax.store.db.paging import DEFAULT_LIMIT, MAX_LIMIT, Page
from spectax.store.outputs import output_text
from spectax.store.runs import Run, RunItem
from spectax.views.toolkit.arguments import Since, Until
from spectax.web.http.access import AnyToken, UploadToken, as_seen_by_caller, caller
from spectax.web.site import site_of

router = APIRouter(tags=["runs"])
Limit = Annotated[int, Query(ge=1, le=MAX_LIMIT)]


@router.get("/api/v1/runs")
def list_runs(
    request: Request,
    machine: str | None = None,
    config: str | None = None,
    since: Annotated[Since | None, Query(description="Measured on a day or later.")] = None,
    until: Annotated[Until | None, Query(description="Inclusive.")] = None,
    limit: Limit = DEFAULT_LIMIT,
    cursor: str | None = None,
) -> Page[RunItem]:
    """Newest first, with those that were withdrawn."""
    return runs.list_runs(
        site_of(request).database, machine, config, limit, cursor, since=since, until=until
    )


@router.get("/api/v1/runs/{run_id}")
def get_run(request: Request, run_id: str) -> Run:
    return as_seen_by_caller(request, runs.get_run(site_of(request).database, run_id))


@router.get("/api/v1/runs/{run_id}/bundle", response_model=Bundle)
def get_bundle(request: Request, run_id: str) -> JSONResponse:
    """The run as it was reported, ready to upload again. It holds `raw` only for a token."""
    with_raw = caller(request) is not None
    return JSONResponse(runs.get_bundle(site_of(request).database, run_id, with_raw))


@router.get("/api/v1/runs/{run_id}/raw", response_class=PlainTextResponse)
def get_raw_output(request: Request, run_id: str, _: AnyToken, name: str | None = None) -> str:
    """The tools' output as plain text: the file `name` of the run's `raw_files`, or all."""
    return output_text(site_of(request).database, run_id, name)


@router.delete("/api/v1/runs/{run_id}")
def withdraw_run(request: Request, run_id: str, token: UploadToken) -> Run:
    """Leave a run out of comparisons. An upload token withdraws only its own."""
    withdrawal.set_withdrawn(site_of(request).database, run_id, True, token)
    return get_run(request, run_id)


@router.post("/api/v1/runs/{run_id}/restore")
def restore_run(request: Request, run_id: str, token: UploadToken) -> Run:
    withdrawal.set_withdrawn(site_of(request).database, run_id, False, token)
    return get_run(request, run_id)
