"""Every stop reason and error class has an outcome, and none costs the deployment."""

import asyncio
import json

import pytest

from activities.brain.claude import api
from tests.support.anthropic import KEY, MODEL, error, plan, says, tool
from twiceshy.cli.doctor import doctor
from twiceshy_core.config.brain import BrainSettings

WRONG_PLAN = tool("submit_plan", steps=["deploy", "migrate", "flags"], params=[])


@pytest.mark.parametrize(
    "first",
    [
        says(WRONG_PLAN, stop="max_tokens"),
        says(WRONG_PLAN, stop="schema_enforcement_failed"),
        says("(paused)", stop="pause_turn"),
        says("Well", stop="stop_sequence"),
        says(stop="end_turn"),
        error(429, "rate_limit_error", wait=1),
        error(408, "timeout_error"),
        error(409, "conflict_error"),
        error(500, "api_error"),
        error(200, "overloaded_error", midstream=True),
        "hang up",
        "break off",
        "sign-in page",
    ],
    ids=lambda step: step if isinstance(step, str) else str(step.get("stop") or step["status"]),
)
async def test_claude_gets_another_go(claude, team, service, first):
    claude.script = [first, plan()]
    report = await team.run()
    assert (report.trials[0].brain, report.run.fallback, len(claude.requests)) == ("claude", None, 2)
    assert service.ledger == ["run migrate r1", "run deploy r1"]


@pytest.mark.parametrize(
    ("script", "why"),
    [
        ([says(WRONG_PLAN, stop="refusal")], "refusal"),
        ([says("…", stop="model_context_window_exceeded")], "context_window"),
        ([says(WRONG_PLAN, stop="something_new")], "something_new"),
        ([error(529, "overloaded_error")] * 3, "unavailable (529"),
        ([error(429, "rate_limit_error", wait=600)], "unavailable (429"),
        ([error(429, "rate_limit_error", code="enforced_spend_limit_reached")], "spend cap"),
        ([error(402, "billing_error")], "spend cap"),
        ([error(400, "invalid_request_error")], "refused the request"),
        ([error(413, "request_too_large")], "refused the request"),
        ([error(200, "invalid_request_error", midstream=True)], "refused the request"),
        ([error(403, "permission_error")], "ANTHROPIC_API_KEY was refused"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
async def test_the_rules_brain_takes_over_and_the_report_says_why(claude, team, service, script, why):
    claude.script = list(script)
    report = await team.run()
    assert (report.trials[0].brain, len(claude.requests)) == ("rules", len(script))
    assert why in report.run.fallback
    assert service.ledger == ["run migrate r1", "run deploy r1"]


async def test_a_thinking_model_may_be_silent_for_two_pings():
    async with api.ClaudeApi(BrainSettings(base_url="http://127.0.0.1:9"), KEY)._client() as client:
        assert client.timeout.read > 2 * 30


async def test_a_silent_server_is_an_outage(claude, team, monkeypatch):
    monkeypatch.setattr(api, "_SILENCE", 0.3)
    claude.script = [asyncio.Event()] * 3
    assert "did not answer" in (await team.run()).run.fallback


async def test_a_bad_key_or_model_is_reported_loudly(claude, team, service, monkeypatch, caplog):
    service.config["brain"]["model"] = "claude-sonet"
    assert "check brain.model" in (await team.run(1)).run.fallback
    monkeypatch.setenv("ANTHROPIC_API_KEY", "wrong")
    assert "ANTHROPIC_API_KEY was refused" in (await team.run(2)).run.fallback
    assert [record.levelname for record in caplog.records if "cannot be used" in record.message] == ["ERROR"] * 2


@pytest.mark.parametrize(
    ("key", "model", "told"), [(KEY, MODEL, MODEL), ("wrong", MODEL, "KEY was refused"), (KEY, "typo", "brain.model")]
)
async def test_doctor_checks_the_key_and_the_model(
    claude, shared_temporal, service, monkeypatch, capsys, key, model, told
):
    monkeypatch.setenv("ANTHROPIC_API_KEY", key)
    service.config["brain"]["model"] = model
    service.save()
    assert await asyncio.to_thread(doctor, service.config_path, json=True) == (told != MODEL)
    assert told in json.loads(capsys.readouterr().out)[-1]["detail"]


async def test_asking_for_claude_without_a_key_is_reported(claude, team, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    assert ((await team.run()).run.fallback, claude.requests) == ("ANTHROPIC_API_KEY is not set", [])
