"""Sort runs into configurations by the third version of the rule"""

from alembic import op

from spectax.store.regrouping import regroup

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    regroup(op.get_bind())
