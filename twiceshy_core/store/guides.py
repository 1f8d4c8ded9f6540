"""Skills, runbook fixes and instructions, with every version that each has had."""

from sqlalchemy import Connection, func, select, tuple_

from twiceshy_core.review.guides import Guide
from twiceshy_core.store.database import Database
from twiceshy_core.store.review_tables import guides

_NEWEST = select(guides.c.name, func.max(guides.c.version)).group_by(guides.c.name)
_LATEST = select(guides.c.data).where(tuple_(guides.c.name, guides.c.version).in_(_NEWEST)).order_by(guides.c.name)


class Guides:
    def __init__(self, database: Database) -> None:
        self._database = database

    def versions(self) -> dict[str, list[Guide]]:
        """By name, each oldest first."""
        with self._database.reading() as connection:
            return versions(connection)

    def in_force(self) -> list[Guide]:
        with self._database.reading() as connection:
            return [guide for guide in map(Guide.model_validate, connection.scalars(_LATEST)) if guide.active]

    def of(self, playbook: str) -> list[Guide]:
        return [guide for guide in self.in_force() if playbook in guide.playbooks]


def versions(connection: Connection) -> dict[str, list[Guide]]:
    found: dict[str, list[Guide]] = {}
    for row in connection.execute(select(guides).order_by(guides.c.name, guides.c.version)):
        found.setdefault(row.name, []).append(Guide.model_validate(row.data))
    return found
