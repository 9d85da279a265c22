"""Finding what was shared."""

from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, Query, Request
from pydantic import BaseModel, Field

from spectax.store import shared
from spectax.store.db.paging import DEFAULT_LIMIT, Page
from spectax.store.permalinks import get_permalink
from spectax.store.shared import AnonymousShares, ListedRow, SharedKind
from spectax.views.files import title_of
from spectax.views.registry import read_snapshot
from spectax.views.toolkit.arguments import FormQuery, Since, Until
from spectax.web.api.runs import Limit
from spectax.web.http.access import AdminToken, caller
from spectax.web.site import public_url, site_of

router = APIRouter(tags=["sharing"])


class SharedItem(BaseModel):
    kind: SharedKind
    title: str
    url: str
    slug: str
    public: bool
    created_at: datetime
    replaced: bool = Field(description="It is a study that has a newer version.")
    machines: list[str] | None = Field(description="Those that it shows. Only an admin is told.")


class SharingPeriod(FormQuery):
    since: Since | None = Field(None, description="A day or time.")
    until: Until | None = Field(None, description="Inclusive.")


class RemovedShares(BaseModel):
    removed: int


@router.get("/api/v1/shared")
def list_shared(
    request: Request,
    kind: SharedKind | None = None,
    limit: Limit = DEFAULT_LIMIT,
    cursor: str | None = None,
) -> Page[SharedItem]:
    """Studies and public charts, newest first. No other permalink is ever listed."""
    rows, following = shared.list_shared(site_of(request).database, kind, limit, cursor)
    token, machines = caller(request), {}
    if token and token.role == "admin":
        machines = shared.machines_shown(site_of(request).database, [row.slug for row in rows])
    return Page(items=[_item(request, row, machines.get(row.slug)) for row in rows], next=following)


@router.get("/api/v1/anonymous-shares", tags=["admin"])
def count_anonymous_shares(
    request: Request, period: Annotated[SharingPeriod, Query()], _: AdminToken
) -> AnonymousShares:
    """How much was stored by sharing without a token. It gives no slugs."""
    return shared.anonymous_shares(site_of(request).database, period.since, period.until)


@router.delete("/api/v1/anonymous-shares", tags=["admin"])
def remove_anonymous_shares(
    request: Request, period: Annotated[SharingPeriod, Query()], token: AdminToken
) -> RemovedShares:
    """Erase the permalinks that were made without a token. Their links then answer 410."""
    database = site_of(request).database
    removed = shared.remove_anonymous_shares(database, token, period.since, period.until)
    return RemovedShares(removed=removed)


def _item(request: Request, row: ListedRow, machines: list[str] | None) -> SharedItem:
    title = row.title
    if title is None:
        title = title_of(read_snapshot(get_permalink(site_of(request).database, row.slug).snapshot))
    path = f"/s/{row.slug}" if row.kind == "study" else f"/c/{row.slug}"
    return SharedItem(
        **row._asdict() | {"title": title, "url": public_url(request, path)}, machines=machines
    )
