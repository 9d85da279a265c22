"""The bar of controls above a view. It is a plain form, whose fields are the view's arguments."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate
from typing import Literal, NamedTuple

from spectax.analysis.order import natural
from spectax.reports.display import Display

MOST_BOXES = 24
"""A longer list is typed into, and the browser suggests its values."""
MOST_SUGGESTIONS = 1000
SUGGESTED_CHARACTERS = 40_000
"""Of one filter, which keeps a page small however long its names are."""


class Select(NamedTuple):
    argument: str
    title: str
    options: Mapping[str, str]
    """Each value's text. The empty value leaves the argument out."""
    chosen: str


class Choices(NamedTuple):
    """A filter with several values. With none ticked, it does nothing."""

    argument: str
    title: str
    boxes: Mapping[str, str]
    """Each value's text."""
    ticked: Sequence[str]
    suggestions: Sequence[str] = ()
    """If there are any, another value can be typed."""


class Input(NamedTuple):
    argument: str
    title: str
    kind: Literal["date", "percent", "count"]
    placeholder: str = ""


class Switch(NamedTuple):
    """Links that each set one value of an argument."""

    argument: str
    title: str
    options: Mapping[str, str]
    chosen: str
    has_default: bool = True
    """Its first value is what the view has without the argument."""


class Controls(NamedTuple):
    select: Select | None = None
    filters: Sequence[Choices] = ()
    inputs: Sequence[Input] = ()
    display: Sequence[Switch] = ()


def choices(
    argument: str,
    title: str,
    offered: Mapping[str, str] | Iterable[str],
    chosen: Sequence[str],
    most_boxes: int = MOST_BOXES,
) -> list[Choices]:
    """The filter, unless there is nothing to choose. What is chosen always has a box to untick."""
    texts = (
        offered if isinstance(offered, Mapping) else {v: v for v in sorted(offered, key=natural)}
    )
    if len(texts) < 2 and not chosen:
        return []
    spellings = {value.casefold(): value for value in texts}
    ticked = [spellings.get(value.casefold(), value) for value in chosen]
    is_typed = len(texts) > most_boxes
    boxes = {value: texts.get(value, value) for value in [*(() if is_typed else texts), *ticked]}
    suggestions = [*texts][:MOST_SUGGESTIONS] if is_typed else []
    fitting = sum(size <= SUGGESTED_CHARACTERS for size in accumulate(map(len, suggestions)))
    return [Choices(argument, title, boxes, ticked, suggestions[:fitting])]


def values_switch(display: Display, with_absolute: bool = False) -> Switch:
    options = {"relative": "Relative", "slowdown": "Slowdown"}
    if with_absolute:
        options["absolute"] = "Absolute"
    return Switch(
        "values", "Values", options, display.values if display.values in options else "relative"
    )


def order_switch(display: Display) -> Switch:
    return Switch("sort", "Order", {"name": "By name", "effect": "By effect"}, display.sort)
