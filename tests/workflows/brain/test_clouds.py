"""The SDK's own clients for Bedrock and Vertex. Each is always handed a token, so neither looks for a sign-in."""

import json
from unittest.mock import AsyncMock

import anthropic
import pytest
from aiohttp.test_utils import TestServer

from activities.brain.claude import clouds
from activities.brain.claude.conversations import Conversations
from activities.brain.claude.errors import ClaudeError
from tests.support.anthropic import KEY, error, plan, says
from tests.support.clouds import FakeBedrock, FakeVertex
from tests.support.service import step
from twiceshy_core.config.brain import BEDROCK_KEY, BrainSettings
from twiceshy_core.workspace import Workspace

BEDROCK_ONLY = pytest.mark.parametrize("cloud", [FakeBedrock], indirect=True)


@pytest.fixture(params=[FakeBedrock, FakeVertex])
async def cloud(request, service, monkeypatch):
    cloud = request.param()
    async with TestServer(cloud.app, host="127.0.0.1") as server:
        service.config["brain"] = cloud.settings | {"base_url": str(server.make_url("")), "token_env": "FOR_CLAUDE"}
        service.config["brain"]["reuse_plans"] = False
        monkeypatch.setenv("FOR_CLAUDE", KEY)
        yield cloud
    assert cloud.refusals == []


async def trouble(service):
    """What `doctor`'s call meets."""
    service.save()
    with pytest.raises(ClaudeError) as raised:
        await (await Conversations(Workspace(service.config_path)).api()).retirement(service.config["brain"]["model"])
    return raised.value


@pytest.mark.heavy
async def test_claude_plans_and_learns_through_a_cloud(cloud, service, team):
    service.playbook["steps"]["tide"] = step("tide")
    service.fail("run-migrate", f"error: the moon is wrong, said {KEY}", unless="grep -qs on state/tide")
    text = 'migrate failed with "the moon is wrong". It ran before the tide. Run tide first.'
    lesson = json.dumps({"verdict": "lesson", "text": text, "rule": "tide before migrate"})
    cloud.script = [error(429, "any"), plan("deploy"), plan(), says(f"Here:\n```json\n{lesson}\n```")]
    cloud.script += [plan("tide migrate deploy flags")]
    report = await team.run()
    assert (report.run.status, report.run.fallback) == ("deployed", None)
    assert team.lessons() == [("proven", "tide before migrate")]
    assert '"verdict"' in cloud.requests[3]["system"][-1]["text"]
    assert KEY not in json.dumps(cloud.requests)


async def test_each_fault_is_named_in_the_clouds_own_words(cloud, service, monkeypatch):
    service.config["brain"]["model"] += "-typo"
    assert cloud.bad_model[1] in str(await trouble(service))
    monkeypatch.setenv("FOR_CLAUDE", "expired")
    assert f"FOR_CLAUDE was refused ({cloud.bad_key} error: Authentication failed)" in str(await trouble(service))
    monkeypatch.setitem(clouds._PACKAGES, cloud.settings["provider"].lower(), ("not_installed",))
    assert "extra is missing" in str(await trouble(service))
    monkeypatch.delenv("FOR_CLAUDE")
    assert str(await trouble(service)) == "FOR_CLAUDE is not set"


@BEDROCK_ONLY
async def test_an_exception_in_bedrocks_stream_is_retried_only_if_it_may_pass(cloud, service):
    for kind, passes in (("throttlingException", True), ("validationException", False)):
        cloud.script = [error(200, kind, midstream=True)]
        assert (await trouble(service)).passes == passes


@BEDROCK_ONLY
async def test_a_sign_in_that_fails_is_not_taken_for_an_outage(cloud, service, monkeypatch):
    monkeypatch.setattr(anthropic.AsyncAnthropicBedrock, "_prepare_request", AsyncMock(side_effect=RuntimeError))
    found = await trouble(service)
    assert ("is missing or has expired" in str(found), found.passes, cloud.requests) == (True, False, [])


@pytest.mark.parametrize(
    ("brain", "withheld"), [({}, set()), (FakeBedrock().settings | {"token_env": "OURS"}, {"OURS", BEDROCK_KEY})]
)
def test_commands_lose_only_the_brains_own_key(service, monkeypatch, brain, withheld):
    names = {BEDROCK_KEY, "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", *withheld}
    for name in names:
        monkeypatch.setenv(name, f"dummy-{name[::-1]}")
    service.config["brain"] = brain
    service.save()
    workspace = Workspace(service.config_path)
    assert names - workspace.command_environment.keys() == withheld
    assert {workspace.redact(f"dummy-{name[::-1]}") for name in names} == {"[redacted]"}


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ({"region": "us-east-1"}, "need `provider: bedrock`"),
        ({"provider": "bedrock"}, "needs a `region`"),
        ({"provider": "bedrock", "region": "us-east-1"}, "such as global.anthropic.claude"),
        ({"provider": "vertex", "region": "global"}, "`project` need each other"),
        ({"provider": "vertex", "region": "elsewhere.example/", "project": "shop"}, "write a region"),
    ],
)
def test_a_provider_that_is_half_set_up_is_refused(given, said):
    with pytest.raises(ValueError, match=said):
        BrainSettings.model_validate(given)
