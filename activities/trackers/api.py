"""Calls to a tracker's API, and what its errors mean."""

import time
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any

import httpx
from temporalio.exceptions import ApplicationError

from twiceshy_core.text.quoting import quoted

MAX_PAGES = 30


class Refused(Exception):
    """Asking again would not help."""

    def __init__(self, response: httpx.Response) -> None:
        said = quoted(response.text, 1000)
        super().__init__(f"{response.request.method} {response.url.path} got {response.status_code}: {said}")
        self.status = response.status_code


@dataclass(frozen=True)
class TrackerApi:
    http: httpx.AsyncClient
    base_url: str
    authorization: str = field(repr=False)

    async def get(self, path: str, **query: str | int) -> httpx.Response:
        return await self._call("GET", path, params=query)

    async def post(self, path: str, fields: dict[str, Any]) -> None:
        await self._call("POST", path, json=fields)

    async def _call(self, method: str, path: str, **content: Any) -> httpx.Response:
        headers = {"Authorization": self.authorization, "Accept": "application/json", "User-Agent": "twiceshy"}
        url = self.base_url.rstrip("/") + path
        response = await self.http.request(method, url, headers=headers, follow_redirects=False, **content)
        if response.is_success:
            return response
        wait = _wait(response.headers)
        if wait or response.is_server_error or response.status_code in (408, 429):
            raise ApplicationError(f"The tracker answered {response.status_code}", next_retry_delay=wait)
        raise Refused(response)


def _wait(headers: httpx.Headers) -> timedelta | None:
    """GitHub's rate limits come as a 403 as often as a 429."""
    if (seconds := headers.get("retry-after", "")).isdigit():
        return timedelta(seconds=min(max(int(seconds), 1), 3600))
    if headers.get("x-ratelimit-remaining") == "0" and (reset := headers.get("x-ratelimit-reset", "")).isdigit():
        return timedelta(seconds=min(max(int(reset) - time.time(), 1), 3600))
    return None
