"""Opens the SQLite store on first use, and brings its schema up to date."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from sqlalchemy import URL, Connection, Engine, Table, create_engine, inspect

from twiceshy_core.locks import lock
from twiceshy_core.model import InputError, Model

HEAD = max(path.name[:4] for path in Path(__file__).parent.glob("migrations/versions/[0-9]*.py"))


class Database:
    def __init__(self, path: Path, url: str = "") -> None:
        self._path = path
        self.name = str(path)
        self.shared = bool(url)
        """Whether other machines use it too."""

    @property
    def exists(self) -> bool:
        return self.shared or self._path.exists()

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        with self._engine.begin() as connection:
            connection.exec_driver_sql("BEGIN")  # one snapshot for all the queries
            yield connection

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        with self._engine.begin() as connection:
            connection.exec_driver_sql("BEGIN IMMEDIATE")  # SQLite refuses to upgrade a reader that has been overtaken
            yield connection

    @cached_property
    def _engine(self) -> Engine:
        url = URL.create("sqlite", database=str(self._path))
        engine = create_engine(url, connect_args={"timeout": 20}, hide_parameters=True)
        with lock(self._path.with_suffix(".lock")), engine.begin() as connection:
            version = None
            if inspect(connection).has_table("alembic_version"):
                version = connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()
            if version and version > HEAD:
                raise InputError(f"{self._path}: was written by a newer twiceshy; upgrade this one")
            if version != HEAD:
                _migrate(connection)
        return engine


def _migrate(connection: Connection) -> None:
    # Importing Alembic takes longer than most commands do.
    from alembic import command
    from alembic.config import Config

    connection.exec_driver_sql("PRAGMA journal_mode=WAL")
    connection.exec_driver_sql("BEGIN IMMEDIATE")
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "twiceshy_core.store:migrations")
    command.upgrade(config, "head")


def put(connection: Connection, table: Table, model: Model, **columns: object) -> None:
    """Insert or replace the row with this primary key, so that a retried write changes nothing."""
    values = columns | {"data": model.model_dump(mode="json")}
    same = [column == columns[column.name] for column in table.primary_key]
    if not connection.execute(table.update().where(*same).values(values)).rowcount:
        connection.execute(table.insert().values(values))
