"""How much of a long list a document holds."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

Item = TypeVar("Item")


class Extent(NamedTuple):
    page: int | None = None
    """None for a file or the terminal, which has the summary and as much as fits on one page."""
    find: str = ""
    """Words that a test must have."""
    everything: bool = False

    def first(self, items: Sequence[Item], most: int) -> Sequence[Item]:
        return items if self.everything else items[:most]

    def page_of(self, pages: Sequence[Sequence[Item]]) -> tuple[Sequence[Item], int, int]:
        """The items to show, their page's number and how many pages there are."""
        if self.everything or not pages:
            return [item for page in pages for item in page], 1, 1
        number = min(self.page or 1, len(pages))
        return pages[number - 1], number, len(pages)


SUMMARY = Extent()
EVERYTHING = Extent(everything=True)


def in_pages(
    items: Sequence[Item], size: float, weight: Callable[[Item], float] = lambda _: 1
) -> list[list[Item]]:
    """Each page's items weigh at most `size` together, unless one alone weighs more."""
    pages: list[list[Item]] = []
    filled = size
    for item in items:
        filled += weight(item)
        if filled > size:
            pages.append([])
            filled = weight(item)
        pages[-1].append(item)
    return pages
