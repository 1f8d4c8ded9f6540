"""What was read after each incident."""

from sqlalchemy import select

from twiceshy_core.review.incidents import IncidentReadings
from twiceshy_core.store.database import Database, put
from twiceshy_core.store.tables import incident_readings


class Incidents:
    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> dict[str, IncidentReadings]:
        """By the run's id."""
        with self._database.reading() as connection:
            rows = connection.execute(select(incident_readings))
            return {row.run_id: IncidentReadings.model_validate(row.data) for row in rows}

    def save(self, readings: IncidentReadings) -> None:
        with self._database.writing() as connection:
            put(connection, incident_readings, readings, run_id=readings.run_id)
