"""One of a command's two outputs. Its start and end are kept, in memory only."""

import asyncio
import fcntl
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from twiceshy_core.text.output import clean

_KEPT = 48_000  # bytes from each end: more than survives redaction's cap
_OVERLAP = 8000  # bytes that are heard again with the next chunk: room for a text with a colour on each letter
_UNREAD = 256 << 10  # bytes that a command can print while nobody reads, before it has to wait


def pipe(path: Path | None) -> tuple[int, BinaryIO]:
    """The ends for reading and for the command. One with a path can be read by a later supervisor."""
    if path:
        with suppress(OSError):  # some mounted folders cannot hold a named pipe
            os.mkfifo(path, 0o600)
            read_end = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
            with suppress(OSError):
                fcntl.fcntl(read_end, fcntl.F_SETPIPE_SZ, _UNREAD)
            # Whoever inherits this end is a reader too, so none gets SIGPIPE when the supervisor dies.
            return read_end, os.fdopen(os.open(path, os.O_RDWR), "wb")
    read_end, write_end = os.pipe()
    return read_end, os.fdopen(write_end, "wb")


class Stream:
    def __init__(
        self, read_end: int, listen_for: Sequence[str] = (), hear: Callable[[bytes], None] = lambda data: None
    ) -> None:
        self._hear = hear
        self._read_end = read_end
        self._listen_for = listen_for
        self._kept = bytearray()
        self._cut = False
        self._loop = asyncio.get_running_loop()
        self.file = os.fstat(read_end)
        self.heard: str | None = None
        self.ended: asyncio.Future[None] = self._loop.create_future()
        os.set_blocking(read_end, False)
        self._loop.add_reader(read_end, self._read)
        self._read()  # a named pipe whose writers had all gone before it was opened never becomes readable

    def text(self) -> str:
        self._read()
        parts = [self._kept]
        if self._cut:  # drop the words at the cut: half a secret would not be recognised
            parts = [*self._kept[:_KEPT].rsplit(None, 1)[:1], *self._kept[_KEPT:].split(None, 1)[-1:]]
        return clean(b"\n".join(parts).decode(errors="replace"))

    def close(self) -> None:
        self._loop.remove_reader(self._read_end)
        os.close(self._read_end)

    def _read(self) -> None:
        with suppress(BlockingIOError):
            if chunk := os.read(self._read_end, 1 << 20):
                self._keep(chunk)
            elif not self.ended.done():
                self._loop.remove_reader(self._read_end)
                self.ended.set_result(None)

    def _keep(self, chunk: bytes) -> None:
        self._hear(chunk)
        self._kept += chunk
        if self._listen_for and not self.heard:
            recent = self._kept[-len(chunk) - _OVERLAP :].decode(errors="replace")
            recent = clean(recent.replace("\r", "\n")).casefold()  # a line that was wiped afterwards counts too
            self.heard = next((text for text in self._listen_for if text.casefold() in recent), None)
        if len(self._kept) > 2 * _KEPT:
            del self._kept[_KEPT:-_KEPT]
            self._cut = True
