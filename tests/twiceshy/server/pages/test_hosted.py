"""The pages as a team hosts them: behind an HTTPS proxy, with PostgreSQL, Claude and a Temporal server of its own."""

import asyncio
import re
from contextlib import closing, suppress
from datetime import UTC, datetime, timedelta
from urllib.parse import urlsplit

import pytest
from playwright.async_api import expect

from tests.support.anthropic import plan
from tests.support.certificates import self_signed
from tests.support.components import free_port
from tests.support.temporal import start_temporal
from tests.twiceshy.server.pages.samples import TOKENS
from tests.twiceshy.server.pages.test_browser import page, serving, sign_in
from tests.twiceshy_core.measures.past import Past
from twiceshy.server.pages.sessions import COOKIE
from twiceshy_core.workspace import Workspace

__all__ = ["page"]
pytestmark = [pytest.mark.heavy, pytest.mark.timeout(300)]


@pytest.fixture
async def their_temporal(service, monkeypatch):
    port = free_port()
    async with await start_temporal(ui=True, ui_port=port) as server:
        monkeypatch.setenv("TEMPORAL_ADDRESS", server.client.service_client.config.target_host)
        service.config["temporal_ui"] = f"http://127.0.0.1:{port}/"
        yield


async def proxy(port, tls, upstream):
    """It ends TLS and adds no header, so the server sees plain HTTP."""

    async def copy(reader, writer):
        with closing(writer), suppress(OSError):
            while data := await reader.read(65536):
                writer.write(data)

    async def connect(reader, writer):
        their_reader, their_writer = await asyncio.open_connection("127.0.0.1", urlsplit(upstream).port)
        await asyncio.gather(copy(reader, their_writer), copy(their_reader, writer))

    return await asyncio.start_server(connect, "127.0.0.1", port, ssl=tls)


async def test_an_approval_the_temporal_ui_and_the_report(
    page, twiceshy, service, claude, their_temporal, postgres, monkeypatch, tmp_path
):
    monkeypatch.setenv("TWICESHY_STORE_URL", postgres.new_schema())
    site = service.config["public_url"] = f"https://127.0.0.1:{(port := free_port())}/deploys"
    service.playbook["migrate"]["approval"] = True
    claude.script = [plan()]
    past = Past(Workspace(service.config_path).database)
    for story, days in [("pass", 9), ("fail pass", 0)] * 6:
        past.run(story, at=datetime.now(UTC) - timedelta(days), ticket={"playbook": "ledger"})
    await page.route(re.compile(r"^https?://(?!127\.0\.0\.1:)"), lambda route: route.abort())
    main = page.get_by_role("main")

    async with serving(twiceshy, "Listening on") as plain, await proxy(port, self_signed(tmp_path)[0], plain):
        ticket = {"id": "org/shop#7", "playbook": "shop", "environment": "staging", "revision": "r1"}
        await page.request.post(
            f"{plain}/api/runs", data=ticket, headers={"Authorization": f"Bearer {TOKENS['owner']}"}
        )
        await page.goto(f"{site}/runs/org%2Fshop%237")
        await sign_in(page, "editor")
        [cookie] = await page.context.cookies()
        assert (cookie["name"], cookie["secure"], cookie["httpOnly"]) == (COOKIE, True, True)

        await page.get_by_label("Note").fill("The table is small")
        await page.context.clear_cookies()  # as when the session expires
        await page.get_by_role("button", name="Approve").click()
        await sign_in(page, "editor")
        await expect(page.get_by_label("Note")).to_have_value("The table is small")
        assert service.ledger == []
        await page.get_by_role("button", name="Approve").dblclick(delay=30)
        await expect(page.get_by_role("heading", level=1)).to_contain_text("Deployed")
        await expect(page.get_by_role("alert")).to_have_count(0)
        await expect(main.get_by_text("approve from editor")).to_have_count(1)
        await expect(main).to_contain_text("1 call, 1,150 tokens, about $0.003")

        await page.get_by_role("link", name="Open in Temporal").click()
        await expect(page).to_have_url(re.compile(re.escape(service.config["temporal_ui"]) + "namespaces/default/"))
        await expect(page.get_by_text("shop/staging/org/shop#7@r1").first).to_be_attached()
        await expect(page.get_by_text("Completed", exact=True).first).to_be_attached()

        await page.goto(f"{site}/report")
        await expect(main).to_contain_text("ledger is getting worse")
        await page.get_by_role("link", name="shop", exact=True).click()
        await expect(main).to_contain_text(re.compile(r"Cost per deployment\s+\$0\.0032.+1,150 tokens each", re.S))
