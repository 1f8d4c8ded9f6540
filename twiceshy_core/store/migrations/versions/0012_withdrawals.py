"""Issues that have been closed, or have otherwise stopped being tickets."""

import sqlalchemy as sa
from alembic import op

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    op.create_table(
        "withdrawals", sa.Column("issue", sa.String, primary_key=True), sa.Column("data", sa.JSON, nullable=False)
    )
