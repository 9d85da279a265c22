"""The rows of a machine, a configuration and a run, for an upload and a restore alike."""

import hashlib
import zlib
from collections.abc import Iterable
from datetime import datetime
from functools import cached_property
from typing import Any

from sqlalchemy import ColumnElement, Connection, insert, select, update

from spectax.model.bundle import Bundle, Config, Machine, Result
from spectax.model.identity import PackedResult, machine_key, pack, packed_content_hash
from spectax.model.measurement import Measurement, Test, measure
from spectax.model.records import run_warnings
from spectax.model.state import config_of, state_of
from spectax.model.units import unit_of
from spectax.model.values import squeeze
from spectax.store.configs import config_key, search_words, settings_json
from spectax.store.db import tables as t
from spectax.store.db.bulk import insert_rows
from spectax.store.db.connection import new_id
from spectax.store.ingest.known_tests import spelling_pk

_ADD_MACHINE = insert(t.machines).returning(t.machines.c.pk)
_ADD_CONFIG = insert(t.configs).returning(t.configs.c.pk)
_ADD_RUN = insert(t.runs).returning(t.runs.c.pk)


def lock_machines(connection: Connection, which: ColumnElement[bool]) -> list[int]:
    """Lock machines against other writers, outdate their summaries, and give their `pk`s."""
    changed = update(t.machines).where(which).values(revision=new_id())
    return list(connection.scalars(changed.returning(t.machines.c.pk)))


def add_machine(connection: Connection, machine_id: str, name: str, cpu_model: str) -> int:
    row = {"id": machine_id, "name": name, "cpu_model": cpu_model, "revision": new_id()}
    pk: int = connection.execute(_ADD_MACHINE, row).scalar_one()
    return pk


def machine_key_row(machine_pk: int, machine: Machine) -> dict[str, Any]:
    return {
        "machine_pk": machine_pk,
        "key": machine_key(machine),
        "name": squeeze(machine.name),
        "cpu_model": machine.cpu_model,
    }


def add_config(
    connection: Connection,
    config_id: str,
    machine_pk: int,
    config: Config,
    *,
    pinned: bool = False,
    flags_stated: bool = False,
) -> int:
    row = {
        "id": config_id,
        "machine_pk": machine_pk,
        "settings": settings_json(config),
        "search_words": search_words(config),
        "pinned": pinned,
        "flags_stated": flags_stated,
    }
    pk: int = connection.execute(_ADD_CONFIG, row).scalar_one()
    return pk


def config_key_row(machine_pk: int, config_pk: int, config: Config) -> dict[str, Any]:
    key = config_key(state_of(config))
    return {"machine_pk": machine_pk, "config_pk": config_pk, "key": key, "label": config.label}


def flagless_key_row(machine_pk: int, config_pk: int, report: Config) -> dict[str, Any]:
    """The key of a report that lacks the flags which an admin stated for its configuration."""
    return {**config_key_row(machine_pk, config_pk, report), "settings": settings_json(report)}


def link_import(connection: Connection, key: str, position: int, run_id: str) -> None:
    run_pk = select(t.runs.c.pk).filter_by(id=run_id).scalar_subquery()
    connection.execute(insert(t.imports).values(key=key, position=position, run_pk=run_pk))


def digest_of_samples(results: Iterable[tuple[int, bytes]]) -> str:
    """Digest a run's results, each given as its `test_pk` and `samples`, in any order."""
    found = hashlib.blake2b(digest_size=16)
    for test_pk, samples in sorted(results):
        found.update(f"{test_pk} {len(samples)} ".encode() + samples)
    return found.hexdigest()


class NewRun:
    """A bundle with the rows that derive from it, which are worked out before any lock."""

    def __init__(self, bundle: Bundle) -> None:
        self.bundle = bundle
        self.machine_key = machine_key(bundle.machine)
        self.config = config_of(bundle.config, bundle.machine)
        self.config_key = config_key(state_of(self.config))
        self.warnings = run_warnings(bundle)
        self.measurements = [measure(result) for result in bundle.results]
        packed = [
            PackedResult(measurement.test, pack(result))
            for measurement, result in zip(self.measurements, bundle.results, strict=True)
        ]
        self.content_hash = packed_content_hash(bundle, packed)
        self._run_row = self._reported_columns()
        self._result_rows = [
            _result_row(position, measurement, packed[position].samples)
            for position, measurement in enumerate(self.measurements)
        ]
        self._checksums = [
            _first_sample_checksum(measurement.test, result)
            for measurement, result in zip(self.measurements, bundle.results, strict=True)
        ]

    def checksums_on(self, machine_pk: int) -> list[int]:
        """Give each result's `first_sample_checksum`, as it is stored for this machine."""
        return [machine_pk << 32 | checksum for checksum in self._checksums]

    @cached_property
    def samples_digest(self) -> str:
        return digest_of_samples((row["test_pk"], row["samples"]) for row in self._result_rows)

    @cached_property
    def results_by_test(self) -> dict[str, Result]:
        pairs = zip(self.measurements, self.bundle.results, strict=True)
        return {measurement.test.key: result for measurement, result in pairs}

    def insert(
        self, connection: Connection, *, machine_pk: int, uploaded_at: datetime, **columns: Any
    ) -> int:
        """Add the run and its results, and give its `pk`.

        `columns` are the others of `runs` that no bundle tells.
        """
        row = self._run_row | columns | {"machine_pk": machine_pk, "uploaded_at": uploaded_at}
        row["measured_at"] = self.bundle.started_at or uploaded_at
        run_pk: int = connection.execute(_ADD_RUN, row).scalar_one()
        self.insert_results(connection, run_pk, machine_pk)
        return run_pk

    def insert_results(self, connection: Connection, run_pk: int, machine_pk: int) -> None:
        rows = [
            {**row, "run_pk": run_pk, "machine_pk": machine_pk, "first_sample_checksum": checksum}
            for row, checksum in zip(self._result_rows, self.checksums_on(machine_pk), strict=True)
        ]
        insert_rows(connection, t.results, rows)

    def _reported_columns(self) -> dict[str, Any]:
        """Give the columns of `runs` that the bundle alone decides."""
        bundle = self.bundle
        return {
            "content_hash": self.content_hash,
            "boot_id": bundle.boot_id,
            "campaign_id": bundle.campaign.id if bundle.campaign else None,
            "simulated": bundle.simulated,
            "result_count": len(self.measurements),
            "sample_count": sum(measurement.n for measurement in self.measurements),
            "settings": settings_json(bundle.config),
            "header": bundle.model_dump(
                mode="json", exclude_defaults=True, exclude={"config", "results", "raw"}
            ),
            "findings": [notice.model_dump() for notice in self.warnings[len(bundle.warnings) :]],
        }


def _result_row(position: int, measurement: Measurement, samples: bytes) -> dict[str, Any]:
    """Give the columns of `results` that the bundle alone decides."""
    return {
        "test_pk": spelling_pk(measurement.test.spelling),
        "mean": measurement.mean,
        "relative_variance": measurement.relative_variance,
        "position": position,
        "n": measurement.n,
        "outliers": measurement.outliers,
        "samples": samples,
    }


def _first_sample_checksum(test: Test, result: Result) -> int:
    first_sample = result.values[0] * unit_of(result.unit).scale
    return zlib.crc32(f"{test.key}{first_sample:.10e}".encode())
