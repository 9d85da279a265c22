"""Lists in pages, newest first."""

from collections.abc import Sequence
from typing import Generic, TypeVar

from pydantic import BaseModel, Field
from sqlalchemy import Column, Connection

from spectax.model.errors import InputError
from spectax.store.db.connection import AnyRow, AnySelect

DEFAULT_LIMIT = 100
MAX_LIMIT = 1000

Item = TypeVar("Item")


class Page(BaseModel, Generic[Item]):
    items: list[Item]
    next: str | None = Field(description="The `cursor` of the next page, if there is one.")


def page_of(
    connection: Connection, query: AnySelect, pk: Column[int], limit: int, cursor: str | None
) -> tuple[Sequence[AnyRow], str | None]:
    """Give a page of rows and the next page's cursor. New rows do not shift the later pages."""
    if cursor:
        query = query.where(pk < _last_pk(cursor))
    rows = connection.execute(query.order_by(pk.desc()).limit(limit + 1)).all()
    if len(rows) <= limit:
        return rows, None
    shown = rows[:limit]
    return shown, f"{shown[-1].pk:08x}"


def _last_pk(cursor: str) -> int:
    """Give the `pk` of the row that ended the page before."""
    try:
        return int.from_bytes(bytes.fromhex(cursor[:9]), signed=True)
    except ValueError:
        raise InputError("cursor", "should be the `next` of an earlier reply") from None
