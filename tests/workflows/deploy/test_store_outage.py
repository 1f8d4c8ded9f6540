"""The store is down, or refuses for good, in the midst of a run."""

import sqlite3
from contextlib import closing, contextmanager
from datetime import timedelta

import pytest
from aiohttp import web
from temporalio.common import RetryPolicy
from temporalio.exceptions import ApplicationError

from tests.support.team import eventually
from twiceshy_core.store.database import Database
from twiceshy_core.store.runs import Runs
from workflows import policies

pytestmark = pytest.mark.heavy

UNDONE = ["run migrate r1", "run deploy r1", "undo deploy r0", "undo migrate r0"]


@pytest.fixture
def outage(monkeypatch):
    """Yields the writes that have been refused."""
    often = timedelta(milliseconds=10)
    monkeypatch.setitem(policies.BOOKKEEPING, "retry_policy", RetryPolicy(often, maximum_attempts=3))
    monkeypatch.setitem(policies.QUICK, "retry_policy", RetryPolicy(often, maximum_interval=often))

    @contextmanager
    def outage():
        refused = []

        def refuse(database):
            refused.append(database)
            raise sqlite3.OperationalError("database or disk is full")

        with monkeypatch.context() as patch:
            patch.setattr(Database, "writing", refuse)
            yield refused

    return outage


async def held_in(team, service, hook):
    service.config["trials"]["max"] = 1
    finish = service.hold(hook)
    run_id = await team.submit()
    await eventually(lambda: f"{hook.replace('-', ' ')} r1" in service.ledger)
    return run_id, finish


async def test_a_broken_revision_is_tested_and_undone_with_no_store_and_the_history_stands_still(team, service, outage):
    service.health = lambda revision: web.Response(status=500 if revision == "r1" else 200, text=revision)
    run_id, finish = await held_in(team, service, "run-deploy")
    with outage() as refused:
        finish()
        await eventually(lambda: service.ledger == UNDONE)
        lengths = []
        while len(lengths) < 3 or lengths[-3] != lengths[-1]:
            assert len(lengths) < 30, "each retry adds to the history"
            refused.clear()
            await eventually(lambda: refused)
            lengths.append(len((await team.history(run_id)).events))
    report = await team.follow(run_id)
    assert (report.run.question.reason, report.trials[0].rolled_back) == ("trial_cap", True)


@pytest.mark.exhaustive
async def test_an_undo_does_not_wait_for_a_store_that_hangs(team, service):
    run_id, finish = await held_in(team, service, "run-deploy")
    (service.folder / "state" / "deploy").unlink()
    (service.folder / "state" / "deploy").symlink_to("/dev/full")  # so that the step fails at its last line
    service.hook("read-deploy", "if [ -L state/deploy ]; then rm state/deploy; echo r1 >state/deploy; fi")
    with closing(sqlite3.connect(team.workspace.home / "store.db")) as other:
        other.execute("BEGIN IMMEDIATE")
        finish()
        await eventually(lambda: service.ledger == UNDONE)
    assert (await team.follow(run_id)).trials[0].rolled_back


async def test_no_step_starts_unrecorded_but_an_abort_is_carried_out(team, service, outage):
    run_id, finish = await held_in(team, service, "run-migrate")
    with outage() as refused:
        finish()
        await eventually(lambda: len(refused) > 3)
        await team.client.get_workflow_handle(run_id).signal("abort")
        await eventually(lambda: service.ledger == ["run migrate r1", "undo migrate r0"])
    await team.client.get_workflow_handle(run_id).result()  # the decision may reach the store after the status does
    report = team.report(run_id)
    assert (report.run.status, [each.verb for each in report.decisions]) == ("aborted", ["abort"])


def refuse_to_save(monkeypatch, when):
    save = Runs.save

    def refusing(runs, run):
        if run.status != "aborted" and when(run):
            raise ApplicationError("the row is too large", type="TooLarge", non_retryable=True)
        save(runs, run)

    monkeypatch.setattr(Runs, "save", refusing)


async def test_a_permanent_error_goes_to_a_person_before_anything_more_changes(team, service, monkeypatch):
    refuse_to_save(monkeypatch, lambda run: run.doing == "deploy")
    report = await team.run()
    assert report.run.question.why == "twiceshy could not complete record: TooLarge: the row is too large"
    assert service.ledger == ["run migrate r1"]
    assert (await team.answer(report.run.id, "abort")).run.status == "aborted"
    assert service["migrate"] == "r0"


@pytest.mark.exhaustive
async def test_a_permanent_error_does_not_stop_a_rollback(team, service, monkeypatch):
    service.config["trials"]["max"] = 1
    service.fail("run-deploy", "no")
    refuse_to_save(monkeypatch, lambda run: run.doing in ("deploy failed", "rolling back"))
    assert (await team.run()).trials[0].rolled_back
    assert service["migrate"] == "r0"


async def test_a_run_that_cannot_even_record_its_question_ends_and_does_not_hang(team, service, monkeypatch):
    refuse_to_save(monkeypatch, lambda run: run.doing == "deploy" or run.question)
    report = await team.run()
    assert (report.run.status, service.ledger) == ("aborted", ["run migrate r1"])
    assert "is unknown" in report.run.doing
