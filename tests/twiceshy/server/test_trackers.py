"""Calls to the trackers' APIs, and what `doctor` says of them."""

from dataclasses import replace
from datetime import timedelta

import pytest
from aiohttp.test_utils import TestServer
from temporalio.exceptions import ApplicationError
from temporalio.testing import ActivityEnvironment

from activities.checks.smoke import http_client
from activities.trackers.api import Refused
from activities.trackers.tracker import Tracker, reach
from tests.support.github import FakeGitHub, issue_event
from tests.support.jira import GATEWAY
from tests.support.samples import TICKET
from twiceshy.services.tracker_checks import check_trackers
from twiceshy_core.intake.notices import Notice
from twiceshy_core.intake.origin import Origin
from twiceshy_core.runs.records import Run
from twiceshy_core.workspace import Workspace

ISSUE = Origin(tracker="github", repository="team/shop", key="1")
NOTICE = Notice(key="k", status="deployed", headline="Deployed.", text="It passed.", brief="Deployed.")
SECONDARY = "You have exceeded a secondary rate limit. Please wait a few minutes before you try again."


@pytest.fixture
async def http():
    async with http_client() as http:
        yield http


def opened(service):
    service.save()
    return Workspace(service.config_path)


async def doctor(service):
    [result] = await check_trackers(opened(service))
    return f"{result.status}: {result.detail}"


async def test_a_rate_limit_is_waited_out_as_github_asks_but_never_by_a_deployment(github, service, http):
    workspace = opened(service)
    environment = ActivityEnvironment()
    for status, headers, attempt, seconds in (
        (403, {"x-ratelimit-remaining": "4000"}, 1, 60),
        (429, {}, 1, 60),
        (403, {}, 3, 240),
        (429, {"Retry-After": "7"}, 3, 7),
    ):
        github.limits = [(status, SECONDARY, headers)]
        environment.info = replace(environment.info, attempt=attempt)
        with pytest.raises(ApplicationError) as raised:
            await environment.run(reach(ISSUE, http, workspace).tell, NOTICE)
        assert raised.value.next_retry_delay == timedelta(seconds=seconds)
    github.limits = [(403, "Resource not accessible by personal access token", {}), (429, SECONDARY, {})]
    with pytest.raises(Refused):
        await reach(ISSUE, http, workspace).tell(NOTICE)
    run = Run(id="run", lock="shop", ticket=TICKET, origin=ISSUE)
    assert await Tracker(http, workspace, str).read_issue(run) == TICKET


async def test_a_renamed_repository_is_followed_but_never_to_another_server(github, service, http):
    tracker = reach(ISSUE, http, opened(service))
    github.hold(issue_event("Ship it"))
    github.moved_to = service.config["intake"]["github"]["base_url"]
    for _ in range(2):
        await tracker.tell(NOTICE)
    assert ((await tracker.discussion()).body, len(github.said())) == ("Ship it", 1)
    other = FakeGitHub()
    async with TestServer(other.app, host="127.0.0.1") as server:
        github.moved_to = str(server.make_url(""))
        with pytest.raises(Refused, match="301"):
            await tracker.discussion()
    assert other.calls == []


async def test_doctor_checks_githubs_token_against_the_repository_that_last_asked(github, service, monkeypatch):
    assert "checked once one has filed a ticket" in await doctor(service)
    runs = opened(service).runs
    runs.save(runs.admit(TICKET, "shop/staging", again=False)[0].but(origin=ISSUE))
    assert (await doctor(service)).startswith(
        "ok: the token in GITHUB_API is accepted, and can read the issues of team"
    )
    github.may_push = False
    assert "Must have push access" in await doctor(service)
    github.limits = [(429, SECONDARY, {})]
    assert (await doctor(service)).startswith("warning: ")
    monkeypatch.setenv("GITHUB_API", "expired")
    assert (await doctor(service)).startswith("problem: GET /meta got 401")


async def test_doctor_leads_a_scoped_token_to_the_gateway_and_names_data_center(jira, service, http):
    settings = service.config["intake"]["jira"]
    assert await doctor(service) == "ok: signed in as Deploy bot"
    jira.kind = "Server"
    assert (await doctor(service)).startswith("problem: this is Jira Data Center")
    jira.kind = "Cloud"
    jira.scopes = ["read:jira-work", "write:jira-work"]
    assert (await doctor(service)).endswith(f"set intake.jira.base_url to https://api.atlassian.com{GATEWAY}")
    settings["base_url"] = settings["base_url"].rstrip("/") + GATEWAY
    assert (await doctor(service)).startswith("warning: the token lacks the scope read:jira-user")
    await reach(Origin(tracker="jira", key="OPS-1"), http, opened(service)).tell(NOTICE)
    assert len(jira.said) == 1
