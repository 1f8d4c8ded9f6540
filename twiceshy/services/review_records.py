"""The part of `ReviewService` that needs only the store.

Every change takes the person who makes it. `InputError` says why it was refused, and then nothing has changed.
"""

from collections import Counter
from datetime import UTC, datetime

from twiceshy.services.changes import clean_note, require_editor
from twiceshy_core.config.users import Person
from twiceshy_core.model import InputError
from twiceshy_core.review.findings import Review
from twiceshy_core.review.guides import Guide
from twiceshy_core.review.proposals import Proposal, ProposalStatus, StatusChange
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

    def proposals(self, status: ProposalStatus | None = None) -> list[Proposal]:
        """Newest first."""
        return self._workspace.proposals.all(status)

    def proposals_of(self, review: Review) -> list[Proposal]:
        """Those that it made or applied."""
        return [self.proposal(id) for id in dict.fromkeys((*review.proposals, *review.applied))]

    def proposal_page(self, status: str, limit: int, offset: int) -> list[Proposal]:
        """Newest first and, within a review, the best supported. An empty status means any."""
        return Listing(self._workspace.database).proposals(status, limit, offset)

    def proposal_counts(self) -> Counter[str]:
        return Listing(self._workspace.database).proposal_counts()

    def proposal(self, id: str) -> Proposal:
        """By its id, or the start of it."""
        return self._workspace.proposals.find(id)

    def obstacle(self, proposal: Proposal) -> str | None:
        """Why a pending proposal cannot be applied, or an applied one reverted, as things stand."""
        try:
            return self._workspace.proposals.obstacle(proposal, self._workspace.playbooks_now())
        except InputError as error:
            return self._workspace.redact(str(error))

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

    def guides(self) -> dict[str, list[Guide]]:
        """Skills, runbook fixes and instructions by name, each with its versions, oldest first."""
        return self._workspace.guides.versions()

    def _event(self, status: ProposalStatus, by: Person, note: str) -> StatusChange:
        require_editor(by)
        return StatusChange(status=status, by=by.name, at=datetime.now(UTC), note=clean_note(self._workspace, note))
