"""Long lists, a numbered page at a time."""

import math
from collections.abc import Sequence
from typing import Generic, NamedTuple, TypeVar

from pydantic import Field

from spectax.reports.documents.extent import Extent
from spectax.views.toolkit.arguments import FormQuery

ROWS_A_PAGE = 50

Item = TypeVar("Item")


class PageQuery(FormQuery):
    page: int = Field(1, ge=1, description="Past the last page, the last is given.")


class ExtentQuery(FormQuery):
    page: int | None = Field(None, ge=1)
    find: str = Field("", max_length=500, description="Words that a test must have.")
    all: bool = Field(False, description="A file has every row, not a summary.")

    def of_page(self) -> Extent:
        return Extent(self.page or 1, self.find.strip())

    def of_file(self) -> Extent:
        return Extent(self.page, self.find.strip(), self.all)


class Slice(NamedTuple, Generic[Item]):
    items: Sequence[Item]
    page: int
    pages: int


def slice_of(items: Sequence[Item], page: int, size: int = ROWS_A_PAGE) -> Slice[Item]:
    pages = max(1, math.ceil(len(items) / size))
    page = min(page, pages)
    return Slice(items[(page - 1) * size : page * size], page, pages)
