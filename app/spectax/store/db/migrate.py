"""Bringing a database up to this version's schema."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection, exc, func, select

from spectax.model.errors import ConflictError, NotFoundError
from spectax.store.db.connection import Database

_LOCK = int.from_bytes(b"spectax")


def open_database(url: str | None, create: bool = True) -> Database:
    database = Database(url)
    try:
        migrate(database, create)
    except exc.DBAPIError as error:
        cause = str(error.orig).partition("\n")[0]
        raise OSError(f"cannot set up the database {database.name}: {cause}") from error
    return database


def migrate(database: Database, create: bool = True) -> None:
    """Upgrade in one transaction. Of several processes that start at once, one does the work."""
    missing = NotFoundError(f"there is no Spectax database at {database.name}; check DATABASE_URL")
    if database.embedded and not (file := Path(database.name)).exists():
        if not create:
            raise missing
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch(0o600)
    with _alone(database) as connection:
        config = alembic_config(connection)
        known = {script.revision for script in ScriptDirectory.from_config(config).walk_revisions()}
        current = MigrationContext.configure(connection).get_current_revision()
        if current is None and not create:
            raise missing
        if current is not None and current not in known:
            raise ConflictError(
                f"the database has schema {current}, which is newer than this Spectax knows "
                f"({max(known)}); upgrade Spectax"
            )
        command.upgrade(config, "head")


def alembic_config(connection: Connection) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "spectax:migrations")
    return config


@contextmanager
def _alone(database: Database) -> Iterator[Connection]:
    if not database.embedded:
        with database.write() as connection:
            connection.execute(select(func.pg_advisory_xact_lock(_LOCK)))
            yield connection
        return
    # The switch to a write-ahead log cannot wait for another process, so a file lock does.
    with Path(f"{database.name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        with database.connect() as connection:
            connection.exec_driver_sql("PRAGMA journal_mode = WAL").all()
        with database.write() as connection:
            yield connection
