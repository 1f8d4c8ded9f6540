"""Emergency overrides."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.create_table(
        "overrides", sa.Column("receipt", sa.String, primary_key=True), sa.Column("data", sa.JSON, nullable=False)
    )
