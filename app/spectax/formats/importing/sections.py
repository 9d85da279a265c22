"""A tool's runs under headings such as "Before" and "After", read as configurations."""

from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress

from spectax.formats.importing.rename import key_of
from spectax.formats.toolkit.headings import configuration_in
from spectax.formats.toolkit.notices import notice
from spectax.formats.toolkit.reading import Reading
from spectax.model.errors import InputError
from spectax.model.phrases import quoted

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
    if not 1 <= len(set(labels) - {""}) <= _MAX_HEADINGS:
        return whole
    parts: list[Reading] = []
    for label in dict.fromkeys(labels):
        # The other headings' lines stay as empty ones, so that messages name the right line.
        own = (line if each == label else "" for line, each in zip(lines, labels, strict=True))
        with suppress(InputError):
            for reading in read("\n".join(own) + "\n"):
                reading.config |= {"label": label} if label else {}
                parts.append(reading)
    # A tool's own line may read like a heading. Cutting the text there loses the run around it.
    if _count_samples(parts) != _count_samples(whole):
        return whole
    if _share_a_test(labelled := [part for part in parts if part.config]):
        return parts
    # A line that comes with every run is no heading.
    if labelled and _share_a_test(parts) and text.count(label := labelled[0].config["label"]) == 1:
        message = (
            f"runs above and below {quoted(label)} count as repeats. If they are not, put a "
            "heading such as `Before` above the first ones."
        )
        whole[0].warnings.append(notice("pooled-sections", message))
    return whole


def _share_a_test(readings: Iterable[Reading]) -> bool:
    tests = Counter(key for reading in readings for key in {*map(key_of, reading.results)})
    return max(tests.values(), default=0) > 1


def _labels(lines: list[str]) -> list[str]:
    """For each line, the configuration that the last heading above it names."""
    labels, label = [], ""
    known: dict[str, str] = {}
    for line in lines:
        if line and (named := configuration_in(line)):
            label = known.setdefault(named.casefold(), named)
        labels.append(label)
    return labels


def _count_samples(readings: Iterable[Reading]) -> int:
    results = (each for reading in readings for each in reading.results)
    return sum(len(each.samples) for each in results if each.primary)
