"""The processes that a command started: those in its session, and those with its mark in their environment."""

import asyncio
import math
import os
import signal
import time
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from uuid import uuid4

MARK = "TWICESHY_COMMAND"
_TO_CANCEL = 2  # seconds between SIGINT and SIGTERM
_TO_DIE = 2  # seconds after SIGKILL


@dataclass(frozen=True)
class Process:
    pid: int
    parent: int
    session: int
    ticks: int
    """When it started, in clock ticks since boot. This tells it from a later process with the same id."""
    caught: int

    @classmethod
    def of(cls, pid: int) -> "Process | None":
        """None if it has ended."""
        try:
            fields = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()
        except OSError:
            return None
        if not fields or (fields[0] in b"ZX" and fields[17] == b"1"):  # a zombie with other threads still works
            return None
        return cls(pid, parent=int(fields[1]), session=int(fields[3]), ticks=int(fields[19]), caught=int(fields[31]))

    @property
    def birth(self) -> str:
        return f"{Path('/proc/sys/kernel/random/boot_id').read_text().strip()} {self.ticks}"

    @property
    def mark(self) -> str | None:
        with suppress(OSError):
            for variable in Path(f"/proc/{self.pid}/environ").read_bytes().split(b"\0"):
                if variable.startswith(f"{MARK}=".encode()):
                    return variable.partition(b"=")[2].decode(errors="replace")
        return None

    def catches(self, number: int) -> bool:
        return bool(self.caught >> (number - 1) & 1)

    def has_open(self, files: Collection[os.stat_result]) -> bool:
        for descriptor in _listed(f"/proc/{self.pid}/fd"):
            with suppress(OSError):
                if any(os.path.samestat(descriptor.stat(), file) for file in files):
                    return True
        return False

    def signal(self, number: int) -> None:
        with suppress(OSError):  # it has just gone, or is another user's
            os.kill(self.pid, number)


@dataclass
class Descendants:
    mark: str = field(default_factory=lambda: uuid4().hex)
    session: int | None = None

    def members(self, holding: Collection[os.stat_result] = ()) -> list[Process]:
        """All of them, or only those that hold one of these pipes."""
        everyone = (Process.of(int(entry.name)) for entry in _listed("/proc") if entry.name.isdigit())
        ours = (each for each in everyone if each and (each.session == self.session or each.mark == self.mark))
        return [each for each in ours if not holding or each.has_open(holding)]

    async def stop(self, grace: float, holding: Collection[os.stat_result] = (), *, interrupt: bool = True) -> None:
        """Each gets a signal and `grace` seconds, in which it can end its work on a server. The rest are killed.

        That signal is SIGTERM. But psql, mysql and Python's drivers cancel their statement only on SIGINT, and SIGTERM
        would leave it running. So a process that handles only SIGINT gets that first, unless it has children: a shell
        would go on to its next line.
        """
        deadline = time.monotonic() + grace
        members = sorted(self.members(holding), key=lambda each: each.ticks)  # a shell before what it waits for
        parents = {each.parent for each in members}
        clients = [each for each in members if interrupt and each.pid not in parents and _only_catches_sigint(each)]
        try:
            for each in members:
                each.signal(signal.SIGINT if each in clients else signal.SIGTERM)
            if clients:
                await self.wait(holding, time.monotonic() + _TO_CANCEL)
                for each in filter(_is_alive, clients):
                    each.signal(signal.SIGTERM)
            await self.wait(holding, deadline)
        finally:
            deadline = time.monotonic() + _TO_DIE
            while (left := self.members(holding)) and time.monotonic() < deadline:
                for each in left:
                    each.signal(signal.SIGKILL)
                await asyncio.sleep(0.02)

    async def wait(self, holding: Collection[os.stat_result] = (), deadline: float = math.inf) -> None:
        while self.members(holding) and time.monotonic() < deadline:
            await asyncio.sleep(0.05)


def _only_catches_sigint(process: Process) -> bool:
    return process.catches(signal.SIGINT) and not process.catches(signal.SIGTERM)


def _is_alive(process: Process) -> bool:
    now = Process.of(process.pid)
    return now is not None and now.ticks == process.ticks


def _listed(folder: str) -> Iterator[os.DirEntry[str]]:
    with suppress(OSError), os.scandir(folder) as entries:
        yield from entries
