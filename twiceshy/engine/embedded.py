"""A Temporal server for one home: file-backed, on loopback, shared by every process that uses that home."""

import asyncio
import random
import socket
import subprocess
import sys
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from temporalio.api.workflowservice.v1 import DescribeNamespaceRequest
from temporalio.client import Client
from temporalio.service import RPCError

from twiceshy.engine.binary import EngineError, temporal_binary
from twiceshy_core.file_locks import is_held, lock
from twiceshy_core.model import Model

HOST = "127.0.0.1"
_OPTIONS = (
    *("--ip", HOST, "--log-level", "error", "--sqlite-pragma", "journal_mode=WAL"),
    *("--dynamic-config-value", "frontend.enableServerVersionCheck=false"),
    *("--dynamic-config-value", "history.transferProcessorMaxPollRPS=1000"),  # or each activity costs 100 ms
)
_ATTEMPTS = 3
_START_SECONDS = 60


class Ports(Model):
    server: int
    ui: int


@asynccontextmanager
async def shared_server(home: Path) -> AsyncIterator[Ports]:
    folder = home / "engine"
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    with await asyncio.to_thread(lock, folder / "clients.lock", shared=True):
        with await asyncio.to_thread(lock, folder / "start.lock"):
            ports = await _started(folder)
        yield ports


async def _started(folder: Path) -> Ports:
    saved = folder / "ports.json"
    log = folder / "server.log"
    for _ in range(_ATTEMPTS):
        if not is_held(folder / "alive.lock"):
            ports = _choose_ports(saved)
            saved.write_text(ports.model_dump_json())
            _spawn(await temporal_binary(), folder, ports, log)
        ports = Ports.model_validate_json(saved.read_text())
        deadline = time.monotonic() + _START_SECONDS
        while is_held(folder / "alive.lock") and time.monotonic() < deadline:
            if await _answers(ports):
                return ports
            await asyncio.sleep(0.05)
    raise EngineError(f"The embedded Temporal server did not start. The end of {log}:\n{log.read_text()[-600:]}")


def _spawn(binary: Path, folder: Path, ports: Ports, log: Path) -> None:
    server = [str(binary), "server", "start-dev", "--db-filename", str(folder / "temporal.db"), *_OPTIONS]
    server += ["--port", str(ports.server), "--ui-port", str(ports.ui)]
    with lock(folder / "alive.lock") as alive, log.open("wb") as output:
        keeper = [
            sys.executable,
            "-P",
            "-m",
            "twiceshy.engine.keeper",
            str(folder / "clients.lock"),
            str(alive.fileno()),
        ]
        subprocess.Popen(
            [*keeper, *server],
            cwd="/",
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            pass_fds=[alive.fileno()],
            start_new_session=True,
        )


def _choose_ports(saved: Path) -> Ports:
    """The same as last time where possible, so that old links to the UI still work."""
    with suppress(OSError, ValueError):
        if _are_free(ports := Ports.model_validate_json(saved.read_text())):
            return ports
    while True:
        port = random.randrange(20_000, 32_000)  # below the range that the system hands out
        if _are_free(ports := Ports(server=port, ui=port + 1)):
            return ports


def _are_free(ports: Ports) -> bool:
    try:
        with socket.create_server((HOST, ports.server)), socket.create_server((HOST, ports.ui)):
            return True
    except OSError:
        return False


async def _answers(ports: Ports) -> bool:
    try:
        socket.create_connection((HOST, ports.server)).close()  # the SDK would wait and log a warning
        client = await Client.connect(f"{HOST}:{ports.server}")
        await client.workflow_service.describe_namespace(DescribeNamespaceRequest(namespace="default"))
    except (OSError, RuntimeError, RPCError):
        return False
    return True
