"""Starts supervisors by forking them from one idle process, because starting Python costs more than many commands."""

import asyncio
import json
import socket
import subprocess
import sys
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path

from twiceshy_core.workspace import Workspace


class Launcher:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._parent: subprocess.Popen[bytes] | None = None
        self._line: socket.socket | None = None

    async def supervise(self, record: Path, job: Mapping[str, object]) -> None:
        """Return once the supervisor has ended. It does not end with the worker."""
        ours, theirs = socket.socketpair()
        reader, writer = await asyncio.open_connection(sock=ours)
        with closing(writer):
            with theirs:
                socket.send_fds(self._line_to_parent(), [b"."], [theirs.fileno()])
            writer.write(json.dumps({"record": str(record), **job}).encode())
            writer.write_eof()
            await reader.read()

    def close(self) -> None:
        if self._line and self._parent:
            self._line.close()
            self._parent.wait()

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
