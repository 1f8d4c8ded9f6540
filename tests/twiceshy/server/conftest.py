import asyncio
from contextlib import AsyncExitStack, suppress

import httpx
import pytest
from aiohttp.test_utils import TestServer
from aiohttp.web import json_response

from tests.support import jira as atlassian
from tests.support.components import free_port
from tests.support.github import SECRET, TOKEN, FakeGitHub
from twiceshy.server.app import serve


@pytest.fixture
async def served(team):
    """Call it once the config is written. It gives a client of the real server."""

    async def stop(serving):
        serving.cancel()
        with suppress(asyncio.CancelledError):
            await serving

    async def start():
        port = free_port()
        start.task = asyncio.create_task(serve(team.services, "127.0.0.1", port))
        stack.push_async_callback(stop, start.task)
        client = httpx.AsyncClient(base_url=f"http://127.0.0.1:{port}", timeout=30, verify=False)
        await stack.enter_async_context(client)
        while not start.task.done():
            with suppress(httpx.ConnectError):
                (await client.get("/healthz")).raise_for_status()
                return client
            await asyncio.sleep(0.02)
        return await start.task

    async with AsyncExitStack() as stack:
        yield start


@pytest.fixture
async def github(service, monkeypatch):
    github = FakeGitHub()
    async with TestServer(github.app, host="127.0.0.1") as server:
        service.config["intake"] = {"github": {"base_url": str(server.make_url("")), "token_env": "GITHUB_API"}}
        monkeypatch.setenv("GITHUB_WEBHOOK_SECRET", SECRET)
        monkeypatch.setenv("GITHUB_API", TOKEN)
        yield github


class MovingJira(atlassian.FakeJira):
    """Its issue has a status. As in Jira, only the fields that are asked for are given."""

    status = "Ready"

    async def _issue(self, request):
        fields = {"summary": "Deploy", "description": self.description, "status": {"name": self.status}, "labels": []}
        return json_response(
            {"key": "OPS-1", "fields": {name: fields[name] for name in request.query["fields"].split(",")}}
        )


@pytest.fixture
async def jira(service, monkeypatch):
    jira = MovingJira()
    async with TestServer(jira.app, host="127.0.0.1") as server:
        api = {"base_url": str(server.make_url("/")), "email": atlassian.EMAIL, "token_env": "JIRA_API"}
        service.config.setdefault("intake", {})["jira"] = {"status": "Ready", **api}
        monkeypatch.setenv("JIRA_WEBHOOK_SECRET", SECRET)
        monkeypatch.setenv("JIRA_API", atlassian.TOKEN)
        yield jira
