"""Stores bundles: all of a request or none, and a bundle that is sent twice only once.

Writers of one machine take turns by locking its row. In general a request locks its machines first,
and then looks for what it must add or warn of: a machine, a configuration, a run that is stored
already, repeated samples.

Turns limit a machine's rate of uploads, so on PostgreSQL a lone bundle first tries the quicker way
in `lone_run.py`.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, insert, select

from spectax.model.bundle import Bundle, Config, Machine, Notice
from spectax.model.repeats import repeat_notice
from spectax.store.db import tables as t
from spectax.store.db.among import among
from spectax.store.db.bulk import batch
from spectax.store.db.connection import AnyRow, Database, new_id, retrying
from spectax.store.db.precompiled import Precompiled
from spectax.store.ingest.copies import Copy, find_copies
from spectax.store.ingest.known_tests import keep_tests
from spectax.store.ingest.lone_run import add_lone_run
from spectax.store.ingest.places import (
    Place,
    find_place,
    forget_place,
    lock_if_known,
    lock_machine,
    machine_by_cores,
)
from spectax.store.ingest.repeated_runs import find_repeated_runs
from spectax.store.ingest.rows import (
    NewRun,
    add_config,
    add_machine,
    config_key_row,
    link_import,
    machine_key_row,
    new_machine_row,
)
from spectax.store.outputs import keep_outputs


class Upload(NamedTuple):
    """A bundle, or the bundles of one imported file with the key of its bytes and options."""

    bundles: Sequence[Bundle]
    import_key: str | None = None
    output: str | None = None
    """The file's text as it is kept, by which it is known again under other options."""


class Receipt(NamedTuple):
    id: str
    machine_id: str
    config_id: str
    created: bool
    withdrawn: bool
    warnings: list[Notice]
    copy: Copy | None = None
    """A run that was read from the same file before. It is this very run if none was created."""


_RECEIPTS = (
    select(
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
_COUNTED = select(t.runs.c.id).where(among(t.runs.c.id, "ids"), t.runs.c.withdrawn_at.is_(None))
_ADD_MACHINE_KEY = Precompiled(insert(t.machine_keys).inline())
_ADD_CONFIG_KEY = Precompiled(insert(t.config_keys).inline())


def ingest(
    database: Database,
    uploads: Sequence[Upload],
    token_id: str | None = None,
    example: bool = False,
) -> list[Receipt]:
    """Store what is new, in one transaction, and give a receipt for each run."""
    runs_by_upload = [[NewRun(bundle) for bundle in upload.bundles] for upload in uploads]
    runs = [run for its_runs in runs_by_upload for run in its_runs]
    is_lone_bundle = len(runs) == 1 and all(upload.import_key is None for upload in uploads)

    def attempt(is_retry: bool) -> list[Receipt]:
        if is_lone_bundle and not is_retry and not database.embedded:
            [run] = runs
            with database.connect() as connection:
                added = add_lone_run(connection, run, token_id, example)
            if added:
                return [Receipt(*added, created=True, withdrawn=False, warnings=run.warnings)]
        with database.write() as connection:
            writer = Writer(connection, token_id, example)
            writer.begin(runs, is_retry)
            return [
                receipt
                for upload, its_runs in zip(uploads, runs_by_upload, strict=True)
                for receipt in writer.add(its_runs, upload.import_key, upload.output)
            ]

    return retrying(attempt)


@dataclass
class Writer:
    """Writes the runs of one request."""

    connection: Connection
    token_id: str | None
    example: bool = False
    upload_id: str | None = None
    outputs: dict[str, str] = field(default_factory=dict)
    added_ids: set[str] = field(default_factory=set)
    """The machines and configurations that it has added."""

    def begin(self, runs: Sequence[NewRun], is_retry: bool) -> None:
        """Lock the runs' machines and add the new ones, in one order so as not to deadlock."""
        machines = {run.machine_key: run.bundle.machine for run in runs}
        for key, machine in sorted(machines.items()):
            if lock_if_known(self.connection, key):
                continue
            if (known := machine_by_cores(self.connection, machine)) is None:
                self._add_machine(machine)
            else:
                _ADD_MACHINE_KEY.execute(self.connection, machine_key_row(known, machine))
                lock_machine(self.connection, key)
        if is_retry:
            # Most uploads bring no new test, so a first attempt leaves that to a foreign key.
            keep_tests(self.connection, (each.test for run in runs for each in run.measurements))
            for run in runs:
                forget_place(run)

    def add(
        self, runs: Sequence[NewRun], import_key: str | None, output: str | None
    ) -> list[Receipt]:
        if import_key is None:
            return [self._add_run(run) for run in runs]
        if known := self.connection.execute(_BY_IMPORT, {"key": import_key}).all():
            return [_known_run(row, []) for row in known]
        copies = find_copies(self.connection, output) if output else {}
        receipts = [self._add_run(run, copies.get(run.samples_digest, ())) for run in runs]
        # The key stays free, as the earlier run may yet be withdrawn in favour of these options.
        if not any(receipt.copy and not receipt.created for receipt in receipts):
            with batch(self.connection):
                for position, receipt in enumerate(receipts):
                    link_import(self.connection, import_key, position, receipt.id)
        return receipts

    def _write(self, run: NewRun, place: Place, repeats: dict[str, int]) -> str:
        """Send a run's rows, and give its id."""
        assert place.config_id, "the configuration was found or added"
        run_id = new_id()
        run.insert(
            self.connection,
            run_id=run_id,
            machine_pk=place.machine_pk,
            config_id=place.config_id,
            uploaded_at=datetime.now(UTC),
            token_id=self.token_id,
            example=self.example,
            upload_id=self.upload_id,
            repeats=repeats,
        )
        keep_outputs(self.connection, run_id, run.bundle.raw, self.outputs)
        return run_id

    def _receipt(self, run_id: str, run: NewRun, place: Place, repeats: dict[str, int]) -> Receipt:
        assert place.config_id, "the configuration was found or added"
        return Receipt(
            id=run_id,
            machine_id=place.machine_id,
            config_id=place.config_id,
            created=True,
            withdrawn=False,
            warnings=run.warnings + self._repeat_notices(run_id, repeats),
        )

    def _repeat_notices(self, run_id: str, repeats: dict[str, int]) -> list[Notice]:
        """Warn of the repeated runs that count. The others matter only if they are restored."""
        if not repeats:
            return []
        counted = set(self.connection.scalars(_COUNTED, {"ids": list(repeats)}))
        return [repeat_notice(run_id, run, n) for run, n in repeats.items() if run in counted]

    def _add_run(self, run: NewRun, copies: Sequence[Copy] = ()) -> Receipt:
        """Add a run unless it is known. `copies` have its file and its samples."""
        if known := self.connection.execute(_BY_CONTENT, {"hash": run.content_hash}).first():
            return _known_run(known, run.warnings)
        place = find_place(self.connection, run)
        assert place, "the machine was locked or added"
        for copy in copies:
            if copy.config_id == place.config_id:
                return _copied_run(copy, run.warnings)
        place = self._with_config(place, run.config)
        repeats = find_repeated_runs(self.connection, place.machine_pk, run)
        # Short figures alone could agree by chance, but these come from the same file.
        on_machine = [copy for copy in copies if copy.machine_id == place.machine_id]
        repeats |= {copy.run_id: len(run.measurements) for copy in on_machine[:1]}
        with batch(self.connection):
            run_id = self._write(run, place, repeats)
        return self._receipt(run_id, run, place, repeats)._replace(copy=next(iter(copies), None))

    def _add_machine(self, machine: Machine) -> None:
        self.added_ids.add(machine_id := new_id())
        pk = add_machine(self.connection, new_machine_row(machine_id, machine))
        _ADD_MACHINE_KEY.execute(self.connection, machine_key_row(pk, machine))

    def _with_config(self, place: Place, config: Config) -> Place:
        """Give the place with its configuration, which is added if it has none yet."""
        if place.config_id:
            return place
        self.added_ids.add(config_id := new_id())
        pk = add_config(self.connection, config_id, place.machine_pk, config)
        _ADD_CONFIG_KEY.execute(self.connection, config_key_row(place.machine_pk, pk, config))
        return place._replace(config_id=config_id)


def _copied_run(copy: Copy, warnings: list[Notice]) -> Receipt:
    return Receipt(
        id=copy.run_id,
        machine_id=copy.machine_id,
        config_id=copy.config_id,
        created=False,
        withdrawn=False,
        warnings=warnings,
        copy=copy,
    )


def _known_run(row: AnyRow, warnings: list[Notice]) -> Receipt:
    withdrawn = row.withdrawn_at is not None
    if withdrawn:
        message = f"Run {row.id} was withdrawn, and sending it again does not restore it."
        warnings = [*warnings, Notice(code="withdrawn", message=message)]
    return Receipt(
        id=row.id,
        machine_id=row.machine_id,
        config_id=row.config_id,
        created=False,
        withdrawn=withdrawn,
        warnings=warnings,
    )
