"""Two worker processes with a home each, as on two machines. They share only Temporal and a PostgreSQL store."""

import asyncio

import pytest

from tests.support.service import versioned
from tests.support.team import eventually

pytestmark = [pytest.mark.heavy, pytest.mark.timeout(300)]
FLAG = {"invoices_v2": True}


@pytest.fixture
def start_worker(twiceshy, shared_temporal, postgres, tmp_path, monkeypatch):
    monkeypatch.setenv("TWICESHY_STORE_URL", postgres.new_schema())

    async def start(home):
        with monkeypatch.context() as patch:
            patch.setenv("TWICESHY_HOME", str(tmp_path / home))
            worker = await twiceshy.start("worker")
        await asyncio.wait_for(worker.stderr.readuntil(b"The worker is ready"), 60)
        return worker

    return start


async def test_one_workers_lesson_binds_the_other_and_their_tickets_take_turns(start_worker, team, service, tmp_path):
    async def deploy(*numbers):
        service.flags["invoices_v2"] = False
        service.put(invoices_v2="off")
        ids = [await team.submit(number, worker=False, flags=FLAG) for number in numbers]
        return [(report.run.status, len(report.trials)) for report in [await team.follow(each) for each in ids]]

    service.fail("run-migrate", "refusing to run while invoices_v2 is off", unless="grep -qs on state/invoices_v2")
    first = await start_worker("first")
    assert await deploy(1) == [("deployed", 2)]
    first.terminate()
    await asyncio.gather(first.wait(), start_worker("second"))
    assert await deploy(2) == [("deployed", 1)]

    await start_worker("first")
    assert await deploy(3, 4, 5) == [("deployed", 1)] * 3
    assert service.ledger[1:] == [f"run {step} r{number}" for number in range(1, 6) for step in ("migrate", "deploy")]
    assert not list(tmp_path.rglob("store.db"))


async def test_a_killed_workers_commands_are_not_run_again_by_the_other(start_worker, team, service):
    """One command ends before the other worker takes it up, and one is still running then."""
    service.config["playbooks"]["mail"] = {
        "environments": {"staging": {}},
        "deploy": versioned("mailer"),
        "smoke": {"samples": 1, "every": "10ms", "checks": [{"run": ["grep", "-x", "{revision}", "state/mailer"]}]},
    }
    service.put(mailer="r0")
    end_shops = service.hold("run-deploy")
    end_mails = service.hold("run-mailer")
    doomed = await start_worker("first")
    ended = await team.submit(1, worker=False)
    running = await team.submit(2, worker=False, playbook="mail")
    await eventually(lambda: {"run deploy r1", "run mailer r2"} <= set(service.ledger))
    await start_worker("second")
    doomed.kill()
    end_shops()

    report = await team.follow(ended)
    assert (report.run.question, report.run.status, len(report.trials)) == (None, "deployed", 1)
    question = (await team.follow(running)).run.question
    assert question.reason == "unsafe_state"
    assert "first/commands" in question.why

    end_mails()
    await eventually(lambda: service["mailer"] == "r2")
    assert (await team.answer(running, "resolve")).run.status == "resolved"
    assert sorted(service.ledger) == ["run deploy r1", "run mailer r2", "run migrate r1"]
