"""An issue or a deployment on GitHub or Gitea."""

import asyncio
import re
import textwrap
from urllib.parse import quote

import httpx
from temporalio import activity

from activities.trackers.api import MAX_PAGES, Refused, TrackerApi
from twiceshy_core.config.auth import secret
from twiceshy_core.intake.delivery import Delivery
from twiceshy_core.intake.github import NO_WRITE_ACCESS, NOT_THEIRS, GitHubRules
from twiceshy_core.intake.github_events import Issue, Writing
from twiceshy_core.intake.notices import Discussion, Notice, is_ours
from twiceshy_core.intake.origin import Origin
from twiceshy_core.intake.settings import GitHubIntake, same

_STATES = {
    "queued": "queued",
    "running": "in_progress",
    "needs_human": "pending",
    "deployed": "success",
    "resolved": "success",
    "aborted": "failure",
    "superseded": "inactive",
    "rejected": "error",
}
_MAX_LOOKUPS = 10


def api(http: httpx.AsyncClient, settings: GitHubIntake) -> TrackerApi:
    return TrackerApi(http, settings.base_url.rstrip("/"), f"Bearer {secret(settings.token_env)}")


async def may_write(repository: TrackerApi, settings: GitHubIntake, login: str) -> bool:
    if settings.is_gitea:  # it tells only an administrator of someone else's permission
        return any(same(user["login"], login) for user in (await repository.get("/assignees")).json())
    try:
        answer = await repository.get(f"/collaborators/{quote(login, safe='')}/permission")
    except Refused as refusal:
        if refusal.status != 404:
            raise
        return False
    return answer.json()["permission"] in ("admin", "write")  # maintain is given as write, and triage as read


class GitHub:
    def __init__(self, http: httpx.AsyncClient, settings: GitHubIntake, rules: GitHubRules, origin: Origin) -> None:
        self._settings = settings
        self._rules = rules
        self._origin = origin
        self._token = secret(settings.token_env)
        self._api = api(http, settings).under(f"/repos/{origin.repository}")

    async def verified(self, delivery: Delivery) -> Delivery | None:
        live = await self._issue()  # first, since a token that cannot see the repository finds no writer in it either
        if delivery.unverified_sender and not await self._may_write(delivery.unverified_sender):
            activity.logger.error("Ignored %s: %s has no write access.", delivery.origin.name, delivery.by)
            return delivery.but(ticket=None, question=NO_WRITE_ACCESS) if delivery.is_from_inside else None
        if delivery.unverified_author and not await self._may_write(delivery.unverified_author):
            return delivery.but(ticket=None, question=NOT_THEIRS)
        stands = live.asks(self._settings.label) and await asyncio.to_thread(delivery.is_still_in, live.body or "")
        return delivery if stands else None

    async def discussion(self) -> Discussion:
        issue = await self._issue()
        said = []
        members = dict[str, bool]()
        for comment in reversed(await self._comments()):
            if not comment.user or not comment.body or is_ours(comment.body):
                continue
            standing = self._rules.standing(login := comment.user.login, may_write=comment.is_the_owners)
            is_worth_asking = comment.is_a_members or len(members) < _MAX_LOOKUPS
            if standing == "unverified" and login not in members and is_worth_asking:
                members[login] = await self._may_write(login)
            if standing == "trusted" or members.get(login):
                said.append(f"{login}: {comment.body}")
        return Discussion(title=issue.title, body=issue.body or "", comments=said[::-1])

    async def tell(self, notice: Notice) -> None:
        if self._origin.is_deployment:
            await self._set_status(notice)
        elif not any(notice.mark(self._token) in (comment.body or "") for comment in await self._comments()):
            await self._api.post(f"/issues/{self._origin.key}/comments", {"body": self._markdown(notice)})

    async def _issue(self) -> Issue:
        return Issue.model_validate((await self._api.get(f"/issues/{self._origin.key}")).json())

    async def _may_write(self, login: str) -> bool:
        return await may_write(self._api, self._settings, login)

    async def _comments(self) -> list[Writing]:
        comments = []
        for page in range(1, MAX_PAGES + 1):
            response = await self._api.get(f"/issues/{self._origin.key}/comments", per_page=100, page=page)
            comments += [Writing.model_validate(each) for each in response.json()]
            if "next" not in response.links:
                break
        return comments

    async def _set_status(self, notice: Notice) -> None:
        path = f"/deployments/{self._origin.key}/statuses"
        # GitHub refuses a description with a character of four bytes, such as an emoji.
        description = re.sub(r"[\s\U00010000-\U0010ffff]+", " ", notice.brief)[:140].strip()
        status = {"state": _STATES[notice.status], "description": description}
        if not any(status.items() <= latest.items() for latest in (await self._api.get(path, per_page=1)).json()):
            await self._api.post(path, status | ({"log_url": notice.link} if notice.link else {}))

    def _markdown(self, notice: Notice) -> str:
        """In a code block, which does not wrap, nothing is a mention, a link or a reference to an issue."""
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", notice.text))])
        lines = (
            textwrap.fill(line, 100, subsequent_indent="    ", break_on_hyphens=False)
            for line in notice.text.split("\n")
        )
        link = f" [Details](<{notice.link}>)" if notice.link else ""
        code = "\n".join([f"{fence}text", *lines, fence])
        return f"**twiceshy:** {notice.headline}{link}\n\n{code}\n\n<!-- {notice.mark(self._token)} -->"
