"""The processes that the chaos run starts, and so may kill."""

import asyncio
import subprocess
import sys
from contextlib import asynccontextmanager, suppress

from temporalio.api.workflowservice.v1 import DescribeNamespaceRequest
from temporalio.client import Client
from temporalio.service import RPCError

from tests.support.team import eventually
from twiceshy.engine.binary import temporal_binary


class Daemon:
    """Started again whenever it ends, as systemd would."""

    def __init__(self, argv, log):
        self._argv = argv
        self._log = log
        self._start()

    def _start(self):
        with self._log.open("ab") as log:
            self._offset = log.tell()
            self._process = subprocess.Popen(
                self._argv, cwd=self._log.parent, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )

    def kill(self):
        self._process.kill()
        self._process.wait()

    def restart_if_ended(self):
        if self._process.poll() is not None:
            self._start()

    def has_said(self, text):
        with self._log.open("rb") as log:
            log.seek(self._offset)
            return self._process.poll() is None and text.encode() in log.read()


@asynccontextmanager
async def _kept_up(argv, log):
    async def keep():
        while True:
            await asyncio.sleep(0.1)
            daemon.restart_if_ended()

    daemon = Daemon(argv, log)
    keeping = asyncio.create_task(keep())
    try:
        yield daemon
    finally:
        keeping.cancel()
        daemon.kill()


@asynccontextmanager
async def temporal(folder, port):
    argv = [await temporal_binary(), "server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", str(port)]
    argv += ["--db-filename", "temporal.db", "--sqlite-pragma", "journal_mode=WAL", "--log-level", "error"]
    for value in ("frontend.enableServerVersionCheck=false", "history.transferProcessorMaxPollRPS=1000"):
        argv += ["--dynamic-config-value", value]
    async with _kept_up(argv, folder / "temporal.log") as server:
        async with asyncio.timeout(120):
            while not await _answers(port):
                await asyncio.sleep(0.2)
        yield server


async def _answers(port):
    with suppress(OSError, RuntimeError, RPCError):
        (await asyncio.open_connection("127.0.0.1", port))[1].close()  # the SDK would log a warning
        client = await Client.connect(f"127.0.0.1:{port}")
        return await client.workflow_service.describe_namespace(DescribeNamespaceRequest(namespace="default"))


def worker(folder):
    return _kept_up([sys.executable, "-m", "twiceshy", "worker"], folder / "worker.log")


async def ready(worker):
    await eventually(lambda: worker.has_said("The worker is ready"), 180)
