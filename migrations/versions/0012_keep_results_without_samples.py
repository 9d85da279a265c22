"""Let a result hold its count, mean and standard deviation in place of its samples"""

from alembic import op

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    with op.batch_alter_table("results") as batch:
        batch.drop_constraint(op.f("results_samples"), type_="check")
        batch.create_check_constraint(
            op.f("results_samples"), "n >= 1 AND length(samples) IN (8 * n, 24)"
        )
