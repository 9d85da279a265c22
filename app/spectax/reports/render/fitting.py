"""Text of any length in the width that a chart has for it. Widths are in pixels."""

import re
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache

from font_roboto import font_files
from fontTools.ttLib import TTFont

from spectax.model.phrases import plain, told_apart

SLACK = 1.05
"""For bold text, and for a reader of a file who has Arial in place of Roboto."""
LONGEST_WORD = 120
"""A longer word, such as a hash, is broken rather than given room."""

# A line may end after a space or a separator.
_PIECES = re.compile(r"[^ ,/+_=-]*[ ,/+_=-]*")


@cache
def _glyph_widths() -> dict[str, float]:
    """In ems."""
    with TTFont(font_files["Roboto"]) as font:
        metrics, em = font["hmtx"], font["head"].unitsPerEm
        return {chr(code): metrics[name][0] / em for code, name in font.getBestCmap().items()}


@lru_cache(maxsize=4096)
def text_width(text: str, size: float) -> float:
    """A character that Roboto lacks counts as square."""
    widths = _glyph_widths()
    return SLACK * size * sum(widths.get(character, 1) for character in text)


def widest(texts: Iterable[str], size: float) -> float:
    return max((text_width(text, size) for text in set(texts)), default=0)


def widest_word(labels: Iterable[str], size: float) -> float:
    """The width that a line needs for `wrap` to break no word of the labels."""
    words = (piece.rstrip() for label in labels for piece in _PIECES.findall(plain(label)))
    return min(LONGEST_WORD, widest(words, size))


def wrap(text: str, width: float, size: float, most_lines: int) -> list[str]:
    """A text that needs more lines loses its middle, as labels differ at their ends."""
    text = plain(text)
    lines: list[str] = []
    rest = text
    while rest and len(lines) < most_lines:
        line = _first_line(rest, width, size)
        lines.append(line.rstrip())
        rest = rest[len(line) :].lstrip()
    if rest:
        head = _fitting(text, width / 2, size) if most_lines == 1 else ""
        tail = _fitting(text[::-1], width - text_width(f"{head}…", size), size)[::-1]
        whole_words = tail[len(_PIECES.findall(tail)[0]) :]
        lines[-1] = f"{head}…{whole_words if len(whole_words) >= len(tail) / 2 else tail}"
    return lines or [""]


def fit(labels: Sequence[str], width: float, size: float, most_lines: int) -> list[list[str]]:
    """Each label's lines, such that different labels never read the same.

    Those that would are shown from where they differ. If that is not enough, all are numbered.
    """
    lead = max(4, int(width / size / 2))
    fitted = told_apart(labels, lambda label: tuple(wrap(label, width, size, most_lines)), lead)
    if len(set(fitted.values())) == len(fitted):
        return [list(fitted[label]) for label in labels]
    numbers = {label: number for number, label in enumerate(fitted, 1)}
    return [wrap(f"{numbers[label]}. {label}", width, size, most_lines) for label in labels]


def _first_line(text: str, width: float, size: float) -> str:
    """As many words as fit, or else as many characters."""
    start = _fitting(text, width, size) or text[0]
    if start == text or text[len(start)] == " ":
        return start
    # A space is the better place, unless it would leave the line half empty.
    if (space := start.rfind(" ")) > len(start) / 2:
        return start[:space]
    return start[: max(map(start.rfind, " ,/+_=-")) + 1] or start


def _fitting(text: str, width: float, size: float) -> str:
    """The longest start of `text` that fits."""
    widths, ems = _glyph_widths(), width / size / SLACK + 1e-9
    for index, character in enumerate(text):
        ems -= widths.get(character, 1)
        if ems < 0:
            return text[:index]
    return text
