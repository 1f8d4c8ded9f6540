"""The embedding of each standing lesson. Saving a lesson drops its vector."""

from collections.abc import Mapping
from typing import NamedTuple

from sqlalchemy import func, select

from twiceshy_core.learning.lessons import Lesson
from twiceshy_core.store.database import Database
from twiceshy_core.store.lessons import STANDING
from twiceshy_core.store.tables import lesson_vectors, lesson_versions, lessons


class Vector(NamedTuple):
    number: int
    lesson_id: str
    vector: bytes


class Vectors:
    def __init__(self, database: Database) -> None:
        self._database = database

    def stamp(self) -> int:
        """Changes whenever a lesson does."""
        with self._database.reading() as connection:
            return connection.scalar(select(func.max(lesson_versions.c.number))) or 0

    def missing(self, limit: int) -> list[Lesson]:
        """The newest standing lessons that have no vector."""
        bare = select(lessons.c.id).where(lessons.c.status.in_(STANDING)).except_(select(lesson_vectors.c.lesson_id))
        query = select(lessons.c.data).where(lessons.c.id.in_(bare)).order_by(lessons.c.created_at.desc())
        with self._database.reading() as connection:
            return [Lesson.model_validate(data) for data in connection.scalars(query.limit(limit))]

    def save(self, vectors: Mapping[str, bytes]) -> None:
        with self._database.writing() as connection:
            connection.execute(lesson_vectors.delete().where(lesson_vectors.c.lesson_id.in_(vectors)))
            rows = [{"lesson_id": id, "vector": vector} for id, vector in vectors.items()]
            connection.execute(lesson_vectors.insert(), rows)

    def since(self, number: int) -> tuple[list[Vector], int]:
        """The vectors that were saved after that one, and how many there are in all."""
        query = select(lesson_vectors).where(lesson_vectors.c.number > number).order_by(lesson_vectors.c.number)
        with self._database.reading() as connection:
            total = connection.execute(select(func.count()).select_from(lesson_vectors)).scalar_one()
            return list(map(Vector._make, connection.execute(query))), total
