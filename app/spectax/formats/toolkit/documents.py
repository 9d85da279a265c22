"""A tool's JSON documents among prompts and logs, and their members by type."""

import re
from collections.abc import Iterator
from itertools import chain, pairwise
from typing import Any

from spectax.model.errors import InputError
from spectax.model.limits import Limits
from spectax.model.parsing import parse_json

_LARGEST = 1e300


def document_start(*keys: str) -> re.Pattern[str]:
    """The pattern of a document that starts a line with one of these keys."""
    return re.compile(rf'(?:^|(?<=\}}))[ \t]*+\{{\s*+"(?:{"|".join(keys)})"\s*+:', re.MULTILINE)


def documents(
    text: str, start: re.Pattern[str], limits: Limits
) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each document with the number of its first line."""
    line, counted = 1, 0
    starts = (match.start() for match in start.finditer(text))
    for count, (begin, end) in enumerate(pairwise(chain(starts, [len(text)])), 1):
        line += text.count("\n", counted, begin)
        counted = begin
        limits.enforce("max_results", count, f"line {line}", "JSON documents")
        try:
            data = _trimmed(text[begin:end]).encode(errors="replace")
            yield line, parse_json(data, limits, of_tool=True)
        except InputError as error:
            raise InputError(f"the JSON from line {line}", str(error)) from None


def _trimmed(text: str) -> str:
    """`text` without the lines after its document."""
    closing = text.find("\n}")
    if closing >= 0 and "\n}" not in text[closing + 1 :]:
        return text[: closing + 2]
    return text[: text.rfind("}") + 1] or text


def figure(value: Any) -> float | None:
    """`value` if it is a number that can be a sample."""
    if isinstance(value, bool) or not isinstance(value, int | float):
        return None
    return float(value) if 0 <= value < _LARGEST else None


def members(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
