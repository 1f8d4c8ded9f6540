import asyncio
from contextlib import AsyncExitStack, suppress

import httpx
import pytest

from tests.support.components import free_port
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
        start.task = asyncio.create_task(serve(team.desk, "127.0.0.1", port))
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
