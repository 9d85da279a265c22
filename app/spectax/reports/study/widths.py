"""How wide a table of free text is, so that a page can fold it where it would not fit."""

import math
from collections.abc import Sequence
from itertools import zip_longest

# In rem, for the wide fonts that a study's file may be shown in.
_CHARACTER = 0.55
_PADDING = 0.9
_SHORTEST_LINE = 18
"""Text wraps, but reads badly in a column of fewer characters than this."""


def width_needed(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> int:
    """The least width in rem at which the table reads well with its columns side by side."""
    width = 0.0
    for heading, *cells in zip_longest(headings, *rows, fillvalue=""):
        words = " ".join([heading, *cells]).split()
        longest_word = max(map(len, words), default=0)
        longest_cell = max(map(len, cells), default=0)
        width += max(longest_word, min(longest_cell, _SHORTEST_LINE)) * _CHARACTER + _PADDING
    return math.ceil(width)
