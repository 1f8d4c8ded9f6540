from datetime import UTC, datetime

from tests.support.samples import TICKET
from tests.support.stores import database, open_database
from twiceshy_core.runs.plans import Plan
from twiceshy_core.runs.records import Report, Run, Trial
from twiceshy_core.runs.ticket import Ticket
from twiceshy_core.store.outbox import Outbox
from twiceshy_core.store.runs import Runs

__all__ = ["database", "open_database"]
TRIAL = Trial(number=1, plan=Plan(steps=("deploy",)), started_at=datetime.now(UTC))


def test_a_copy_from_temporal_fills_gaps_and_never_overwrites_a_later_record(database):
    runs = Runs(database)
    seen, _ = runs.admit(TICKET, "lock")
    runs.save(later := seen.but(status="deployed"))
    runs.restore(Report(run=seen.but(status="running"), trials=(TRIAL,)), seen)
    assert (runs.get(seen.id), runs.report(seen.id).trials) == (later, (TRIAL.but(cut_off=True),))


def test_a_run_that_comes_back_keeps_its_attempt(database):
    runs = Runs(database)
    name = f"{TICKET.playbook}/{TICKET.environment}/{TICKET.id}~{{}}@{TICKET.revision}".format
    runs.restore(Report(run=Run(id=name(2), ticket=TICKET, lock="lock", status="deployed"), trials=(TRIAL,)), None)
    assert runs.admit(TICKET, "lock", again=True)[0].id == name(3)


def test_only_a_later_deployment_of_another_revision_replaces_a_run(database):
    runs = Runs(database)
    first, second, third = (runs.admit(TICKET.but(id=id, revision=id[0]), "lock")[0] for id in ("a", "b", "a2"))
    assert (runs.ahead_of(second), runs.replacement(first)) == ([first], None)
    runs.save(second := second.but(status="deployed"))
    assert (runs.replacement(first), runs.replacement(second)) == (second, None)
    runs.save(third.but(status="deployed"))
    assert runs.replacement(first) is None


def test_the_outbox_keeps_the_first_of_each_key_in_order(database):
    outbox = Outbox(database, "run", Ticket)
    for key, revision in (("z", "1"), ("a", "2"), ("z", "3")):
        outbox.add(key, TICKET.but(revision=revision))
    assert [ticket.revision for ticket in outbox.all().values()] == ["1", "2"]
    outbox.remove("z")
    assert list(outbox.all()) == ["a"]
