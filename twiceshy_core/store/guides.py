"""Skills, runbook fixes and instructions, with every version that each has had."""

from sqlalchemy import select

from twiceshy_core.review.guides import Guide
from twiceshy_core.store.database import Database
from twiceshy_core.store.review_tables import guides


class Guides:
    def __init__(self, database: Database) -> None:
        self._database = database

    def versions(self) -> dict[str, list[Guide]]:
        """By name, each oldest first."""
        found: dict[str, list[Guide]] = {}
        with self._database.reading() as connection:
            for row in connection.execute(select(guides).order_by(guides.c.name, guides.c.version)):
                found.setdefault(row.name, []).append(Guide.model_validate(row.data))
        return found

    def latest(self) -> dict[str, Guide]:
        return {name: versions[-1] for name, versions in self.versions().items()}

    def of(self, playbook: str) -> list[Guide]:
        """Those in force."""
        return [guide for guide in self.latest().values() if guide.active and playbook in guide.playbooks]
