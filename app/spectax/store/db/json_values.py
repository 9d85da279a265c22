"""A table or a mapping as one parameter of a statement, however large it is."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    ColumnElement,
    Connection,
    Float,
    Integer,
    Text,
    cast,
    func,
    literal,
    select,
    type_coerce,
)
from sqlalchemy.dialects.postgresql import JSONB

from spectax.store.db.connection import AnySelect


def given_rows(
    connection: Connection, columns: Sequence[Column[Any]], rows: Sequence[Mapping[str, Any]]
) -> AnySelect:
    """Select these rows as if they were stored in the columns' table."""
    text = json.dumps([[row[column.key] for column in columns] for row in rows])
    if connection.dialect.name == "sqlite":
        elements = func.json_each(text)
    else:
        elements = func.jsonb_array_elements(cast(literal(text), JSONB))
    row = type_coerce(elements.table_valued("value").c.value, JSON)
    return select(*(_as_in(column, row[index]) for index, column in enumerate(columns)))


def looked_up(
    connection: Connection, key: ColumnElement[str], numbers: Mapping[str, int]
) -> ColumnElement[int]:
    """Give the number that goes with a key, which must consist of letters and digits."""
    text = literal(json.dumps(numbers))
    if connection.dialect.name == "sqlite":
        return func.json_extract(text, "$." + key, type_=Integer)
    return cast(cast(text, JSONB).op("->")(key), Integer)


def _as_in(column: Column[Any], value: Any) -> ColumnElement[Any]:
    if isinstance(column.type, Boolean):
        return value.as_boolean().label(column.key)  # type: ignore[no-any-return]
    if isinstance(column.type, Float):
        return value.as_float().label(column.key)  # type: ignore[no-any-return]
    kind = Text() if isinstance(column.type, Text) else column.type
    return cast(value.as_string(), kind).label(column.key)
