"""Watches a migration from a connection of the preset's own, for a tool that runs plain SQL and cannot be looked into.

Each kind of database says how the tool is to run one migration, and what the database then shows of it.
"""

import json
import os
import re
import secrets
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, quote, unquote, urlencode, urlsplit

from activities.presets.tool import Failed
from activities.presets.watching import ONLY, inside
from twiceshy_core.config.presets import table_locks
from twiceshy_core.config.presets.calls import ANY_DATABASE, MARKER, STOPPED

_EVERY = 0.02  # seconds between looks at the tool's session
_NOT_RUN = r"\s+|--[^\n]*\n|/\*.*?\*/"
_STARTS = rf"(?is)(?:^|;)(?:{_NOT_RUN})*+"
_SETTINGS = re.compile(rf"(?is)(?:(?:{_NOT_RUN})*+(?:set|begin)\b[^;'$]*+(?:'[^']*'[^;'$]*+)*;)*")
_AT_THE_LOCK = """SELECT pid, (SELECT min(transactionid::text::bigint) FROM pg_locks WHERE pid = it.pid AND granted)
FROM pg_locks it WHERE locktype = 'advisory' AND NOT granted AND (classid::bigint << 32 | objid::bigint) = {}"""
# pg_locks has only the low 32 bits of a transaction's id.
_FATE = "SELECT txid_status(now - ((now - {}) & 4294967295)) FROM txid_current() now"


class Database(ABC):
    """In a rehearsal, the process ends unless each connection shows that it leads to the copy."""

    dialect: str
    can_be_ended = True
    url: str
    """For the tool."""

    def __init__(self, url: str, folder: Path) -> None:
        self.url = url
        self._folder = folder
        self._label = f"twiceshy-{secrets.token_hex(8)}"
        self._sql = ""
        self._is_atomic = False
        self.locks: set[tuple[int, str]] | None = None
        self.are_locks_sampled = False
        self._prepare()
        self._connection = self._connect()

    def ask(self, sql: str, connection: Any = None) -> list[Any]:
        try:
            with closing((connection or self._connection).cursor()) as cursor:
                cursor.execute(sql)
                return list(cursor.fetchall()) if cursor.description else []
        except (connection or self._connection).Error as error:
            raise Failed(f"error: {' '.join(str(error).split())}") from None

    def outlook(self, pending: list[dict[str, Any]]) -> dict[str, Any]:
        return {"dialect": self.dialect}

    def columns(self) -> list[Any] | None:
        kind = getattr(inside("sessions"), type(self).__name__)
        with suppress(Failed):
            return self.ask(inside("measuring").COLUMNS[kind])
        return None

    def prepared(self, sql: str, *, is_atomic: bool) -> str:
        """What the tool is to run for this SQL, with the same line numbers. Fails if it must not run."""
        if is_rehearsal():
            inside("guard").before_statement(sql)
        self._sql = sql
        self._is_atomic = is_atomic
        return sql

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Around the tool. Whatever ends it, or ends this process, ends its statement too."""
        with inside("watch").ended_on_the_server(self):
            try:
                yield
            except BaseException:
                with suppress(Exception):
                    self.end_on_server()
                raise

    def gave_way(self, output: str) -> bool:
        """Whether it failed only because twiceshy bounded its wait for a lock."""
        return False

    @abstractmethod
    def rows(self, table: str) -> list[str]:
        """The column `version` of a table that may not exist yet."""

    @abstractmethod
    def left_nothing(self, output: str) -> bool:
        """After a failure."""

    @abstractmethod
    def end_on_server(self) -> None: ...

    @abstractmethod
    def _prepare(self) -> None: ...

    @abstractmethod
    def _connect(self) -> Any: ...


class PostgreSQL(Database):
    """A transaction first waits for a lock that the preset holds, which shows its id. The server tells its fate."""

    dialect = "postgresql"

    def _prepare(self) -> None:
        import psycopg

        from activities.presets.postgres_server import Address

        _guard("psycopg", psycopg)
        base, _, query = self.url.partition("?")
        given = dict(parse_qsl(query))
        try:
            self._settings = {"host": "/var/run/postgresql", "port": "5432"} | Address.of(self.url, "var").settings
        except Failed:
            raise ValueError from None
        self._settings["host"] = given.get("socket", self._settings["host"])
        self._schema = given.get("search_path", "").partition(",")[0].strip()
        if self._schema:
            options = self._settings.get("options", os.environ.get("PGOPTIONS", ""))
            self._settings["options"] = f"{options} -c search_path={given['search_path'].replace(' ', '')}"
        added = {"application_name": self._label}
        if (marker := os.environ.get(ONLY, "")).startswith(MARKER):  # the server refuses the tool anywhere else
            added["default_text_search_config"] = f"public.{marker}"
        self.url = f"{base}?{urlencode(given | added, quote_via=quote)}"

    def _connect(self) -> Any:
        import psycopg

        with _connecting(psycopg.Error):
            return psycopg.connect(
                psycopg.conninfo.make_conninfo(**self._settings), autocommit=True, prepare_threshold=None
            )

    def rows(self, table: str) -> list[str]:
        schema, _, name = table.partition(".") if "." in table else (self._schema, "", table)
        schema = schema or self.ask("SELECT current_schema()")[0][0] or "public"
        quoted = ".".join(_quoted(each, '"') for each in (schema, name))
        exists = self.ask(f"SELECT to_regclass({_quoted(quoted)})")[0][0]
        return [row[0] for row in self.ask(f"SELECT version::text FROM {quoted}")] if exists else []

    def outlook(self, pending: list[dict[str, Any]]) -> dict[str, Any]:
        found = {"dialect": self.dialect, "pending": pending}
        try:
            return found | dict(json.loads(self.ask(inside("outlook").OBSTACLES)[0][0]))
        except Failed as failure:
            return found | {"problem": str(failure)}

    def prepared(self, sql: str, *, is_atomic: bool) -> str:
        super().prepared(sql, is_atomic=is_atomic)
        for each in self.outlook([]).get("invalid", ()):  # `IF NOT EXISTS` would take it for a finished one
            index = each["index"]
            is_named = re.search(rf"(?i)\b{re.escape(table_locks.plain(index).rpartition('.')[2])}\b", sql)
            if is_named and not table_locks.mends(sql, index, each["name"]):
                raise Failed(f"error: the index {index} is invalid; run `DROP INDEX CONCURRENTLY {index}` first")
        self._key = secrets.randbits(62)
        if not is_atomic:
            return sql
        settings = _SETTINGS.match(sql)  # SET TRANSACTION must come before any query
        assert settings
        first = (
            f"SELECT txid_current(), pg_advisory_xact_lock_shared({self._key}); "
            f"SELECT set_config('lock_timeout', '{inside('sessions').LOCK_WAIT}', true) "
            "WHERE current_setting('lock_timeout') = '0'; "
        )
        last = f"\n; SET LOCAL lock_timeout = 0; SELECT pg_advisory_xact_lock_shared({self._key + 1});\n"
        return settings[0] + first + sql[settings.end() :] + (last if is_rehearsal() else "")

    @contextmanager
    def watching(self) -> Iterator[None]:
        self._transaction: int | None = None
        self._was_followed = False
        self.locks = None
        ended = threading.Event()
        with closing(self._connect()) as other:
            if self._is_atomic:
                hold = "SELECT pg_advisory_xact_lock({})".format
                self.ask(f"BEGIN; {hold(self._key + 1)}; SAVEPOINT start; {hold(self._key)}", other)
            follower = threading.Thread(target=self._follow, args=(other, ended), daemon=True)
            try:
                with super().watching():
                    follower.start()
                    yield
            finally:
                ended.set()
                if follower.ident:
                    follower.join()

    def _follow(self, other: Any, ended: threading.Event) -> None:
        with suppress(Failed), closing(other):
            if self._is_atomic:
                self._follow_transaction(other, ended)
            elif is_rehearsal():
                self._sample_locks(other, ended)

    def _follow_transaction(self, other: Any, ended: threading.Event) -> None:
        """In a rehearsal it waits again before its commit, while it still holds all its locks."""
        _, self._transaction = self._awaited(self._key, other, ended) or (None, None)
        self._was_followed = True
        self.ask("ROLLBACK TO start", other)
        if is_rehearsal() and (found := self._awaited(self._key + 1, other, ended)):
            self.locks = set(self.ask(inside("measuring").LOCKS.format(found[0]), other))
            self.are_locks_sampled = found[1] != self._transaction

    def _awaited(self, key: int, other: Any, ended: threading.Event) -> Any:
        while not (found := self.ask(_AT_THE_LOCK.format(key), other)):
            if ended.wait(_EVERY):
                return None
        return found[0]

    def _sample_locks(self, other: Any, ended: threading.Event) -> None:
        self.are_locks_sampled = True
        locks = set()
        while not ended.wait(_EVERY):
            locks.update(self.ask(inside("measuring").LOCKS.format(f"ANY (SELECT pid {self._sessions})"), other))
        self.locks = locks

    @property
    def _sessions(self) -> str:
        return f"FROM pg_stat_activity WHERE application_name = '{self._label}' AND state <> 'idle'"

    def end_on_server(self) -> None:
        with closing(self._connect()) as other:
            for _ in range(50):
                if not self.ask(f"SELECT pg_terminate_backend(pid) {self._sessions}", other):
                    return
                time.sleep(_EVERY)

    def left_nothing(self, output: str) -> bool:
        """One that never came to the lock ran nothing. What follows a ROLLBACK is in another transaction."""
        if not self._was_followed or re.search(rf"{_STARTS}(rollback|abort)\b(?![^;]*\bto\b)", self._sql):
            return False
        if self._transaction is None:
            return not self.ask(f"SELECT pid {self._sessions}")
        return self.ask(_FATE.format(self._transaction)) == [("aborted",)]

    def gave_way(self, output: str) -> bool:
        has_own_limit = "lock_timeout" in f"{self.url} {self._sql}".lower() or self.ask("SHOW lock_timeout") != [("0",)]
        return not has_own_limit and bool(re.search(r"55P03|due to lock timeout", output))


class SQLite(Database):
    dialect = "sqlite"
    can_be_ended = False

    def _prepare(self) -> None:
        import sqlite3

        _guard("sqlite3.dbapi2", sqlite3)
        address = urlsplit(self.url)
        self._file = self._folder / unquote(f"/{address.netloc}{address.path}" if address.netloc else address.path)
        self.url = f"sqlite://{quote(str(self._file))}?{address.query}".rstrip("?")
        if is_rehearsal() and not self._file.exists():
            raise Failed(f"{STOPPED} the database {self._file} does not exist, so it is not the copy")

    def _connect(self) -> Any:
        """Only the tool may create the file."""
        import sqlite3

        self._exists = self._file.exists()
        with _connecting(sqlite3.Error):
            return sqlite3.connect(self._file if self._exists else ":memory:", timeout=30)

    def rows(self, table: str) -> list[str]:
        exists = self.ask(f"SELECT 1 FROM sqlite_master WHERE type = 'table' AND name = {_quoted(table)}")
        quoted = _quoted(table, '"')
        return [str(row[0]) for row in self.ask(f"SELECT version FROM {quoted}")] if exists else []

    def prepared(self, sql: str, *, is_atomic: bool) -> str:
        if is_rehearsal() and re.search(rf"{_STARTS}(attach\b|vacuum\b[^;]*\binto\b)", sql):
            raise Failed(f"{STOPPED} a statement opens another database, which is not the copy")
        self._commits = self.ask("PRAGMA data_version")
        return super().prepared(sql, is_atomic=is_atomic)

    def end_on_server(self) -> None:
        """There is no server."""

    def left_nothing(self, output: str) -> bool:
        """The service's own writes count as commits too. But only a statement of its own can end a transaction here."""
        if self._exists and self.ask("PRAGMA data_version") == self._commits:
            return True
        return self._is_atomic and not re.search(rf"{_STARTS}(commit|end|rollback)\b", self._sql)


class MySQL(Database):
    """A schema change commits. The tool's session takes a named lock, by which it can be found."""

    dialect = "mysql"

    def _prepare(self) -> None:
        import ssl

        import pymysql

        _guard("pymysql", pymysql)
        address = urlsplit(self.url)
        given = dict(parse_qsl(address.query))
        self._settings: dict[str, Any] = {
            "host": address.hostname,
            "port": address.port or 3306,
            "unix_socket": given.get("socket"),
            "user": unquote(address.username or ""),
            "password": unquote(address.password or "").encode(),
            "database": unquote(address.path[1:]),
        }
        if given.get("tls") in ("true", "skip-verify"):
            self._settings["ssl"] = ssl.create_default_context() if given["tls"] == "true" else {"verify_mode": False}

    def _connect(self) -> Any:
        import pymysql

        with _connecting(pymysql.Error):
            return pymysql.connect(**self._settings, autocommit=True)

    def rows(self, table: str) -> list[str]:
        tables = "information_schema.tables WHERE table_schema = database()"
        exists = self.ask(f"SELECT 1 FROM {tables} AND table_name = {_quoted(table)}")
        return [str(row[0]) for row in self.ask(f"SELECT version FROM {_quoted(table, '`')}")] if exists else []

    def prepared(self, sql: str, *, is_atomic: bool) -> str:
        super().prepared(sql, is_atomic=is_atomic)
        has_statements = not re.fullmatch(rf"(?s)(?:{_NOT_RUN})*+", f"{sql}\n")
        return f"DO GET_LOCK('{self._label}', 0); {sql}" if has_statements else sql

    def end_on_server(self) -> None:
        with closing(self._connect()) as other:
            if session := self.ask(f"SELECT IS_USED_LOCK('{self._label}')", other)[0][0]:
                self.ask(f"KILL {session}", other)

    def left_nothing(self, output: str) -> bool:
        """One ALTER or CREATE that the server refused has changed nothing."""
        is_alone = re.fullmatch(rf"{_STARTS}(alter|create(?! or\b))\b[^;]*;?(?:{_NOT_RUN})*+", f"{self._sql}\n")
        return bool(is_alone and re.search(r"(?m)^Error: Error \d+\b", output))


_KINDS: dict[str, type[Database]] = {
    "postgres": PostgreSQL,
    "postgresql": PostgreSQL,
    "sqlite": SQLite,
    "sqlite3": SQLite,
    "mysql": MySQL,
}


def connected(url: str, folder: Path, variable: str) -> Database:
    """No error quotes the address, which may hold a password."""
    try:
        return _KINDS[url.partition(":")[0].lower()](url, folder)
    except (KeyError, ValueError):
        raise Failed(
            f"error: {variable} is not a postgres://, mysql:// or sqlite: address with its odd characters "
            "percent-encoded; for any other database, write `migrate` as a command of your own"
        ) from None


def is_rehearsal() -> bool:
    return os.environ.get(ONLY, ANY_DATABASE) != ANY_DATABASE


def reached() -> set[str]:
    """The identities of the databases that were connected to, if `ONLY` asks for them."""
    return set(inside("guard").identities) if ONLY in os.environ else set()


def _guard(name: str, driver: Any) -> None:
    if ONLY in os.environ and not reached():
        os.environ["TWICESHY_UNWATCHED"] = "1"
        inside("guard").HOOKS[name](driver)


@contextmanager
def _connecting(kind: type[Exception]) -> Iterator[None]:
    try:
        yield
    except kind as error:
        raise Failed(f"error: {' '.join(str(error).split())}") from None


def _quoted(text: str, mark: str = "'") -> str:
    return mark + text.replace(mark, mark * 2) + mark
