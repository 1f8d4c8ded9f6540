import asyncio
import gc
import os
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace
from uuid import uuid4

import pytest
import pytest_asyncio
from aiohttp.test_utils import TestServer
from google.protobuf.duration_pb2 import Duration
from hypothesis import settings
from temporalio.api.workflowservice.v1 import RegisterNamespaceRequest
from temporalio.client import Client
from temporalio.contrib.pydantic import pydantic_data_converter

from activities.checks import sampling
from activities.sandbox import bubblewrap
from tests.support.anthropic import KEY, FakeAnthropic
from tests.support.postgres import Postgres
from tests.support.rehearsing import with_a_copy
from tests.support.service import FileService
from tests.support.slack import TOKEN, FakeSlack
from tests.support.team import Team
from tests.support.temporal import start_temporal
from twiceshy.engine.connection import Engine

gc.set_threshold(50_000)  # as a standing worker does
sys.dont_write_bytecode = False  # or each of pytest's processes rewrites every test's assertions again
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=100, database=None)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    """Files that ask for more time go first, so that no core idles while the last of them ends."""
    longest = {}
    for item in items:
        asked = item.get_closest_marker("timeout")
        longest[item.path] = max(longest.get(item.path, 0), asked.args[0] if asked else 0)
    items.sort(key=lambda item: -longest[item.path])


@pytest_asyncio.fixture(scope="session", loop_scope="session")
async def sandbox():
    """`make test` needs only Python, so without bubblewrap these tests are skipped. CI allows no skip."""
    if problem := await bubblewrap.problem():
        (pytest.fail if os.environ.get("NO_SKIPS") else pytest.skip)(problem)


@pytest.fixture(scope="session")
def postgres():
    with closing(Postgres()) as server:
        server.start()
        yield server


@pytest.fixture(autouse=True)
def no_outside_credentials(monkeypatch):
    services = ("ANTHROPIC", "AWS", "GOOGLE", "SLACK", "TEMPORAL", "TWICESHY", "GITHUB", "JIRA", "UNLEASH", "SMTP")
    for name in list(os.environ):
        if name.partition("_")[0] in services:
            monkeypatch.delenv(name)


@pytest.fixture(autouse=True)
def the_teams_python(monkeypatch):
    """The tests' own environment has Alembic and Django."""
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).with_name("support") / "site"), prepend=os.pathsep)


@pytest_asyncio.fixture(scope="session", loop_scope="session")
async def temporal_address():
    async with await start_temporal() as server:
        yield server.client.service_client.config.target_host


@pytest.fixture
async def engine(temporal_address):
    """A namespace of its own for each test."""
    client = await Client.connect(temporal_address, namespace=uuid4().hex, data_converter=pydantic_data_converter)
    request = RegisterNamespaceRequest(
        namespace=client.namespace, workflow_execution_retention_period=Duration(seconds=86400)
    )
    await client.workflow_service.register_namespace(request)
    return Engine(client, "http://temporal.test", embedded=False)


@pytest.fixture
async def service(tmp_path):
    service = FileService(tmp_path)
    async with TestServer(service.app, host="127.0.0.1") as server:
        service.configure(str(server.make_url("")))
        yield service


@pytest.fixture
async def copy(service):
    async for each in with_a_copy(service):
        yield each


@pytest.fixture
async def slack(service, monkeypatch):
    slack = FakeSlack()
    async with TestServer(slack.app, host="127.0.0.1") as server:
        service.config["slack"] = {"channel": "#deploys", "base_url": str(server.make_url("/api/"))}
        monkeypatch.setenv("SLACK_BOT_TOKEN", TOKEN)
        yield slack


@pytest.fixture
def git(monkeypatch):
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "developer")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "developer@example.com")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)

    def run(folder, script):
        for line in script.split(";"):
            subprocess.run(["git", *line.split()], cwd=folder, check=True, capture_output=True)

    return run


@pytest.fixture
async def claude(service, monkeypatch):
    claude = FakeAnthropic()
    async with TestServer(claude.app, host="127.0.0.1") as server:
        # Most tests script a plan for each trial, whether or not there is anything to decide.
        service.config["brain"] = {"kind": "claude", "base_url": str(server.make_url("")), "reuse_plans": False}
        monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
        yield claude
    assert claude.refusals == []


@pytest.fixture
async def team(service, engine, monkeypatch):
    if isinstance(service, FileService):  # it is no large fleet. The tests of sampling, and of real services, use all
        monkeypatch.setattr(sampling, "_BURST", 16)
        monkeypatch.setattr(sampling, "_SHORT_BURST", 8)
    team = Team(service, engine)
    yield team
    await team.stop_worker()


@pytest.fixture
async def twiceshy(service):
    """Runs the installed command in the service's folder."""
    started = []
    service.playbook["smoke"]["within"] = "20s"  # a new process on a busy machine is slow to make its first request

    async def start(*words, program=None):
        service.save()
        program = program or Path(sys.executable).with_name("twiceshy")
        pipes = {"stdin": asyncio.subprocess.DEVNULL, "stdout": asyncio.subprocess.PIPE}
        process = await asyncio.create_subprocess_exec(
            program, *map(str, words), cwd=service.folder, stderr=asyncio.subprocess.PIPE, process_group=0, **pipes
        )
        started.append(process)
        return process

    async def run(*words):
        process = await start(*words)
        out, err = await process.communicate()
        return SimpleNamespace(code=process.returncode, out=out.decode(), err=err.decode())

    run.start = start
    yield run
    for process in started:
        if process.returncode is None:
            process.kill()
        await process.communicate()


@pytest.fixture
def shared_temporal(engine, temporal_address, monkeypatch):
    """Points commands at the tests' server, as a team with its own cluster would."""
    monkeypatch.setenv("TEMPORAL_ADDRESS", temporal_address)
    monkeypatch.setenv("TEMPORAL_NAMESPACE", engine.client.namespace)
