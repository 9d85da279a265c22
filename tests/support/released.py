"""A database as a release left it, on SQLite or on PostgreSQL."""

import gzip
from contextlib import closing

from alembic import command
from sqlalchemy import MetaData, func, insert, select

from spectax.store.db.connection import Database
from spectax.store.db.migrate import alembic_config


def released_sqlite(folder, tmp_path):
    """The address of a copy of the SQLite database in `folder`."""
    (tmp_path / "old.db").write_bytes(gzip.decompress((folder / "database.sqlite.gz").read_bytes()))
    return f"sqlite:///{tmp_path}/old.db"


def released_postgres(folder, tmp_path, postgres):
    """The address of a PostgreSQL database with the schema and rows of that in `folder`."""
    url = postgres.new_database()
    with (
        closing(Database(released_sqlite(folder, tmp_path))) as sqlite,
        closing(Database(url)) as database,
        sqlite.read() as source,
        database.write() as target,
    ):
        revision = source.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()
        command.upgrade(alembic_config(target), revision)
        target.exec_driver_sql("SET LOCAL TIME ZONE 'UTC'")
        schema = MetaData()
        schema.reflect(source)
        for table in schema.sorted_tables:
            if table.name != "alembic_version":
                _copy(table, source, target)
    return url


def _copy(table, source, target):
    rows = [dict(row) for row in source.execute(select(table)).mappings()]
    if not rows:
        return
    target.execute(insert(table), rows)
    if "pk" in table.c:
        sequence = func.pg_get_serial_sequence(table.name, "pk")
        target.execute(select(func.setval(sequence, max(row["pk"] for row in rows))))
