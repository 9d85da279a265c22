"""Keep summaries as texts, without the columns that ranked and counted them

Summaries are derived from the runs, so the old ones are dropped and the server makes them again.
"""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    for table in ("result_summaries", "workload_summaries", "whole_summaries", "summaries"):
        op.drop_table(table)
    op.create_table(
        "summaries",
        sa.Column("machine_pk", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("revision", sa.Text(), nullable=False),
        sa.Column("version", sa.Text(), nullable=False),
        sa.Column("runs", sa.Integer(), nullable=False),
        sa.Column("flaws", sa.Text(), nullable=False),
        sa.Column("outline", sa.Text(), nullable=False),
        _child_of("summaries", "machines.pk"),
        sa.PrimaryKeyConstraint("machine_pk", name=op.f("summaries_pkey")),
    )
    op.create_table(
        "full_summaries",
        sa.Column("machine_pk", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("content", sa.Text(), nullable=False),
        sa.Column("reusable", sa.Text(), nullable=True),
        _child_of("full_summaries", "summaries.machine_pk"),
        sa.PrimaryKeyConstraint("machine_pk", name=op.f("full_summaries_pkey")),
    )
    op.create_table(
        "workload_briefs",
        sa.Column("workload", sa.Text(), nullable=False),
        sa.Column("machine_pk", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("content", sa.Text(), nullable=True),
        sa.Column("unpaired", sa.Text(), nullable=True),
        _child_of("workload_briefs", "summaries.machine_pk"),
        sa.PrimaryKeyConstraint("workload", "machine_pk", name=op.f("workload_briefs_pkey")),
    )
    op.create_index(op.f("workload_briefs_machine_pk_index"), "workload_briefs", ["machine_pk"])


def _child_of(table: str, parent: str) -> sa.ForeignKeyConstraint:
    name = op.f(f"{table}_machine_pk_fkey")
    return sa.ForeignKeyConstraint(["machine_pk"], [parent], name=name, ondelete="CASCADE")
