"""Gives each mutating command a supervisor of its own.

Starting Python costs more than many commands do, so supervisors are forked from one process, and used again.
"""

import asyncio
import json
import socket
import subprocess
import sys
from collections.abc import Mapping
from contextlib import ExitStack, suppress

from activities.commands.records import Latest, Record
from twiceshy_core.workspace import Workspace

_MOST_IDLE = 4  # each holds about 5 MB
_MOST_DEATHS = 10


class Launcher:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._parent: subprocess.Popen[bytes] | None = None
        self._line: socket.socket | None = None
        self._idle: list[socket.socket] = []
        self._watches: dict[Record, asyncio.Task[None]] = {}

    async def supervise(self, record: Record, job: Mapping[str, object]) -> None:
        """Return once the command has ended, or was not started. With no job, only wait for it.

        The watch outlasts a cancelled activity, so a terminated run's command still gets a new supervisor.
        """
        await asyncio.shield(self._watch(record, job))

    def watch_open_commands(self) -> None:
        """Those that an earlier worker left. Their runs may be gone, and their supervisors too."""
        for latest in Latest.all(self._workspace.home / "commands"):
            if record := latest.open_record():
                self._watch(record, {})

    def close(self) -> None:
        for watch in self._watches.values():
            watch.cancel()
        self._hang_up()

    def _watch(self, record: Record, job: Mapping[str, object]) -> asyncio.Task[None]:
        if record not in self._watches:
            self._watches[record] = asyncio.create_task(self._keep_supervised(record, job))
        return self._watches[record]

    async def _keep_supervised(self, record: Record, job: Mapping[str, object]) -> None:
        """Asking another supervisor is safe, since the record lets only one run the command."""
        secrets = self._workspace.redact.secrets  # an edit of the config may have added some
        request = json.dumps({"record": str(record.path), "secrets": secrets, **job}).encode() + b"\n"
        try:
            if self._idle and await self._ask(self._idle.pop(), request):
                return
            for deaths in range(_MOST_DEATHS):
                if await self._ask(self._fork(), request):
                    return
                await asyncio.sleep(deaths / 10)
            raise RuntimeError(f"Each supervisor of {record.path} died. Check that its disk has room.")
        finally:
            del self._watches[record]

    def _hang_up(self) -> None:
        while self._idle:
            self._idle.pop().close()
        if self._line and self._parent:
            self._line.close()
            self._parent.wait()

    async def _ask(self, supervisor: socket.socket, request: bytes) -> bool:
        loop = asyncio.get_running_loop()
        answer = b""
        with ExitStack() as dismissal, suppress(ConnectionError):
            dismissal.enter_context(supervisor)
            await loop.sock_sendall(supervisor, request)
            if (answer := await loop.sock_recv(supervisor, 1)) and len(self._idle) < _MOST_IDLE:
                self._idle.append(supervisor)
                dismissal.pop_all()
        return bool(answer)

    def _fork(self) -> socket.socket:
        ours, theirs = socket.socketpair()
        with theirs:
            socket.send_fds(self._line_to_parent(), [b"."], [theirs.fileno()])
        ours.setblocking(False)
        return ours

    def _line_to_parent(self) -> socket.socket:
        if not (self._line and self._parent and self._parent.poll() is None):
            self._hang_up()
            self._line, theirs = socket.socketpair()
            with theirs:
                self._parent = subprocess.Popen(
                    [sys.executable, "-P", "-m", "activities.commands.supervisor", str(theirs.fileno())],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    pass_fds=[theirs.fileno()],
                    env=self._workspace.command_environment,
                    start_new_session=True,
                )
            assert self._parent.stdin
            with self._parent.stdin as pipe:
                pipe.write(json.dumps(self._workspace.redact.patterns).encode())
        return self._line
