"""One environment has a real database, which the Alembic preset migrates while a writer adds rows."""

import asyncio
from itertools import count
from pathlib import Path

import psycopg

from tests.chaos.moments import Moment
from tests.chaos.record import Row

_ENV = """\
import os
import sqlalchemy
from alembic import context

url = os.environ["DATABASE_URL"].replace("postgresql:", "postgresql+psycopg:")
with sqlalchemy.create_engine(url).connect() as connection:
    context.configure(connection=connection)
    with context.begin_transaction():
        context.run_migrations()
"""
# Each marks every row of `shared`, and adds a table. It tells the service last, so that kills land in its transaction.
_MIGRATION = """\
import subprocess
from alembic import op

revision = {name!r}
down_revision = {parent!r}


def upgrade():
    op.execute("UPDATE shared SET marks = marks || ' {name}'")
    if {commits}:
        op.execute("COMMIT")
    else:
        op.execute("CREATE TABLE {name} (id integer, marks text DEFAULT '')")
    if op.get_bind().engine.url.database != "postgres":  # the service knows nothing of a copy
        return
    subprocess.run({ops!r} + ["run", "migrate", {revision!r}], check=True)


def downgrade():
    op.execute("DROP TABLE {name}")
    subprocess.run({ops!r} + ["undo", "migrate", {previous!r}], check=True)
"""
_TABLES = "SELECT relname FROM pg_class WHERE relkind = 'r' AND relname ~ '^(shared|t[0-9]+)$' ORDER BY oid"


class Rows:
    def __init__(self, url, folder, ops, record, moments):
        self._url = url
        self._folder = folder
        self._ops = ops
        self._record = record
        self._moments = moments
        self._applied = {}
        self._last = {}
        self._query("CREATE TABLE shared (id integer, marks text DEFAULT '')")
        self._query("CREATE TABLE alembic_version (version_num varchar(32) PRIMARY KEY)")

    def release(self, order):
        """Write the revision's folder: the migrations that the database has, and one more."""
        head = next((name for (name,) in self._query("TABLE alembic_version")), None)
        if head in self._last:
            self._applied |= self._last
        name = order.id.lower()
        fields = {"ops": [*self._ops, order.id], "revision": order.revision, "previous": f"rev-{head or 'first'}"}
        self._last = {name: _MIGRATION.format(name=name, parent=head, commits=order.kind == "half_applied", **fields)}
        folder = Path(self._folder, order.revision)
        (folder / "versions").mkdir(parents=True)
        (folder / "alembic.ini").write_text("[alembic]\nscript_location = %(here)s\n")
        (folder / "env.py").write_text(_ENV)
        for each, script in (self._applied | self._last).items():
            (folder / "versions" / f"{each}.py").write_text(script)

    async def keep_writing(self):
        """To `shared` and to the newest table. Only a row whose commit was confirmed counts as written."""
        async with await psycopg.AsyncConnection.connect(self._url, autocommit=True) as connection:
            for number in count():
                newest = (await (await connection.execute(_TABLES)).fetchall())[-1][0]
                for table in {"shared", newest}:
                    try:
                        await connection.execute(f"INSERT INTO {table} VALUES ({number})")
                    except psycopg.errors.UndefinedTable:
                        continue
                    self._record.written.add((table, number))
                await asyncio.sleep(0.2)

    async def watch_for_copies(self):
        while True:
            if await asyncio.to_thread(self.copies):
                await self._moments.reach(Moment("while a copy exists"))
            await asyncio.sleep(0.3)

    def copies(self):
        return [
            name for (name,) in self._query("SELECT datname FROM pg_database WHERE datname !~ '^(postgres|template)'")
        ]

    def read(self):
        tables = [table for (table,) in self._query(_TABLES)]
        return [Row(table, id, marks.split()) for table in tables for id, marks in self._query(f"TABLE {table}")]

    def _query(self, sql):
        with psycopg.connect(self._url, autocommit=True) as connection:
            cursor = connection.execute(sql)
            return cursor.fetchall() if cursor.description else []
