"""Opens the store on first use, and brings its schema up to date. It is a SQLite file, or PostgreSQL by URL."""

import re
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy import Connection, Engine, Table, inspect

from twiceshy_core.model import InputError, Model
from twiceshy_core.store.sqlite import SQLiteStore
from twiceshy_core.store.tables import metadata

if TYPE_CHECKING:
    from twiceshy_core.store.postgresql import PostgreSQLStore

HEAD = max(path.name[:4] for path in Path(__file__).parent.glob("migrations/versions/[0-9]*.py"))


class Database:
    def __init__(self, path: Path, url: str = "") -> None:
        self._path = path
        self._kind = _postgresql(url) if url else SQLiteStore(path)
        self.name = self._kind.name
        self.shared = bool(url)
        """Whether other machines use it too."""

    @property
    def exists(self) -> bool:
        return self.shared or self._path.exists()

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """All its queries see one snapshot."""
        with self._engine.begin() as connection:
            connection.exec_driver_sql(self._kind.begin_reading)
            yield connection

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """Writers take turns, on whichever machine, so what one reads stays true until it has written."""
        with self._engine.begin() as connection:
            connection.exec_driver_sql(self._kind.begin_writing)
            yield connection

    @cached_property
    def _engine(self) -> Engine:
        engine = self._kind.engine()
        weakref.finalize(self, engine.dispose)
        with self._kind.opening(engine) as connection:
            if (version := self._version(connection)) != HEAD:
                self._kind.prepare_to_migrate(connection)
                (_migrate if version else _create)(connection)
        return engine

    def _version(self, connection: Connection) -> str | None:
        if not inspect(connection).has_table("alembic_version"):
            return None
        version: str | None = connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()
        if version and not re.fullmatch(r"\d{4}", version):
            raise InputError(f"{self.name}: holds another application's tables; give twiceshy a database of its own")
        if version and version > HEAD:
            raise InputError(f"{self.name}: was written by a newer twiceshy; upgrade this one")
        return version


def _postgresql(url: str) -> "PostgreSQLStore":
    from twiceshy_core.store.postgresql import PostgreSQLStore  # its driver is slow to import

    return PostgreSQLStore(url)


def _create(connection: Connection) -> None:
    """A new store, as the migrations would make it, in a tenth of their time."""
    for path in Path(__file__).parent.glob("*tables.py"):
        import_module(f"{__package__}.{path.stem}")
    metadata.create_all(connection, checkfirst=False)
    connection.exec_driver_sql("CREATE TABLE alembic_version (version_num VARCHAR(32) NOT NULL PRIMARY KEY)")
    connection.exec_driver_sql(f"INSERT INTO alembic_version VALUES ('{HEAD}')")


def _migrate(connection: Connection) -> None:
    # Importing Alembic takes longer than most commands do.
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "twiceshy_core.store:migrations")
    command.upgrade(config, "head")


def put(connection: Connection, table: Table, model: Model, **columns: object) -> None:
    """Insert or replace the row with this primary key, so that a retried write changes nothing."""
    values = columns | {"data": model.model_dump(mode="json")}
    same = [column == columns[column.name] for column in table.primary_key]
    if not connection.execute(table.update().where(*same), values).rowcount:
        connection.execute(table.insert(), values)
