"""A run says deployed, or rolled back, only on evidence, and asks first if it could get none."""

from itertools import chain, cycle, repeat

import pytest
from aiohttp import web


@pytest.fixture(autouse=True)
def one_trial(service):
    service.config["trials"]["max"] = 1
    del service.playbook["migrate"]


async def test_a_deploy_that_exits_0_and_ships_nothing_is_not_deployed(team, service):
    service.playbook["smoke"]["checks"] = [{"get": "/healthz"}]
    service.hook("run-deploy", "exit 0")
    report = await team.run()
    assert report.run.status == "needs_human"
    assert "still prints 'r0'" in report.trials[0].failure.headline
    assert "still prints 'r0'" in (await team.answer(report.run.id, "resolve")).run.question.why


async def test_a_current_that_lags_is_waited_for_and_a_tolerated_failure_is_kept(team, service):
    service.playbook["smoke"] |= {"within": "30s", "checks": [{"get": "/healthz"}]}
    service.hook("run-deploy", "touch lag")
    service.hook("read-deploy", "if rm lag 2>/dev/null; then echo r0; exit; fi")
    statuses = chain([200, 200, 200, 502], repeat(200))
    service.health = lambda live: web.Response(status=next(statuses))
    report = await team.run()
    assert (report.run.status, report.trials[0].tolerated) == ("deployed", ("GET /healthz answered 502",))


async def test_the_live_revision_is_deployed_again_though_current_prints_a_digest(team, service):
    service.playbook["smoke"]["checks"] = [{"get": "/healthz"}]
    service.playbook["deploy"]["current"] = ["cksum", "state/deploy"]
    assert (await team.run(1)).run.status == "deployed"
    assert (await team.run(2, revision="r1")).run.status == "deployed"
    service.hook("run-deploy", "exit 0")
    assert (await team.run(3)).trials[0].failure.kind == "old_revision"


@pytest.mark.parametrize("prefix", ["", "shop:"])
async def test_an_undo_that_leaves_an_instance_on_the_new_revision_is_unsafe(team, service, prefix):
    service.playbook["deploy"] |= {
        "current": ["sh", "-c", f"echo {prefix}$(cat state/deploy)"],
        "undo": ["./ops", "undo", "deploy", "r0"],
    }
    fleet = cycle(["r0"] * 7 + ["r1"])
    service.health = lambda live: web.Response(text=next(fleet) if service.ledger else live)
    question = (await team.run()).run.question
    assert question.reason == "unsafe_state"
    assert "from the undone revision" in question.why


async def test_a_doubt_stops_the_run_before_any_change_and_only_once(team, service):
    service.hook("read-deploy", 'echo "warning from process $$"')
    report = await team.run()
    assert (report.run.question.reason, service.ledger) == ("unsafe_state", [])
    assert "prints more than its value" in report.run.question.why
    assert (await team.answer(report.run.id, "resume")).run.status == "deployed"


async def test_a_current_that_answers_on_stderr_is_doubted(team, service):
    service.hook("read-deploy", "exec >&2")
    assert "only on stderr" in (await team.run()).run.question.why
    assert service.ledger == []


async def test_a_doubt_quotes_the_answer_without_its_secrets(team, service, monkeypatch):
    monkeypatch.setenv("LOGIN", "s3same")
    service.playbook["smoke"]["checks"][0]["auth"] = {"token_env": "LOGIN"}
    service.health = lambda live: web.Response(status=401, text="who is s3same?")
    assert "who is [redacted]?" in (await team.run()).run.question.why


async def test_a_first_deployment_is_not_held_up(team, service):
    service.put(deploy="")
    service.health = lambda live: web.Response(text=live, status=200 if live else 502)
    assert (await team.run()).run.status == "deployed"
