"""The vulnerability files' texts, as grep, lscpu or Phoronix shows them."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from spectax.formats.host.fields import Field
from spectax.formats.host.security_note import read_security_note
from spectax.model.errors import InputError
from spectax.model.flaws import FLAWS, file_name
from spectax.model.limits import DEFAULT_LIMITS
from spectax.model.state.wording import UNKNOWN, read_wording

_KNOWN = re.compile(
    rf"(?<![a-z0-9_])(?:{'|'.join(name.replace('_', '[ _]') for name in FLAWS)})(?![a-z0-9_])",
    re.IGNORECASE,
)
_VERDICT = re.compile(r"(?:KVM: )?(?:Not affected|Mitigation|Vulnerable|Unknown[: ])")
_FILE = re.compile(r"(?:\./)?([a-z][a-z0-9_]*)")
_NOTE = re.compile(r" \+ [a-z][a-z0-9_]*: |^KPTI\b|^__user pointer sanitization \+ ")


def read_vulnerabilities(fields: Sequence[Field]) -> dict[str, str]:
    texts: dict[str, str] = {}
    for found, name, text in _entries(fields):
        place, found.is_read = f"line {found.line}", True
        DEFAULT_LIMITS.enforce("max_text_length", len(text), place, "characters")
        earlier = texts.setdefault(name, text)
        DEFAULT_LIMITS.enforce("max_entries", len(texts), place, "vulnerabilities")
        if read_wording(name, earlier).identity != read_wording(name, text).identity:
            raise InputError(
                place,
                f"{name} is {text[:200]!r} here and {earlier[:200]!r} above; "
                "give the description of one boot only",
            )
    return texts


def has_vulnerabilities(fields: Sequence[Field]) -> bool:
    """Whether a known file stands there with a kernel's verdict, which no other text has."""
    entries = islice(_entries(fields), DEFAULT_LIMITS.max_entries)
    return any(
        name in FLAWS and read_wording(name, text[:1000]).status != UNKNOWN
        for _, name, text in entries
    )


def _entries(fields: Sequence[Field]) -> Iterator[tuple[Field, str, str]]:
    # lscpu translates the words around a name, but never the name. The vulnerabilities that are
    # known show how it labels them here, and so give away those that are not.
    frames = {("vulnerability ", "")}
    headings = set()
    for found in fields:
        if _VERDICT.match(found.value) and (known := _KNOWN.search(found.label)):
            if len(frames) < 10:
                frames.add((found.label[: known.start()].lower(), found.label[known.end() :]))
            headings.add(found.heading)
    frames.discard(("", ""))
    for found in fields:
        if note := _note(found):
            yield from ((found, *entry) for entry in read_security_note(note).items())
        elif found.value and (name := _name(found, frames, headings - {0})):
            yield found, file_name(name), found.value


def _note(found: Field) -> str:
    label = found.label.lower().lstrip("- ")
    if label in ("security", "security notes", "security details"):
        return found.value
    whole = f"{found.label}: {found.value}" if found.label else found.value
    return whole if _NOTE.search(whole) else ""


def _name(found: Field, frames: set[tuple[str, str]], headings: set[int]) -> str:
    label = found.label.lower()
    if "vulnerabilities/" in label:
        return label.rpartition("/")[2]
    for before, after in sorted(frames, reverse=True):
        if label.startswith(before) and label.endswith(after.lower()):
            return label[len(before) : len(label) - len(after)]
    is_new_file = _FILE.fullmatch(found.label) and _VERDICT.match(found.value)
    if found.heading in headings or _KNOWN.fullmatch(label) or is_new_file:
        return label.removeprefix("./")
    return ""
