"""What each kind of database can show of one migration's work: above all, whether any of it was committed."""

from __future__ import annotations

import re
import time
from collections.abc import Callable
from contextlib import closing, suppress
from typing import Any

# Longer than the default `deadlock_timeout`, after which an autovacuum gives up its lock.
LOCK_WAIT = "1500ms"
_READS = re.compile(
    r"(?i)\s*(select|show|pragma|describe|explain|set|begin|commit|rollback|savepoint|release)\b[^;]*;?\s*"
)
ROLLS_BACK = re.compile(r"(?im)(^|;)\s*(rollback|abort)\b(?![^;]*\bto\b)")


def writes(sql: str) -> bool:
    return not _READS.fullmatch(sql)


def session_for(dialect: str, connection: Any, connect: Callable[[], Any], is_async: bool = False) -> Session:
    kinds = {"postgresql": PostgreSQL, "mysql": MySQL, "mariadb": MySQL, "sqlite": Session if is_async else SQLite}
    return kinds.get(dialect, Session)(connection, connect, is_async)


class Session:
    """Of a database that is not understood, nothing can be shown."""

    is_understood = False
    can_be_ended = False

    def __init__(self, connection: Any, connect: Callable[[], Any], is_async: bool) -> None:
        self.connection = connection
        self.escaped = False
        """The migration may have written through something other than this connection."""
        self.connect = connect
        self.can_be_ended = self.can_be_ended and not is_async  # a forked process cannot share an event loop

    def begin(self) -> None: ...

    def before_statement(self, sql: str, parameters: Any) -> None: ...

    def look(self) -> None:
        """The last chance to see the transaction, before the tool ends it. Never raises."""

    def verify(self) -> None:
        """Raises if a migration that ran to its end must not be recorded."""

    def may_have_committed(self) -> bool:
        return True

    def left_nothing(self) -> bool:
        """After a failure."""
        return not self.may_have_committed()

    def gave_way(self, error: BaseException | None) -> bool:
        """Whether it failed only because twiceshy bounded its wait for a lock."""
        return False

    def end_on_server(self) -> None: ...

    def ask(self, sql: str, connection: Any = None) -> list[Any]:
        with closing((connection or self.connection).cursor()) as cursor:
            cursor.execute(sql)
            return list(cursor.fetchall()) if cursor.description else []


class PostgreSQL(Session):
    """The server is asked what became of the transaction in which the migration began."""

    is_understood = True
    can_be_ended = True

    def begin(self) -> None:
        self._id: int | None = None
        self._has_left = False
        self._about_indexes: set[str] = set()
        # Being LOCAL, both settings end with the transaction. So a concurrent index build, which needs none, is free.
        self.ask("SET LOCAL twiceshy.watched = 'on'")
        self._is_bounded = self.ask("SHOW lock_timeout")[0][0] in ("0", LOCK_WAIT)
        if self._is_bounded:
            self.ask(f"SET LOCAL lock_timeout = '{LOCK_WAIT}'")

    def before_statement(self, sql: str, parameters: Any) -> None:
        if re.match(r"(?is)(?!\s*(insert|update|delete)\b).*(index|pg_class|regclass)", sql):
            self._about_indexes.add(f"{sql} {parameters}".lower())
        if not re.match(r"(?i)\s*set\b", sql):  # SET TRANSACTION must come before any query
            self.look()
        self._has_left |= bool(ROLLS_BACK.search(sql))
        if self.escaped and self._is_bounded:  # it could not be tried again, so let it wait
            self._is_bounded = False
            with suppress(Exception):
                if self.ask("SHOW lock_timeout")[0][0] == LOCK_WAIT:
                    self.ask("SET LOCAL lock_timeout = 0")

    def look(self) -> None:
        try:
            self._has_left |= getattr(getattr(self.connection, "info", None), "transaction_status", None) == 0  # idle
            if self._id is None:
                self._id, watched = self.ask("SELECT txid_current(), current_setting('twiceshy.watched', true)")[0]
                self._has_left |= watched != "on"
                self.ask(  # so that the server itself notices a client that has gone
                    "SELECT set_config(name, '500', false) FROM pg_settings"
                    " WHERE name = 'client_connection_check_interval' AND setting = '0' AND version() ~* 'linux'"
                )
        except Exception:
            self._has_left = True

    def verify(self) -> None:
        """A failed concurrent build leaves an invalid index, which `IF NOT EXISTS` then takes for a finished one."""
        if not self._about_indexes:
            return
        for name, quoted in self.ask(
            "SELECT relname::text, indexrelid::regclass::text FROM pg_index JOIN pg_class ON oid = indexrelid"
            " WHERE NOT indisvalid AND relkind = 'i'"
        ):
            if any(re.search(rf"(?<!\w){re.escape(name.lower())}(?!\w)", sql) for sql in self._about_indexes):
                self._has_left = True
                raise SystemExit(f"error: the index {name} is invalid; run `DROP INDEX CONCURRENTLY {quoted}` first")

    def may_have_committed(self) -> bool:
        return self.escaped or self._has_left or self.ask("SELECT txid_current()")[0][0] != self._id

    def left_nothing(self) -> bool:
        if self.escaped or self._has_left:
            return False
        with suppress(Exception):  # the tool may have closed it
            self.connection.rollback()
        with closing(self.connect()) as other:
            for _ in range(20):
                if (status := self.ask(f"SELECT txid_status({self._id})", other)[0][0]) != "in progress":
                    break
                time.sleep(0.1)
        return bool(status == "aborted")

    def gave_way(self, error: BaseException | None) -> bool:
        if not error or not self._is_bounded:
            return False
        code = getattr(error, "sqlstate", None) or getattr(error, "pgcode", None)
        return code == "55P03" or self.gave_way(error.__cause__)

    def end_on_server(self) -> None:
        self.connection.cancel()  # unlike a process id, this reaches the right session through a pooler


class MySQL(Session):
    """A schema change commits, and some tables have no transactions. So any write that the server counted lasts."""

    is_understood = True
    can_be_ended = True
    _HARMLESS = re.compile(r"Com_(select|show_|set_option|admin_|begin|commit|rollback|savepoint|release_|change_db)")

    def begin(self) -> None:
        self._statements: list[str] = []
        self._id = self.ask("SELECT CONNECTION_ID()")[0][0]
        self._at_first = self._count()

    def before_statement(self, sql: str, parameters: Any) -> None:
        if writes(sql) or self._statements:
            self._statements = [*self._statements[-1:], sql]

    def may_have_committed(self) -> bool:
        return self.escaped or self._count() != self._at_first

    def left_nothing(self) -> bool:
        """One ALTER or CREATE that the server refused has changed nothing."""
        is_alone = len(self._statements) == 1
        is_whole = is_alone and re.fullmatch(r"(?i)\s*(alter|create(?! or\b))\b[^;]*;?\s*", self._statements[0])
        refused = bool(is_whole and self.ask("SELECT @@error_count")[0][0])
        return not self.escaped and self._count() - self._at_first <= refused

    def end_on_server(self) -> None:
        self.ask(f"KILL {self._id}", self.connect())

    def _count(self) -> int:
        counts = self.ask(r"SHOW SESSION STATUS WHERE Variable_name REGEXP '^Com_'")
        return sum(int(count) for name, count in counts if not self._HARMLESS.match(name))


class SQLite(Session):
    """The library reports each statement as it starts. A write lasts once no transaction holds it."""

    is_understood = True

    def begin(self) -> None:
        self._wrote = False
        self._has_committed = False
        # A transaction that has read cannot wait for another writer, and would fail with "database is locked".
        self._at_first = None if self.connection.in_transaction else self._changes()
        self.connection.set_trace_callback(self._trace)

    def may_have_committed(self) -> bool:
        self._trace("SELECT")
        return self.escaped or (self._has_committed and self._changes() != self._at_first)

    def _trace(self, sql: str) -> None:
        self._has_committed |= self._wrote and not self.connection.in_transaction
        self._wrote = not ROLLS_BACK.match(sql) and (self._wrote or writes(sql))

    def _changes(self) -> tuple[int, int]:
        return self.connection.total_changes, self.ask("PRAGMA schema_version")[0][0]
