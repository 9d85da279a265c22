"""A permalink, as a page and as files."""

from fastapi import APIRouter, Request, Response

from spectax.store.permalinks import drift_of, get_permalink
from spectax.web.pages.downloads import download, with_filters_told
from spectax.web.pages.fleet import across_context
from spectax.web.pages.rendering import render
from spectax.web.pages.sections import comparison_context
from spectax.web.site import public_url, site_of
from spectax.web.snapshots import FrozenComparison, read_snapshot

router = APIRouter()


@router.get("/c/{slug}.{format}")
def permalink_file(request: Request, slug: str, format: str) -> Response:
    permalink = get_permalink(site_of(request).database, slug)
    if format == "json":
        return Response(permalink.snapshot, media_type="application/json")
    snapshot = read_snapshot(permalink.snapshot)
    view, link = snapshot.view, public_url(request, f"/c/{slug}")
    if isinstance(snapshot, FrozenComparison):
        return download(request, with_filters_told(snapshot, view.filters), format, view, link)
    return download(request, snapshot, format, view, link)


@router.get("/c/{slug}")
def permalink_page(request: Request, slug: str) -> Response:
    database = site_of(request).database
    permalink = get_permalink(database, slug)
    snapshot = read_snapshot(permalink.snapshot)
    if isinstance(snapshot, FrozenComparison):
        context = comparison_context(snapshot, snapshot.view)
    else:
        context = across_context(request, snapshot, snapshot.view)
    drift = drift_of(database, permalink)
    return render(
        request, "permalink.html", **context, permalink=permalink, snapshot=snapshot, drift=drift
    )
