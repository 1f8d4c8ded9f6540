import asyncio
import json
import shutil
import socket
from pathlib import Path

import pytest
from temporalio.testing import WorkflowEnvironment

from tests.support.team import eventually
from twiceshy.engine import binary


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.mark.heavy
async def test_processes_share_one_server_which_goes_when_they_have_even_without_its_home(twiceshy, service):
    tickets = [service.ticket(1), service.ticket(2)]
    ran = await asyncio.gather(*(twiceshy("run", ticket) for ticket in [*tickets, tickets[0]]))
    assert [each.code for each in ran] == [0, 0, 0]
    assert [line.split()[1] for line in service.ledger] == ["migrate", "deploy"] * 2
    port = json.loads((service.folder / ".twiceshy/engine/ports.json").read_text())["server"]
    shutil.rmtree(service.folder / ".twiceshy")
    await eventually(lambda: not is_listening(port))


@pytest.fixture
def programs(tmp_path, monkeypatch):
    """An empty PATH and cache, and an SDK whose download is recorded and not made."""

    async def download(download_dest_dir):
        if not (tmp_path / "online").exists():
            raise RuntimeError("no network")
        Path(download_dest_dir, "temporal-sdk-python-1").touch()
        return WorkflowEnvironment(None)

    def install(name, script):
        (tmp_path / name).write_text(f"#!/bin/sh\nPATH=/usr/bin:/bin\n{script}")
        (tmp_path / name).chmod(0o755)

    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(binary, "user_cache_path", lambda name: tmp_path / "cache")
    monkeypatch.setattr(WorkflowEnvironment, "start_local", download)
    return install


async def test_temporal_comes_from_the_path_before_conda_forge(programs, tmp_path):
    programs("micromamba", 'mkdir -p "$4/bin" && touch "$4/bin/temporal"')
    assert await binary.temporal_binary() == tmp_path / "cache/conda/bin/temporal"
    programs("temporal", "")
    assert await binary.temporal_binary() == tmp_path / "temporal"


async def test_the_sdk_downloads_it_when_micromamba_cannot_and_otherwise_the_error_says_how(programs, tmp_path):
    programs("micromamba", "echo no such package >&2; exit 1")
    with pytest.raises(binary.EngineError, match=r"(?s)Put `temporal` on PATH.*no such package.*no network"):
        await binary.temporal_binary()
    (tmp_path / "online").touch()
    assert (await binary.temporal_binary()).name == "temporal-sdk-python-1"
