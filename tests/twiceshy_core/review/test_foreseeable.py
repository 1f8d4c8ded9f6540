"""Proposals to stop before any change, on a reading that has come before failures."""

import pytest

from tests.twiceshy_core.review.history import PLAYBOOK, Past, tried
from twiceshy_core.review.guides import foreseen_failure

FULL = "error: could not extend file: No space left on device"
SHOP = PLAYBOOK | {"facts": {"disk": ["true"]}}


@pytest.fixture
def office(open_office):
    return open_office(playbooks={"billing": SHOP}, review={"apply": "auto"})


def write(office, *readings):
    """A reading that ends in `!` came before a failure, and None stands for a failure with no reading."""
    with Past(office.workspace) as past:
        for reading in readings:
            has_failed = not reading or reading.endswith("!")
            past.run(tried(error=FULL if has_failed else None), facts=reading and {"disk": reading.rstrip("!")})


def prechecks(office):
    return [each for each in map(office.proposal, office.study().proposals) if each.kind == "precheck"]


def test_its_backtest_counts_only_what_was_read_and_it_is_in_force_until_reverted(office):
    write(office, None, "ok", "ok", "ok!", "full", *["full!"] * 10)
    [proposal] = prechecks(office)
    assert proposal.title == "For billing, stop before any change if the fact disk is 'full'"
    assert (proposal.backtest.verdict, proposal.backtest.says) == (
        "mixed",
        "Going by the readings on record, it would have caught 10 failures before any change, and stopped 1 of the "
        "3 tickets that passed. It would have missed the same error in 1 ticket. For 1 other failure, there is no "
        "reading.",
    )

    def stops(reading):
        return foreseen_failure(office.workspace.guides.of("billing"), {"disk": reading})

    office.change(proposal)
    assert f"twiceshy proposals revert {proposal.id}" in stops("full").advice
    assert not stops("ok")
    assert office.workspace.playbook("billing").instructions == ""
    assert not prechecks(office)
    office.change(proposal, "reverted")
    assert not stops("full")


def test_a_limit_reaches_no_further_than_the_failures_did_and_is_never_applied_automatically(office):
    write(office, "40%", *[f"{percent}%!" for percent in range(91, 101)], "62%")
    [proposal] = prechecks(office)
    assert (str(proposal.guide.stop_if), proposal.backtest.verdict) == ("the fact disk is at least '91%'", "clean")
    assert [proposal.guide.stop_if.holds(each) for each in ("90%", "91.5 %", "unknown", None)] == [
        False,
        True,
        False,
        False,
    ]
    assert office.may_apply == ()


@pytest.mark.parametrize(
    "readings",
    [
        pytest.param(["ok", "ok", "full!", "full!"], id="too few failures"),
        pytest.param(["full!", "full!", "full!"], id="no pass to compare with"),
        pytest.param(["ok", "ok", *["full", "full!"] * 3], id="as many passes"),
        pytest.param(["1", "2", "3", "4!", "5!", "6!"], id="a number that only grows"),
    ],
)
def test_a_reading_that_does_not_set_failures_apart_is_not_proposed(office, readings):
    write(office, *readings)
    assert not prechecks(office)


def test_a_proposal_is_blocked_once_its_fact_is_gone(office, open_office):
    write(office, "ok", "ok", "full!", "full!", "full!")
    [proposal] = prechecks(office)
    assert open_office(playbooks={"billing": PLAYBOOK}).proposal(proposal.id).state == "blocked"


def test_a_smoke_check_of_the_live_revision_is_a_reading_too(office):
    with Past(office.workspace) as past:
        for is_well in (True, False, False, False, True):
            past.run(tried(error=None if is_well else FULL) | {"old_checks": {"GET /healthz": is_well}})
    [proposal] = prechecks(office)
    assert proposal.title.endswith("if the live revision fails the smoke check GET /healthz")
