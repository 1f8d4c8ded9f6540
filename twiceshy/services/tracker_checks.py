"""What `doctor` checks in each tracker that has a token. It only reads."""

import asyncio
from collections.abc import Awaitable
from contextlib import suppress

import httpx
from temporalio.exceptions import ApplicationError

from activities.checks.smoke import http_client
from activities.trackers import github, jira
from activities.trackers.api import Refused, TrackerApi
from twiceshy.services.checkup import CheckResult
from twiceshy_core.config.auth import secret
from twiceshy_core.intake.jira import DATA_CENTER
from twiceshy_core.intake.settings import GitHubIntake, JiraIntake
from twiceshy_core.workspace import Workspace

_GATEWAY = "https://api.atlassian.com/ex/jira"


async def check_trackers(workspace: Workspace) -> list[CheckResult]:
    intake = workspace.config.intake
    results = []
    async with http_client() as http:
        if intake.github and secret(intake.github.token_env):
            origins = (run.origin for run in await asyncio.to_thread(workspace.runs.latest, 100))
            repository = next((each.repository for each in origins if each and each.repository), None)
            results.append(await _answered("github", _github(http, intake.github, repository)))
        if intake.jira and secret(intake.jira.token_env):
            results.append(await _answered("jira", _jira(http, intake.jira)))
    return [each._replace(detail=workspace.redact(each.detail)) for each in results]


async def _answered(name: str, checking: Awaitable[CheckResult]) -> CheckResult:
    try:
        return await checking
    except ApplicationError as passing:
        return CheckResult(name, "warning", f"{passing.message}, so the token was not checked; try again later")
    except Refused as refusal:
        return CheckResult(name, "problem", f"{refusal}; check intake.{name}.base_url and the token")
    except (httpx.HTTPError, httpx.InvalidURL, ValueError, LookupError):
        return CheckResult(name, "problem", f"intake.{name}.base_url did not answer as the tracker's API does")


async def _github(http: httpx.AsyncClient, settings: GitHubIntake, repository: str | None) -> CheckResult:
    """The config names no repository, so the latest that filed a ticket stands for them all."""
    api = github.api(http, settings)
    # These are open to every kind of token, an app's included.
    (await (api.get("/repos/search", limit=1) if settings.is_gitea else api.get("/meta"))).json()
    said = f"the token in {settings.token_env} is accepted"
    if not repository:
        return CheckResult("github", "ok", f"{said}; its access to a repository is checked once one has filed a ticket")
    (await api.get(f"/repos/{repository}/issues", per_page=1)).json()
    await github.may_write(api.under(f"/repos/{repository}"), settings, repository.partition("/")[0])
    return CheckResult("github", "ok", f"{said}, and can read the issues of {repository} and who may write to it")


async def _jira(http: httpx.AsyncClient, settings: JiraIntake) -> CheckResult:
    api = jira.api(http, settings)
    anonymous = TrackerApi(http, api.base_url, "")
    if await _field(anonymous, "/rest/api/2/serverInfo", "deploymentType") not in (None, "Cloud"):
        return CheckResult("jira", "problem", DATA_CENTER)
    try:
        name = (await api.get("/rest/api/3/myself")).json()["displayName"]
    except Refused as refusal:
        if refusal.status != 401:
            raise
        if "scope does not match" in str(refusal):
            return CheckResult("jira", "warning", "the token lacks the scope read:jira-user, so it was not checked")
        said = f"the token in {settings.token_env} was refused for {settings.email}"
        if cloud_id := await _field(anonymous, "/_edge/tenant_info", "cloudId"):
            said += f"; if it has scopes, set intake.jira.base_url to {_GATEWAY}/{cloud_id}"
        return CheckResult("jira", "problem", said)
    return CheckResult("jira", "ok", f"signed in as {name}")


async def _field(api: TrackerApi, path: str, name: str) -> object:
    """Of an answer that only some sites give."""
    with suppress(Refused, ValueError, LookupError):
        return (await api.get(path)).json()[name]
    return None
