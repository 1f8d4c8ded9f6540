# mypy: disable-error-code="import-untyped, import-not-found"
"""In a rehearsal, ends the process before it can use a connection to any database but the copy.

TWICESHY_ONLY lists what the copy may show to prove itself: its marker, or its identity. With `any`, a connection
is only reported. A connection that cannot be asked is not the copy.
"""

from __future__ import annotations

import os
import re
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import wraps
from hashlib import sha256
from pathlib import Path
from typing import Any, NoReturn

from twiceshy_watch import tell

ALLOWED = os.environ.get("TWICESHY_ONLY", "").split()
_IS_STRICT = bool(ALLOWED) and ALLOWED != ["any"]
_IS_THE_TOOL = not os.environ.get("TWICESHY_UNWATCHED")  # as opposed to a command of the team's own
_STOPPED = "twiceshy stopped the rehearsal:"
# Each gives the database's name, what tells its server from any other, and its markers.
POSTGRESQL = """SELECT current_database() AS a, extract(epoch FROM pg_postmaster_start_time())::text AS b,
(SELECT string_agg(cfgname::text, ' ') FROM pg_catalog.pg_ts_config WHERE cfgname ~ '^twiceshy_') AS c"""
MYSQL = "SELECT database(), concat_ws(' ', @@hostname, @@port, @@datadir), ''"
SQLITE = "SELECT group_concat(name, ' ') FROM sqlite_master WHERE name GLOB 'twiceshy_*'"
_SQLITE_ATTACH = 24
_STARTS_A_PROGRAM = {"subprocess.Popen", "os.system", "os.posix_spawn", "os.exec", "os.spawn"}
_CLIENT = re.compile(r"\b(psql|pg_restore|sqlite3|mysql|mariadb)\b")
LEAVES_THE_DATABASE = re.compile(r"(?i)\bdblink\w*(?=\s*\()|\balter\s+system\b|\b(to|from)\s+program(?=\s*')")
NAMES_A_DATABASE = re.compile(
    r"(?i)\b(?:(?:alter|drop)|(?:grant|revoke|comment)\b[^;]{0,80}\bon)\s+database\s+([^\s;]+)"
)

identities: set[str] = set()
_reached: set[str] = set()
_migrating: list[str] = []
_opening = threading.local()


def before_migration(name: str) -> None:
    """From here to its end, the process may start no program: nothing shows where that would connect."""
    _migrating[:] = [name]


def before_statement(sql: str) -> None:
    """A connection to the copy can reach the rest of its server, and other servers too."""
    if _IS_STRICT and (found := LEAVES_THE_DATABASE.search(sql)):
        _stop(f"a statement uses `{found[0]}`, which reaches beyond the copy")
    for found in NAMES_A_DATABASE.finditer(sql) if _IS_STRICT and "current_database" not in sql.lower() else ():
        if found[1].strip('"`').lower() not in {*_reached, "character", "default", "collate"}:  # MySQL may name none
            _stop(f"a statement would change the database {found[1]}, which is not the copy")


def _stop(why: str) -> NoReturn:
    """No `except` in the project's code can swallow this."""
    os.write(2, f"\n{_STOPPED} {why}\n".encode())
    os._exit(1)


def _admit(name: str, place: str, markers: str | None, *, is_file: bool = False) -> None:
    """A file may have several names, so its place alone is its identity."""
    identity = sha256((place if is_file else f"{name} {place}").encode()).hexdigest()[:16]
    if _IS_STRICT and not {identity, *str(markers).split()}.intersection(ALLOWED):
        _stop(f"a connection was opened to the database {name}, which is not the copy")
    identities.add(identity)
    _reached.add(str(name).lower())
    if _IS_THE_TOOL:
        tell("reached", identity)


def _check(connection: Any) -> None:
    """Of any driver that follows Python's database API."""
    driver = " ".join(each.__module__ for each in type(connection).__mro__).lower()
    if re.search(r"\bsqlite3\b|aiosqlite", driver):
        return  # it was checked as it was opened
    with _asking(), closing(connection.cursor()) as cursor:
        cursor.execute(MYSQL if re.search(r"mysql|mariadb", driver) else POSTGRESQL)
        row = cursor.fetchall()[0]
        _admit(*(row.values() if isinstance(row, dict) else row))
    connection.rollback()


@contextmanager
def _asking() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if _IS_STRICT:
            _stop(f"a connection could not show that it leads to the copy ({' '.join(str(error).split())})")


def _guard_driver(module: Any) -> None:
    connect = module.connect

    @wraps(connect, updated=())
    def guarded(*arguments: Any, **options: Any) -> Any:
        connection = connect(*arguments, **options)
        _check(connection)
        return connection

    module.connect = guarded


def _after(owner: Any, method: str, check: Callable[[Any], None]) -> None:
    call = getattr(owner, method)

    @wraps(call)
    def guarded(self: Any, *arguments: Any, **options: Any) -> Any:
        result = call(self, *arguments, **options)
        with _asking():
            check(self)
        return result

    setattr(owner, method, guarded)


def _guard_psycopg(module: Any) -> None:
    """Below its connections of both kinds, and its pools."""

    def check(connection: Any) -> None:
        result = connection.pgconn.exec_(POSTGRESQL.encode())
        if not result.ntuples:
            raise LookupError(result.error_message.decode(errors="replace"))
        _admit(*((result.get_value(0, column) or b"").decode(errors="replace") for column in range(3)))

    _after(module.BaseConnection, "__init__", check)


def _guard_asyncpg(module: Any) -> None:
    connect = module.connect

    @wraps(connect)
    async def guarded(*arguments: Any, **options: Any) -> Any:
        connection = await connect(*arguments, **options)
        with _asking():
            _admit(*await connection.fetchrow(POSTGRESQL))
        return connection

    module.connect = guarded


def _guard_pg8000(module: Any) -> None:
    _after(module.CoreConnection, "__init__", lambda connection: _admit(*connection.execute_simple(POSTGRESQL).rows[0]))


def _guard_sqlite(module: Any) -> None:
    connect = module.connect

    @wraps(connect)
    def guarded(*arguments: Any, **options: Any) -> Any:
        _opening.is_guarded = True
        try:
            connection = connect(*arguments, **options)
        finally:
            _opening.is_guarded = False
        address = str(arguments[0] if arguments else options.get("database"))
        with _asking():
            _check_sqlite(connection, is_read_only=bool(re.match(r"file:.*[?&]mode=ro(&|$)", address)))
        return connection

    module.connect = guarded


def _check_sqlite(connection: Any, *, is_read_only: bool) -> None:
    file = connection.execute("PRAGMA database_list").fetchall()[0][2]
    if file and not is_read_only:
        found = Path(file).stat()
        _admit(file, f"{found.st_dev} {found.st_ino}", connection.execute(SQLITE).fetchall()[0][0], is_file=True)
    if _IS_STRICT:
        connection.set_authorizer(_authorise)


def _authorise(action: int, file: str | None, *_: Any) -> int:
    if action == _SQLITE_ATTACH and file not in ("", ":memory:"):
        _stop(f"a statement attaches {file or 'another database'}, which is not the copy")
    return 0


def _guard_sqlalchemy(module: Any) -> None:
    module.event.listen(module.pool.Pool, "connect", lambda connection, _: _check(connection))


def _guard_django(module: Any) -> None:
    _after(module.BaseDatabaseWrapper, "connect", lambda database: _check(database.connection))


def _audit(event: str, arguments: Any) -> None:
    if event in _STARTS_A_PROGRAM and _migrating:
        _stop(f"{_migrating[0]} starts a program, and nothing shows that this would reach only the copy")
    if event in _STARTS_A_PROGRAM and _reached and _IS_THE_TOOL and (found := _CLIENT.search(str(arguments[:2]))):
        _stop(f"the tool starts {found[0]}, and nothing shows that this would reach only the copy")
    if event == "sqlite3.connect" and not getattr(_opening, "is_guarded", False) and arguments[0] != ":memory:":
        _stop(f"{arguments[0]} was opened other than by `sqlite3.connect`, so it could not be checked")


HOOKS: dict[str, Callable[[Any], None]] = {
    "psycopg": _guard_psycopg,
    "asyncpg.connection": _guard_asyncpg,
    "sqlite3.dbapi2": _guard_sqlite,
    "pg8000.core": _guard_pg8000,
    **dict.fromkeys(("psycopg2", "pymysql", "MySQLdb", "mariadb", "mysql.connector"), _guard_driver),
    # Whatever the driver is, the tool's own connections pass through one of these.
    "sqlalchemy": _guard_sqlalchemy,
    "django.db.backends.base.base": _guard_django,
}
if _IS_STRICT:
    sys.addaudithook(_audit)
