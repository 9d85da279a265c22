"""Labels of any length in the room that a chart has for them."""

import math
import re
from collections.abc import Iterable, Sequence

from spectax.model.phrases import plain, told_apart
from spectax.reports.render.canvas import capacity, text_width

LONGEST_WORD = 120
"""Pixels. A longer word, such as a hash, is broken rather than given room."""
FEWEST_CHARACTERS = 4

# A line may end after a space or a separator.
_PIECES = re.compile(r"[^ ,/+_=-]*[ ,/+_=-]*")


def wrap(text: str, width: int, most_lines: int) -> list[str]:
    """Lines of `width` characters. A long text loses its middle, as labels differ at the ends."""
    text = plain(text)
    if len(text) <= width:
        return [text]
    lines = [""]
    for piece in _PIECES.findall(text[: width * (most_lines + 1)]):
        if lines[-1] and len(lines[-1] + piece.rstrip()) > width:
            lines.append("")
        while len(piece.rstrip()) > width:
            lines[-1:], piece = [piece[:width], ""], piece[width:]
        lines[-1] += piece
    if len(lines) > most_lines:
        head = lines[0][: width // 2] if most_lines == 1 else ""
        lines[most_lines - 1 :] = [f"{head}…{_last_words(text, width - len(head) - 1)}"]
    return [line.rstrip() for line in lines]


def _last_words(text: str, most: int) -> str:
    """The last characters of `text`, from the start of a word if that keeps half of them."""
    tail = text[-most - 1 :]
    whole = tail[len(_PIECES.findall(tail)[0]) :]
    return whole if len(whole) >= most / 2 else tail[1:]


def fit(labels: Sequence[str], width: int, most_lines: int) -> list[list[str]]:
    """Each label's lines, such that different labels never read the same.

    Those that would are shown from where they differ. If that is not enough, all are numbered.
    """
    fitted = told_apart(labels, lambda label: tuple(wrap(label, width, most_lines)), width // 3)
    if len(set(fitted.values())) == len(fitted):
        return [list(fitted[label]) for label in labels]
    numbers = {label: number for number, label in enumerate(fitted, 1)}
    return [wrap(f"{numbers[label]}. {label}", width, most_lines) for label in labels]


def fit_in(labels: Sequence[str], pixels: float, size: float, most_lines: int) -> list[list[str]]:
    """As `fit`, for lines of at most `pixels` in a font of `size`."""
    whole = [plain(label) for label in labels]
    if widest(whole, size) <= pixels:
        return [[label] for label in whole]
    # Start with room for the longest word that fits, so that it is not broken.
    lengths = [len(word) for word in _words(whole) if text_width(word, size) <= pixels]
    characters = max([capacity(whole, pixels, size), *lengths])
    while True:
        fitted = fit(labels, characters, most_lines)
        needed = widest((line for lines in fitted for line in lines), size)
        if needed <= pixels or characters <= FEWEST_CHARACTERS:
            return fitted
        characters = max(FEWEST_CHARACTERS, characters - math.ceil(characters / 20))


def widest(texts: Iterable[str], size: float) -> float:
    return max((text_width(text, size) for text in set(texts)), default=0)


def word_room(labels: Sequence[str], size: float) -> float:
    """The pixels that a line needs for `fit_in` to break no word of the labels."""
    words = _words(map(plain, labels))
    longest = max(map(len, words), default=0)
    # `wrap` counts characters, so a line may hold as many of them as the longest word has.
    lines = [line for label in labels for line in wrap(label, max(1, longest), 12)]
    return min(LONGEST_WORD, widest(lines, size))


def _words(labels: Iterable[str]) -> set[str]:
    return {piece.rstrip() for label in labels for piece in _PIECES.findall(label)}
