"""The `tests` table, and a process's cache of it.

A row's key is a hash of its content, so what is cached is right for any database.
"""

import hashlib
import threading
from collections.abc import Collection, Iterable
from functools import lru_cache

from cachetools import FIFOCache
from sqlalchemy import Connection, select

from spectax.model.measurement import Test, read_test
from spectax.store.db.among import among
from spectax.store.db.connection import upsert
from spectax.store.db.tables import tests

_STORED = select(tests.c.pk).where(among(tests.c.pk, "pks"))
_known: FIFOCache[int, Test] = FIFOCache(maxsize=20_000)
_known_lock = threading.Lock()


@lru_cache(maxsize=8192)
def spelling_pk(spelling: str) -> int:
    return int.from_bytes(hashlib.blake2b(spelling.encode(), digest_size=8).digest(), signed=True)


def keep_tests(connection: Connection, wanted: Iterable[Test]) -> None:
    """Add those of the tests that are new."""
    spellings = {spelling_pk(test.spelling): test.spelling for test in wanted}
    stored = connection.scalars(_STORED, {"pks": list(spellings)}).all()
    # In one order, so that racing uploads cannot deadlock.
    if new := sorted(spellings.keys() - stored):
        rows = [{"pk": pk, "spelling": spellings[pk]} for pk in new]
        connection.execute(upsert(connection, tests).on_conflict_do_nothing(), rows)


def find_tests(connection: Connection, pks: Collection[int]) -> dict[int, Test]:
    with _known_lock:
        found = {pk: _known[pk] for pk in pks if pk in _known}
    if missing := [pk for pk in pks if pk not in found]:
        query = select(tests).where(among(tests.c.pk, missing))
        read = {pk: read_test(spelling) for pk, spelling in connection.execute(query)}
        with _known_lock:
            _known.update(read)
        found |= read
    return found
