"""Every view as a page and as files, live or behind a permalink."""

from collections.abc import Callable
from urllib.parse import quote

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse

from spectax.model.errors import NotFoundError
from spectax.reports import export
from spectax.reports.documents.base import Document
from spectax.store.permalinks import get_permalink, standing_of
from spectax.views.base import SharedView, View
from spectax.views.file_names import file_stem
from spectax.views.files import frozen_document, frozen_filters, live_document
from spectax.views.registry import VIEWS, read_snapshot
from spectax.web.http.rate_limits import rate_limit
from spectax.web.pages.rendering import render
from spectax.web.site import arguments_of, local_url, public_url, site_of

router = APIRouter()
JSON = "application/json"


def _live_page(view_type: type[View]) -> Callable[[Request], Response]:
    def page(request: Request) -> Response:
        view = view_type(site_of(request), arguments_of(request))
        template, context = f"views/{view.kind}.html", view.page()
        # A page that shows only a part of its result gives the fingerprint itself.
        if isinstance(view, SharedView) and "fingerprint" not in context:
            context["fingerprint"] = view.fingerprint()
        return render(request, template, layout="live.html", filters=view.filters(), **context)

    return page


def _live_file(view_type: type[SharedView]) -> Callable[[Request, str], Response]:
    def file(request: Request, format: str) -> Response:
        view = view_type(site_of(request), arguments_of(request))
        if format == "json":
            return Response(view.result.model_dump_json(by_alias=True), media_type=JSON)
        path = view.path.format_map(request.path_params).lower()
        link = public_url(request, f"{path}?{request.url.query}".rstrip("?"))
        return _download(
            request, live_document(view), format, link, file_stem(view.result, view.kind)
        )

    return file


for _view in VIEWS:
    router.add_api_route(_view.path, _live_page(_view))
    if issubclass(_view, SharedView):
        router.add_api_route(_view.file_path + ".{format}", _live_file(_view))


@router.get("/workloads")
def workloads_page(request: Request) -> Response:
    return RedirectResponse(local_url(request, "/#workloads"))


@router.get("/c/{slug}.{format}")
def permalink_file(request: Request, slug: str, format: str) -> Response:
    database = site_of(request).database
    permalink = get_permalink(database, slug)
    if format == "json":
        return Response(permalink.snapshot, media_type=JSON)
    snapshot = read_snapshot(permalink.snapshot)
    standing = standing_of(database, permalink, snapshot.watched())
    if format == "standing":
        return Response(standing.model_dump_json(), media_type=JSON)
    document = frozen_document(snapshot, standing)
    link, stem = public_url(request, f"/c/{slug}"), file_stem(snapshot, snapshot.view.kind)
    return _download(request, document, format, link, stem)


@router.get("/c/{slug}")
def permalink_page(request: Request, slug: str) -> Response:
    database = site_of(request).database
    permalink = get_permalink(database, slug)
    snapshot = read_snapshot(permalink.snapshot)
    return render(
        request,
        f"views/{snapshot.view.kind}.html",
        layout="permalink.html",
        permalink=permalink,
        snapshot=snapshot,
        standing=standing_of(database, permalink, snapshot.watched()),
        filters=frozen_filters(snapshot),
        **snapshot.page(arguments_of(request)),
    )


def _download(request: Request, document: Document, format: str, link: str, stem: str) -> Response:
    if format not in export.MEDIA_TYPES:
        raise NotFoundError(f"there is no format {format!r}; try {', '.join(export.MEDIA_TYPES)}")
    media_type = export.MEDIA_TYPES[format]
    if media_type.startswith("image/"):
        rate_limit(request, "images")
    return named_file(export.render(document, format, link), media_type, f"{stem}.{format}")


def named_file(content: bytes | str, media_type: str, name: str) -> Response:
    """A file that a browser shows if it can, and saves under `name`."""
    encoded = quote(name)
    parameter = f'filename="{name}"' if encoded == name else f"filename*=UTF-8''{encoded}"
    return Response(content, 200, {"Content-Disposition": f"inline; {parameter}"}, media_type)
