import pytest

from tests.support.past import PASS, Past, smoke
from tests.support.samples import NOW, TICKET, failure
from tests.support.stores import database, open_database
from twiceshy_core.learning import bad_revisions
from twiceshy_core.learning.clearings import Clearing
from twiceshy_core.runs.plans import Plan
from twiceshy_core.store.known import Known

__all__ = ["database", "open_database"]

SHA = "3f2a9c1d" * 5
CLEARING = Clearing(by="sam", at=NOW)
LICENCE = failure("error: the licence of /opt/tool is not valid (request id 41f3a)")
BLIP = failure("error: connection reset by peer")
LOCKED = failure("canceling statement due to lock timeout")


@pytest.fixture
def past(database):
    return Past(database)


@pytest.fixture
def known(database):
    return Known(database)


def test_a_revision_is_bad_once_its_run_has_run_out_of_plans(past, known):
    on_a_copy = {"failure": smoke(), "rehearsed": True}
    cases = {
        "aborted": (True, "aborted", [smoke()]),
        "waiting": (True, "needs_human", [LOCKED, smoke(), smoke(), "repeated_failure"]),
        "resumed": (True, "running", [smoke(), "no_fix", ("resume", "")]),
        "rehearsed": (True, "needs_human", [on_a_copy, "no_fix"]),
        "only-for-real": (True, "aborted", [PASS | {"rehearsed": True}, smoke()]),
        "learning": (False, "running", [smoke()]),
        "next-plan-waits": (False, "needs_human", [smoke(), "approval"]),
        "mended-on-a-copy": (False, "aborted", [on_a_copy, PASS | {"rehearsed": True}, "approval"]),
        "mended": (False, "deployed", [smoke(), PASS]),
        "resolved": (False, "resolved", [smoke(), "no_fix", ("resolve", "")]),
        "never-tested": (False, "aborted", [LOCKED, "no_fix"]),
        "full-disk": (False, "aborted", [smoke("No space left on device"), "no_fix"]),
    }
    for name, (_, status, events) in cases.items():
        past.run("T-1", *events, status=status, revision=name)
    bad = {name for name, (is_bad, *_) in cases.items() if is_bad}
    assert {name for name in cases if known.bad_revision("shop", name)} == bad
    assert {each.revision for each in known.bad_revisions("shop")} == bad
    assert not known.bad_revision("another", "aborted")


def test_a_revision_is_known_in_each_spelling_and_no_other_is_taken_for_it(past, known):
    for revision in (SHA, "ABCDEF12", "v1.4", "20260101"):
        past.run("T-1", smoke(), status="aborted", revision=revision)
    same = [SHA[:7], SHA[:12].upper(), "abcdef12" + "0" * 32, "1.4", "V1.4"]
    others = [SHA[:6], SHA[:7] + "0", "1.4.1", "1.40", "2026010", "202601011"]
    assert [each for each in (*same, *others) if known.bad_revision("shop", each)] == same


def test_a_later_pass_clears_a_failure_but_only_a_person_clears_an_incident(past, known):
    past.run("T-1", PASS, status="deployed", revision=SHA)
    past.run("T-2", smoke(), status="aborted", revision=SHA, environment="qa")
    assert [each.ticket for each in known.bad_revision("shop", SHA)] == ["T-2"]
    passed = past.run("T-3", PASS, status="deployed", revision=SHA[:8])
    assert not known.bad_revision("shop", SHA)

    past.runs.save(passed.but(incident="marked by sam: checkout is down"))
    past.run("T-4", PASS, status="deployed", revision=SHA)
    [incident] = known.bad_revision("shop", SHA)
    assert str(incident) == "T-3 in staging was an incident, marked by sam: checkout is down"
    known.clear([incident.id], CLEARING)
    assert not known.bad_revision("shop", SHA)
    assert [each.cleared for each in known.bad_revisions("shop")] == [CLEARING]

    past.run("T-5", smoke(), status="aborted", revision=SHA)
    assert [each.ticket for each in known.bad_revision("shop", SHA)] == ["T-5"]


def test_the_ticket_that_failed_is_held_only_by_the_incident_of_another(past, known):
    def held_by(**changes):
        ticket = TICKET.but(**changes)
        found = known.bad_revision("shop", "r1")
        return [
            each.ticket
            for each in bad_revisions.against(ticket, found, lambda place: place.environment == ticket.environment)
        ]

    past.run("T-1", smoke(), status="aborted")
    past.run("T-2", smoke(), status="aborted")
    assert held_by(id="t-1") == []
    assert held_by(id="T-3") == held_by(environment="qa") == ["T-2", "T-1"]
    past.run("T-3", PASS, status="deployed", incident="")
    past.run("T-1", smoke(), status="aborted")
    assert held_by() == ["T-3"]


def test_a_failure_is_known_only_if_no_plan_got_past_it_and_a_person_did(past, known):
    def step_failed(name):
        return failure(f"error: {name} is broken")

    other_order = {"failure": failure("error: b is broken", step="deploy"), "plan": Plan(steps=("deploy", "migrate"))}
    stop = "repeated_failure"
    runs = {
        "resolved": [LOCKED, step_failed("resolved"), stop, ("takeover", "renewed it"), ("resolve", "")],
        "circle": [step_failed("a"), other_order, "oscillation", ("resume", "split it"), PASS],
        "more-trials": [step_failed("again"), stop, ("resume", "try again"), step_failed("again"), PASS],
        "taken-over": [step_failed("early"), ("takeover", ""), "requested", ("resume", "mine"), PASS],
        "waited-out": [BLIP, BLIP, stop, ("resume", ""), PASS],
    }
    for name, events in runs.items():
        past.run(name, *events, status="resolved" if name == "resolved" else "deployed")
    past.run("given-up", step_failed("lost"), stop, ("resume", "no idea"), status="aborted")
    past.run("broken", step_failed("hidden"), stop, ("resume", "skip it"), PASS, status="deployed", incident="")
    assert [(each.error.split()[-3], each.note) for each in known.failures("shop")] == [
        ("a", "split it"),
        ("b", "split it"),
        ("resolved", "renewed it"),
    ]


def test_a_note_outlasts_those_who_followed_it_until_it_is_cleared_or_a_plan_is_enough(past, known):
    later = LICENCE.but(output=LICENCE.output.replace("41f3a", "77b2c"))
    past.run("T-1", LICENCE, "no_fix", ("resume", "renew the licence"), PASS, status="deployed")
    past.run("T-2", later, "no_fix", ("resume", ""), PASS, status="deployed")
    assert known.failure("shop", later.signature).reminder == (
        "The same failure stopped T-1, where no plan helped. dba fixed it on 2026-01-01, and noted: “renew the licence”"
    )
    assert not known.failure("shop", LICENCE.but(output=LICENCE.output.replace("tool", "other")).signature)

    known.clear([each.id for each in known.failures("shop")], CLEARING)
    assert not known.failure("shop", later.signature)
    past.run("T-3", LICENCE, "no_fix", ("resolve", "buy a new one"), status="resolved")
    assert known.failure("shop", later.signature).note == "buy a new one"
    past.run("T-4", LICENCE, "no_fix", ("resume", ""), LICENCE, PASS, status="deployed")
    assert not known.failure("shop", later.signature)
