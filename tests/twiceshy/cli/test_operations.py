"""What an operator does, with real processes."""

import json
import signal

import httpx
import pytest

from tests.support.components import free_port
from tests.support.team import eventually

pytestmark = [pytest.mark.heavy, pytest.mark.usefixtures("shared_temporal")]


async def ready(twiceshy, *options):
    worker = await twiceshy.start("worker", *options)
    while b"ready" not in (line := await worker.stderr.readline()):
        assert line
    return worker


async def test_promote_lock_approve_and_unlock_with_productions_own_worker(twiceshy, service, monkeypatch):
    environments = service.playbook["environments"]
    environments["production"] = environments["staging"] | {"protected": True, "after": "staging", "task_queue": "prod"}
    service.hook("run-deploy", 'echo "$CREDENTIAL" >>who')
    monkeypatch.setenv("CREDENTIAL", "production's")
    await ready(twiceshy, "--task-queue", "prod")
    monkeypatch.setenv("CREDENTIAL", "staging's")
    monkeypatch.setenv("TWICESHY_USER", "developer")

    refused = await twiceshy("submit", service.ticket(1), service.ticket(2, environment="production"))
    assert (refused.code, "r2 has not passed in staging" in refused.err) == (2, True)
    assert (await twiceshy("run", service.ticket(1))).code == 0
    promoted = await twiceshy("promote", "t-1", "Production", "--json")
    shown = json.loads(promoted.out)
    assert (promoted.code, shown["reason"], shown["promoted_from"]) == (3, "approval", "shop/staging/T-1@r1")
    assert "someone else must approve" in (await twiceshy("approve", "T-1")).err

    assert (await twiceshy("lock", "shop", "production", "--note", "year end", "--until", "2h")).code == 0
    monkeypatch.setenv("TWICESHY_USER", "oncall")
    assert (await twiceshy("lock", "shop", "production", "--note", "mine")).code == 1
    held = await twiceshy("approve", "T-1", "--json")
    assert (held.code, json.loads(held.out)["lock"]["by"]) == (3, "developer")
    assert (await twiceshy("unlock", "shop", "production")).code == 0
    assert (await twiceshy("promote", "T-1", "production")).code == 0
    assert (service.folder / "who").read_text().splitlines() == ["staging's", "production's"]


async def test_a_worker_logs_json_serves_metrics_and_drains_on_sigterm(twiceshy, service):
    port = free_port()
    finish = service.hold("run-migrate")
    worker = await ready(twiceshy, "--log-format", "json", "--metrics", f"127.0.0.1:{port}", "--drain", "1m")
    finish()
    assert (await twiceshy("run", service.ticket(1))).code == 0
    async with httpx.AsyncClient(trust_env=False) as http:
        metrics = (await http.get(f"http://127.0.0.1:{port}/metrics")).text.splitlines()
    for start, label in (
        ("twiceshy_runs_ended_total{", 'status="deployed"'),
        ("twiceshy_trials_total{", 'result="passed"'),
    ):
        assert [line[-2:] for line in metrics if line.startswith(start) and label in line] == [" 1"]
    assert any(line.startswith("twiceshy_open_runs{") for line in metrics)

    (service.folder / "go-run-migrate").unlink()
    await twiceshy("submit", service.ticket(2))
    await eventually(lambda: "run migrate r2" in service.ledger)
    worker.terminate()
    lines = []
    while not lines or "Stopping" not in lines[-1]["message"]:
        lines.append(json.loads(await worker.stderr.readline()))
    assert worker.returncode is None
    finish()
    assert (await worker.wait(), service["migrate"]) == (0, "r2")
    assert ("T-1", "shop", "deployed") in [
        (each.get("ticket"), each.get("playbook"), each.get("status")) for each in lines
    ]


async def test_ctrl_c_undoes_nothing_and_the_next_run_joins_the_command(twiceshy, service):
    finish = service.hold("run-migrate")
    running = await twiceshy.start("run", service.ticket())
    await eventually(lambda: service.ledger)
    running.send_signal(signal.SIGINT)
    _, err = await running.communicate()
    assert (running.returncode, b"paused where they are" in err, b"Traceback" in err) == (1, True, False)
    finish()
    assert (await twiceshy("run", service.ticket())).code == 0
    assert service.ledger == ["run migrate r1", "run deploy r1"]
