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
from pathlib import Path

from twiceshy_core.workspace import Workspace

_MOST_IDLE = 4  # each holds about 5 MB


class Launcher:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._parent: subprocess.Popen[bytes] | None = None
        self._line: socket.socket | None = None
        self._idle: list[socket.socket] = []

    async def supervise(self, record: Path, job: Mapping[str, object]) -> None:
        """Return once the supervisor has finished or died. It does not end with the worker."""
        request = json.dumps({"record": str(record), **job}).encode() + b"\n"
        # An idle one may have been killed. Asking a second is safe, since the record lets only one run the command.
        if not (self._idle and await self._ask(self._idle.pop(), request)):
            await self._ask(self._fork(), request)

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()
        if self._line and self._parent:
            self._line.close()
            self._parent.wait()

    async def _ask(self, supervisor: socket.socket, request: bytes) -> bool:
        loop, answer = asyncio.get_running_loop(), b""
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
            self.close()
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
            with self._parent.stdin as pipe:  # not arguments, since the patterns spell out secrets
                pipe.write(json.dumps(self._workspace.redact.patterns).encode())
        return self._line
