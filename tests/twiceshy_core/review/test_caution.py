import pytest

from tests.twiceshy_core.review.history import Past, afterwards, flag_trap, learned


@pytest.fixture
def office(open_office):
    office = open_office(review={"apply": "auto"})
    with Past(office.workspace) as past:
        flag_trap(past, 10)
    return office


@pytest.mark.parametrize(
    ("rule", "state", "said"),
    [
        ("flags before migrate", {"status": "retired"}, "which is retired."),
        ("flags before migrate", {"status": "contested"}, "which is contested."),
        ("migrate before flags when label:hotfix = yes", {}, "It would override lesson abc123"),
        ("flags before migrate", {"status": "retired", "playbook_version": 0}, None),
        ("boot_timeout >= 90", {}, None),
    ],
)
def test_a_change_that_goes_against_a_lessons_fate_says_so_and_waits_for_a_person(office, rule, state, said):
    learned(office.workspace, rule, **state)
    proposal = office.only()
    assert office.may_apply == (() if said else (proposal.id,))
    assert said in proposal.rationale if said else "abc123" not in proposal.rationale


def test_what_a_person_reverted_is_not_applied_again_automatically(office):
    office.change(office.change(office.only()), "reverted")
    with afterwards(office.workspace) as past:
        flag_trap(past, 10)
    assert (office.only().backtest.verdict, office.may_apply) == ("clean", ())


def test_what_claude_never_read_is_not_applied_by_a_later_review(office, monkeypatch):
    proposal = office.only()
    office.study()
    assert office.may_apply == (proposal.id,)
    monkeypatch.setattr(type(office.workspace), "brain", "claude")
    office.study()
    assert office.may_apply == ()
