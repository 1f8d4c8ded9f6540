"""Temporal goes away under a running server, and comes back."""

import asyncio
import json

import httpx
import pytest

from tests.chaos import processes
from tests.support.components import free_port
from tests.support.github import issue_event, signed
from tests.support.team import eventually

TOKEN = "oncall-token-for-the-tests"


@pytest.mark.heavy
@pytest.mark.timeout(300)
async def test_what_the_api_and_webhooks_took_meanwhile_is_deployed_once(service, github, twiceshy, monkeypatch):
    port = free_port()
    web_port = free_port()
    service.config["users"] = {"oncall": {"role": "editor", "token_env": "ONCALL_TOKEN"}}
    monkeypatch.setenv("ONCALL_TOKEN", TOKEN)
    monkeypatch.setenv("TEMPORAL_ADDRESS", f"127.0.0.1:{port}")
    async with processes.temporal(service.folder, port):
        server = await twiceshy.start("serve", "--port", web_port)
        await server.stderr.readuntil(b"Listening on")

    body = "playbook: shop\nenvironment: staging\nrevision: r{}".format
    members = github.hold(issue_event(body(2), number=2))
    to_be_verified = github.hold(issue_event(body(3), number=3, author="private-member", association="NONE"))
    async with httpx.AsyncClient(base_url=f"http://127.0.0.1:{web_port}", timeout=60, trust_env=False) as web:
        submitted = {"json": json.loads(service.ticket(1).read_text()), "headers": {"Authorization": f"Bearer {TOKEN}"}}
        requests = [
            ("/api/runs", submitted),
            *(("/webhooks/github", signed(each)) for each in (members, to_be_verified)),
        ]
        answers = await asyncio.gather(*(web.post(path, **request) for path, request in requests * 2))
    assert [(each.status_code, "starts it by itself" in each.json()["detail"]) for each in answers] == [(202, True)] * 6

    async with processes.temporal(service.folder, port):
        await eventually(
            lambda: sum("Deployed." in text for number in (2, 3) for text in github.said(number)) == 2, 120
        )
        await eventually(lambda: "run deploy r1" in service.ledger)
    assert sorted(service.ledger) == [f"run {step} r{number}" for step in ("deploy", "migrate") for number in (1, 2, 3)]
