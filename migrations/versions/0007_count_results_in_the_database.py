"""Keep each result of a summary as a row that the database can filter, count and rank

Summaries are derived from the runs, so the old ones are dropped and the server makes them again.
"""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"

SORT_KEY = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
FLAGS = (
    "is_simulated",
    "is_cross_kernel",
    "is_faster",
    "is_provisional",
    "is_single_host",
    "is_inconclusive",
    "is_alternated",
    "spans_step",
    "is_doubtful_alone",
    "is_doubtful_beside_loss",
)
RANKINGS = (
    ["relative"],
    ["weight_class", "weight"],
    ["largest_loss"],
    ["is_faster", "relative"],
    ["distance"],
    ["low"],
    ["high"],
)


def upgrade() -> None:
    op.drop_table("workload_summaries")
    op.drop_table("whole_summaries")
    op.drop_table("summaries")
    op.create_table(
        "summaries",
        sa.Column("machine_pk", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("revision", sa.Text(), nullable=False),
        sa.Column("version", sa.Text(), nullable=False),
        sa.Column("place", sa.LargeBinary(), nullable=False),
        sa.Column("machine_order", SORT_KEY, nullable=False),
        sa.Column("latest_step", sa.LargeBinary()),
        sa.Column("runs", sa.Integer(), nullable=False),
        sa.Column("flaws", sa.Text(), nullable=False),
        sa.Column("machine", sa.Text(), nullable=False),
        sa.Column("outline", sa.Text(), nullable=False),
        _belongs_to("machines.pk", "summaries"),
        sa.PrimaryKeyConstraint("machine_pk", name="summaries_pkey"),
    )
    op.create_table(
        "whole_summaries",
        sa.Column("machine_pk", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("content", sa.Text(), nullable=False),
        _belongs_to("summaries.machine_pk", "whole_summaries"),
        sa.PrimaryKeyConstraint("machine_pk", name="whole_summaries_pkey"),
    )
    op.create_table(
        "workload_summaries",
        sa.Column("workload", sa.Text(), nullable=False),
        sa.Column("machine_pk", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("version", sa.Text(), nullable=False),
        sa.Column("unpaired", sa.Text()),
        sa.Column("name", SORT_KEY, nullable=False),
        sa.Column("name_order", SORT_KEY, nullable=False),
        _belongs_to("summaries.machine_pk", "workload_summaries"),
        sa.PrimaryKeyConstraint("workload", "machine_pk", name="workload_summaries_pkey"),
    )
    op.create_table(
        "result_summaries",
        sa.Column("workload", sa.Text(), nullable=False),
        sa.Column("machine_pk", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("position", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("version", sa.Text(), nullable=False),
        *(sa.Column(name, sa.Boolean(), nullable=False) for name in FLAGS),
        sa.Column("largest_loss", sa.Double(), nullable=False),
        sa.Column("relative", sa.Double(), nullable=False),
        sa.Column("log_relative", sa.Double(), nullable=False),
        sa.Column("low", sa.Double()),
        sa.Column("high", sa.Double()),
        sa.Column("distance", sa.Double(), nullable=False),
        sa.Column("weight_class", sa.Integer(), nullable=False),
        sa.Column("weight", sa.Double(), nullable=False),
        sa.Column("test_count", sa.Integer(), nullable=False),
        sa.Column("checksum", sa.BigInteger(), nullable=False),
        sa.Column("test_set", SORT_KEY, nullable=False),
        sa.Column("mitigations_key", sa.BigInteger(), nullable=False),
        sa.Column("traits_key", SORT_KEY, nullable=False),
        sa.Column("machine_order", SORT_KEY, nullable=False),
        sa.Column("sources", sa.Text()),
        sa.Column("traits", sa.Text(), nullable=False),
        _belongs_to("summaries.machine_pk", "result_summaries"),
        sa.PrimaryKeyConstraint("workload", "machine_pk", "position", name="result_summaries_pkey"),
    )
    _index("workload_summaries", "machine_pk")
    _index("workload_summaries", "workload", "name_order")
    _index("result_summaries", "machine_pk")
    traits = ["workload", "traits_key", "machine_pk", "version"]
    op.create_index("result_summaries_traits_index", "result_summaries", traits)
    for ranking in RANKINGS:
        _index("result_summaries", "workload", *ranking)
    for flag in ("spans_step", "is_doubtful_alone", "is_doubtful_beside_loss"):
        op.create_index(
            f"result_summaries_{flag}_index",
            "result_summaries",
            ["workload", "relative"],
            postgresql_where=sa.text(flag),
            sqlite_where=sa.text(f"{flag} = 1"),
        )


def _index(table: str, *columns: str) -> None:
    op.create_index(f"{table}_{'_'.join(columns)}_index", table, list(columns))


def _belongs_to(parent: str, table: str) -> sa.ForeignKeyConstraint:
    name = f"{table}_machine_pk_fkey"
    return sa.ForeignKeyConstraint(["machine_pk"], [parent], name=name, ondelete="CASCADE")
