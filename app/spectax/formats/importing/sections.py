"""A tool's runs under headings such as "Before" and "After", read as configurations."""

from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress

from spectax.formats.importing.rename import key_of
from spectax.formats.toolkit.headings import configuration_in
from spectax.formats.toolkit.reading import Reading
from spectax.model.errors import InputError

_MAX_HEADING = 100
_MAX_HEADINGS = 50
"""The text is read once more for each heading."""


def under_headings(
    text: str, whole: list[Reading], read: Callable[[str], list[Reading]]
) -> list[Reading]:
    """The readings of each heading, labelled by it, if `whole` took them for repeats."""
    if any(reading.config for reading in whole) or _count_samples(whole) < 2:
        return whole
    lines = text.split("\n")
    labels = _labels(lines)
    if not 2 <= len(set(labels) - {""}) <= _MAX_HEADINGS:
        return whole
    parts: list[Reading] = []
    for label in dict.fromkeys(labels):
        # The other headings' lines stay as empty ones, so that messages name the right line.
        own = (line if each == label else "" for line, each in zip(lines, labels, strict=True))
        with suppress(InputError):
            for reading in read("\n".join(own) + "\n"):
                reading.config |= {"label": label} if label else {}
                parts.append(reading)
    tests = Counter(key for part in parts if part.config for key in {*map(key_of, part.results)})
    # A tool's own line may read like a heading. Cutting the text there loses the run around it.
    is_whole = _count_samples(parts) == _count_samples(whole)
    return parts if is_whole and max(tests.values(), default=0) > 1 else whole


def _labels(lines: list[str]) -> list[str]:
    """For each line, the configuration that the last heading above it names."""
    labels, label = [], ""
    known: dict[str, str] = {}
    for line in lines:
        if 0 < len(line) <= _MAX_HEADING and (named := configuration_in(line)):
            label = known.setdefault(named.casefold(), named)
        labels.append(label)
    return labels


def _count_samples(readings: Iterable[Reading]) -> int:
    results = (each for reading in readings for each in reading.results)
    return sum(len(each.samples) for each in results if each.primary)
