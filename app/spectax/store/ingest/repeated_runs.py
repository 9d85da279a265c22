"""Finds the stored runs whose samples a new run repeats."""

from collections import defaultdict

from sqlalchemy import Connection, bindparam, select

from spectax.model.identity import unpack
from spectax.model.repeats import repeated_runs, repeats
from spectax.model.units import convert
from spectax.store.db import tables as t
from spectax.store.db.among import among
from spectax.store.ingest.known_tests import find_tests
from spectax.store.ingest.rows import NewRun

_MATCHES_A_RESULT = 4
_SPARE_MATCHES = 1000

_CHECKSUM = t.results.c.first_sample_checksum
_RUN_ID = select(t.runs.c.id).where(t.runs.c.pk == t.results.c.run_pk).scalar_subquery()
_MATCHES = (
    select(_RUN_ID.label("run_id"), t.results.c.test_pk, t.results.c.samples)
    .where(among(_CHECKSUM, "checksums"))
    .order_by(_CHECKSUM)
    .limit(bindparam("limit"))
)


def find_repeated_runs(connection: Connection, machine_pk: int, run: NewRun) -> dict[str, int]:
    """Give the machine's runs whose samples this one repeats or extends, and in how many tests."""
    checksums = run.checksums_on(machine_pk)
    limit = _MATCHES_A_RESULT * len(checksums) + _SPARE_MATCHES
    matches = connection.execute(_MATCHES, {"checksums": checksums, "limit": limit}).all()
    tests = find_tests(connection, {match.test_pk for match in matches})
    shared_samples: defaultdict[str, list[int]] = defaultdict(list)
    for match in matches:
        test = tests[match.test_pk]
        if result := run.results_by_test.get(test.key):
            scale = convert(1, test.unit, result.unit)
            stored = [sample * scale for sample in unpack(match.samples).values]
            if repeats(stored, result.values):
                shared_samples[match.run_id].append(min(len(stored), len(result.values)))
    return repeated_runs(shared_samples, test_count=len(checksums))
