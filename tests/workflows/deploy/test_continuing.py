"""On a server that calls 40 events a long history, every wait continues as new."""

import pytest
import pytest_asyncio

from tests.support.service import step
from tests.support.team import eventually
from tests.support.temporal import start_temporal

pytestmark = pytest.mark.heavy


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def temporal_address():
    async with await start_temporal("limit.historyCount.suggestContinueAsNew=40") as server:
        yield server.client.service_client.config.target_host


async def continued(team, run_id):
    """Send signals that are rejected, until the run has a new history."""
    before = team.report(run_id).run.execution
    while team.report(run_id).run.execution == before:
        assert (await team.decide(run_id, "resume", keep=True)).refusal
    return team.report(run_id)


async def test_a_waiting_run_keeps_its_question_its_journal_its_lease_and_its_thread(slack, team, service):
    service.playbook |= {
        "steps": {"pause": step("pause", temporary=True)},
        "plan": ["pause", "migrate", "flags", "deploy"],
    }
    service.playbook["deploy"]["stop_on"] = ["half done"]
    service.fail("run-deploy", "half done")
    first = await team.run(1, flags={"invoices_v2": True})
    second = await team.submit(2)
    assert (await continued(team, first.run.id)).run.question == first.run.question
    await continued(team, second)
    waiting = team.client.list_workflows("TwiceshyStatus = 'needs_human' AND ExecutionStatus = 'Running'")
    assert [each.id async for each in waiting] == [first.run.id]

    service.hook("run-deploy", '[ "$value" = r2 ]')
    report = await team.answer(first.run.id, "abort")
    assert (report.run.status, report.trials, service.flags["invoices_v2"]) == ("aborted", first.trials, False)
    assert len({decision.id for decision in report.decisions}) == len(report.decisions) > 1
    assert (await team.follow(second)).run.status == "deployed"
    assert service.ledger[3:6] == ["undo migrate r0", "undo pause", "run pause"]
    assert len(slack.roots) == 2
    assert len([reply for reply in slack.replies if reply["text"].startswith("Needs a person")]) == 1


async def test_an_approval_and_a_lock_outlast_the_history_that_they_began_in(team, service):
    service.playbook["migrate"]["approval"] = True
    run_id = (await team.run()).run.id
    await continued(team, run_id)
    hold = team.lock()
    await team.decide(run_id, "approve")
    await eventually(lambda: team.report(run_id).run.hold)
    await continued(team, run_id)
    await team.unlock(hold)
    report = await team.follow(run_id)
    assert (report.run.status, len(report.run.questions)) == ("deployed", 1)
    assert service.ledger == ["run migrate r1", "run deploy r1"]


async def test_a_busy_lease_continues_as_new_and_keeps_its_order(team, service):
    ids = [await team.submit(number, worker=False) for number in range(1, 7)]
    await team.start_worker()
    await team.runs.follow(ids, lambda reports: None)
    assert service.ledger[::2] == [f"run migrate r{number}" for number in range(1, 7)]
    query = "WorkflowType = 'LeaseWorkflow' AND ExecutionStatus = 'ContinuedAsNew'"
    assert (await team.client.count_workflows(query)).count


async def test_a_resolve_that_waits_for_its_turn_does_not_become_a_deployment(team, service):
    service.playbook["migrate"]["approval"] = True
    first = (await team.run(1)).run.id
    second = (await team.run(2)).run.id
    await team.answer(second, "takeover")
    await team.answer(second, "resolve")
    await continued(team, second)
    service.put(deploy="r2")
    await team.answer(first, "abort")
    assert ((await team.follow(second)).run.status, service.ledger) == ("resolved", [])


async def test_a_resume_at_an_approval_starts_a_fresh_round_after_continuing_as_new(team, service):
    service.config["trials"]["max"] = 2
    service.playbook["migrate"]["approval"] = True
    service.fail("run-migrate", "error: connection reset by peer")
    run_id = (await team.run()).run.id
    assert len((await team.answer(run_id, "approve")).trials) == 1
    await continued(team, run_id)
    await team.answer(run_id, "resume")
    report = await team.answer(run_id, "approve")
    assert (len(report.trials), report.run.question.reason) == (2, "approval")  # the old round would be at its cap
