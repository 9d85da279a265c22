"""The rows of a machine, a configuration and a run, for an upload and a restore alike."""

import hashlib
import zlib
from collections.abc import Iterable
from datetime import datetime
from functools import cached_property
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    Integer,
    bindparam,
    insert,
    select,
    update,
)

from spectax.model.bundle import Bundle, Config, Machine, Result
from spectax.model.cpu import cpu_name
from spectax.model.identity import PackedResult, machine_key, pack, packed_content_hash
from spectax.model.measurement import Test, measure
from spectax.model.records import run_warnings
from spectax.model.state import config_of, state_of
from spectax.model.units import unit_of
from spectax.model.values import squeeze
from spectax.store.configs import config_key, search_words, settings_json
from spectax.store.db import tables as t
from spectax.store.db.bulk import BulkInsert
from spectax.store.db.connection import new_id
from spectax.store.db.precompiled import Precompiled
from spectax.store.ingest.known_tests import spelling_pk
from spectax.store.outputs import RUN_PK

_ADD_MACHINE = Precompiled(insert(t.machines).returning(t.machines.c.pk))
_ADD_CONFIG = Precompiled(insert(t.configs).returning(t.configs.c.pk))
_CONFIG_PK = select(t.configs.c.pk).where(t.configs.c.id == bindparam("config_id"))
_ADD_RUN = Precompiled(insert(t.runs).values(config_pk=_CONFIG_PK.scalar_subquery()).inline())
_ADD_RESULTS = BulkInsert(t.results, run_pk=RUN_PK, machine_pk=bindparam("machine", type_=Integer))
_ADD_IMPORT = Precompiled(insert(t.imports).values(run_pk=RUN_PK).inline())


def lock_machines(connection: Connection, which: ColumnElement[bool]) -> list[int]:
    """Lock machines against other writers, outdate their summaries, and give their `pk`s."""
    changed = update(t.machines).where(which).values(revision=new_id())
    return list(connection.scalars(changed.returning(t.machines.c.pk)))


def machine_row(machine_id: str, name: str, cpu_model: str) -> dict[str, Any]:
    return {"id": machine_id, "name": name, "cpu_model": cpu_model, "revision": new_id()}


def new_machine_row(machine_id: str, machine: Machine) -> dict[str, Any]:
    return machine_row(machine_id, squeeze(machine.name), cpu_name(machine.cpu_model))


def add_machine(connection: Connection, row: dict[str, Any]) -> int:
    return _added_pk(connection, _ADD_MACHINE, row)


def machine_key_columns(machine: Machine) -> dict[str, Any]:
    return {
        "key": machine_key(machine),
        "name": squeeze(machine.name),
        "cpu_model": machine.cpu_model,
    }


def machine_key_row(machine_pk: int, machine: Machine) -> dict[str, Any]:
    return {"machine_pk": machine_pk, **machine_key_columns(machine)}


def config_row(config_id: str, config: Config) -> dict[str, Any]:
    """Give the columns of `configs` for a configuration as it was reported."""
    return {
        "id": config_id,
        "settings": settings_json(config),
        "search_words": search_words(config),
        "pinned": False,
        "flags_stated": False,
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
    chosen = {"machine_pk": machine_pk, "pinned": pinned, "flags_stated": flags_stated}
    return _added_pk(connection, _ADD_CONFIG, config_row(config_id, config) | chosen)


def _added_pk(connection: Connection, add: Precompiled, row: dict[str, Any]) -> int:
    added = add.first(connection, row)
    assert added, "an INSERT returns its row"
    return int(added[0])


def config_key_columns(config: Config) -> dict[str, Any]:
    return {"key": config_key(state_of(config)), "label": config.label}


def config_key_row(machine_pk: int, config_pk: int, config: Config) -> dict[str, Any]:
    return {"machine_pk": machine_pk, "config_pk": config_pk, **config_key_columns(config)}


def flagless_key_row(machine_pk: int, config_pk: int, report: Config) -> dict[str, Any]:
    """The key of a report that lacks the flags which an admin stated for its configuration."""
    return {**config_key_row(machine_pk, config_pk, report), "settings": settings_json(report)}


def link_import(connection: Connection, key: str, position: int, run_id: str) -> None:
    _ADD_IMPORT.execute(connection, {"key": key, "position": position, "run_id": run_id})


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
        self._packed = [
            PackedResult(measurement.test, pack(result.samples))
            for measurement, result in zip(self.measurements, bundle.results, strict=True)
        ]
        self.content_hash = packed_content_hash(bundle, self._packed)
        self._run_row = self._reported_columns()
        self._result_columns = self._measured_columns()
        self._checksums = [
            _first_sample_checksum(measurement.test, result)
            for measurement, result in zip(self.measurements, bundle.results, strict=True)
        ]

    def checksums_on(self, machine_pk: int) -> list[int]:
        """Give each result's `first_sample_checksum`, as it is stored for this machine."""
        return [machine_pk << 32 | checksum for checksum in self._checksums]

    @cached_property
    def samples_digest(self) -> str:
        columns = self._result_columns
        return digest_of_samples(zip(columns["test_pk"], columns["samples"], strict=True))

    @cached_property
    def results_by_test(self) -> dict[str, Result]:
        pairs = zip(self.measurements, self.bundle.results, strict=True)
        return {measurement.test.key: result for measurement, result in pairs}

    def insert(
        self,
        connection: Connection,
        *,
        run_id: str,
        machine_pk: int,
        config_id: str,
        uploaded_at: datetime,
        repeats: dict[str, int],
        **columns: Any,
    ) -> None:
        """Add the run and its results. `columns` are the others of `runs` that no bundle tells."""
        row = self.row(run_id, uploaded_at, machine_pk=machine_pk, repeats=repeats, **columns)
        _ADD_RUN.execute(connection, {**row, "config_id": config_id})
        self.insert_results(connection, run_id, machine_pk)

    def row(self, run_id: str, uploaded_at: datetime, **columns: Any) -> dict[str, Any]:
        return {
            **self._run_row,
            **columns,
            "id": run_id,
            "uploaded_at": uploaded_at,
            "measured_at": self.bundle.started_at or uploaded_at,
        }

    def result_columns(self) -> dict[str, list[Any]]:
        """Give its columns of `results`. The checksums still lack their machine."""
        return {**self._result_columns, "first_sample_checksum": self._checksums}

    def insert_results(self, connection: Connection, run_id: str, machine_pk: int) -> None:
        columns = {**self._result_columns, "first_sample_checksum": self.checksums_on(machine_pk)}
        _ADD_RESULTS.execute(connection, columns, run_id=run_id, machine=machine_pk)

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

    def _measured_columns(self) -> dict[str, list[Any]]:
        """Give the columns of `results` that the bundle alone decides."""
        measurements = self.measurements
        return {
            "test_pk": [spelling_pk(each.test.spelling) for each in measurements],
            "mean": [each.mean for each in measurements],
            "relative_variance": [each.relative_variance for each in measurements],
            "position": list(range(len(measurements))),
            "n": [each.n for each in measurements],
            "outliers": [each.outliers for each in measurements],
            "samples": [each.samples for each in self._packed],
        }


def _first_sample_checksum(test: Test, result: Result) -> int:
    first_sample = result.samples[0] * unit_of(result.unit).scale
    return zlib.crc32(f"{test.key}{first_sample:.10e}".encode())
