import asyncio
import os
import subprocess
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from string import Template
from types import SimpleNamespace

import httpx
import pytest
from aiohttp.test_utils import TestServer

from tests.end_to_end.shop import Shop
from tests.support.components import free_port
from tests.support.containers import Podman
from tests.support.gitea import Gitea
from tests.support.slack import TOKEN, FakeSlack
from tests.support.team import eventually
from tests.support.unleash import ADMIN_TOKEN, CLIENT_TOKEN, Unleash


@pytest.fixture
def world(postgres, tmp_path):
    """All that the team has before it installs twiceshy, with the shop's 1.0 live."""
    with ExitStack() as stack:
        unleash = stack.enter_context(closing(Unleash(postgres.new_database())))
        gitea = stack.enter_context(closing(Gitea()))
        podman = stack.enter_context(closing(Podman()))
        gitea.start()
        shop = Shop(tmp_path, podman)
        database = postgres.new_database()
        port = free_port()
        environment = os.environ | podman.environment | gitea.environment
        environment["DATABASE_URL"] = database.replace("postgresql:", "postgresql+psycopg:")
        environment |= {"FLAGS_URL": unleash.url, "FLAGS_SDK_TOKEN": CLIENT_TOKEN}
        subprocess.run(["alembic", "upgrade", "head"], cwd=shop.release("1.0"), env=environment, check=True)
        podman("run", "--detach", "--name=shop", f"--env=PORT={port}", "localhost/shop:1.0")
        unleash.wait()
        parts = {"unleash": unleash, "gitea": gitea, "podman": podman, "shop": shop}
        yield SimpleNamespace(**parts, database=database, port=port, environment=environment)


@pytest.fixture
async def slack():
    slack = FakeSlack()
    async with TestServer(slack.app, host="127.0.0.1") as server:
        slack.url = str(server.make_url("/api/"))
        yield slack


@pytest.fixture
async def serve(world, slack, tmp_path):
    """`twiceshy serve`, on its embedded Temporal server, with Gitea's webhook pointing at it."""
    addresses = {"slack": slack.url, "gitea": world.gitea.api_url, "unleash": world.unleash.url, "port": world.port}
    config = Template(Path(__file__).with_name("twiceshy.yaml").read_text()).substitute(addresses)
    (tmp_path / "twiceshy.yaml").write_text(config)
    port = free_port()
    secrets = {"SLACK_BOT_TOKEN": TOKEN, "UNLEASH_TOKEN": ADMIN_TOKEN}
    process = await asyncio.create_subprocess_exec(
        "twiceshy", "serve", f"--port={port}", cwd=tmp_path, env=world.environment | secrets
    )

    def is_up():
        assert process.returncode is None
        with suppress(httpx.TransportError):
            return httpx.get(f"http://127.0.0.1:{port}/healthz", verify=False).is_success

    try:
        await eventually(is_up, 120)
        world.gitea.deliver_to(f"http://127.0.0.1:{port}/webhooks/github")
        yield
    finally:
        with suppress(ProcessLookupError):
            process.terminate()
        await process.wait()
