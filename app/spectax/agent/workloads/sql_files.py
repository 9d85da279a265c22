"""The user's own files of SQL: scripts, queries and data."""

import hashlib
from pathlib import Path
from typing import NamedTuple

from spectax.agent.service.base import digest
from spectax.formats.text import decode
from spectax.model.errors import InputError


class SqlFile(NamedTuple):
    """A file of the user's SQL."""

    path: Path
    text: str

    @property
    def digest(self) -> str:
        return digest(self.text)


def read_sql(place: str, path: Path) -> SqlFile:
    """A file's SQL, the same whichever encoding and line ends it was saved with."""
    try:
        text = decode(path.read_bytes()).replace("\r\n", "\n").strip()
    except OSError as error:
        raise InputError(place, f"{path} cannot be read: {error.strerror}") from None
    if not text:
        raise InputError(place, f"{path} is empty")
    return SqlFile(path.absolute(), text + "\n")


def data_digest(place: str, path: Path) -> str:
    """The digest of a file that fills the agent's database."""
    try:
        with path.open("rb") as file:
            return digest(hashlib.file_digest(file, "sha256").hexdigest())
    except OSError as error:
        raise InputError(place, f"{path} cannot be read: {error.strerror}") from None
