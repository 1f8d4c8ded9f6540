"""The report counts failures by where they were caught."""

import sqlalchemy as sa
from alembic import op

revision = "0016"
down_revision = "0015"


def upgrade() -> None:
    for name in ("caught_by_precheck", "caught_in_rehearsal", "caught_for_real"):
        op.add_column("run_sums", sa.Column(name, sa.Double, nullable=False, server_default="0"))
    with_a_failure = """SELECT run_id FROM trials WHERE CAST(data AS TEXT) LIKE '%"failure": {%'"""
    op.execute(sa.text(f"UPDATE runs SET untallied = 1 WHERE id IN ({with_a_failure})"))
