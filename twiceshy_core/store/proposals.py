"""Proposals, and the one transaction in which each changes."""

from sqlalchemy import select

from twiceshy_core.model import InputError
from twiceshy_core.review.proposals import Proposal
from twiceshy_core.store.database import Database, put
from twiceshy_core.store.review_tables import proposals


class Proposals:
    def __init__(self, database: Database) -> None:
        self._database = database

    def save(self, proposal: Proposal) -> None:
        with self._database.writing() as connection:
            put(connection, proposals, proposal, id=proposal.id, status=proposal.status)

    def all(self, status: str | None = None) -> list[Proposal]:
        """Newest first and, within a review, the best supported first."""
        query = select(proposals.c.data).filter_by(status=status) if status else select(proposals.c.data)
        with self._database.reading() as connection:
            found = map(Proposal.model_validate, connection.scalars(query))
            return sorted(found, key=lambda each: (each.created_at, each.support, each.id), reverse=True)

    def find(self, prefix: str) -> Proposal:
        query = select(proposals.c.data).where(proposals.c.id.startswith(prefix.strip().lower(), autoescape=True))
        with self._database.reading() as connection:
            found = connection.scalars(query.limit(2)).all() if prefix.strip() else []
        if len(found) != 1:
            problem = "several proposals have an id that starts with" if found else "no proposal has the id"
            raise InputError(f"{problem} {prefix[:80]!r}; see `twiceshy proposals list`")
        return Proposal.model_validate(found[0])
