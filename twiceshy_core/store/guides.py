"""Skills, runbook fixes and instructions, with every version that each has had."""

from sqlalchemy import Connection, select

from twiceshy_core.review.guides import Guide
from twiceshy_core.store.database import Database
from twiceshy_core.store.review_tables import guides


class Guides:
    def __init__(self, database: Database) -> None:
        self._database = database

    def versions(self) -> dict[str, list[Guide]]:
        """By name, each oldest first."""
        with self._database.reading() as connection:
            return versions(connection)

    def of(self, playbook: str) -> list[Guide]:
        """Those in force."""
        latest = (each[-1] for each in self.versions().values())
        return [guide for guide in latest if guide.active and playbook in guide.playbooks]


def versions(connection: Connection) -> dict[str, list[Guide]]:
    found: dict[str, list[Guide]] = {}
    for row in connection.execute(select(guides).order_by(guides.c.name, guides.c.version)):
        found.setdefault(row.name, []).append(Guide.model_validate(row.data))
    return found
