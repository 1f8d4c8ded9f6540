from datetime import UTC, datetime
from uuid import uuid4

import pytest

from activities.review.stages import OpenedReview, ReviewStages, Stage
from tests.twiceshy_core.review.history import new_workspace
from twiceshy.services.local import Services
from twiceshy.services.review_records import ReviewRecords
from twiceshy_core.review.findings import Review
from twiceshy_core.review.proposals import StatusChange


class Office(ReviewRecords):
    """The stages of a review, and its changes, called without Temporal."""

    def __init__(self, workspace):
        super().__init__(workspace)
        self.workspace = workspace
        self.services = Services(workspace)
        self.may_apply = ()

    def study(self):
        studies = ReviewStages(None, self.workspace)
        stage = Stage(review_id=uuid4().hex[:10])
        studies._open(OpenedReview(review=Review(id=stage.review_id, started_at=datetime.now(UTC)), force=True), False)
        studies._study(stage)
        self.may_apply = studies.publish_proposals(stage).proposals
        studies.close_review(stage)
        return self.review(stage.review_id)

    def only(self):
        """The one proposal that a review makes."""
        [id] = self.study().proposals
        return self.proposal(id)

    def change(self, proposal, status="applied"):
        event = StatusChange(status=status, by="oncall", at=datetime.now(UTC))
        return self.workspace.proposals.change(proposal.id, event, self.workspace.playbooks_now())


@pytest.fixture
def open_office(tmp_path):
    """Calling it again, with another config, keeps the store."""
    return lambda **config: Office(new_workspace(tmp_path, **config))


@pytest.fixture
def office(open_office):
    return open_office()
