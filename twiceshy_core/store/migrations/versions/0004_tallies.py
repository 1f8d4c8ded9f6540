"""The report's tallies, and an index for searching runs. Every stored run starts as untallied."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

_RUN_SUMS = (
    *("runs", "takeovers", "passes", "incidents", "waits", "waited", "waited_squares", "waiting", "waiting_since"),
    *("calls", "unpriced", "tokens", "tokens_squares", "tokens_passed", "cost", "cost_squares", "cost_passed"),
)


def upgrade() -> None:
    op.add_column("runs", sa.Column("untallied", sa.BigInteger, nullable=False, server_default="1"))
    op.create_index("runs_untallied", "runs", ["untallied"])
    op.create_index("runs_by_words", "runs", ["status", "arrival", "id"])
    op.create_table(
        "tallies",
        sa.Column("arrival", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("day", sa.Date, nullable=False),
        sa.Column("playbook", sa.String, nullable=False),
        sa.Column("environment", sa.String, nullable=False),
        sa.Column("kind", sa.String, nullable=False),
        sa.Column("data", sa.JSON, nullable=False),
    )
    _create_sums("run_sums", {"kind": sa.String(), "solved_at": sa.Integer()}, _RUN_SUMS)
    _create_sums("lesson_sums", {"lesson": sa.String()}, ("applied", "passed", "came_back"))


def _create_sums(name: str, keys: dict[str, sa.String | sa.Integer], sums: tuple[str, ...]) -> None:
    op.create_table(
        name,
        sa.Column("period", sa.String, primary_key=True),
        sa.Column("day", sa.Date, primary_key=True),
        sa.Column("playbook", sa.String, primary_key=True),
        sa.Column("environment", sa.String, primary_key=True),
        *(sa.Column(key, kind, primary_key=True) for key, kind in keys.items()),
        *(sa.Column(each, sa.Double, nullable=False) for each in sums),
        sqlite_with_rowid=False,
    )
