"""Who cleared a known bad revision or a known failure, and what was read after an incident."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    op.create_index("runs_by_revision", "runs", ["playbook", "revision"])
    op.create_table(
        "clearings", sa.Column("id", sa.String, primary_key=True), sa.Column("data", sa.JSON, nullable=False)
    )
    op.create_table(
        "incident_readings",
        sa.Column("run_id", sa.String, primary_key=True),
        sa.Column("data", sa.JSON, nullable=False),
    )
