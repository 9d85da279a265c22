"""Bundles into rows: all of a request or none, and a repeat only once."""

import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, bindparam, exc, insert, select, update

from spectax.model.bundle import Bundle, Notice, Result
from spectax.model.cpu import cpu_name
from spectax.model.identity import content_hash, machine_key, pack, unpack
from spectax.model.measurement import Measurement, measure
from spectax.model.records import run_warnings
from spectax.model.repeats import repeat_notice, repeats
from spectax.model.state import state_of
from spectax.model.units import unit_of
from spectax.model.values import squeeze
from spectax.store import tables as t
from spectax.store.configs import config_key, search_words, settings_json
from spectax.store.database import Database, among, copy_rows, new_id
from spectax.store.outputs import keep_outputs
from spectax.store.spellings import find_tests, keep_tests, spelling_pk

ATTEMPTS = 8
MAX_REPEATED_RUNS = 5
_MATCHES_A_RESULT = 4


class Upload(NamedTuple):
    """A bundle, or the bundles of one imported file with the key of its bytes and options."""

    bundles: Sequence[Bundle]
    import_key: str | None = None


class Receipt(NamedTuple):
    id: str
    machine_id: str
    config_id: str
    created: bool
    withdrawn: bool
    warnings: list[Notice]


_RECEIPTS = (
    select(
        t.runs.c.pk,
        t.runs.c.id,
        t.machines.c.id.label("machine_id"),
        t.configs.c.id.label("config_id"),
        t.runs.c.withdrawn_at,
    )
    .join_from(t.runs, t.configs)
    .join(t.machines)
)
_BY_CONTENT = _RECEIPTS.where(t.runs.c.content_hash == bindparam("hash"))
_BY_IMPORT = (
    _RECEIPTS.join(t.imports, t.imports.c.run_pk == t.runs.c.pk)
    .where(t.imports.c.key == bindparam("key"))
    .order_by(t.imports.c.position)
)
_OF_KEY = select(t.machine_keys.c.machine_pk).where(t.machine_keys.c.key == bindparam("key"))
_LOCK_MACHINE = (
    update(t.machines)
    .where(t.machines.c.pk == _OF_KEY.scalar_subquery())
    .values(revision=bindparam("new_revision"))
    .returning(t.machines.c.pk, t.machines.c.id)
)
_FIND_CONFIG = (
    select(t.configs.c.pk, t.configs.c.id)
    .join_from(t.config_keys, t.configs)
    .where(t.config_keys.c.machine_pk == bindparam("machine"))
    .where(t.config_keys.c.key == bindparam("key"))
)
_ADD_RUN = insert(t.runs).returning(t.runs.c.pk)


def ingest(
    database: Database,
    uploads: Sequence[Upload],
    token_id: str | None = None,
    example: bool = False,
) -> list[Receipt]:
    """Store what is new, in one transaction, and give a receipt for each run."""
    bundles = [bundle for upload in uploads for bundle in upload.bundles]
    measured = {id(bundle): [measure(result) for result in bundle.results] for bundle in bundles}
    attempt = 0
    while True:
        # Most uploads bring no new test, so the first attempt counts on that. It and a lost race
        # for a new machine end the same way: a constraint objects, and the next attempt sees why.
        try:
            with database.write() as connection:
                if attempt:
                    keep_tests(connection, (m.test for found in measured.values() for m in found))
                request = _Request(connection, measured, token_id, example)
                request.lock_machines(bundles)
                return [receipt for upload in uploads for receipt in request.add(upload)]
        except exc.IntegrityError:
            attempt += 1
            if attempt == ATTEMPTS:
                raise


@dataclass
class _Request:
    connection: Connection
    measured: dict[int, list[Measurement]]
    token_id: str | None
    example: bool
    machines: dict[str, Row[Any]] = field(default_factory=dict)
    outputs: dict[str, str] = field(default_factory=dict)

    def lock_machines(self, bundles: Sequence[Bundle]) -> None:
        """Writers of one machine take turns from here, so each sees what the last one stored."""
        wanted = {machine_key(bundle.machine): bundle.machine for bundle in bundles}
        execute = self.connection.execute
        for key, machine in sorted(wanted.items()):
            row = execute(_LOCK_MACHINE, {"key": key, "new_revision": new_id()}).first()
            if row is None:
                name = squeeze(machine.name)
                added = insert(t.machines).returning(t.machines.c.pk, t.machines.c.id)
                values = {"name": name, "cpu_model": cpu_name(machine.cpu_model)}
                row = execute(added, {**values, "id": new_id(), "revision": new_id()}).one()
                execute(insert(t.machine_keys), {"key": key, "machine_pk": row.pk, "name": name})
            self.machines[key] = row

    def add(self, upload: Upload) -> list[Receipt]:
        if upload.import_key is None:
            return [self._add_bundle(bundle)[1] for bundle in upload.bundles]
        known = self.connection.execute(_BY_IMPORT, {"key": upload.import_key}).all()
        if known:
            return [_known_run(row, []) for row in known]
        added = [self._add_bundle(bundle) for bundle in upload.bundles]
        links = [
            {"key": upload.import_key, "position": position, "run_pk": pk}
            for position, (pk, _) in enumerate(added)
        ]
        self.connection.execute(insert(t.imports), links)
        return [receipt for _, receipt in added]

    def _add_bundle(self, bundle: Bundle) -> tuple[int, Receipt]:
        content, warnings = content_hash(bundle), run_warnings(bundle)
        if known := self.connection.execute(_BY_CONTENT, {"hash": content}).first():
            return known.pk, _known_run(known, warnings)
        machine = self.machines[machine_key(bundle.machine)]
        config = self._config(machine.pk, bundle)
        pairs = list(zip(self.measured[id(bundle)], bundle.results, strict=True))
        openings = [_opening(measurement, result) for measurement, result in pairs]
        repeated = self._repeated_runs(machine.pk, pairs, openings)
        run_id, now = new_id(), datetime.now(UTC)
        row = {
            "id": run_id,
            "machine_pk": machine.pk,
            "config_pk": config.pk,
            "content_hash": content,
            "boot_id": bundle.boot_id,
            "measured_at": bundle.started_at or now,
            "uploaded_at": now,
            "token_id": self.token_id,
            "simulated": bundle.simulated,
            "example": self.example,
            "result_count": len(pairs),
            "sample_count": sum(measurement.n for measurement, _ in pairs),
            "settings": settings_json(bundle.config),
            "header": bundle.model_dump(
                mode="json", exclude_defaults=True, exclude={"config", "results", "raw"}
            ),
            "findings": [notice.model_dump() for notice in warnings[len(bundle.warnings) :]],
            "repeats": repeated,
        }
        run_pk: int = self.connection.execute(_ADD_RUN, row).scalar_one()
        rows = (
            (
                *(run_pk, machine.pk, spelling_pk(m.test.spelling), m.mean, m.relative_variance),
                *(position, m.n, m.outliers, openings[position], pack(result.samples)),
            )
            for position, (m, result) in enumerate(pairs)
        )
        copy_rows(self.connection, t.results, rows)
        keep_outputs(self.connection, run_pk, bundle.raw, self.outputs)
        warnings += [repeat_notice(run_id, earlier, n) for earlier, n in repeated.items()]
        return run_pk, Receipt(run_id, machine.id, config.id, True, False, warnings)

    def _config(self, machine_pk: int, bundle: Bundle) -> Row[Any]:
        key, execute = config_key(state_of(bundle.config)), self.connection.execute
        if known := execute(_FIND_CONFIG, {"machine": machine_pk, "key": key}).first():
            return known
        values = {
            "id": new_id(),
            "machine_pk": machine_pk,
            "settings": settings_json(bundle.config),
            "search_words": search_words(bundle.config),
            "pinned": False,
        }
        row = execute(insert(t.configs).returning(t.configs.c.pk, t.configs.c.id), values).one()
        link = {"machine_pk": machine_pk, "key": key, "config_pk": row.pk}
        execute(insert(t.config_keys), {**link, "label": bundle.config.label})
        return row

    def _repeated_runs(
        self, machine_pk: int, pairs: list[tuple[Measurement, Result]], openings: list[int]
    ) -> dict[str, int]:
        """The machine's runs whose samples these repeat or extend, with how many tests do."""
        query = (
            select(t.runs.c.id, t.results.c.test_pk, t.results.c.samples)
            .join_from(t.results, t.runs)
            .where(t.results.c.machine_pk == machine_pk)
            .where(among(self.connection, t.results.c.opening, openings))
            .limit(_MATCHES_A_RESULT * len(pairs) + 1000)
        )
        rows = self.connection.execute(query).all()
        tests = find_tests(self.connection, {row.test_pk for row in rows})
        new = {measurement.test.key: result for measurement, result in pairs} if rows else {}
        counts: Counter[str] = Counter()
        for run_id, test_pk, packed in rows:
            test = tests[test_pk]
            if result := new.get(test.key):
                scale = unit_of(test.unit).scale / unit_of(result.unit).scale
                if repeats([sample * scale for sample in unpack(packed)], result.samples):
                    counts[run_id] += 1
        return dict(counts.most_common(MAX_REPEATED_RUNS))


def _opening(measurement: Measurement, result: Result) -> int:
    first = result.samples[0] * unit_of(result.unit).scale
    return zlib.crc32(f"{measurement.test.key}{first:.10e}".encode()) - 2**31


def _known_run(row: Row[Any], warnings: list[Notice]) -> Receipt:
    withdrawn = row.withdrawn_at is not None
    if withdrawn:
        message = f"Run {row.id} was withdrawn, and sending it again does not restore it."
        warnings = [*warnings, Notice(code="withdrawn", message=message)]
    return Receipt(row.id, row.machine_id, row.config_id, False, withdrawn, warnings)
