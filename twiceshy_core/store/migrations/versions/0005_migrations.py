"""The migrations that presets applied to each environment's database."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.create_table(
        "migrations",
        sa.Column("playbook", sa.String, primary_key=True),
        sa.Column("environment", sa.String, primary_key=True),
        sa.Column("name", sa.String, primary_key=True),
        sa.Column("data", sa.JSON, nullable=False),
    )
