"""What was shared: the list of studies and public charts, and what anonymous sharing stored."""

from collections.abc import Collection
from datetime import datetime
from typing import Literal, NamedTuple

from pydantic import BaseModel, Field
from sqlalchemy import ColumnElement, LargeBinary, cast, func, select

from spectax.store.db import tables as t
from spectax.store.db.among import among
from spectax.store.db.connection import Database
from spectax.store.db.paging import page_of
from spectax.store.events import record
from spectax.store.permalinks import erase_permalinks
from spectax.store.tokens import Token

SharedKind = Literal["study", "chart"]


class ListedRow(NamedTuple):
    kind: SharedKind
    slug: str
    title: str | None
    """None for a chart that was made public before titles were kept."""
    public: bool
    created_at: datetime
    replaced: bool


class AnonymousShares(BaseModel):
    """The permalinks that were made without a token, and that no token has shared or used since."""

    count: int
    bytes: int
    first_at: datetime | None = Field(description="When the oldest of them was made.")
    last_at: datetime | None


def list_shared(
    database: Database, kind: SharedKind | None, limit: int, cursor: str | None
) -> tuple[list[ListedRow], str | None]:
    """Give a page of studies and public charts, newest first, and the next page's cursor."""
    own, later = t.permalinks.c, t.permalinks.alias().c
    replaced = select(later.pk).where(
        later.first_version == own.first_version, later.pk > own.pk, later.digest.is_not(None)
    )
    query = select(
        *(own[name] for name in ("pk", "slug", "title", "public", "created_at", "first_version")),
        replaced.exists().label("replaced"),
    ).where(own.listed, own.digest.is_not(None))
    if kind == "study":
        query = query.where(own.first_version.is_not(None))
    elif kind == "chart":
        query = query.where(own.first_version.is_(None))
    with database.read() as connection:
        rows, following = page_of(connection, query, own.pk, limit, cursor)
    listed = [
        ListedRow(
            kind="study" if row.first_version else "chart",
            slug=row.slug,
            title=row.title,
            public=row.public,
            created_at=row.created_at,
            replaced=row.replaced,
        )
        for row in rows
    ]
    return listed, following


def machines_shown(database: Database, slugs: Collection[str]) -> dict[str, list[str]]:
    """Give the names of the machines whose runs each permalink or study rests on, by slug."""
    query = (
        select(t.permalinks.c.slug, t.machines.c.name)
        .join_from(t.permalinks, t.permalink_runs)
        .join(t.runs)
        .join(t.machines, t.machines.c.pk == t.runs.c.machine_pk)
        .where(among(t.permalinks.c.slug, slugs))
        .distinct()
        .order_by(t.machines.c.name)
    )
    names: dict[str, list[str]] = {slug: [] for slug in slugs}
    with database.read() as connection:
        for slug, name in connection.execute(query):
            names[slug].append(name)
    return names


def anonymous_shares(
    database: Database, since: datetime | None = None, until: datetime | None = None
) -> AnonymousShares:
    own = t.permalinks.c
    if database.embedded:
        size = func.length(cast(own.snapshot, LargeBinary))
    else:
        size = func.octet_length(own.snapshot)
    totals = select(
        func.count().label("count"),
        func.coalesce(func.sum(size), 0).label("bytes"),
        func.min(own.created_at).label("first_at"),
        func.max(own.created_at).label("last_at"),
    )
    with database.read() as connection:
        row = connection.execute(totals.where(_anonymous(since, until))).one()
    return AnonymousShares(**row._mapping)


def remove_anonymous_shares(
    database: Database, token: Token, since: datetime | None, until: datetime | None
) -> int:
    """Erase the anonymous permalinks of a period, and give their count."""
    with database.write() as connection:
        removed = erase_permalinks(connection, _anonymous(since, until))
        record(connection, token, "purge", "anonymous shares", f"{removed:,} removed")
    return removed


def _anonymous(since: datetime | None, until: datetime | None) -> ColumnElement[bool]:
    which = t.permalinks.c.anonymous & t.permalinks.c.digest.is_not(None)
    if since:
        which &= t.permalinks.c.created_at >= since
    if until:
        which &= t.permalinks.c.created_at <= until
    return which
