"""The migrations that presets applied to one environment's database."""

from collections.abc import Collection

from sqlalchemy import Connection, select

from twiceshy_core.runs.migrations import Migration, Recorded
from twiceshy_core.store.database import Database, put
from twiceshy_core.store.tables import migrations


class MigrationLog:
    def __init__(self, database: Database, playbook: str, environment: str) -> None:
        self._database = database
        self._place = {"playbook": playbook, "environment": environment}

    def read(self) -> dict[str, Recorded]:
        if not self._database.exists:
            return {}
        with self._database.reading() as connection:
            return self._read(connection)

    def write(self, kept: Collection[Migration], settled: Collection[str], forgotten: Collection[str]) -> None:
        with self._database.writing() as connection:
            for each in kept:
                put(connection, migrations, Recorded(migration=each, is_kept=True), name=each.name, **self._place)
            for name, record in self._read(connection).items():
                if name in settled:
                    put(connection, migrations, record.but(is_kept=False), name=name, **self._place)
            connection.execute(migrations.delete().filter_by(**self._place).where(migrations.c.name.in_(forgotten)))

    def mark_half_applied(self, begun: Collection[Migration]) -> None:
        for each in begun:
            record = Recorded(migration=each, is_kept=True, is_half_applied=True)
            with self._database.writing() as connection:
                put(connection, migrations, record, name=each.name, **self._place)

    def _read(self, connection: Connection) -> dict[str, Recorded]:
        rows = connection.scalars(select(migrations.c.data).filter_by(**self._place))
        return {record.migration.name: record for record in map(Recorded.model_validate, rows)}
