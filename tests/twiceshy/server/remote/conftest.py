import asyncio
import contextlib
import io
from types import SimpleNamespace

import pytest
import typer

from twiceshy.cli.app import app
from twiceshy.cli.errors import explain

ROLES = {"ci": "editor", "oncall": "editor", "auditor": "viewer", "boss": "owner"}


@pytest.fixture(autouse=True)
def users(service, monkeypatch):
    service.config["users"] = {name: {"role": role, "token_env": f"OF_{name}"} for name, role in ROLES.items()}
    for name in ROLES:
        monkeypatch.setenv(f"OF_{name}", f"{name}-token-for-the-tests")


@pytest.fixture(scope="session")
def command():
    return typer.main.get_command(app)


@pytest.fixture
def cli(command, monkeypatch, tmp_path_factory):
    """Runs a command in this process, in a folder with no config, against the server at `cli.aim`."""
    monkeypatch.chdir(tmp_path_factory.mktemp("laptop"))

    def invoke(words):
        out = io.StringIO()
        err = io.StringIO()
        with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
            try:
                command.main(words, "twiceshy")
            except SystemExit as end:
                code = end.code
            except Exception as error:
                code = explain(error)
        return SimpleNamespace(code=code, out=out.getvalue(), err=err.getvalue())

    async def run(*words, user="ci"):
        monkeypatch.setenv("TWICESHY_TOKEN", f"{user}-token-for-the-tests")
        return await asyncio.to_thread(invoke, [str(each) for each in words])

    run.aim = lambda address: monkeypatch.setenv("TWICESHY_SERVER", str(address))
    return run


@pytest.fixture
async def remote(cli, team, served):
    """Call it once the config is written. It starts a server with a worker, and aims `cli` at it."""

    async def start():
        web = await served()
        await team.start_worker()
        cli.aim(web.base_url)
        return web

    return start
