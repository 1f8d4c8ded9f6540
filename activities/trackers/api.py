"""Calls to a tracker's API, and what its errors mean."""

import re
import time
from dataclasses import dataclass, field, replace
from datetime import timedelta
from typing import Any

import httpx
from temporalio import activity
from temporalio.exceptions import ApplicationError

from twiceshy_core.text.quoting import quoted

MAX_PAGES = 30
_MAX_MOVES = 3
_LIMITED = re.compile("(?i)rate limit|abuse detection")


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

    def under(self, path: str) -> "TrackerApi":
        return replace(self, base_url=self.base_url + path)

    async def get(self, path: str, **query: str | int) -> httpx.Response:
        return await self._call("GET", path, params=query)

    async def post(self, path: str, fields: dict[str, Any]) -> None:
        await self._call("POST", path, json=fields)

    async def _call(self, method: str, path: str, **content: Any) -> httpx.Response:
        headers = {"Accept": "application/json", "User-Agent": "twiceshy"}
        headers |= {"Authorization": self.authorization} if self.authorization else {}
        response = await self.http.request(method, self.base_url + path, headers=headers, **content)
        for _ in range(_MAX_MOVES):
            if moved := _new_address(response):
                response = await self.http.request(method, moved, headers=headers, json=content.get("json"))
        if response.is_success:
            return response
        wait = _wait(response)
        if wait or response.is_server_error or response.status_code == 408:
            raise ApplicationError(f"The tracker answered {response.status_code}", next_retry_delay=wait)
        raise Refused(response)


def _new_address(response: httpx.Response) -> httpx.URL | None:
    """Of what has moved, such as a renamed repository. httpx would also follow to another host, and drop a POST."""
    if response.status_code not in (301, 307, 308) or not response.next_request:
        return None
    old = response.url
    new = response.next_request.url
    return new if (new.scheme, new.netloc) == (old.scheme, old.netloc) else None


def _wait(response: httpx.Response) -> timedelta | None:
    """GitHub's rate limits come as a 403 as often as a 429. If one names no time, it wants a minute, and then more."""
    headers = response.headers
    seconds: float
    if (given := headers.get("retry-after", "")).isdecimal():
        seconds = int(given)
    elif headers.get("x-ratelimit-remaining") == "0" and (reset := headers.get("x-ratelimit-reset", "")).isdecimal():
        seconds = int(reset) - time.time()
    elif response.status_code == 429 or (response.status_code == 403 and _LIMITED.search(response.text)):
        seconds = min(60 * 2 ** (activity.info().attempt - 1), 900) if activity.in_activity() else 60
    else:
        return None
    return timedelta(seconds=min(max(seconds, 1), 3600))
