# mypy: disable-error-code="import-untyped, import-not-found"
"""Reports, without changing anything, the pending migrations' SQL and what on PostgreSQL could stand in its way.

Django's preset sends this file's text to `manage.py shell`, so it imports none of its neighbours.
"""

from __future__ import annotations

import io
import json
import os
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

_SECONDS = 5  # for all the SQL
# A role sees only its own sessions' age, state and query, unless it has `pg_read_all_stats`.
# An autovacuum, which has no user, gives way by itself unless it is there to prevent a wraparound.
OBSTACLES = """
WITH relation AS (
  SELECT c.oid, c.relkind, c.oid::regclass::text AS name, nspname || '.' || relname AS full_name
  FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE nspname !~ '^pg_|^information_schema$'
), holder AS (
  SELECT virtualtransaction AS id, l.pid, mode, name, full_name, usename, application_name, state,
    left(query, 300) AS query, extract(epoch FROM clock_timestamp() - xact_start)::int AS seconds
  FROM pg_locks l JOIN relation r ON r.oid = l.relation LEFT JOIN pg_stat_activity a ON a.pid = l.pid
  WHERE granted AND mode <> 'SIReadLock' AND l.pid IS DISTINCT FROM pg_backend_pid()
    AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
    AND coalesce(xact_start < clock_timestamp() - interval '1 second', true)
    AND (l.pid IS NULL OR usesysid IS NOT NULL OR query ~ 'wraparound')
), invalid AS (
  SELECT i.name AS index, t.name, t.full_name
  FROM pg_index JOIN relation i ON i.oid = indexrelid JOIN relation t ON t.oid = indrelid
  WHERE NOT indisvalid AND i.relkind = 'i' AND NOT EXISTS (  -- one is also invalid while it is being built
    SELECT FROM pg_locks l JOIN pg_stat_activity a ON a.pid = l.pid
    WHERE relation = indrelid AND mode = 'ShareUpdateExclusiveLock' AND granted AND usesysid IS NOT NULL
  )
)
SELECT json_build_object(
  'holders', (SELECT coalesce(json_agg(holder), '[]') FROM holder),
  'invalid', (SELECT coalesce(json_agg(invalid), '[]') FROM invalid)
)::text
"""
_ACTS_OUTSIDE = ("os.", "shutil.", "subprocess.", "socket.", "sqlite3.", "ctypes.")


def tell_of_alembic(context: Any, heads: Any, options: dict[str, Any]) -> None:
    _tell(context.dialect.name, context.connection.connection, lambda: _alembic_sql(context, heads, options))


def tell_of_django() -> None:
    from django.db import connection

    _tell(connection.vendor, connection, lambda: list(_django_sql(connection)))


def _tell(dialect: str, connection: Any, pending: Callable[[], list[dict[str, Any]]]) -> None:
    """A migration's `gap` says why its `sql` is not all that it would run."""
    found: dict[str, Any] = {"dialect": dialect}
    try:
        if dialect == "postgresql":
            found["pending"] = []
            with closing(connection.cursor()) as cursor:
                cursor.execute(OBSTACLES)
                found.update(json.loads(cursor.fetchone()[0]))
            found["pending"] = pending()
    except Exception as error:
        found["problem"] = _in_brief(error)
    os.write(2, f"twiceshy-watch outlook {json.dumps(found)}\n".encode())


def _in_brief(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}".splitlines()[0]


def _alembic_sql(context: Any, heads: Any, options: dict[str, Any]) -> list[dict[str, Any]]:
    """Even in offline mode, a script can write through a connection of its own. So it runs where it can open none."""
    scripts = list(context.script.iterate_revisions("heads", heads, implicit_base=True))[::-1]
    if not scripts:
        return []
    reading, writing = os.pipe()
    if not (child := os.fork()):
        try:
            with os.fdopen(writing, "w", buffering=1) as answers:
                _cut_off(keep=writing)
                for script in scripts:
                    print(json.dumps(_offline(script, context, options)), file=answers)
        finally:
            os._exit(0)
    os.close(writing)
    with os.fdopen(reading) as answers:
        found = [json.loads(line) for line in answers if line.endswith("\n")]
    os.waitpid(child, 0)
    return found + [{"name": each.revision, "sql": "", "gap": "time ran out"} for each in scripts[len(found) :]]


def _cut_off(keep: int) -> None:
    """From here on, this process has no file or socket but `keep`, can open none, and starts no program."""
    import resource

    import alembic.operations  # noqa: F401  # nor can it import any more

    def refuse(event: str, _: Any) -> None:
        if event.startswith(_ACTS_OUTSIDE):
            raise PermissionError(f"{event} is not allowed here")

    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.alarm(_SECONDS)
    sys.stdout = sys.stderr = io.StringIO()
    for number in {int(path.name) for path in Path("/dev/fd").iterdir()} - {keep}:
        with suppress(OSError):  # the listing's own
            os.close(number)
    resource.setrlimit(resource.RLIMIT_NOFILE, (0, 0))
    sys.addaudithook(refuse)


def _offline(script: Any, live: Any, options: dict[str, Any]) -> dict[str, Any]:
    from alembic.operations import Operations
    from alembic.runtime.migration import MigrationContext

    sql = io.StringIO()
    gap = None
    settings = {"as_sql": True, "output_buffer": sql, "literal_binds": True}
    settings["target_metadata"] = live.opts.get("target_metadata")  # for its naming convention
    context = MigrationContext(live.dialect, None, settings)
    with Operations.context(context), context.begin_transaction():
        try:
            script.module.upgrade(**options)
        except BaseException as error:
            gap = f"its code needs more than Alembic's offline mode allows ({type(error).__name__})"
    return {"name": script.revision, "sql": sql.getvalue(), "gap": gap}


def _django_sql(connection: Any) -> Iterator[dict[str, Any]]:
    """As `sqlmigrate` does, but with none of the project's own operations, and in a read-only transaction."""
    from django.db.migrations.executor import MigrationExecutor

    executor = MigrationExecutor(connection)
    plan = executor.migration_plan(executor.loader.graph.leaf_nodes())
    if not plan:
        return
    deadline = time.monotonic() + _SECONDS
    os.environ["PGOPTIONS"] = "-c default_transaction_read_only=on"  # for any connection that is opened from now on
    state = executor._create_project_state(with_applied_migrations=True)
    for migration, _ in plan:
        if time.monotonic() > deadline:
            yield {"name": str(migration), "sql": "", "gap": "time ran out"}
            continue
        with connection.schema_editor(collect_sql=True, atomic=False) as editor:
            gaps = list(_collect(migration.operations, migration.app_label, state, editor))
        statements = ["BEGIN;", *editor.collected_sql, "COMMIT;"] if migration.atomic else editor.collected_sql
        yield {"name": str(migration), "sql": "\n".join(statements), "gap": next(iter(gaps), None)}


def _collect(operations: Any, app: str, state: Any, editor: Any) -> Iterator[str]:
    """Moves `state` past the operations, and yields why any of them gave the editor no SQL."""
    from django.db.migrations import RunPython, SeparateDatabaseAndState

    for operation in operations:
        state.apps  # noqa: B018  # once it is rendered, each clone is spared that
        before = state.clone()
        operation.state_forwards(app, state)
        kind = type(operation)
        if kind is SeparateDatabaseAndState:
            yield from _collect(operation.database_operations, app, before, editor)
        elif kind.__module__.startswith("django.") and operation.reduces_to_sql:
            operation._ensure_not_in_transaction = lambda _: None  # a concurrent build is only being written down
            try:
                with _read_only(editor.connection):
                    operation.database_forwards(app, editor, before, state)
            except Exception as error:
                yield f"{kind.__name__} raised {type(error).__name__}"
        elif getattr(operation, "code", None) is not RunPython.noop:
            yield f"{kind.__name__} runs code"


@contextmanager
def _read_only(connection: Any) -> Iterator[None]:
    """Django reads the catalogue for some names, and calls a field's `default`, which may be any code."""
    from django.db import connections, transaction

    def refuse(alias: str, *_: Any) -> None:
        raise PermissionError(f"{alias} may not be used here")

    with ExitStack() as stack:
        for other in connections.all():
            if other.alias != connection.alias:
                stack.enter_context(other.execute_wrapper(partial(refuse, other.alias)))
        stack.enter_context(transaction.atomic(connection.alias))
        with connection.cursor() as cursor:
            cursor.execute("SET TRANSACTION READ ONLY")
            cursor.execute("SET LOCAL statement_timeout = '2s'")
        yield
