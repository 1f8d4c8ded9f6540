"""In a rehearsal, measures a migration: its time, the locks that it holds on PostgreSQL, and what it drops."""

from __future__ import annotations

import json
import re
import threading
import time
from contextlib import closing, suppress
from typing import Any

from twiceshy_sessions import MySQL, PostgreSQL, Session, SQLite  # type: ignore[import-not-found, unused-ignore]
from twiceshy_watch import tell  # type: ignore[import-not-found, unused-ignore]

_EVERY = 0.02  # seconds between looks at the locks of a statement that runs outside a transaction
# Each row is a table's key and name, and a column's. PostgreSQL's keys outlast a rename; the others' are only names.
COLUMNS = {
    PostgreSQL: """SELECT attrelid::bigint, attrelid::regclass::text, attnum, attname::text FROM pg_attribute
        JOIN pg_class it ON it.oid = attrelid WHERE relkind IN ('r', 'p') AND relpersistence <> 't' AND attnum > 0
        AND NOT attisdropped AND relnamespace::regnamespace::text NOT IN ('pg_catalog', 'information_schema')""",
    SQLite: """SELECT it.name, it.name, its.name, its.name FROM sqlite_master it, pragma_table_info(it.name) its
        WHERE it.type = 'table' AND it.name NOT GLOB 'sqlite_*'""",
    MySQL: """SELECT table_name, table_name, column_name, column_name FROM information_schema.columns
        WHERE table_schema = database()""",
}
LOCKS = """SELECT relation::bigint, mode FROM pg_locks WHERE pid = {} AND granted AND locktype = 'relation'"""
_STRONGEST_FIRST = (
    "AccessExclusive Exclusive ShareRowExclusive Share ShareUpdateExclusive RowExclusive RowShare AccessShare"
)
_BOOKKEEPING = ("alembic_version", "django_migrations", "schema_migrations", "ar_internal_metadata")


class Meter:
    """What cannot be measured is reported as None, and never fails the migration."""

    def __init__(self, name: str, session: Session) -> None:
        self._name = name
        self.session = session
        self._locks: set[tuple[int, str]] = set()
        self._sees_locks = isinstance(session, PostgreSQL)
        self._is_polled = False
        self._ended = threading.Event()
        self._before = self._columns()
        if self._sees_locks and session.can_be_ended and (found := self._ask("SELECT pg_backend_pid()")):
            connected = threading.Event()
            threading.Thread(target=self._poll, args=(found[0][0], connected), daemon=True).start()
            connected.wait()  # any later, and the connection would be taken for one of the migration's
        self._began = time.monotonic()

    def look(self) -> None:
        """Just before a commit, when the transaction still holds all its locks."""
        if self._sees_locks:
            found = self._ask(LOCKS.format("pg_backend_pid()"))
            self._sees_locks = found is not None
            self._locks.update(map(tuple, found or ()))

    def report(self, *, left_its_transaction: bool) -> None:
        seconds = round(time.monotonic() - self._began, 3)
        self._ended.set()
        has_locks = self._sees_locks and (self._is_polled or not left_its_transaction)
        locks = self._locks.copy() if has_locks else None
        tell("measured", measurement(self._name, seconds, self._before, self._columns(), locks, left_its_transaction))

    def _poll(self, pid: int, connected: threading.Event) -> None:
        with suppress(Exception), closing(self.session.connect()) as other:
            while not self._ended.is_set():
                self._locks.update(map(tuple, self.session.ask(LOCKS.format(pid), other)))
                other.commit()  # a concurrent index build waits for every open transaction
                self._is_polled = True
                connected.set()
                self._ended.wait(_EVERY)
        connected.set()

    def _columns(self) -> list[Any] | None:
        return self._ask(sql) if (sql := COLUMNS.get(type(self.session))) else None

    def _ask(self, sql: str) -> list[Any] | None:
        """On the migration's connection, which alone sees what is not committed. It is left as it was found."""
        connection = self.session.connection
        was_idle = getattr(getattr(connection, "info", None), "transaction_status", None) == 0
        with suppress(Exception):
            rows: list[Any] = self.session.ask(sql)
            if was_idle:
                connection.rollback()
            return rows
        return None


def measurement(name: str, seconds: float, before: Any, after: Any, locks: Any, sampled: bool) -> str:
    """From the rows of `COLUMNS` and of `LOCKS`, each of which is None if it could not be read."""
    found = {
        "name": name,
        "seconds": seconds,
        "locks": None if locks is None or before is None else _table_locks(locks, _tables(before)),
        "locks_sampled": locks is not None and sampled,
        "dropped": None if before is None or after is None else _dropped(_tables(before), _tables(after)),
    }
    return json.dumps(found)


def _tables(rows: list[Any]) -> dict[Any, tuple[str, dict[Any, str]]]:
    """Each table's name and columns, by their keys."""
    tables: dict[Any, tuple[str, dict[Any, str]]] = {}
    for key, table, position, column in rows:
        if table.rpartition(".")[2] not in _BOOKKEEPING:
            tables.setdefault(key, (table, {}))[1][position] = column
    return tables


def _table_locks(locks: Any, tables: dict[Any, tuple[str, dict[Any, str]]]) -> list[dict[str, str]]:
    strongest: dict[str, str] = {}
    held = sorted(locks)
    for mode in _STRONGEST_FIRST.split():
        for table in (tables[key][0] for key, each in held if each == f"{mode}Lock" and key in tables):
            strongest.setdefault(table, re.sub(r"\B(?=[A-Z])", " ", mode).upper())
    return [{"table": table, "mode": mode} for table, mode in strongest.items()]


def _dropped(before: dict[Any, tuple[str, dict[Any, str]]], after: dict[Any, tuple[str, dict[Any, str]]]) -> list[str]:
    dropped = []
    for key, (table, columns) in before.items():
        if key not in after:
            dropped.append(f"table {table}{_doubt(key, before, after)}")
            continue
        left = after[key][1]
        dropped += [
            f"column {table}.{name}{_doubt(it, columns, left)}" for it, name in columns.items() if it not in left
        ]
    return sorted(dropped)


def _doubt(key: Any, before: dict[Any, Any], after: dict[Any, Any]) -> str:
    return " (or renamed it)" if isinstance(key, str) and after.keys() - before.keys() else ""
