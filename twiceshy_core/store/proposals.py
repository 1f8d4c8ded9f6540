"""Proposals, the drafts that they come from, and the one transaction in which each changes."""

from collections.abc import Mapping, Sequence

from sqlalchemy import Connection, select

from twiceshy_core.config.playbook import Playbook
from twiceshy_core.learning.lessons import Lesson
from twiceshy_core.model import InputError
from twiceshy_core.review import applying
from twiceshy_core.review.applying import ProposalChange, Standing
from twiceshy_core.review.proposals import Proposal, ProposalNow, ReviewDraft, StatusChange
from twiceshy_core.store.database import Database, put
from twiceshy_core.store.guides import versions
from twiceshy_core.store.lessons import save_lesson
from twiceshy_core.store.retests import retested
from twiceshy_core.store.review_tables import drafts, guides, proposals
from twiceshy_core.store.tables import lessons


class Proposals:
    def __init__(self, database: Database) -> None:
        self._database = database

    def save(self, proposal: Proposal) -> None:
        with self._database.writing() as connection:
            _save(connection, proposal)

    def all(self, status: str | None = None) -> list[Proposal]:
        """Newest first and, within a review, the best supported first."""
        with self._database.reading() as connection:
            found = _select(connection, status)
        return sorted(found, key=lambda each: (each.created_at, each.support, each.id), reverse=True)

    def find(self, prefix: str) -> Proposal:
        with self._database.reading() as connection:
            return _find(connection, prefix)

    def now(self, found: Sequence[Proposal], playbooks: Mapping[str, Playbook]) -> list[ProposalNow]:
        with self._database.reading() as connection:
            obstacles = [applying.obstacle(each) for each in _standings(connection, found, playbooks)]
        return [ProposalNow(**dict(each), obstacle=why) for each, why in zip(found, obstacles, strict=True)]

    def change(self, id: str, event: StatusChange, playbooks: Mapping[str, Playbook]) -> Proposal:
        """Apply, revert or dismiss it. A retry finds its own event, and changes nothing. A refusal keeps the note."""
        with self._database.writing() as connection:
            if event in (proposal := _find(connection, id)).events:
                return proposal
            try:
                change = applying.changed(_standings(connection, [proposal], playbooks)[0], event)
            except InputError as refusal:
                _save(connection, proposal.after_refusing(event))
                why = f"{refusal}. Your note is kept in its history" if event.note else str(refusal)
            else:
                _write(connection, change)
                return change.proposal
        raise InputError(why)  # outside the transaction, which it would roll back

    def publish(self, draft: ReviewDraft) -> None:
        """People may have decided on proposals since the draft was made, so they are read again."""
        with self._database.writing() as connection:
            for proposal in draft.published(_select(connection, None)):
                _save(connection, proposal)

    def save_draft(self, draft: ReviewDraft) -> None:
        with self._database.writing() as connection:
            put(connection, drafts, draft, id=draft.review.id)

    def draft(self, review_id: str) -> ReviewDraft:
        with self._database.reading() as connection:
            return ReviewDraft.model_validate(connection.scalar(select(drafts.c.data).filter_by(id=review_id)))

    def discard_draft(self, review_id: str) -> None:
        with self._database.writing() as connection:
            connection.execute(drafts.delete().filter_by(id=review_id))


def _save(connection: Connection, proposal: Proposal) -> None:
    put(connection, proposals, proposal, id=proposal.id, status=proposal.status)


def _write(connection: Connection, change: ProposalChange) -> None:
    _save(connection, change.proposal)
    if guide := change.guide:
        put(connection, guides, guide, name=guide.name, version=guide.version)
    for lesson in change.lessons:
        save_lesson(connection, lesson)


def _select(connection: Connection, status: str | None) -> list[Proposal]:
    query = select(proposals.c.data).filter_by(status=status) if status else select(proposals.c.data)
    return list(map(Proposal.model_validate, connection.scalars(query)))


def _find(connection: Connection, prefix: str) -> Proposal:
    query = select(proposals.c.data).where(proposals.c.id.startswith(prefix.strip().lower(), autoescape=True))
    found = connection.scalars(query.limit(2)).all() if prefix.strip().isalnum() else []
    if len(found) != 1:
        problem = "several proposals have an id that starts with" if found else "no proposal has the id"
        raise InputError(f"{problem} {prefix[:80]!r}; see `twiceshy proposals list`")
    return Proposal.model_validate(found[0])


def _standings(connection: Connection, found: Sequence[Proposal], playbooks: Mapping[str, Playbook]) -> list[Standing]:
    ids = [id for each in found for id in each.absorbs] + [each.retires.id for each in found if each.retires]
    rows = connection.scalars(select(lessons.c.data).where(lessons.c.id.in_(ids)))
    stored = list(map(Lesson.model_validate, rows))
    known = versions(connection)

    def rules(playbook: str) -> set[str]:
        proven = connection.scalars(select(lessons.c.rule).filter_by(playbook=playbook, status="proven"))
        applied = (each for *_, each in known.values() if each.active and playbook in each.playbooks)
        return {*proven} | {str(rule) for each in applied for rule in each.rules}

    def standing(proposal: Proposal) -> Standing:
        absorbed = [each for each in stored if each.id in proposal.absorbs]
        retiring = next((each for each in stored if proposal.retires and each.id == proposal.retires.id), None)
        names = proposal.playbooks if proposal.retires and proposal.status == "pending" else ()
        runs = [run for name in names for run in retested(connection, name)]
        return Standing(proposal, playbooks, known, absorbed, retiring, runs, {name: rules(name) for name in names})

    return list(map(standing, found))
