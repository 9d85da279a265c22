"""Published studies. Each is a row among the permalinks, and rests on all its charts' runs.

So whatever guards, purges, exports or restores a permalink does the same for a study.
"""

from collections.abc import Collection, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from pydantic import BaseModel
from sqlalchemy import ColumnElement, Connection, insert, select, update

from spectax.model.errors import ConflictError, GoneError, NotFoundError
from spectax.store.db import tables as t
from spectax.store.db.among import among
from spectax.store.db.connection import Database, upsert
from spectax.store.events import record
from spectax.store.permalinks import (
    Permalink,
    erase_permalinks,
    link_runs,
    new_slug,
    snapshot_digest,
)
from spectax.store.tokens import Token


class StoredSection(BaseModel):
    """It has either Markdown or the slug of a permalink."""

    text: str | None = None
    slug: str | None = None


class StudyContent(BaseModel):
    """What a study's row keeps as JSON. Every later version must read it."""

    title: str
    sections: list[StoredSection]
    replaces: str | None = None

    @property
    def slugs(self) -> list[str]:
        return [section.slug for section in self.sections if section.slug]


class StoredStudy(NamedTuple):
    slug: str
    content: StudyContent
    public: bool
    created_at: datetime
    first_version: str
    author_token_id: str | None


class PublicCopy(NamedTuple):
    """A redacted snapshot that is stored for one public study, and goes when that is taken down."""

    slug: str
    snapshot: str
    original: Permalink


def publish_study(
    database: Database,
    content: StudyContent,
    author: Token | None,
    *,
    public: bool = False,
    copies: Sequence[PublicCopy] = (),
    earlier: StoredStudy | None = None,
) -> tuple[str, bool]:
    """Store a study, and give its slug and whether it is new. Only an example has no `author`."""
    slug, text = new_slug(), content.model_dump_json(exclude_none=True)
    row = {
        "slug": slug,
        "digest": _study_digest(text, public, copies),
        "snapshot": text,
        "public": public,
        "created_at": datetime.now(UTC),
        "listed": True,
        "title": content.title,
        "first_version": earlier.first_version if earlier else slug,
        "author_token_id": author and author.id,
    }
    with database.write() as connection:
        added = upsert(connection, t.permalinks).on_conflict_do_nothing()
        pk = connection.scalar(added.returning(t.permalinks.c.pk), row)
        if pk is None:
            known = select(t.permalinks.c.slug).where(t.permalinks.c.digest == row["digest"])
            return connection.execute(known).scalar_one(), False
        for copy in copies:
            _add_copy(connection, copy)
        link_runs(connection, pk, _runs_behind(connection, content.slugs))
        _adopt(connection, {*content.slugs, *(copy.original.slug for copy in copies)})
        if author:
            record(connection, author, "publish", slug)
    return slug, True


def _study_digest(text: str, public: bool, copies: Sequence[PublicCopy]) -> str:
    """Copies count by what they hold, as their slugs are new each time a study is sent."""
    for copy in copies:
        text = text.replace(copy.slug, copy.original.slug + snapshot_digest(copy.snapshot, True))
    return snapshot_digest(text, public)


def _add_copy(connection: Connection, copy: PublicCopy) -> None:
    row = {
        "slug": copy.slug,
        "digest": snapshot_digest(copy.snapshot, True) + copy.slug,
        "snapshot": copy.snapshot,
        "public": True,
        # Its numbers are as old as the original's, and later runs are news to its readers too.
        "created_at": copy.original.created_at,
    }
    pk = connection.execute(insert(t.permalinks).returning(t.permalinks.c.pk), row).scalar_one()
    link_runs(connection, pk, _runs_behind(connection, [copy.original.slug]))


def _runs_behind(connection: Connection, slugs: Collection[str]) -> set[str]:
    runs = select(t.runs.c.id).join_from(t.permalinks, t.permalink_runs).join(t.runs)
    return set(connection.scalars(runs.where(among(t.permalinks.c.slug, slugs))))


def _adopt(connection: Connection, slugs: Collection[str]) -> None:
    """Keep a study's charts from being removed as anonymous, and make sure that all still exist."""
    whole = among(t.permalinks.c.slug, slugs) & t.permalinks.c.digest.is_not(None)
    adopted = update(t.permalinks).where(whole).values(anonymous=False)
    if len(connection.scalars(adopted.returning(t.permalinks.c.pk)).all()) != len(slugs):
        raise ConflictError("one of the study's charts was purged or taken down a moment ago")


def get_study(database: Database, slug: str) -> StoredStudy:
    query = select(t.permalinks).where(t.permalinks.c.first_version.is_not(None))
    with database.connect() as connection:
        row = connection.execute(query.where(t.permalinks.c.slug == slug)).first()
    if row is None:
        raise NotFoundError(f"no study has the slug {slug!r}")
    if row.snapshot is None:
        raise GoneError("this study is gone: an admin purged one of its runs, or took it down")
    return StoredStudy(
        slug=slug,
        content=StudyContent.model_validate_json(row.snapshot),
        public=row.public,
        created_at=row.created_at,
        first_version=row.first_version,
        author_token_id=row.author_token_id,
    )


def newer_version(database: Database, study: StoredStudy) -> str | None:
    """The slug of the study's latest version. A public study tells only of public ones."""
    query = select(t.permalinks.c.slug).where(
        t.permalinks.c.first_version == study.first_version, t.permalinks.c.digest.is_not(None)
    )
    if study.public:
        query = query.where(t.permalinks.c.public)
    with database.connect() as connection:
        latest = connection.scalar(query.order_by(t.permalinks.c.pk.desc()).limit(1))
    return None if latest == study.slug else latest


def take_down_study(database: Database, slug: str, token: Token) -> None:
    """Erase one version of a study, with the public copies of charts that were made for it."""
    study = get_study(database, slug)
    its_copies = among(t.permalinks.c.slug, study.content.slugs if study.public else [])
    its_copies &= ~t.permalinks.c.listed
    with database.write() as connection:
        _pass_copies_on(connection, study, its_copies)
        erase_permalinks(connection, (t.permalinks.c.slug == slug) | its_copies)
        record(connection, token, "unpublish", slug)


def _pass_copies_on(connection: Connection, study: StoredStudy, which: ColumnElement[bool]) -> None:
    """Give the study's private versions the charts that they share with it, under new slugs."""
    whole = t.permalinks.c.digest.is_not(None)
    charts = select(*(t.permalinks.c[name] for name in Permalink._fields)).where(which, whole)
    copies = [
        PublicCopy(new_slug(), row.snapshot, Permalink(*row)) for row in connection.execute(charts)
    ]
    others = select(t.permalinks).where(
        whole, t.permalinks.c.first_version == study.first_version, ~t.permalinks.c.public
    )
    needed = set()
    for version in connection.execute(others.with_for_update()).all():
        text = version.snapshot
        for copy in copies:
            if copy.original.slug in text:
                text = text.replace(copy.original.slug, copy.slug)
                needed.add(copy)
        if text != version.snapshot:
            changed = {"snapshot": text, "digest": snapshot_digest(text, version.public)}
            connection.execute(update(t.permalinks).filter_by(pk=version.pk).values(changed))
    for copy in needed:
        _add_copy(connection, copy)
