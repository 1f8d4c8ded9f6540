"""Reviews and their proposals."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "reviews",
        sa.Column("id", sa.String, primary_key=True),
        sa.Column("status", sa.String, nullable=False),
        sa.Column("started_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("data", sa.JSON, nullable=False),
    )
    op.create_table(
        "review_drafts", sa.Column("id", sa.String, primary_key=True), sa.Column("data", sa.JSON, nullable=False)
    )
    op.create_table(
        "proposals",
        sa.Column("id", sa.String, primary_key=True),
        sa.Column("status", sa.String, nullable=False),
        sa.Column("data", sa.JSON, nullable=False),
        sa.Index("proposals_by_status", "status"),
    )
    op.create_table(
        "guides",
        sa.Column("name", sa.String, primary_key=True),
        sa.Column("version", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("data", sa.JSON, nullable=False),
    )
    op.create_table(
        "review_settings", sa.Column("name", sa.String, primary_key=True), sa.Column("data", sa.JSON, nullable=False)
    )
