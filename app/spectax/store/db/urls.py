"""Reading `DATABASE_URL`."""

from typing import Any

from platformdirs import user_data_path

from spectax.model.errors import InputError

_SQLITE = "sqlite:///"
_ADVICE = (
    "should look like sqlite:///PATH or postgresql://USER:PASSWORD@HOST/NAME, "
    "with %25, %2F and %40 for a password's %, / and @"
)


def sqlite_path(url: str | None) -> str | None:
    """Give the embedded database's file, or None if the URL is not one of SQLite."""
    if not url:
        return str(user_data_path("spectax") / "spectax.db")
    path = url.removeprefix(_SQLITE)
    if path in ("", ":memory:"):
        raise InputError("DATABASE_URL", _ADVICE)
    return path if url.startswith(_SQLITE) else None


def postgres_options(url: str) -> dict[str, Any]:
    """Give the connection's keywords, as libpq reads them."""
    from psycopg import ProgrammingError
    from psycopg.conninfo import conninfo_to_dict

    try:
        options = conninfo_to_dict(url)
    except (ProgrammingError, UnicodeError):
        # libpq's message quotes the URL, with its password.
        raise InputError("DATABASE_URL", _ADVICE) from None
    # After a bare slash, the rest of a password would show in messages as the database's name.
    if "@" in str(options.get("dbname")):
        raise InputError("DATABASE_URL", _ADVICE)
    return options
