"""Stores the files of an import, or rehearses that, and tells where their runs went.

A rehearsal is the real transaction, rolled back. So a preview cannot differ from what is stored.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from spectax.model.identity import digest
from spectax.store.db.connection import Database, retry_on_conflict
from spectax.store.ingest.copies import file_names
from spectax.store.ingest.destinations import Destination, find_destinations
from spectax.store.ingest.rows import NewRun
from spectax.store.ingest.uploads import Receipt, Upload, Writer
from spectax.store.tokens import Token
from spectax.store.withdrawal import bring_back, upload_holds_any


class ImportOutcome(NamedTuple):
    upload_id: str | None
    """None if all its runs belong to other uploads."""
    receipts: list[list[Receipt]]
    """Those of each file."""
    destinations: dict[str, Destination]
    """By the id of the configuration."""
    earlier_files: dict[str, list[str]]
    """The names of other imports' files, by the id of each configuration that has no label."""


def store_import(
    database: Database,
    files: Sequence[Upload],
    token: Token,
    upload_key: str = "",
    *,
    rehearse: bool = False,
    check: Callable[[ImportOutcome], None] | None = None,
) -> ImportOutcome:
    """A token's imports are one upload if they have the same key, or else the same files.

    Nothing is stored if `check` raises.
    """
    upload_id = digest(f"{token.id} {upload_key or [file.import_key for file in files]}")[:20]
    runs_by_file = [[NewRun(bundle) for bundle in file.bundles] for file in files]

    @retry_on_conflict
    def write() -> ImportOutcome:
        with database.write() as connection:
            writer = Writer(connection, token.id, upload_id=upload_id)
            receipts = writer.add_all(files, runs_by_file)
            withdrawn = [each.id for of_file in receipts for each in of_file if each.withdrawn]
            back = bring_back(connection, withdrawn, upload_id, token)
            receipts = [
                [_as_new(r) if r.id in back else r for r in of_file] for of_file in receipts
            ]
            every = [receipt for of_file in receipts for receipt in of_file]
            config_ids = {receipt.config_id for receipt in every}
            config_ids |= {each.copy.config_id for each in every if each.copy}
            destinations = find_destinations(connection, config_ids, writer.added_ids)
            has_runs = upload_holds_any(connection, upload_id, [each.id for each in every])
            unlabelled = [
                config_id
                for config_id, destination in destinations.items()
                if not destination.is_new_config and not destination.config.state.label
            ]
            earlier = file_names(connection, unlabelled, [each.id for each in every])
            outcome = ImportOutcome(
                upload_id if has_runs else None, receipts, destinations, earlier
            )
            if check:
                check(outcome)
            if rehearse:
                connection.rollback()
        return outcome

    return write()


def _as_new(receipt: Receipt) -> Receipt:
    warnings = [warning for warning in receipt.warnings if warning.code != "withdrawn"]
    return receipt._replace(created=True, withdrawn=False, warnings=warnings)
