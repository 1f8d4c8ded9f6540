"""Checks all that a run will need, and changes no service."""

import asyncio
from collections.abc import Iterator

from aiohttp import ClientError
from slack_sdk.errors import SlackApiError

from activities.brain.claude.conversations import Conversations
from activities.brain.claude.errors import ClaudeError
from activities.notify.announcer import slack_client
from activities.notify.channel import code
from activities.sandbox import bubblewrap
from twiceshy.engine.binary import EngineError
from twiceshy.engine.connection import connected
from twiceshy.services.checkup import CheckResult, checkup
from twiceshy.services.tracker_checks import check_trackers
from twiceshy_core.config.settings import load
from twiceshy_core.workspace import Workspace

_SCOPES = ("chat:write", "channels:history", "channels:read", "groups:read")


def check_all(workspace: Workspace) -> list[CheckResult]:
    results = [check_config(workspace)]
    for name, playbook in workspace.config.playbooks.items():
        results += checkup(name, playbook, workspace)
    results += [CheckResult("secrets", "warning", problem) for problem in workspace.config.secret_problems()]
    workspace.runs.latest(1)
    results.append(CheckResult("store", "ok", workspace.database.name))
    results += [asyncio.run(_temporal(workspace)), asyncio.run(_slack(workspace))]
    results += asyncio.run(check_trackers(workspace))
    results += [_schedule(workspace), asyncio.run(_model(workspace)), *_extras(workspace)]
    return results


def check_config(workspace: Workspace) -> CheckResult:
    """A server outlives an edit that does not load, and whoever made it may never see the server's log."""
    try:
        load(workspace.config_path)
    except ValueError as error:
        return CheckResult("config", "problem", f"{error}\nThe last config that loaded stays in force.")
    return CheckResult("config", "ok", f"{workspace.config_path}: {', '.join(workspace.config.playbooks)}")


async def _temporal(workspace: Workspace) -> CheckResult:
    try:
        async with connected(workspace) as engine:
            where = f"{engine.client.service_client.config.target_host}, namespace {engine.client.namespace}"
    except EngineError as error:
        return CheckResult("temporal", "problem", str(error))
    if not engine.ui:
        return CheckResult("temporal", "warning", f"{where}; set `temporal_ui` to get links to runs")
    return CheckResult("temporal", "ok", f"embedded, at {where}" if engine.embedded else where)


async def _slack(workspace: Workspace) -> CheckResult:
    if not (settings := workspace.config.slack):
        return CheckResult("slack", "ok", "not configured; summaries are printed")
    if not (client := slack_client(workspace)):
        return CheckResult("slack", "warning", f"{settings.token_env} is not set; summaries are printed")
    try:
        answer = await client.auth_test()
    except SlackApiError as error:
        return CheckResult("slack", "problem", f"the token in {settings.token_env} was refused: {code(error)}")
    except (ClientError, TimeoutError) as error:
        return CheckResult("slack", "problem", workspace.redact(f"{settings.base_url} did not answer: {error}"))
    granted = {name.lower(): value for name, value in answer.headers.items()}.get("x-oauth-scopes")
    if granted and (missing := [scope for scope in _SCOPES if scope not in granted.replace(" ", "").split(",")]):
        return CheckResult(
            "slack", "problem" if "chat:write" in missing else "warning", f"the token lacks {', '.join(missing)}"
        )
    return CheckResult("slack", "ok", f"signed in as {answer.get('user')}; invite it to {settings.channel}")


async def _model(workspace: Workspace) -> CheckResult:
    settings = workspace.config.brain
    if workspace.brain == "rules":
        unset = "; set ANTHROPIC_API_KEY to use Claude" if settings.kind == "auto" else ""
        return CheckResult("model", "ok", f"the rules brain, which needs none{unset}")
    try:
        retires = await (await Conversations(workspace).api()).retirement(settings.model)
    except ClaudeError as error:
        return CheckResult("model", "problem", workspace.redact(f"{error}; runs would fall back to the rules brain"))
    return (
        CheckResult("model", "warning", f"{settings.model} retires on {retires}")
        if retires
        else CheckResult("model", "ok", settings.model)
    )


def _schedule(workspace: Workspace) -> CheckResult:
    settings = workspace.review_settings()
    if settings.caveat:
        return CheckResult("reviews", "warning", f"the schedule is {settings.schedule!r}: {settings.caveat}")
    due = "".join(f"the next is due at {at:%Y-%m-%d %H:%M %Z}" for at in settings.next_times()[:1])
    return CheckResult("reviews", "ok", due or "the schedule is paused")


def _extras(workspace: Workspace) -> Iterator[CheckResult]:
    if any(playbook.scripts for playbook in workspace.config.playbooks.values()):
        problem = asyncio.run(bubblewrap.problem())
        yield CheckResult("sandbox", "problem" if problem else "ok", problem or "bubblewrap and shellcheck work")
    if workspace.config.memory.embeddings:
        problem = workspace.memory.problem()
        yield CheckResult("embeddings", "warning" if problem else "ok", problem or "the model loads")
