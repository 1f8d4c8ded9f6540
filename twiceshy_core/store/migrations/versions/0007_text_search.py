"""In PostgreSQL, the stems of lessons and trials become a `tsvector`, which it searches and ranks by itself."""

from alembic import op
from sqlalchemy import Connection, inspect

revision = "0007"
down_revision = "0006"

_BATCH = 1000  # so that no statement reaches the store's timeout, however many rows there are


def upgrade() -> None:
    connection = op.get_bind()
    for table in ("lesson_words", "trial_words"):
        if connection.dialect.name == "postgresql" and inspect(connection).has_table(table):
            _convert(connection, table)


def _convert(connection: Connection, table: str) -> None:
    run = connection.exec_driver_sql
    run(f"DROP INDEX IF EXISTS {table}_stems_idx")
    run(f"ALTER TABLE {table} ADD COLUMN words tsvector")
    run(f"CREATE INDEX ON {table} USING gin (words) WITH (fastupdate = off)")
    update = f"UPDATE {table} SET words = to_tsvector('simple', array_to_string(stems, ' ')) WHERE key = ANY(%s)"
    for keys in run(f"SELECT key FROM {table}").scalars().partitions(_BATCH):
        run(update, (list(keys),))
    run(f"ALTER TABLE {table} DROP COLUMN stems, DROP COLUMN size")
