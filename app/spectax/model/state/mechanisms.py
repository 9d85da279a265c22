"""Finds a mechanism by its wording, however a tool has mangled that."""

import re
from collections.abc import Iterable

from spectax.model.flaws import FLAWS
from spectax.model.flaws.catalog import COMMON_MECHANISMS
from spectax.model.flaws.record import Mechanism

# lscpu drops colons and wraps inside words. Phoronix drops commas and a few words, and spells "+".
_PUNCTUATION = frozenset(",;:()+/\\_-")
_DROPPED_WORDS = re.compile("cpu|processor|plus|to")


def fold_with_places(text: str) -> tuple[str, list[int]]:
    """What every tool leaves of a wording, with each character's place in the original."""
    places = [i for i, c in enumerate(text) if c not in _PUNCTUATION and not c.isspace()]
    letters = "".join(text[i].lower()[0] for i in places)
    dropped = {i for word in _DROPPED_WORDS.finditer(letters) for i in range(*word.span())}
    kept = [i for i in range(len(letters)) if i not in dropped]
    return "".join(letters[i] for i in kept), [places[i] for i in kept]


def fold(text: str) -> str:
    return fold_with_places(text)[0]


def _by_spelling(mechanisms: Iterable[Mechanism]) -> dict[str, Mechanism]:
    return {fold(text): known for known in mechanisms for text in known.spellings.split(" | ")}


def techniques_of(mechanism: Mechanism) -> tuple[str, ...]:
    return tuple(filter(None, mechanism.runs.split(", ")))


_COMMON = _by_spelling(COMMON_MECHANISMS)
_KNOWN = {name: _COMMON | _by_spelling(record.mechanisms) for name, record in FLAWS.items()}
TECHNIQUES = frozenset(
    name for known in _KNOWN.values() for each in known.values() for name in techniques_of(each)
)
"""The short names of all that can run, such as `PTI`."""


def mechanisms_of(name: str) -> dict[str, Mechanism]:
    """The mechanisms that a vulnerability's file may name, by folded spelling."""
    return _KNOWN.get(name, _COMMON)
