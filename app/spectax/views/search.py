"""Finding machines by words of their names, CPU, kernels, labels, mitigations or flaws."""

from collections.abc import Iterable
from typing import Annotated

from pydantic import Field

from spectax.model.state.affected import flaw_title, flaws_called
from spectax.store.db.paging import Page
from spectax.store.machines import MachineItem, list_machines
from spectax.store.search import search_terms
from spectax.views.base import Source

WORDS = "Words of a name, CPU, kernel, mitigation or flaw, or a CVE."
Words = Annotated[str, Field(max_length=500, description=WORDS)]


class Hit(MachineItem):
    kernels: list[str] = Field(description="Those of its kernels that match a word.")
    mitigations: list[str] = Field(description="Those of its mitigations that match a word.")
    flaws: list[str] = Field(description="The titles of those of its flaws that match a word.")


def search(source: Source, words: str, limit: int, cursor: str | None) -> Page[Hit]:
    found = find_machines(source, None, words, limit, cursor)
    with source.database.read() as connection:
        terms = search_terms(connection, [machine.id for machine in found.items])
    hits = [
        Hit(
            **dict(machine),
            kernels=matching(terms[machine.id].kernels, words),
            mitigations=matching(terms[machine.id].mitigations, words),
            flaws=matching_flaws(terms[machine.id].flaws, words),
        )
        for machine in found.items
    ]
    return Page(items=hits, next=found.next)


def find_machines(
    source: Source, name: str | None, words: str, limit: int, cursor: str | None
) -> Page[MachineItem]:
    return list_machines(source.database, name, words, limit, cursor, source.summaries.version)


def matching(names: Iterable[str], words: str) -> list[str]:
    return [name for name in names if any(word in name.lower() for word in words.lower().split())]


def matching_flaws(names: Iterable[str], words: str) -> list[str]:
    """Give the titles of the flaws that fit the most words, as "data" alone fits several."""
    called = [flaws_called(word) for word in words.split()]
    fits = {name: sum(name in flaws for flaws in called) for name in names}
    best = max(fits.values(), default=0)
    return [flaw_title(name) for name, count in fits.items() if count and count == best]
