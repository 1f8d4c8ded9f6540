import re
from contextlib import AsyncExitStack

import httpx
import pytest
from fastapi import FastAPI

from tests.twiceshy.server.pages.samples import TOKENS
from twiceshy.server.access import Access
from twiceshy.server.pages import site


@pytest.fixture(autouse=True)
def users(service, monkeypatch):
    service.config["users"] = {role: {"role": role, "token_env": f"{role.upper()}_TOKEN"} for role in TOKENS}
    for role, token in TOKENS.items():
        monkeypatch.setenv(f"{role.upper()}_TOKEN", token)


class Visitor(httpx.AsyncClient):
    async def press(self, path, action="", **fields):
        """Sends a form with the session's CSRF token."""
        csrf = re.search(r'name="csrf" value="(.+?)"', (await self.get("/skills")).text)[1]
        return await self.post(path, data={"csrf": csrf, "action": action, **fields}, follow_redirects=True)


@pytest.fixture
async def visitor(team):
    """Each visitor talks to a replica of its own."""
    async with AsyncExitStack() as stack:

        async def arrive(role=None, access=None, **options):
            site.add_to(app := FastAPI(), team.services, access or Access(team.services))
            transport = httpx.ASGITransport(app)
            client = await stack.enter_async_context(
                Visitor(transport=transport, base_url="http://pages.test", **options)
            )
            if role:
                assert (await client.post("/sign-in", data={"token": TOKENS[role]})).status_code == 303
            return client

        yield arrive
