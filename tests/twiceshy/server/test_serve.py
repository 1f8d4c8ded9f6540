import asyncio

import httpx
import pytest

from tests.support.components import free_port
from tests.support.github import TOKEN, issue_event, signed
from tests.support.team import eventually


@pytest.mark.heavy
async def test_what_was_acknowledged_outlives_the_server(twiceshy, shared_temporal, github, service, monkeypatch):
    port = free_port()

    async def serve():
        server = await twiceshy.start("serve", "--port", port)
        await server.stderr.readuntil(b"Listening on")
        return server

    monkeypatch.setenv("GITHUB_API", "expired-token")
    first = await serve()
    event = github.hold(issue_event("playbook: shop\nenvironment: staging\nrevision: r1", association="CONTRIBUTOR"))
    async with httpx.AsyncClient(timeout=30) as web:
        assert (await web.post(f"http://127.0.0.1:{port}/webhooks/github", **signed(event))).status_code == 202
    await asyncio.wait_for(first.stderr.readuntil(b"Cannot verify team/shop#1"), 45)
    await asyncio.sleep(0.5)  # an attempt that is lost with its server takes 15 seconds to notice
    first.kill()
    await first.wait()
    assert service.ledger == []

    monkeypatch.setenv("GITHUB_API", TOKEN)
    second = await serve()
    [outcome] = await eventually(github.said, 90)
    assert ("Deployed." in outcome, service["deploy"]) == (True, "r1")
    second.terminate()
    _, said = await second.communicate()
    assert (second.returncode, b"Traceback" in said) == (0, False)
