"""What runs' commands printed."""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    op.create_table(
        "outputs",
        sa.Column("run_id", sa.String, primary_key=True),
        sa.Column("active_at", sa.DateTime(timezone=True)),
        sa.Column("missing", sa.String),
        sa.Index("outputs_by_age", "active_at"),
    )
    op.create_table(
        "output_pieces",
        sa.Column("number", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
        sa.Column("run_id", sa.String, nullable=False),
        sa.Column("command", sa.String, nullable=False),
        sa.Column("position", sa.Integer, nullable=False),
        sa.Column("start", sa.BigInteger, nullable=False),
        sa.Column("size", sa.Integer, nullable=False),
        sa.Column("data", sa.JSON, nullable=False),
        sa.Index("output_pieces_by_run", "run_id", "number"),
        sa.Index("output_pieces_by_command", "command", "position"),
        sqlite_autoincrement=True,
    )
    op.execute("INSERT INTO outputs (run_id, missing) SELECT id, 'earlier' FROM runs WHERE status <> 'queued'")
