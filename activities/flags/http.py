"""The `http` provider: `GET url` gives every flag, and `PUT url/key` sets one."""

from urllib.parse import quote

import httpx

from activities.flags.provider import Absence, Answer, FlagError
from activities.flags.web import WebProvider


class Http(WebProvider):
    async def read_all(self) -> dict[str, Answer]:
        try:
            with self.asking():
                self._listing = (await self.ask("GET", self.flags.url)).raise_for_status().json()
                if not isinstance(self._listing, dict):
                    raise ValueError('the answer is not an object such as {"key": true}')
        except FlagError as trouble:
            return dict.fromkeys(self.flags.wanted, trouble)
        return await super().read_all()

    async def read(self, key: str) -> bool | Absence:
        return value if isinstance(value := self._listing.get(key), bool) else "missing"

    async def set(self, key: str, enabled: bool) -> None:
        with self.asking():
            url = httpx.URL(self.flags.url)
            url = url.copy_with(path=f"{url.path.rstrip('/')}/{quote(key, safe='')}")
            (await self.ask("PUT", url, {"enabled": enabled})).raise_for_status()

    def is_refusal(self, status: int) -> bool:
        """The deployed service may be the one that answers, and then a 404 or a 409 has something to teach."""
        return status != 429 and status < 500
