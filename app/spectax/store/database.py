"""Connections to PostgreSQL or SQLite, and the few things that differ between them."""

import json
import secrets
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any

from platformdirs import user_data_path
from sqlalchemy import (
    URL,
    ColumnElement,
    Connection,
    Row,
    Select,
    Table,
    any_,
    create_engine,
    event,
    exc,
    func,
    literal,
    make_url,
    select,
)
from sqlalchemy.dialects import postgresql, sqlite

from spectax.model.errors import InputError

AnyRow = Row[*tuple[Any, ...]]
AnySelect = Select[*tuple[Any, ...]]

POOL_SIZE = 10
WAIT_SECONDS = 60
_ID_LETTERS = "0123456789abcdefghjkmnpqrstvwxyz"
_COPY_TYPES = {
    "INTEGER": "int4",
    "BIGINT": "int8",
    "DOUBLE": "float8",
    "BLOB": "bytea",
}


class UnavailableError(ConnectionError):
    """The database cannot be reached now. The work may be tried again."""


class Database:
    def __init__(self, url: str | None = None) -> None:
        self.url = _parse(url)
        self.embedded = self.url.get_backend_name() == "sqlite"
        options: dict[str, Any] = {"timeout": WAIT_SECONDS}
        if not self.embedded:
            options = {"connect_timeout": 5, "tcp_user_timeout": 20_000, "keepalives_idle": 10}
            options = {name: options[name] for name in options if name not in self.url.query}
        self.engine = create_engine(
            self.url,
            connect_args=options,
            pool_size=POOL_SIZE,
            max_overflow=0,
            pool_timeout=WAIT_SECONDS,
            pool_pre_ping=not self.embedded,
            hide_parameters=True,
        )
        self._writer: AbstractContextManager[Any] = nullcontext()
        self._reader = self.engine
        if self.embedded:
            Path(self.url.database or "").parent.mkdir(parents=True, exist_ok=True)
            event.listen(self.engine, "connect", _set_up_sqlite)
            # SQLite's waiting writers poll, and can starve; a process's threads queue here.
            self._writer = threading.Lock()
        else:
            self._reader = self.engine.execution_options(isolation_level="REPEATABLE READ")

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """A transaction that sees one state of the database throughout."""
        with _reachable(), self._reader.begin() as connection:
            if self.embedded:
                connection.exec_driver_sql("BEGIN")
            yield connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        with self._writer, _reachable(), self.engine.begin() as connection:
            if self.embedded:
                # A transaction that starts as a reader fails, without waiting, if it must write.
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    def check(self) -> None:
        with self.read() as connection:
            connection.exec_driver_sql("SELECT version_num FROM alembic_version")

    def close(self) -> None:
        self.engine.dispose()


def new_id() -> str:
    """80 random bits: ids are never reused, and never clash between databases."""
    return "".join(_ID_LETTERS[byte % 32] for byte in secrets.token_bytes(16))


def upsert(connection: Connection, table: Table) -> postgresql.Insert | sqlite.Insert:
    """An INSERT that can take an ON CONFLICT clause."""
    return (sqlite if connection.dialect.name == "sqlite" else postgresql).insert(table)  # type: ignore[no-any-return]


def among(
    connection: Connection, column: ColumnElement[Any], values: Iterable[Any]
) -> ColumnElement[bool]:
    """`column IN values`, as one parameter however many the values are."""
    if connection.dialect.name == "sqlite":
        listed = func.json_each(json.dumps(list(values))).table_valued("value")
        return column.in_(select(listed.c.value))
    return column == any_(literal(list(values), postgresql.ARRAY(column.type)))


def copy_rows(connection: Connection, table: Table, rows: Iterable[Sequence[Any]]) -> None:
    """Insert whole rows of numbers and bytes, by the quickest way that the database has."""
    names = ", ".join(table.c.keys())
    if connection.dialect.name == "sqlite":
        marks = ", ".join("?" * len(table.c))
        statement = f"INSERT INTO {table.name} ({names}) VALUES ({marks})"
        connection.exec_driver_sql(statement, [tuple(row) for row in rows])
        return
    driver = connection.dialect.loaded_dbapi
    statement = f"COPY {table.name} ({names}) FROM STDIN (FORMAT BINARY)"
    try:
        with connection.connection.cursor().copy(statement) as copy:
            copy.set_types([_COPY_TYPES[str(column.type)] for column in table.c])
            for row in rows:
                copy.write_row(row)
    except driver.Error as error:
        raise exc.DBAPIError.instance(statement, None, error, driver.Error) from error


@contextmanager
def _reachable() -> Iterator[None]:
    try:
        yield
    except (exc.OperationalError, exc.InterfaceError, exc.TimeoutError) as error:
        cause = str(getattr(error, "orig", error)).partition("\n")[0]
        raise UnavailableError(f"the database is not available: {cause}") from error


def _set_up_sqlite(connection: sqlite3.Connection, _: object) -> None:
    connection.isolation_level = None
    connection.execute("PRAGMA foreign_keys = ON")
    # A purged run must not linger in free pages.
    connection.execute("PRAGMA secure_delete = ON")


def _parse(url: str | None) -> URL:
    if not url:
        return URL.create("sqlite", database=str(user_data_path("spectax") / "spectax.db"))
    advice = "should look like postgresql://USER:PASSWORD@HOST/NAME or sqlite:///PATH"
    try:
        parsed = make_url(url)
    except (exc.ArgumentError, ValueError):
        raise InputError("DATABASE_URL", advice) from None
    if parsed.get_backend_name() in ("postgres", "postgresql"):
        return parsed.set(drivername="postgresql+psycopg")
    if parsed.drivername != "sqlite" or parsed.database in (None, "", ":memory:"):
        raise InputError("DATABASE_URL", advice)
    return parsed
