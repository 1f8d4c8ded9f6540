"""The processes that a command started. A mark in their environment finds them wherever they have moved."""

import os
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

MARK = "TWICESHY_COMMAND"


class Family:
    def __init__(self) -> None:
        self.mark = {MARK: uuid4().hex}

    def signal(self, number: int, holding: Collection[str] = ()) -> None:
        """Signal each of them, or only those that hold one of these pipes."""
        for process in self._members():
            with suppress(OSError):  # it has just gone
                if not holding or not set(holding).isdisjoint(_files(process)):
                    os.kill(int(process.name), number)

    def _members(self) -> Iterator[Path]:
        mark = f"{MARK}={self.mark[MARK]}".encode()
        for process in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                if mark in (process / "environ").read_bytes():
                    yield process


def _files(process: Path) -> Iterator[str]:
    for descriptor in (process / "fd").iterdir():
        with suppress(OSError):
            yield str(descriptor.readlink())
