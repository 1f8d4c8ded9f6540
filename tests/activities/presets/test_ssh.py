"""`use: ssh`, against real sshds on loopback."""

import asyncio
import json
import os
import runpy
import subprocess
import sys
from collections import defaultdict

import pytest

from tests.support.components import COMPONENTS, free_port
from tests.support.project import EXAMPLES, Project
from tests.support.team import eventually
from twiceshy.cli.starter import init
from twiceshy_core.config import settings
from twiceshy_core.config.presets.catalog import describe
from twiceshy_core.model import InputError

HOSTS = ("web1", "web2", "web3")
PATH = "my shop's $folder"


def variant(test):
    return pytest.mark.heavy(pytest.mark.exhaustive(test))


@pytest.mark.heavy
@pytest.mark.timeout(600)
def test_the_example_keeps_bad_releases_from_three_hosts_under_load(tmp_path, shared_temporal, monkeypatch):
    monkeypatch.setenv("PATH", str(COMPONENTS / "prometheus/bin"), prepend=os.pathsep)
    command = [sys.executable, EXAMPLES / "ssh/demo.py", tmp_path]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as demo:
        try:
            said, _ = demo.communicate()
        finally:
            demo.terminate()
    print(said)
    assert demo.returncode == 0

    orders = defaultdict(list)
    for order in map(json.loads, (tmp_path / "load.jsonl").read_text().splitlines()):
        orders[order["during"]].append(order)

    def served(during, revision):
        return {each["host"] for each in orders[during] if each["revision"] == revision}

    def failed(during):
        return {(each["status"], each["revision"]) for each in orders[during] if each["status"] != 200}

    def has(revision):
        return [name for name in HOSTS if any(tmp_path.glob(f"{name}/shop/releases/{revision}-*"))]

    assert failed("1.0") == failed("1.1") == set()
    assert served("1.1", "1.0") == served("1.1", "1.1") == set(HOSTS)

    assert has("1.2") == ["web1"]
    assert (failed("1.2"), served("1.2", "1.2")) == (set(), set())
    assert "No module named 'payments'" in said
    assert "The service has exited on web1" in said

    assert failed("1.3") == {(500, "1.3")}
    assert served("1.3", "1.3") == set(HOSTS)
    assert "the watch failed" in said
    assert {each["host"]: each["revision"] for each in orders["1.3"]} == dict.fromkeys(HOSTS, "1.1")
    assert has("1.0") == ["web2", "web3"]  # each keeps three


class Site(Project):
    """One host, whose service only notes each reload."""

    def __init__(self, folder):
        super().__init__("ssh", folder)
        self.root = folder / "web1" / PATH
        self.staging.clear()
        self.staging["url"] = "http://127.0.0.1:8300"
        for name in ("plan", "steps", "watch"):
            del self.playbook[name]
        self.deploy = self.playbook["deploy"]
        reload = ["sh", "-c", "cat page >>~/reloads; ! grep -q bad page"]
        self.deploy |= {"host": "web1", "path": f"~/{PATH}", "build": None, "reload": reload, "keep": 2}
        self.deploy["stop"] = ["sh", "-c", "echo stopped >>~/reloads"]

    async def release(self, revision, page=None):
        self.write(f"releases/{revision}/page", f"{page or revision}\n")
        return await self.call("deploy.run", revision)

    @property
    def page(self):
        return (self.root / "current/page").read_text().strip()

    @property
    def reloads(self):
        return (self.folder / "web1/reloads").read_text().split()

    @property
    def releases(self):
        return sorted(each.name.partition("-")[0] for each in (self.root / "releases").iterdir())


@pytest.fixture
def site(tmp_path):
    site = Site(tmp_path)
    with runpy.run_path(EXAMPLES / "ssh/hosts.py")["host"](tmp_path, "web1", free_port()):
        yield site


@variant
async def test_old_releases_go_but_never_the_one_that_an_undo_needs(site):
    assert (await site.says("deploy.current"), await site.says("facts.link")) == ("", "missing")
    for revision in ("1", "2", "fix/3=~"):
        assert (await site.release(revision)).code == 0
    await site.release("fix/3=~")  # as after a connection that dropped at the very end
    assert (await site.says("deploy.current"), site.releases) == ("fix/3=~", ["2", "fix_3__"])

    for _ in range(2):
        await site.says("deploy.undo", "fix/3=~", "2")
    assert site.reloads == ["1", "2", "fix/3=~", "fix/3=~", "2", "2"]
    assert "no longer has 1" in await site.refuses("deploy.undo", "2", "1")
    assert "current: releases/2-" in await site.says("probes.host")

    for _ in range(2):
        await site.says("deploy.undo", "2", "")
    assert (await site.says("deploy.current"), site.reloads[-2:]) == ("", ["2", "stopped"])


@variant
async def test_the_live_revision_with_other_files_gets_its_own_folder_and_can_be_undone(site):
    await site.release("1")
    assert (await site.release("1", "bad")).code == 1
    assert site.reloads == ["1", "bad", "1"]

    await site.release("1", "mended")
    assert site.page == "mended"
    for _ in range(2):
        await site.says("deploy.undo", "1", "1")
        assert site.page == "1"


@variant
async def test_a_half_built_release_is_built_afresh(site):
    await site.release("1")
    site.deploy["build"] = ["sh", "-c", "echo built >>page; test -e ~/mended"]
    assert "the build exited with code 1" in (await site.release("2")).output
    assert "no longer has 2" in await site.refuses("deploy.undo", "3", "2")
    assert site.page == "1"

    site.write("web1/mended", "")
    await site.release("2")
    assert site.page == "2\nbuilt"


@variant
async def test_an_upload_that_is_cut_between_two_files_is_refused(site):
    await site.release("1")
    site.write("releases/2/second", "file")
    site.deploy["tool"] = ["sh", "-c", 'head -c 1024 | ssh -F ssh_config "$@"', "ssh"]
    assert "the upload was cut short" in (await site.release("2")).output
    assert (site.page, site.releases) == ("1", ["1"])


@variant
@pytest.mark.parametrize("during", ["build", "reload"])
async def test_what_a_dropped_connection_leaves_running_is_waited_for(site, during):
    await site.release("1")
    usual = site.deploy[during]
    site.deploy[during] = ["sh", "-c", "touch ~/begun; until [ -e ~/go ]; do sleep 0.1; done; echo late >>~/reloads"]
    site.deploy["tool"] = ["sh", "-c", 'echo $$ >ssh.pid; exec ssh -F ssh_config "$@"', "ssh"]
    dropped = asyncio.create_task(site.release("2"))
    try:
        await eventually((site.folder / "web1/begun").exists)
        os.kill(int((site.folder / "ssh.pid").read_text()), 15)
        assert "ssh did not finish on web1" in (await dropped).output
        assert await site.says("deploy.current") == ("1" if during == "build" else "2")
        site.deploy[during] = usual
        after = asyncio.create_task(site.release("2") if during == "build" else site.call("deploy.undo", "2", "1"))
        await asyncio.wait([after], timeout=3)
    finally:
        site.write("web1/go", "")
    assert (await after).code == 0
    assert site.reloads == ["1", "late", "2" if during == "build" else "1"]


@variant
async def test_it_takes_over_from_another_tool_and_uploads_from_git(site, git):
    site.write(f"web1/{PATH}/releases/2024/page", "theirs\n")
    (site.root / "current").symlink_to(site.root / "releases/2024")
    site.write("web1/.bashrc", "echo Welcome")
    site.write("code/page", "tagged\n")
    git(site.folder / "code", "init; add page; commit -m first; tag v1")
    site.write("code/page", "edited\n")
    site.deploy |= {"folder": "code", "git": "v{revision}"}
    previous = await site.says("deploy.current")

    await site.says("deploy.run", "1")
    assert site.page == "tagged"
    await site.says("deploy.undo", "1", previous)
    assert (site.page, await site.says("deploy.current")) == ("theirs", previous)

    revision, host = json.loads(await site.says("prechecks.deploy", "2"))
    assert ("Git has no tag or commit v2" in revision["cause"], host["result"]) == (True, "passed")
    site.deploy["path"] = f"{PATH}/releases/2024"
    (site.root / "releases/2024/current").mkdir()
    revision, host = json.loads(await site.says("prechecks.deploy", "1"))
    assert (revision["result"], "current is not a link" in host["output"]) == ("passed", True)


@variant
async def test_a_host_that_is_not_known_is_refused(site):
    site.write("known_hosts", "")
    assert "Host key verification failed" in await site.refuses("deploy.current")
    assert not (site.folder / "known_hosts").read_text()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"folder": "."}, "give `git` or `folder` with {revision}"),
        ({"path": "/srv/{revision}"}, "leave {revision} out"),
        ({"path": "/"}, "path: '/' is not allowed"),
        ({"host": "-v"}, "host: '-v' is not allowed"),
        ({"keep": 1}, "keep: '1' is not allowed"),
    ],
)
def test_a_mistake_is_named(tmp_path, options, message):
    site = Site(tmp_path)
    site.deploy |= options
    with pytest.raises(InputError, match=message):
        site.target("1")


def test_init_drafts_it_from_a_systemd_unit(tmp_path):
    (tmp_path / "billing.service").write_text(
        "[Service]\r\nWorkingDirectory=/opt/billing/current\r\nExecStart=/bin/app\r\n"
    )
    init(tmp_path / "twiceshy.yaml")
    (playbook,) = settings.load(tmp_path / "twiceshy.yaml").playbooks.values()
    assert describe(playbook.deploy.run) == (
        "upload this folder, as of {revision} in Git, to deploy@staging.example.com:/opt/billing, "
        "switch `current` and run `sudo -n systemctl reload-or-restart billing`"
    )
