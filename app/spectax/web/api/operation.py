"""For load balancers and monitoring."""

from contextlib import suppress

from fastapi import APIRouter, HTTPException, Request
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST

from spectax.store.db.connection import UnavailableError
from spectax.web.http.metrics import exposition, steps_exposition, writable_exposition
from spectax.web.http.problems import DISK_FULL, RETRY_SECONDS
from spectax.web.site import site_of

router = APIRouter(tags=["operation"])


@router.get("/healthz")
def health(request: Request, writes: bool = True) -> dict[str, str]:
    """200 if the database answers and there is room to write, else 503.

    With `writes=false`, it is enough that the database answers.
    """
    site = site_of(request)
    site.database.check()
    if writes and not site.disk_space.is_writable(site.database):
        raise HTTPException(503, DISK_FULL, {"Retry-After": str(RETRY_SECONDS)})
    return {"status": "ok"}


@router.get("/metrics", response_class=PlainTextResponse)
def metrics(request: Request) -> PlainTextResponse:
    """Prometheus metrics, over all of this server's workers."""
    site, text, is_writable = site_of(request), exposition(), False
    # The counts of requests matter most when the database is down.
    with suppress(UnavailableError):
        is_writable = site.disk_space.is_writable(site.database)
        with site.summaries.fleet(may_lag=True) as fleet:
            outlines = fleet.outlines()
        text += steps_exposition(
            measured=sum(one.steps * times for one, times in outlines if not one.simulated),
            simulated=sum(one.steps * times for one, times in outlines if one.simulated),
        )
    return PlainTextResponse(
        text + writable_exposition(is_writable), media_type=CONTENT_TYPE_LATEST
    )
