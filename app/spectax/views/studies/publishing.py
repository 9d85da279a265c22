"""A study as its author sends it: checked, redacted if it is to be public, and published."""

import re
from collections.abc import Collection
from typing import NamedTuple, Self

from pydantic import BaseModel, Field, StrictBool, model_validator

from spectax.model.bundle import Name, Part, Text
from spectax.model.errors import ForbiddenError, GoneError, InputError, NotFoundError
from spectax.model.phrases import plain
from spectax.store.db.connection import Database
from spectax.store.machine_names import machine_names
from spectax.store.permalinks import SLUG_BYTES, Permalink, get_permalink, is_public, new_slug
from spectax.store.studies import (
    PublicCopy,
    StoredSection,
    StoredStudy,
    StudyContent,
    get_study,
    publish_study,
)
from spectax.store.tokens import Token
from spectax.views.base import Source
from spectax.views.old_snapshots import can_be_masked
from spectax.views.redaction import anonymised
from spectax.views.registry import read_snapshot

_SLUG = rf"[0-9a-f]{{{2 * SLUG_BYTES}}}"
_ANY_SLUG = re.compile(rf"(?<![0-9a-f]){_SLUG}(?![0-9a-f])")


class StudySection(Part):
    """It has either `text` or `permalink`."""

    text: Text | None = Field(None, description="Markdown.")
    permalink: Name | None = Field(None, description="The link of any permalink on this server.")

    @model_validator(mode="after")
    def _one_of_them(self) -> Self:
        if (self.text is None) == (self.permalink is None):
            raise ValueError("should have either `text` or `permalink`")
        return self


class Manuscript(Part):
    title: Name
    sections: list[StudySection] = Field(min_length=1)
    public: StrictBool = Field(
        False,
        description="Leave out the machines' names, from the charts and from the text, and open "
        "the study to everyone even on a private server.",
    )
    replaces: Name | None = Field(
        None, description="The link of an earlier version, which will then link to this one."
    )


class CheckedStudy(NamedTuple):
    content: StudyContent
    permalinks: dict[str, Permalink]
    """Those of its sections, by slug."""
    copies: list[PublicCopy]


class _Wording(BaseModel):
    title: str
    texts: list[str]


def publish(source: Source, manuscript: Manuscript, author: Token | None) -> tuple[str, bool]:
    """Give the study's slug, and whether it is new."""
    content, _, copies = checked(source, manuscript)
    earlier = None
    if manuscript.replaces:
        earlier = _earlier_version(source.database, manuscript.replaces, author)
        content.replaces = earlier.slug
    return publish_study(
        source.database, content, author, public=manuscript.public, copies=copies, earlier=earlier
    )


def checked(source: Source, manuscript: Manuscript) -> CheckedStudy:
    """The study as it would be published. Nothing is stored."""
    limits, title = source.settings, plain(manuscript.title)
    characters = sum(len(section.text or "") for section in manuscript.sections)
    limits.enforce("max_name_length", len(title), "title", "characters")
    limits.enforce("max_study_sections", len(manuscript.sections), "sections", "sections")
    limits.enforce("max_study_characters", characters, "sections", "characters of text")
    sections, permalinks, size = [], {}, 0
    for index, section in enumerate(manuscript.sections):
        if section.permalink is None:
            sections.append(StoredSection(text=section.text))
            continue
        place = f"sections[{index}].permalink"
        try:
            permalink = get_permalink(source.database, _slug_in(section.permalink, "c", place))
        except (NotFoundError, GoneError) as error:
            raise InputError(place, str(error)) from None
        size += len(permalink.snapshot.encode())
        limits.enforce("max_study_chart_bytes", size, place, "bytes of charts up to here")
        permalinks[permalink.slug] = permalink
        sections.append(StoredSection(slug=permalink.slug))
    study = CheckedStudy(StudyContent(title=title, sections=sections), permalinks, [])
    return _for_the_public(source.database, study) if manuscript.public else study


def may_replace(study: StoredStudy, token: Token) -> bool:
    return token.role == "admin" or token.id == study.author_token_id


def _slug_in(link: str, folder: str, place: str) -> str:
    """Only the slug counts, as a server can go by several addresses. Nothing is fetched."""
    match = re.fullmatch(rf"(?:[^?#]*/{folder}/)?({_SLUG})(?:\.\w+)?/?(?:[?#].*)?", link.lower())
    if match is None:
        how = "; Share gives one for a live view" if folder == "c" else ""
        raise InputError(place, f"should be a link that ends in /{folder}/ and a slug{how}")
    return match[1]


def _earlier_version(database: Database, link: str, author: Token | None) -> StoredStudy:
    try:
        earlier = get_study(database, _slug_in(link, "s", "replaces"))
    except (NotFoundError, GoneError) as error:
        raise InputError("replaces", str(error)) from None
    if author and not may_replace(earlier, author):
        raise ForbiddenError(
            "only the token that published a study, or an admin, may replace it; "
            "without `replaces` this is a study of its own"
        )
    return earlier


def _for_the_public(database: Database, study: CheckedStudy) -> CheckedStudy:
    """The study with a public copy of each chart, and its words masked as a chart's are."""
    names, content = machine_names(database), study.content
    copies = {}
    for index, section in enumerate(content.sections):
        if section.slug and section.slug not in copies:
            original = study.permalinks[section.slug]
            snapshot = _redacted(original, names, f"sections[{index}].permalink")
            copies[section.slug] = PublicCopy(new_slug(), snapshot, original)

    def without_private_slugs(text: str) -> str:
        return _ANY_SLUG.sub(
            lambda slug: slug[0] if is_public(database, slug[0]) else "hidden", text
        )

    wording = _Wording(
        title=without_private_slugs(content.title),
        texts=[without_private_slugs(section.text or "") for section in content.sections],
    )
    masked = anonymised(wording, names, several_machines=False).snapshot
    sections = [
        StoredSection(slug=copies[section.slug].slug) if section.slug else StoredSection(text=text)
        for section, text in zip(content.sections, masked.texts, strict=True)
    ]
    permalinks = {
        copy.slug: Permalink(copy.slug, copy.snapshot, True, copy.original.created_at)
        for copy in copies.values()
    }
    public = StudyContent(title=masked.title, sections=sections)
    return CheckedStudy(public, permalinks, [*copies.values()])


def _redacted(permalink: Permalink, names: Collection[str], place: str) -> str:
    if permalink.public:
        return permalink.snapshot
    if not can_be_masked(permalink.snapshot):
        raise InputError(
            place,
            "is too old for its machine's name to be masked; share its live view again and use "
            "that link, or publish the study without making it public",
        )
    public = read_snapshot(permalink.snapshot).redacted(names)
    return public.snapshot.model_dump_json(by_alias=True)
