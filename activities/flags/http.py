"""The `http` provider: `GET url` gives every flag, and `PUT url/key` sets one."""

from asyncio import Task, create_task
from functools import cached_property
from urllib.parse import quote

import httpx

from activities.flags.provider import Absence
from activities.flags.web import WebProvider


class Http(WebProvider):
    async def read(self, key: str) -> bool | Absence:
        with self.asking():
            found = (await self._listing).raise_for_status().json()
            if not isinstance(found, dict):
                raise ValueError('the answer is not an object such as {"key": true}')
        return value if isinstance(value := found.get(key), bool) else "missing"

    async def set(self, key: str, enabled: bool) -> None:
        with self.asking():
            url = httpx.URL(self.flags.url)
            url = url.copy_with(path=f"{url.path.rstrip('/')}/{quote(key, safe='')}")
            (await self.ask("PUT", url, {"enabled": enabled})).raise_for_status()

    def is_refusal(self, status: int) -> bool:
        """The deployed service may be the one that answers, and then a 404 or a 409 has something to teach."""
        return status != 429 and status < 500

    @cached_property
    def _listing(self) -> Task[httpx.Response]:
        """One request answers for all the flags. A provider lives for one reading."""
        return create_task(self.ask("GET", self.flags.url))
