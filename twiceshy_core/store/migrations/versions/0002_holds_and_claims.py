"""People's locks on environments, which home started each command, the workers' payload keys, and runs' issues."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "holds",
        sa.Column("playbook", sa.String, primary_key=True),
        sa.Column("environment", sa.String, primary_key=True),
        sa.Column("data", sa.JSON, nullable=False),
    )
    op.create_table(
        "claims", sa.Column("command", sa.String, primary_key=True), sa.Column("home", sa.String, nullable=False)
    )
    op.create_table("payload_keys", sa.Column("fingerprint", sa.String, primary_key=True))
    op.add_column("runs", sa.Column("origin", sa.String))
    op.create_index("runs_by_origin", "runs", ["origin"])
