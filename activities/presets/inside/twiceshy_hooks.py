# mypy: disable-error-code="import-untyped, import-not-found"
"""Where Alembic and Django start a migration, run a statement and record the migration as applied."""

from __future__ import annotations

import atexit
import os
import shutil
from collections.abc import Callable, Iterator
from functools import partial, wraps
from importlib import import_module
from typing import Any

import twiceshy_guard as guard
from twiceshy_measuring import Meter
from twiceshy_sessions import Session, session_for
from twiceshy_watch import Watch, tell

_watch = Watch()
_meters: list[Meter] = []  # that of the migration which is being rehearsed, if one is
if _copy := os.environ.pop("TWICESHY_WATCH_COPY", None):
    atexit.register(shutil.rmtree, _copy, ignore_errors=True)


def watch_alembic(module: Any) -> None:
    from sqlalchemy import event
    from sqlalchemy.engine import Engine

    @event.listens_for(Engine, "before_cursor_execute")
    def before_statement(connection: Any, _: Any, sql: str, parameters: Any, *__: Any) -> None:
        guard.before_statement(sql)
        _watch.before_statement(_driver(connection), sql, parameters)

    event.listen(Engine, "commit", lambda connection: _before_commit(_driver(connection)))

    run_migrations = module.MigrationContext.run_migrations

    def run_watched(context: Any, **options: Any) -> None:
        steps = context._migrations_fn

        def watched_steps(heads: Any, _: Any) -> Iterator[Any]:
            tell("watching")
            for head in heads:
                tell("head", head)
            if os.environ.get("TWICESHY_OUTLOOK"):
                import_module("twiceshy_outlook").tell_of_alembic(context, heads, options)
            for step in steps(heads, context):
                if isinstance(step, module.RevisionStep):  # as opposed to a stamp
                    step.migration_fn = _watched(step.migration_fn, step.revision.revision, partial(_session, context))
                    _begin_rehearsing(step.revision.revision, partial(_session, context))
                yield step
                _watch.recorded(may_commit=True)
                _end_rehearsing()

        context._migrations_fn = steps if context.as_sql else watched_steps
        try:
            with _watch.judging():
                run_migrations(context, **options)
        finally:
            context._migrations_fn = steps

    module.MigrationContext.run_migrations = run_watched


def watch_django(module: Any) -> None:
    from django.db.backends.base.base import BaseDatabaseWrapper
    from django.db.backends.utils import CursorWrapper

    commit = BaseDatabaseWrapper.commit
    execute = CursorWrapper._execute_with_wrappers
    apply_migration = module.MigrationExecutor.apply_migration

    def execute_watched(cursor: Any, sql: Any, params: Any, *more: Any, **options: Any) -> Any:
        guard.before_statement(str(sql))
        _watch.before_statement(cursor.db.connection, str(sql), params)
        return execute(cursor, sql, params, *more, **options)

    def apply_watched(executor: Any, state: Any, migration: Any, *more: Any, **options: Any) -> Any:
        database = executor.connection

        def session() -> Session:
            database.ensure_connection()
            return session_for(database.vendor, database.connection, database.copy)

        migration.apply = _watched(migration.apply, str(migration), session)
        _begin_rehearsing(str(migration), session)
        try:
            with _watch.judging():
                state = apply_migration(executor, state, migration, *more, **options)
                _watch.recorded(may_commit=False)
        finally:
            del migration.apply
        _end_rehearsing()
        return state

    def commit_watched(database: Any) -> Any:
        _before_commit(database.connection)  # indexes and foreign keys are made after `apply` has returned
        return commit(database)

    BaseDatabaseWrapper.commit = commit_watched
    CursorWrapper._execute_with_wrappers = execute_watched
    module.MigrationExecutor.apply_migration = apply_watched
    tell("watching")


def _watched(migrate: Callable[..., Any], name: str, session: Callable[[], Session]) -> Callable[..., Any]:
    @wraps(migrate)
    def run(*arguments: Any, **options: Any) -> Any:
        with _watch.running(name, session()):
            result = migrate(*arguments, **options)
        for meter in _meters:
            meter.look()
        return result

    return run


def _begin_rehearsing(name: str, session: Callable[[], Session]) -> None:
    if guard.ALLOWED:
        _meters[:] = [Meter(name, session())]
        guard.before_migration(name)


def _before_commit(connection: Any) -> None:
    for meter in _meters:
        if meter.session.connection is connection:
            meter.look()


def _end_rehearsing() -> None:
    if _meters:
        _meters.pop().report(left_its_transaction=_watch.is_lasting)


def _session(context: Any) -> Session:
    pool = context.connection.engine.pool
    is_async = getattr(context.dialect, "is_async", False)
    return session_for(context.dialect.name, _driver(context.connection), lambda: pool.recreate().connect(), is_async)


def _driver(connection: Any) -> Any:
    pooled = connection.connection
    return getattr(pooled, "dbapi_connection", None) or pooled.connection  # its name before SQLAlchemy 1.4
