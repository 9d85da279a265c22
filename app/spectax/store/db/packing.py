"""Many rows of numbers as one string of bytes, which numpy reads without a step for each row."""

import sqlite3
import struct
from collections.abc import Sequence
from typing import Any

import numpy as np
from sqlalchemy import BigInteger, ColumnElement, Double, FunctionElement, Integer, LargeBinary
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler

_STRUCT_CODES: dict[type, str] = {Integer: "i", BigInteger: "q", Double: "d"}
_POSTGRES_FUNCTIONS: dict[type, str] = {
    Integer: "int4send",
    BigInteger: "int8send",
    Double: "float8send",
}


class Packed(FunctionElement[bytes]):
    """An aggregate of columns, whose rows come in no certain order. `row_type` describes them."""

    type = LargeBinary()
    inherit_cache = True


def row_type(columns: Sequence[ColumnElement[Any]]) -> np.dtype[np.void]:
    return np.dtype([(column.key, f">{_STRUCT_CODES[type(column.type)]}") for column in columns])


def add_to_sqlite(connection: sqlite3.Connection) -> None:
    connection.create_aggregate("packed", -1, _SqliteAggregate)  # type: ignore[arg-type]


class _SqliteAggregate:
    def __init__(self) -> None:
        self._rows = bytearray()

    def step(self, layout: str, *values: float) -> None:
        self._rows += struct.pack(layout, *values)

    def finalize(self) -> bytes:
        return bytes(self._rows)


@compiles(Packed, "sqlite")
def _in_sqlite(packed: Packed, compiler: SQLCompiler, **options: Any) -> str:
    layout = "".join(_STRUCT_CODES[type(column.type)] for column in packed.clauses)
    return f"packed('>{layout}', {compiler.process(packed.clauses, **options)})"


@compiles(Packed, "postgresql")
def _in_postgres(packed: Packed, compiler: SQLCompiler, **options: Any) -> str:
    fields = [
        f"{_POSTGRES_FUNCTIONS[type(column.type)]}({compiler.process(column, **options)})"
        for column in packed.clauses
    ]
    return f"string_agg({' || '.join(fields)}, '')"
