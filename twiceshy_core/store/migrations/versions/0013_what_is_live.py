"""Which runs have deployed, and when each last read its environment. Until now they ran in order of arrival."""

import sqlalchemy as sa
from alembic import op

revision = "0013"
down_revision = "0012"

_BATCH = 1000  # so that no statement reaches the store's timeout, however many rows there are
_RUNS = sa.table(
    "runs",
    *map(sa.column, ("arrival", "status", "created_at", "has_deployed", "read_at")),
    sa.column("data", sa.JSON),
)


def upgrade() -> None:
    op.add_column("runs", sa.Column("has_deployed", sa.Boolean, nullable=False, server_default=sa.false()))
    op.add_column("runs", sa.Column("read_at", sa.DateTime(timezone=True)))
    connection = op.get_bind()
    passed = _RUNS.c.status.in_(("deployed", "resolved"))
    mark = _RUNS.update().values(read_at=_RUNS.c.created_at)
    for first in range(0, (connection.scalar(sa.func.max(_RUNS.c.arrival).select()) or 0) + 1, _BATCH):
        batch = _RUNS.c.arrival.between(first, first + _BATCH - 1)
        others = connection.execute(sa.select(_RUNS.c.arrival, _RUNS.c.data).where(batch, ~passed)).all()
        left = [arrival for arrival, run in others if "deploy" in run.get("applied", ())]
        looked = [arrival for arrival, run in others if run.get("live")]
        connection.execute(mark.where(batch, passed | _RUNS.c.arrival.in_(left)).values(has_deployed=True))
        connection.execute(mark.where(_RUNS.c.arrival.in_(looked)))
    op.create_index("runs_by_reading", "runs", ["playbook", "environment", "has_deployed", "read_at"])
