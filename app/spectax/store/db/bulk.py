"""Inserting many rows with one statement."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

from sqlalchemy import ARRAY, Connection, Insert, Table, bindparam, func, insert, select


def insert_rows(connection: Connection, table: Table, rows: Sequence[Mapping[str, Any]]) -> None:
    """Insert rows that have every column of the table."""
    if connection.dialect.name == "sqlite":
        connection.execute(insert(table), rows)
    else:
        # PostgreSQL would plan a statement for each row, which doubles the time of an upload.
        arrays = {column.key: [row[column.key] for row in rows] for column in table.c}
        connection.execute(_from_arrays(table), arrays)


@cache
def _from_arrays(table: Table) -> Insert:
    arrays = (func.unnest(bindparam(column.key, type_=ARRAY(column.type))) for column in table.c)
    return insert(table).from_select(list(table.c), select(*arrays))
