"""Conceal the secrets in the names of tests, and wherever those names are repeated"""

from alembic import op

from spectax.store.concealing import conceal_stored_names

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    conceal_stored_names(op.get_bind())
