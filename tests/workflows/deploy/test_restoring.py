"""The store is put back to an earlier time, and Temporal is not."""

import sqlite3
from contextlib import closing

import pytest

from tests.support.team import eventually

pytestmark = pytest.mark.heavy


def back_up(team):
    """Call what it returns to restore the store."""
    team.workspace.runs.latest(1)
    backup = sqlite3.connect(":memory:")
    path = team.workspace.home / "store.db"
    with closing(sqlite3.connect(path)) as store:
        store.backup(backup)

    def restore():
        with closing(backup), closing(sqlite3.connect(path)) as store:
            backup.backup(store)

    return restore


async def reconciled(team, is_done, *, thorough=True):
    """Temporal's list of workflows lags a little."""
    for _ in range(100):
        await team.runs.recovery.reconcile(["twiceshy"], thorough=thorough)
        if is_done():
            return
    pytest.fail("the store did not catch up")


@pytest.fixture(autouse=True)
def one_trial(service):
    service.config["trials"]["max"] = 1


@pytest.mark.parametrize("thorough", [True, False])
async def test_a_waiting_run_that_the_store_never_saw_comes_back_whole(team, service, thorough):
    restore = back_up(team)
    service.fail("run-deploy", "no", unless='[ "$value" != r1 ]')
    first = await team.run(1)
    restore()
    second = await team.submit(2)
    await reconciled(team, lambda: team.workspace.runs.get(first.run.id), thorough=thorough)
    back = team.report(first.run.id)
    assert (back.run, back.trials[0].failure) == (first.run, first.trials[0].failure)
    assert team.runs.blocker((await team.follow(second)).run).id == first.run.id
    await team.answer(first.run.id, "abort")
    assert (await team.follow(second)).run.status == "deployed"


@pytest.mark.exhaustive
async def test_a_run_that_the_store_never_saw_records_itself_when_it_moves(team, service):
    restore = back_up(team)
    finish = service.hold("run-migrate")
    first = await team.submit(1)
    await eventually(lambda: service.ledger)
    restore()
    finish()
    assert (await team.run(2)).run.status == "deployed"
    assert (team.report(first).run.status, team.report(first).trials[0].passed) == ("deployed", True)


@pytest.mark.parametrize("has_worker", [True, pytest.param(False, marks=pytest.mark.heavy)])
async def test_a_run_that_was_deployed_after_the_backup_is_not_called_aborted(team, service, has_worker):
    finish = service.hold("run-migrate")
    run_id = await team.submit(1)
    await eventually(lambda: service.ledger)
    restore = back_up(team)
    finish()
    await team.follow(run_id)
    if not has_worker:
        await team.stop_worker()
    restore()
    assert await team.submit(1, worker=False) == run_id
    report = team.report(run_id)
    assert (report.run.status, report.trials[0].passed or not has_worker) == ("deployed", True)
    assert (await team.run(2)).run.status == "deployed"


@pytest.mark.exhaustive
async def test_a_forgotten_run_is_not_deployed_again_unless_asked(team, service):
    restore = back_up(team)
    ids = [(await team.run(1, again=again)).run.id for again in (False, True)]
    restore()
    assert ((await team.run(1)).run.id, len(service.ledger)) == (ids[0], 4)
    assert (await team.run(1, again=True)).run.id not in ids
    assert len(service.ledger) == 6


async def test_a_forgotten_holder_that_was_terminated_leaves_a_doubt(team, service):
    restore = back_up(team)
    service.fail("run-deploy", "no")
    first = (await team.run(1)).run.id
    await team.client.get_workflow_handle(first).terminate()
    restore()
    assert first in (await team.run(2)).run.question.why
