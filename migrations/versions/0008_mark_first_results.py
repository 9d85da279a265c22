"""Mark each machine's first results, so that most counts need no sort

Summaries are derived from the runs, so the old ones are dropped and the server makes them again.
"""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    for table in ("result_summaries", "workload_summaries", "whole_summaries", "summaries"):
        op.execute(f"DELETE FROM {table}")
    for name in ("is_first_in_half", "is_first_in_stratum"):
        op.add_column(
            "result_summaries",
            sa.Column(name, sa.Boolean(), nullable=False, server_default=sa.false()),
        )
