"""Whether there is space to write: in the database, and where large uploads wait."""

import errno
import math
import os
import tempfile
import time
from pathlib import Path

from spectax.store.db.connection import Database, UnwritableError

REFUSAL_SECONDS = 60
"""How long a refused write counts. A trial is small, so it may fit where an upload did not."""
TRIAL_SECONDS = 10
"""How long a trial's outcome stands, as anyone may ask for it."""
_TRIAL_BYTES = 256 * 1024
_DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS)


def is_disk_full(error: BaseException) -> bool:
    if isinstance(error, UnwritableError):
        return True
    return isinstance(error, OSError) and error.errno in _DISK_FULL


class DiskSpace:
    def __init__(self) -> None:
        self._temporary_folder = _settle_temporary_folder()
        self._refused_at = self._tried_at = -math.inf
        self._trial_passed = True

    def note_refusal(self) -> None:
        self._refused_at = time.monotonic()

    def is_writable(self, database: Database) -> bool:
        """Whether no write was refused lately, and a trial write succeeds."""
        now = time.monotonic()
        if now - self._refused_at < REFUSAL_SECONDS:
            return False
        if now - self._tried_at >= TRIAL_SECONDS:
            self._trial_passed = self._passes_trial(database)
            self._tried_at = now
        return self._trial_passed

    def _passes_trial(self, database: Database) -> bool:
        try:
            _try_folder(self._temporary_folder)
            if database.embedded:
                # Not in the database itself, where it would wait for every other writer.
                _try_folder(Path(database.name).parent)
            else:
                database.try_writing()
        except OSError as error:
            if not is_disk_full(error):
                raise
            return False
        return True


def _settle_temporary_folder() -> Path:
    """Choose the temporary folder now. Python's search writes a file, and fails on a full disk."""
    try:
        return Path(tempfile.gettempdir())
    except FileNotFoundError:
        tempfile.tempdir = os.environ.get("TMPDIR") or "/tmp"
        return Path(tempfile.tempdir)


def _try_folder(folder: Path) -> None:
    with tempfile.TemporaryFile(dir=folder) as file:
        file.write(bytes(_TRIAL_BYTES))
