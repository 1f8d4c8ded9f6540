import json
import re
import shutil
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest
from temporalio.testing import ActivityEnvironment

from activities.checks.smoke import http_client
from activities.flags import FlagService, WantedFlags
from tests.support.samples import TICKET
from tests.support.unleash import ADMIN_TOKEN, Unleash
from twiceshy_core.runs.target import Target
from twiceshy_core.workspace import Workspace

EXAMPLES = Path(__file__).parents[3] / "examples"


@pytest.fixture
def call(service):
    """Calls one of the flag activities, on its last attempt, with the service's playbook."""

    async def call(name, **wanted):
        service.save()
        workspace = Workspace(service.config_path)
        activities = ActivityEnvironment()
        activities.info = replace(activities.info, attempt=3)
        flags = WantedFlags.of(Target(TICKET, workspace.playbook("shop")), wanted)
        async with http_client() as http:
            return await activities.run(getattr(FlagService(http, workspace), name), flags)

    return call


@pytest.fixture
def example(service, twiceshy, shared_temporal):
    """Runs a copy of an example as its README says, with only the server's address changed."""

    async def run(name, url=""):
        folder = shutil.copytree(EXAMPLES / name, service.folder / name)
        config = folder / "twiceshy.yaml"
        config.write_text(re.sub(r"http://127\.0\.0\.1:\d+", url, config.read_text()))
        ended = await twiceshy("run", folder / "ticket.yaml", "--config", config, "--json")
        assert ended.code == 0, ended.err
        assert (folder / "live").read_text() == "1.1\n"
        return json.loads(ended.out)

    return run


@pytest.fixture(scope="session")
def unleash_server(postgres):
    with closing(Unleash(postgres.new_database())) as server:
        server.wait()
        yield server


@pytest.fixture
def unleash(unleash_server, service, monkeypatch):
    monkeypatch.setenv("UNLEASH_TOKEN", ADMIN_TOKEN)
    settings = {"url": unleash_server.url, "token_env": "UNLEASH_TOKEN", "environment": "development"}
    service.playbook["flags"] = {"use": "unleash", "may_set": ["*"], **settings}
    return unleash_server
