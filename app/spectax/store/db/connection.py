"""Connections to PostgreSQL or SQLite, and the few things that differ between them."""

import secrets
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from select import POLLIN, poll
from typing import Any

from sqlalchemy import URL, Connection, Row, Select, Table, create_engine, event, exc
from sqlalchemy.dialects import postgresql, sqlite
from tenacity import retry, retry_if_exception_type, stop_after_attempt

from spectax.store.db.packing import add_to_sqlite
from spectax.store.db.urls import postgres_options, sqlite_path

AnyRow = Row[*tuple[Any, ...]]
AnySelect = Select[*tuple[Any, ...]]

POOL_SIZE = 10
WRITE_ATTEMPTS = 8
WAIT_SECONDS = 60
_TIMEOUTS = {"connect_timeout": 5, "tcp_user_timeout": 20_000, "keepalives_idle": 10}
# PostgreSQL's JIT compiler would take longer over a query than any of ours takes to run.
_BEGIN_READING = "BEGIN ISOLATION LEVEL REPEATABLE READ; SET LOCAL jit = off"
# disk_full, and read_only_sql_transaction, as hosted databases turn read-only when they are full.
_POSTGRES_UNWRITABLE = ("53100", "25006")
# SQLite reports a quota or a limit on a file's size as a failed write.
_SQLITE_UNWRITABLE = (
    "SQLITE_FULL",
    "SQLITE_IOERR_WRITE",
    "SQLITE_IOERR_SHMSIZE",
    "SQLITE_READONLY",
)
_ID_LETTERS = "0123456789abcdefghjkmnpqrstvwxyz"


class UnavailableError(ConnectionError):
    """The database cannot be reached now. The work may be tried again."""


class UnwritableError(UnavailableError):
    """The database answers but takes no writes, as when its disk is full."""


class Database:
    def __init__(self, url: str | None = None) -> None:
        path = sqlite_path(url)
        self.embedded = path is not None
        # Both drivers commit each statement, unless `read` or `write` begins a transaction.
        options: dict[str, Any] = {"isolation_level": None, "timeout": WAIT_SECONDS}
        if url and not self.embedded:
            # No statement is prepared. Its plan would stay as it was made for small tables, and
            # it would not work through a pooler.
            fixed = {"autocommit": True, "client_encoding": "utf8", "prepare_threshold": None}
            options = _TIMEOUTS | postgres_options(url) | fixed
        self.name = path or f"{options.get('dbname')} on {options.get('host', 'this host')}"
        """For messages, so it holds no password."""
        self.engine = create_engine(
            URL.create("sqlite" if self.embedded else "postgresql+psycopg", database=path),
            connect_args=options,
            pool_size=POOL_SIZE,
            max_overflow=0,
            pool_timeout=WAIT_SECONDS,
            pool_use_lifo=True,
            hide_parameters=True,
        )
        self.closed = threading.Event()
        self._writer: AbstractContextManager[Any] = nullcontext()
        if self.embedded:
            event.listen(self.engine, "connect", _set_up_sqlite)
            # SQLite's waiting writers poll, and can starve; a process's threads queue here.
            self._writer = threading.Lock()
        else:
            event.listen(self.engine, "checkout", _drop_if_closed)

    @contextmanager
    def connect(self) -> Iterator[Connection]:
        """Give a connection with no transaction, which is enough for a single statement."""
        try:
            with self.engine.begin() as connection:
                yield connection
        except (exc.DBAPIError, exc.TimeoutError) as error:
            original = getattr(error, "orig", error)
            cause = str(original).partition("\n")[0]
            if _is_refused_write(original):
                raise UnwritableError(f"the database is full or read-only: {cause}") from error
            if not isinstance(error, exc.OperationalError | exc.InterfaceError | exc.TimeoutError):
                raise
            raise UnavailableError(f"the database is not available: {cause}") from error

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """Begin a transaction that sees one state of the database throughout."""
        with self.connect() as connection:
            connection.exec_driver_sql("BEGIN" if self.embedded else _BEGIN_READING)
            yield connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        with self._writer, self.connect() as connection:
            # In SQLite a transaction that starts as a reader fails, not waits, if it must write.
            connection.exec_driver_sql("BEGIN IMMEDIATE" if self.embedded else "BEGIN")
            yield connection

    def check(self) -> None:
        with self.connect() as connection:
            connection.exec_driver_sql("SELECT version_num FROM alembic_version").all()

    def try_writing(self) -> None:
        """Make a temporary table in PostgreSQL. That needs a new file, as a new row might not."""
        may_try = "SELECT has_database_privilege(current_database(), 'TEMP')"
        with self.write() as connection:
            if connection.exec_driver_sql(may_try).scalar_one():
                connection.exec_driver_sql("CREATE TEMP TABLE trial ON COMMIT DROP AS SELECT 1")

    def close(self) -> None:
        self.closed.set()
        self.engine.dispose()


def new_id() -> str:
    """Make an id of 80 random bits, so that ids are never reused and never clash."""
    return "".join(_ID_LETTERS[byte % 32] for byte in secrets.token_bytes(16))


def upsert(connection: Connection, table: Table) -> postgresql.Insert | sqlite.Insert:
    """Give an INSERT that can take an ON CONFLICT clause."""
    return (sqlite if connection.dialect.name == "sqlite" else postgresql).insert(table)  # type: ignore[no-any-return]


retry_on_conflict = retry(
    retry=retry_if_exception_type(exc.IntegrityError),
    stop=stop_after_attempt(WRITE_ATTEMPTS),
    reraise=True,
)
"""Decorates a function that makes one transaction.

Constraints settle races between writers, and the loser's next attempt sees what the winner stored.
"""


def _is_refused_write(error: object) -> bool:
    if isinstance(error, sqlite3.Error):
        return getattr(error, "sqlite_errorname", None) in _SQLITE_UNWRITABLE
    return getattr(error, "sqlstate", None) in _POSTGRES_UNWRITABLE


def _drop_if_closed(connection: Any, *_: object) -> None:
    """Discard a pooled connection that the server has closed.

    A server writes to an idle connection only to close it, so this needs no round trip.
    """
    waiting = poll()
    waiting.register(connection.fileno(), POLLIN)
    if waiting.poll(0):
        raise exc.DisconnectionError


def _set_up_sqlite(connection: sqlite3.Connection, _: object) -> None:
    add_to_sqlite(connection)
    connection.execute("PRAGMA foreign_keys = ON")
    # A purged run must not linger in free pages.
    connection.execute("PRAGMA secure_delete = ON")
