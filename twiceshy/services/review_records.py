"""The part of `ReviewService` that needs only the store.

Every change takes the person who makes it. `InputError` says why it was refused, and then only the note is kept.
"""

from collections import Counter
from datetime import UTC, datetime

from twiceshy.services.bindings import BindingService
from twiceshy.services.changes import clean_note, require_editor
from twiceshy_core.config.users import Person
from twiceshy_core.review.findings import Review
from twiceshy_core.review.proposals import Proposal, ProposalNow, ProposalStatus, StatusChange
from twiceshy_core.review.settings import ReviewSettings
from twiceshy_core.store.listing import Listing
from twiceshy_core.store.reviews import Adjustment
from twiceshy_core.workspace import Workspace


class ReviewRecords:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def reviews(self, limit: int = 50) -> list[Review]:
        """Newest first, skipped ones too."""
        return self._workspace.reviews.latest(limit)

    def review(self, id: str) -> Review:
        return self._workspace.reviews.get(id)

    def proposals(self, status: ProposalStatus | None = None) -> list[ProposalNow]:
        """Newest first."""
        return self._workspace.proposals_now(self._workspace.proposals.all(status))

    def proposals_of(self, review: Review) -> list[ProposalNow]:
        """Those that it made or applied."""
        ids = dict.fromkeys((*review.proposals, *review.applied))
        return self._workspace.proposals_now([self._workspace.proposals.find(id) for id in ids])

    def proposal_page(self, state: str, limit: int, offset: int) -> list[ProposalNow]:
        """Newest first and, within a review, the best supported. An empty state means any."""
        if state in ("pending", "blocked"):
            return [each for each in self.proposals("pending") if each.state == state][offset : offset + limit]
        return self._workspace.proposals_now(Listing(self._workspace.database).proposals(state, limit, offset))

    def proposal_counts(self) -> Counter[str]:
        """By state."""
        counts = Listing(self._workspace.database).proposal_counts()
        del counts["pending"]
        return counts + Counter(each.state for each in self.proposals("pending"))

    def proposal(self, id: str) -> ProposalNow:
        """By its id, or the start of it."""
        [proposal] = self._workspace.proposals_now([self._workspace.proposals.find(id)])
        return proposal.but(still_imposed=BindingService(self._workspace).left_by(proposal))

    def dismiss(self, id: str, by: Person, note: str = "") -> Proposal:
        """It does not return without new evidence."""
        return self._workspace.proposals.change(
            id, self._event("dismissed", by, note), self._workspace.config.playbooks
        )

    def settings(self) -> ReviewSettings:
        """The config's, with the owners' changes over them."""
        return self._workspace.review_settings()

    def adjustments(self) -> dict[str, Adjustment]:
        """The settings that differ from the config, with who changed each and when."""
        return self._workspace.reviews.adjustments()

    def _event(self, status: ProposalStatus, by: Person, note: str) -> StatusChange:
        require_editor(by)
        return StatusChange(status=status, by=by.name, at=datetime.now(UTC), note=clean_note(self._workspace, note))
