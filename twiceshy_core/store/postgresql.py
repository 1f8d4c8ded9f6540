"""The store as a PostgreSQL database, for workers on several machines.

Every setting and lock lasts for one transaction, so that a pooler may stand in between.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import psycopg
from psycopg.abc import Buffer
from psycopg.conninfo import conninfo_to_dict
from psycopg.pq import TransactionStatus
from psycopg.types.string import StrDumperUnknown
from sqlalchemy import Connection, Engine, create_engine

from twiceshy_core.model import InputError

_ANSWER_SECONDS = 25.0
_DEFAULTS = {"connect_timeout": "10", "fallback_application_name": "twiceshy"}
# A writer whose machine has died loses its turn before those that wait for it give up.
_SETTINGS = (
    "SET LOCAL TIME ZONE 'UTC'; SET LOCAL statement_timeout = '20s'; "
    "SET LOCAL idle_in_transaction_session_timeout = '15s'"
)
_WRITERS_LOCK = int.from_bytes(b"twiceshy")


class PostgreSQLStore:
    begin_reading = f"SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY; {_SETTINGS}"
    # At a stricter level, the snapshot would be older than the lock.
    begin_writing = (
        f"SET TRANSACTION ISOLATION LEVEL READ COMMITTED; {_SETTINGS}; SELECT pg_advisory_xact_lock({_WRITERS_LOCK})"
    )

    def __init__(self, url: str) -> None:
        parts = _parts_of(url)
        self._parts = parts
        port = f":{parts['port']}" if "port" in parts else ""
        self.name = f"postgresql://{parts.get('host', '')}{port}/{parts.get('dbname', '')}"

    def engine(self) -> Engine:
        return create_engine("postgresql+psycopg://", creator=self._connect, pool_pre_ping=True, hide_parameters=True)

    @contextmanager
    def opening(self, engine: Engine) -> Iterator[Connection]:
        """For one process at a time."""
        with engine.begin() as connection:
            connection.exec_driver_sql(self.begin_writing)
            yield connection

    def prepare_to_migrate(self, connection: Connection) -> None:
        connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = '2min'")

    def _connect(self) -> "_Impatient":
        parts: dict[str, Any] = _DEFAULTS | self._parts | {"client_encoding": "utf8"}
        connection = _Impatient.connect(prepare_threshold=None, **parts)
        connection.adapters.register_dumper(str, _WithoutNul)
        return connection


class _Impatient(psycopg.Connection[Any]):
    """A frozen server enforces no `statement_timeout`, and its kernel still answers TCP's keepalives."""

    def wait(self, *arguments: Any, **options: Any) -> Any:
        options.setdefault("timeout", _ANSWER_SECONDS)
        try:
            return super().wait(*arguments, **options)
        except Exception as error:  # the timeout's class is private
            if self.pgconn.transaction_status != TransactionStatus.ACTIVE:
                raise
            self.close()
            raise psycopg.OperationalError("the server has stopped answering") from error


class _WithoutNul(StrDumperUnknown):
    """PostgreSQL's text cannot hold NUL. Text columns only find rows: `data` is JSON, which keeps it."""

    def dump(self, obj: str) -> Buffer | None:
        return super().dump(obj.replace("\0", "\N{REPLACEMENT CHARACTER}"))


def _parts_of(url: str) -> dict[str, str]:
    """libpq reads the URL, so its options all work. Its complaints may quote the password, and are not passed on."""
    scheme, _, rest = url.partition("://")
    if scheme.lower() in ("postgres", "postgresql"):
        with suppress(psycopg.Error, UnicodeError):
            parts = {name: str(value) for name, value in conninfo_to_dict(f"postgresql://{rest}").items()}
            # A bare @ or / in a password spills the rest of it into the parts that are shown.
            spilt = "@" in parts.get("host", "") + parts.get("dbname", "")
            if not spilt and re.fullmatch(r"[\d,]*", parts.get("port", "")):
                return parts
    raise InputError(
        "TWICESHY_STORE_URL: is not a PostgreSQL URL. Write postgresql://USER:PASSWORD@HOST:PORT/DATABASE, with only "
        "libpq's options after a `?`. In the password, write @ as %40, / as %2F, % as %25 and a space as %20"
    )
