"""Stores the files of an import, or rehearses that, and tells where their runs went.

A rehearsal is the real transaction, rolled back. So a preview cannot differ from what is stored.
"""

from collections.abc import Sequence
from typing import NamedTuple

from spectax.store.db.connection import Database, new_id, retry_on_conflict
from spectax.store.ingest.destinations import Destination, find_destinations
from spectax.store.ingest.rows import NewRun
from spectax.store.ingest.uploads import Receipt, Upload, Writer


class ImportOutcome(NamedTuple):
    upload_id: str | None
    """None if no run was new."""
    receipts: list[list[Receipt]]
    """Those of each file."""
    destinations: dict[str, Destination]
    """By the id of the configuration."""


def store_import(
    database: Database, files: Sequence[Upload], token_id: str, *, rehearse: bool = False
) -> ImportOutcome:
    runs_by_file = [[NewRun(bundle) for bundle in file.bundles] for file in files]

    @retry_on_conflict
    def write() -> ImportOutcome:
        with database.write() as connection:
            writer = Writer(connection, token_id, upload_id=new_id())
            receipts = writer.add_all(files, runs_by_file)
            every = [receipt for of_file in receipts for receipt in of_file]
            config_ids = {receipt.config_id for receipt in every}
            config_ids |= {each.copy.config_id for each in every if each.copy}
            destinations = find_destinations(connection, config_ids, writer.added_ids)
            if rehearse:
                connection.rollback()
        is_any_new = any(receipt.created for receipt in every)
        return ImportOutcome(writer.upload_id if is_any_new else None, receipts, destinations)

    return write()
