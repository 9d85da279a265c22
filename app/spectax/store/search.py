"""The condition that finds machines by words."""

from collections.abc import Collection, Mapping

from sqlalchemy import ColumnElement, and_, func, not_, or_, select, true

from spectax.model.cpu import cpu_name
from spectax.model.state.affected import flaws_called
from spectax.store.db import tables as t
from spectax.store.db.among import among
from spectax.store.summaries import StoredSummary

MAX_SEARCH_WORDS = 10


def matches(search: str, unstored: Mapping[str, StoredSummary]) -> ColumnElement[bool]:
    """Test whether a row of `machines` has every word, or the CPU that the words spell.

    Flaws are found through the machines' summaries, so those should be up to date. `unstored` has,
    by machine id, those that take the place of the stored ones.
    """
    words = search.split()[:MAX_SEARCH_WORDS]
    if not words:
        return true()
    # A machine's runs can spell one CPU in many ways, and only the first is kept with its name.
    is_its_cpu = func.lower(t.machines.c.cpu_model) == cpu_name(search).lower()
    return and_(*(_mentions(word, unstored) for word in words)) | is_its_cpu


def _mentions(word: str, unstored: Mapping[str, StoredSummary]) -> ColumnElement[bool]:
    described = t.machines.c.name + " " + t.machines.c.cpu_model
    reported = t.machine_keys.c.name + " " + t.machine_keys.c.cpu_model
    holders = [
        select(t.machine_keys.c.machine_pk).where(reported.icontains(word, autoescape=True)),
        select(t.configs.c.machine_pk).where(
            t.configs.c.search_words.contains(word.lower(), autoescape=True)
        ),
    ]
    found = or_(described.icontains(word, autoescape=True), *map(t.machines.c.pk.in_, holders))
    flaws = flaws_called(word)
    return found | _has_any(flaws, unstored) if flaws else found


def _has_any(flaws: Collection[str], unstored: Mapping[str, StoredSummary]) -> ColumnElement[bool]:
    has_one = (t.summaries.c.flaws.contains(f" {name} ", autoescape=True) for name in flaws)
    stored = select(t.summaries.c.machine_pk).where(or_(*has_one)).correlate(None)
    newer = [
        machine_id
        for machine_id, summary in unstored.items()
        if any(name in flaws for name in summary.columns.flaws.split())
    ]
    is_stored = not_(among(t.machines.c.id, unstored))
    return (is_stored & t.machines.c.pk.in_(stored)) | among(t.machines.c.id, newer)
