"""What people are told about proposals and reviews is true when they read it."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.support.samples import NOW
from tests.twiceshy_core.review.history import PLAYBOOK, Past, flag_trap
from twiceshy.server.pages.rendering import ago, ahead
from twiceshy_core.config.users import Person
from twiceshy_core.model import InputError
from twiceshy_core.review import report
from twiceshy_core.review.findings import FollowUp, Review
from twiceshy_core.review.proposals import StatusChange

EDITED = {"billing": PLAYBOOK | {"version": 2}}
FAILED = FollowUp(proposal="z", title="Flags first", verdict="did_not_work", says="It came back.")


@pytest.fixture
def proposal(office):
    with Past(office.workspace) as past:
        flag_trap(past, 3)
    return office.only()


def test_a_proposal_is_blocked_wherever_it_is_shown_for_as_long_as_it_cannot_apply(open_office, proposal):
    office = open_office(playbooks=EDITED)
    review = office.review(proposal.review)
    [shown] = office.proposals_of(review)
    assert (shown.status, shown.state) == ("pending", "blocked")
    assert office.proposals("pending") == office.proposal_page("blocked", 9, 0) == office.proposal_page("", 9, 0)
    assert (office.proposal_page("pending", 9, 0), office.proposal_counts()) == ([], {"blocked": 1})
    said = report.paragraphs(review, [shown], None)[1]
    assert "cannot be applied: the playbook billing has changed" in said and "Backtest" not in said
    assert open_office().proposal_counts() == {"pending": 1}


def test_a_refused_decision_keeps_its_note_once_and_through_later_reviews(office, proposal):
    early = StatusChange(status="reverted", by="dba", at=NOW, note="It locks the table")
    for _ in range(2):
        with pytest.raises(InputError, match="Your note is kept"):
            office.workspace.proposals.change(proposal.id, early, {})
    office.study()
    office.change(proposal)
    with pytest.raises(InputError, match=r"is applied \(by oncall, at "):
        office.dismiss(proposal.id, Person(name="lead", role="owner"), "Too rare")
    history = {(outcome, each.by, each.note) for outcome, each in office.proposal(proposal.id).history}
    assert history == {
        ("not reverted", "dba", "It locks the table"),
        ("applied", "oncall", ""),
        ("not dismissed", "lead", "Too rare"),
    }
    assert len(office.proposal(proposal.id).refused) == 2


@pytest.mark.parametrize(
    ("outcome", "title"),
    [
        ({}, "no new proposals"),
        ({"applied": ("old",)}, "1 change applied automatically"),
        ({"applied": ("a",), "proposals": ("a", "b", "c")}, "1 change applied automatically, 2 new proposals"),
        ({"applied": ("a",), "status": "failed"}, "failed, 1 change applied automatically"),
        ({"follow_ups": (FAILED,)}, "1 earlier change did not work"),
    ],
)
def test_a_reports_title_names_what_changed(outcome, title):
    assert report.subject(Review(id="r", status="done", started_at=NOW).but(**outcome)).partition(": ")[2] == title


def test_what_is_to_come_is_never_said_to_be_past_nor_the_reverse():
    now = datetime.now(UTC)
    soon = now + timedelta(seconds=50)
    assert (ahead(soon)[:3], ahead(now), ago(soon)) == ("in ", "due now", "a moment ago")
