"""Doubts about environments, the names that configs have had, and what waits for Temporal to come back."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.create_table(
        "doubts", sa.Column("run_id", sa.String, primary_key=True), sa.Column("data", sa.JSON, nullable=False)
    )
    op.create_table(
        "config_names", sa.Column("digest", sa.String, primary_key=True), sa.Column("data", sa.JSON, nullable=False)
    )
    op.create_table(
        "outbox",
        sa.Column("number", sa.Integer, primary_key=True),
        sa.Column("kind", sa.String, nullable=False),
        sa.Column("key", sa.String, nullable=False),
        sa.Column("data", sa.JSON, nullable=False),
    )
