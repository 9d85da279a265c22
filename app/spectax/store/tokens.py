"""Tokens and browser sessions. Only hashes of their secrets are stored."""

import hashlib
import secrets
from datetime import UTC, datetime, timedelta
from typing import Literal, NamedTuple

from sqlalchemy import bindparam, delete, insert, select, update

from spectax.model.errors import ConflictError, InputError, NotFoundError
from spectax.store.db.connection import Database, new_id
from spectax.store.db.tables import sessions, tokens

Role = Literal["read", "upload", "admin"]
SESSION_LIFETIME = timedelta(days=7)
MAX_NAME_LENGTH = 100


class Token(NamedTuple):
    id: str
    name: str
    role: Role
    created_at: datetime
    revoked_at: datetime | None


_ALL = select(*(tokens.c[name] for name in Token._fields))
_IN_FORCE = _ALL.where(tokens.c.revoked_at.is_(None))
_BY_SECRET = _IN_FORCE.where(tokens.c.secret_hash == bindparam("hash"))


def _hash(secret: str) -> str:
    # A secret is 256 random bits, so a slow hash would add nothing.
    return hashlib.sha256(secret.encode()).hexdigest()


def create_token(database: Database, name: str, role: Role = "upload") -> str:
    if not name.strip() or not name.isprintable() or len(name) > MAX_NAME_LENGTH:
        raise InputError("name", f"should be 1 to {MAX_NAME_LENGTH} printable characters")
    secret = f"spx_{secrets.token_urlsafe(32)}"
    row = {"id": new_id(), "name": name, "role": role, "secret_hash": _hash(secret)}
    with database.write() as connection:
        if connection.execute(_IN_FORCE.where(tokens.c.name == name)).first():
            raise ConflictError(f"a token named {name!r} exists; revoke it, or use another name")
        connection.execute(insert(tokens).values(**row, created_at=datetime.now(UTC)))
    return secret


def list_tokens(database: Database) -> list[Token]:
    with database.read() as connection:
        return [Token(*row) for row in connection.execute(_ALL.order_by(tokens.c.created_at))]


def revoke_token(database: Database, name_or_id: str) -> None:
    named = (tokens.c.name == name_or_id) | (tokens.c.id == name_or_id)
    revoke = update(tokens).where(named, tokens.c.revoked_at.is_(None))
    with database.write() as connection:
        if not connection.execute(revoke.values(revoked_at=datetime.now(UTC))).rowcount:
            raise NotFoundError("no token in force has that name or id; see `spectax token list`")


def find_token(database: Database, secret: str) -> Token | None:
    """Find the token in force with this secret. It is never cached, so revoking acts at once."""
    with database.connect() as connection:
        row = connection.execute(_BY_SECRET, {"hash": _hash(secret)}).first()
    return Token(*row) if row else None


def open_session(database: Database, token: Token) -> str:
    secret, now = secrets.token_urlsafe(32), datetime.now(UTC)
    row = {"secret_hash": _hash(secret), "token_id": token.id, "expires_at": now + SESSION_LIFETIME}
    with database.write() as connection:
        connection.execute(delete(sessions).where(sessions.c.expires_at < now))
        connection.execute(insert(sessions), row)
    return secret


def find_session(database: Database, secret: str) -> Token | None:
    query = _IN_FORCE.join(sessions).where(
        sessions.c.secret_hash == _hash(secret), sessions.c.expires_at > datetime.now(UTC)
    )
    with database.connect() as connection:
        row = connection.execute(query).first()
    return Token(*row) if row else None


def close_session(database: Database, secret: str) -> None:
    with database.write() as connection:
        connection.execute(delete(sessions).where(sessions.c.secret_hash == _hash(secret)))
