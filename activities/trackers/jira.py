"""An issue in Jira Cloud."""

import asyncio
from base64 import b64encode
from typing import Any

import httpx

from activities.trackers.api import MAX_PAGES, TrackerApi
from twiceshy_core.config.auth import secret
from twiceshy_core.intake.delivery import Delivery
from twiceshy_core.intake.jira import Account, JiraIssue, JiraRules
from twiceshy_core.intake.jira_text import as_markdown
from twiceshy_core.intake.notices import Discussion, Notice, is_ours
from twiceshy_core.intake.origin import Origin
from twiceshy_core.intake.settings import JiraIntake


def api(http: httpx.AsyncClient, settings: JiraIntake) -> TrackerApi:
    credentials = b64encode(f"{settings.email}:{secret(settings.token_env)}".encode()).decode()
    return TrackerApi(http, f"{settings.base_url}".rstrip("/"), f"Basic {credentials}")


class Jira:
    def __init__(self, http: httpx.AsyncClient, settings: JiraIntake, rules: JiraRules, origin: Origin) -> None:
        self._rules = rules
        self._token = secret(settings.token_env)
        self._api = api(http, settings).under("/rest/api/3/issue")
        self._path = f"/{origin.key}"

    async def verified(self, delivery: Delivery) -> Delivery | None:
        live = await self._issue()
        text = as_markdown(live.fields.description)
        return delivery if self._rules.is_ticket(live) and await asyncio.to_thread(delivery.is_still_in, text) else None

    async def discussion(self) -> Discussion:
        issue = await self._issue()
        said = [
            f"{author.display_name}: {text.strip()}"
            for author, text in await self._comments()
            if self._rules.trusts(author) and not is_ours(text)
        ]
        return Discussion(title=issue.fields.summary or "", body=as_markdown(issue.fields.description), comments=said)

    async def tell(self, notice: Notice) -> None:
        mark = notice.mark(self._token)
        if not any(mark in text for _, text in await self._comments()):
            link = [_text("Details", type="link", attrs={"href": notice.link})] if notice.link else []
            content = [
                {
                    "type": "paragraph",
                    "content": [_text("twiceshy:", type="strong"), _text(f" {notice.headline} "), *link],
                },
                {"type": "codeBlock", "content": [_text(notice.text)]},
                {"type": "paragraph", "content": [_text(mark, type="subsup", attrs={"type": "sub"})]},
            ]
            await self._api.post(f"{self._path}/comment", {"body": {"type": "doc", "version": 1, "content": content}})

    async def _issue(self) -> JiraIssue:
        answer = await self._api.get(self._path, fields="summary,description,status,labels")
        return JiraIssue.model_validate(answer.json())

    async def _comments(self) -> list[tuple[Account, str]]:
        comments: list[Any] = []
        for _ in range(MAX_PAGES):
            page = (await self._api.get(f"{self._path}/comment", startAt=len(comments), maxResults=100)).json()
            comments += page["comments"]
            if not page["comments"] or len(comments) >= page["total"]:
                break
        return [(Account.model_validate(each.get("author") or {}), as_markdown(each.get("body"))) for each in comments]


def _text(text: str, **mark: object) -> dict[str, object]:
    return {"type": "text", "text": text} | ({"marks": [mark]} if mark else {})
