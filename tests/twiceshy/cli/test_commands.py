"""The installed command, as a person or a script uses it."""

import json
import os
import signal
import sys
from pathlib import Path

import pytest

from tests.support.team import eventually

pytestmark = pytest.mark.usefixtures("shared_temporal")


@pytest.mark.heavy
async def test_run_waits_for_a_person_and_a_decision_carries_it_on(twiceshy, service):
    service.config["trials"]["max"] = 1
    service.fail("run-migrate", "error: [bold]no[/bold]")
    ran = await twiceshy("run", service.ticket(1), service.ticket(2), "--json")
    first, second = map(json.loads, ran.out.splitlines())
    assert (ran.code, first["status"], first["reason"], second["status"]) == (3, "needs_human", "trial_cap", "queued")
    assert first["trials"][0]["failed_step"] == "migrate"
    assert "[bold]no[/bold]" in ran.err
    assert "queued behind T-1" in ran.err

    refused = await twiceshy("approve", "t-1")
    assert (refused.code, refused.err) == (1, "approve was rejected: no plan is waiting for approval.\n")

    service.hook("run-migrate")
    resumed = await twiceshy("resume", "T-1", "--note", "fixed, with password=hunter2", "--json")
    assert (resumed.code, json.loads(resumed.out)["status"]) == (0, "deployed")
    listed = json.loads((await twiceshy("list", "--json")).out)
    assert [(run["ticket"], run["status"]) for run in listed] == [("T-2", "deployed"), ("T-1", "deployed")]
    assert "fixed, with password=[redacted]" in (await twiceshy("show", "T-1")).out
    assert (await twiceshy("abort", "T-1")).code == 1


@pytest.mark.heavy
async def test_a_worker_killed_inside_a_step_is_replaced_and_the_step_runs_once(twiceshy, service):
    finish = service.hold("run-migrate")
    assert json.loads((await twiceshy("submit", service.ticket(), "--json")).out)["status"] == "queued"
    worker = await twiceshy.start(Path(__file__).parents[3] / "worker.py", program=sys.executable)
    await eventually(lambda: service.ledger)
    os.killpg(worker.pid, signal.SIGKILL)
    finish()
    assert (await twiceshy("run", service.ticket())).code == 0
    assert service.ledger == ["run migrate r1", "run deploy r1"]


async def test_beside_a_worker_commands_run_only_in_its_environment(twiceshy, service, monkeypatch):
    for hook in ("read-migrate", "run-migrate", "read-deploy", "run-deploy"):
        service.hook(hook, 'echo "$WHO" >>who')
    monkeypatch.setenv("WHO", "worker")
    worker = await twiceshy.start("worker")
    await worker.stderr.readuntil(b"The worker is ready")
    monkeypatch.setenv("WHO", "someone at a terminal")
    assert (await twiceshy("run", service.ticket())).code == 0
    assert set((service.folder / "who").read_text().splitlines()) == {"worker"}

    (service.folder / "other.yaml").write_text(service.config_path.read_text())
    refused = await twiceshy("submit", service.ticket(2), "--config", "other.yaml")
    assert (refused.code, "is in use by" in refused.err) == (2, True)
    worker.terminate()
    assert await worker.wait() == 0


async def test_one_bad_ticket_stops_them_all_before_anything_changes(twiceshy, service):
    ran = await twiceshy("run", service.ticket(1), service.ticket(2, environment="stagin").name)
    assert (ran.code, ran.err) == (2, "T-2.json: unknown environment 'stagin'; did you mean 'staging'?\n")
    assert (service.ledger, (service.folder / ".twiceshy").exists()) == ([], False)


@pytest.mark.heavy
async def test_a_persons_lesson_shapes_the_plan_until_it_is_retired(twiceshy, service, monkeypatch):
    monkeypatch.setenv("TWICESHY_USER", "oncall")

    async def plan():
        return json.loads((await twiceshy("plan", service.ticket(), "--json")).out)["plan"]

    assert "./ops run migrate r1  (now r0)" in (await twiceshy("plan", service.ticket())).out
    assert not (service.folder / ".twiceshy").exists()
    added = await twiceshy("lessons", "add", "Shop", "Code first", "--rule", "deploy before migrate", "--json")
    lesson = json.loads(added.out)["id"]
    assert await plan() == ["deploy", "migrate", "flags"]
    assert "Code first" in (await twiceshy("lessons", "export", "shop")).out
    await twiceshy("lessons", "retire", lesson[:4])
    assert await plan() == ["migrate", "deploy", "flags"]
    await twiceshy("lessons", "restore", lesson)
    service.playbook["version"] = 2
    assert [each["status"] for each in json.loads((await twiceshy("lessons", "list", "--json")).out)] == ["retired"]
    history = json.loads((await twiceshy("lessons", "show", lesson, "--json")).out)["history"]
    assert [then["status"] for then in history] == ["proven", "retired", "proven", "retired"]
    assert [then["why"] for then in history[:2]] == ["added by oncall", "retired by oncall"]
    assert service.ledger == []


async def test_doctor_passes_a_sound_setup_and_names_each_problem(twiceshy, service, slack, monkeypatch):
    assert (await twiceshy("doctor")).code == 0
    service.playbook["logs"] = ["./missing"]
    monkeypatch.setenv("SLACK_BOT_TOKEN", "xoxb-wrong")
    monkeypatch.setenv("TEMPORAL_NAMESPACE", "absent")
    service.config["users"] = {"oncall": {"token_env": "ONCALL_TOKEN"}}
    service.config["intake"] = {"github": {"token_env": "GITHUB_API"}}
    service.config["review"] = {"smtp": {"host": "127.0.0.1", "sender": "twiceshy@example.com", "username": "bot"}}
    checked = await twiceshy("doctor", "--json")
    unset = [each["detail"].split()[0] for each in json.loads(checked.out) if each["check"] == "secrets"]
    assert unset == ["ONCALL_TOKEN", "GITHUB_WEBHOOK_SECRET", "GITHUB_API", "SMTP_PASSWORD"]
    problems = [finding["check"] for finding in json.loads(checked.out) if finding["status"] == "problem"]
    assert (checked.code, problems) == (1, ["commands", "temporal", "slack"])


async def test_init_writes_a_config_that_loads_and_overwrites_nothing(twiceshy):
    assert (await twiceshy("init", "--config", "new/twiceshy.yaml")).code == 0
    assert (await twiceshy("list", "--config", "new/twiceshy.yaml")).code == 0
    assert (await twiceshy("init", "--config", "new/twiceshy.yaml")).code == 2


async def test_help_imports_nothing_heavy(twiceshy):
    process = await twiceshy.start("-X", "importtime", "-m", "twiceshy", "--help", program=sys.executable)
    out, err = await process.communicate()
    assert b"takeover" in out
    assert not [name for name in (b"temporalio", b"sqlalchemy", b"pydantic") if name in err]
