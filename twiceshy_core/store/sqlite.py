"""The store as a file, for the processes of one machine."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import URL, Connection, Engine, create_engine

from twiceshy_core.file_locks import lock


class SQLiteStore:
    begin_reading = "BEGIN"
    begin_writing = "BEGIN IMMEDIATE"  # SQLite refuses to upgrade a reader that has been overtaken

    def __init__(self, path: Path) -> None:
        self._path = path
        self.name = str(path)

    def engine(self) -> Engine:
        url = URL.create("sqlite", database=str(self._path))
        return create_engine(url, connect_args={"timeout": 20}, hide_parameters=True)

    @contextmanager
    def opening(self, engine: Engine) -> Iterator[Connection]:
        """For one process at a time."""
        with lock(self._path.with_suffix(".lock")), engine.begin() as connection:
            yield connection

    def prepare_to_migrate(self, connection: Connection) -> None:
        connection.exec_driver_sql("PRAGMA journal_mode=WAL")
        connection.exec_driver_sql(self.begin_writing)
