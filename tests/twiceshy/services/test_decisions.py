import asyncio

import pytest

from tests.support.team import eventually
from twiceshy.engine.binary import EngineError
from twiceshy.services import decisions


@pytest.fixture
async def waiting(team, service):
    service.config["trials"]["max"] = 1
    service.fail("run-migrate", "no")
    report = await team.run()
    assert report.run.status == "needs_human"
    return report.run


async def count(team, run, kind):
    """How many of the run's decisions reached it as updates, or as signals."""
    events = (await team.history(run.id)).events
    if kind == "update":
        return sum(event.HasField("workflow_execution_update_accepted_event_attributes") for event in events)
    return sum(event.workflow_execution_signaled_event_attributes.signal_name == "abort" for event in events)


async def test_a_refusal_is_the_answer_and_is_on_record(team, waiting):
    decision = await team.runs.decide(waiting, "approve", by="oncall")
    assert (decision.refusal, decision.by) == ("no plan is waiting for approval", "oncall")
    assert team.report(waiting.id).decisions == (decision,)
    assert await count(team, waiting, "update") == 1


async def test_with_no_worker_a_decision_is_taken_once_when_one_comes(team, waiting, monkeypatch):
    monkeypatch.setattr(decisions, "_TO_ACCEPT", 0.1)
    await team.stop_worker()
    deciding = asyncio.create_task(team.runs.decide(waiting, "abort"))
    while not await count(team, waiting, "signal"):
        await asyncio.sleep(0.05)
    await team.start_worker()
    decision = await deciding
    report = await team.follow(waiting.id)
    assert (decision.refusal, report.run.status, report.decisions) == (None, "aborted", (decision,))


async def test_a_decision_outlasts_a_sender_that_gave_up_waiting(team, waiting, monkeypatch):
    monkeypatch.setattr(decisions, "_TO_ACCEPT", 0.1)
    monkeypatch.setattr(decisions, "_TO_ANSWER", 0.2)
    await team.stop_worker()
    with pytest.raises(EngineError, match="has yet to take it in"):
        await team.runs.decide(waiting, "abort")
    await team.start_worker()
    await eventually(lambda: team.report(waiting.id).run.status == "aborted")
    assert [each.refusal for each in team.report(waiting.id).decisions] == [None]


async def test_a_workflow_that_has_ended_gives_no_answer_and_the_store_is_told(team, waiting):
    await team.client.get_workflow_handle(waiting.id).terminate()
    assert await team.runs.decide(waiting, "resume") is None
    report = team.report(waiting.id)
    assert (report.run.status, report.decisions) == ("aborted", ())


async def test_a_secret_in_a_note_does_not_reach_the_history(team, waiting):
    token = "ghp_" + "a1B2" * 9
    await team.runs.decide(waiting, "approve", note=f"use {token} for it")
    events = (await team.history(waiting.id)).events
    sent = b"".join(event.SerializeToString() for event in events)
    assert b" for it" in sent
    assert token.encode() not in sent
