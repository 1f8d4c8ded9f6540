"""Runs one command: no shell, no stdin, bounded time and bounded output."""

import asyncio
import os
import signal
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

from activities.commands.family import Family
from twiceshy_core.presets.calls import PREFIX

_KEPT = 48_000  # bytes from each end of a stream: more than survives redaction's cap
_GRACE = 5  # seconds between SIGTERM and SIGKILL
_LAST_WORDS = 2  # seconds for a child to finish writing, or to redirect its output


@dataclass(frozen=True)
class Exit:
    """Nothing here has been redacted."""

    code: int | None
    """None if the command ran out of time."""
    stdout: str = ""
    stderr: str = ""
    heard: str | None = None
    """A text that was listened for and occurred, even in the part that was not kept."""

    @property
    def output(self) -> str:
        return f"{self.stdout.rstrip()}\n{self.stderr}".strip()


async def run(
    argv: Sequence[str],
    folder: Path,
    environment: Mapping[str, str],
    seconds: float,
    listen_for: Sequence[str] = (),
    on_start: Callable[[int], None] = lambda pid: None,
) -> Exit:
    """A child that still holds the command's output ends with it. One that does not is a daemon, and is left."""
    if argv[0].startswith(PREFIX):  # by name, since each worker has its Python in a place of its own
        argv = (sys.executable, "-P", "-m", f"activities.presets.{argv[0].removeprefix(PREFIX)}", *argv[1:])
    family, code = Family(), None
    with closing(_Stream(listen_for)) as out, closing(_Stream(listen_for)) as err:
        try:
            with out.write_end, err.write_end:
                process = await asyncio.create_subprocess_exec(
                    *argv,
                    cwd=folder,
                    env={**environment, **family.mark},
                    stdin=asyncio.subprocess.DEVNULL,
                    stdout=out.write_end,
                    stderr=err.write_end,
                    start_new_session=True,
                )
        except OSError as error:
            return Exit(127, stderr=f"cannot run {argv[0]}: {error.strerror}")  # the code that a shell gives
        try:
            on_start(process.pid)
            with suppress(TimeoutError):
                code = await asyncio.wait_for(process.wait(), seconds)
            if code is not None:
                await asyncio.wait([out.ended, err.ended], timeout=_LAST_WORDS)
        finally:
            if code is None:
                await _stop(process, family)
            elif held := [stream.name for stream in (out, err) if not stream.ended.done()]:
                family.signal(signal.SIGKILL, holding=held)
        return Exit(code, out.text(), err.text(), out.heard or err.heard)


async def _stop(process: asyncio.subprocess.Process, family: Family) -> None:
    with suppress(ProcessLookupError, TimeoutError):
        os.killpg(process.pid, signal.SIGTERM)
        await asyncio.wait_for(process.wait(), _GRACE)
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    family.signal(signal.SIGKILL)
    await process.wait()


class _Stream:
    """A pipe whose start and end are kept."""

    def __init__(self, listen_for: Sequence[str]) -> None:
        self._read_end, write_end = os.pipe()
        self.write_end, self.name = os.fdopen(write_end, "wb"), f"pipe:[{os.fstat(write_end).st_ino}]"
        self._kept, self._cut, self._loop = bytearray(), False, asyncio.get_running_loop()
        self._listen_for = listen_for
        self.heard: str | None = None
        self.ended: asyncio.Future[None] = self._loop.create_future()
        os.set_blocking(self._read_end, False)
        self._loop.add_reader(self._read_end, self._read)

    def text(self) -> str:
        self._read()
        parts = [self._kept]
        if self._cut:  # drop the words at the cut: half a secret would not be recognised
            parts = [*self._kept[:_KEPT].rsplit(None, 1)[:1], *self._kept[_KEPT:].split(None, 1)[-1:]]
        return b"\n".join(parts).decode(errors="replace")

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
        self._kept += chunk
        if self._listen_for and not self.heard:
            recent = self._kept[-len(chunk) - 1000 :].decode(errors="replace").casefold()
            self.heard = next((text for text in self._listen_for if text.casefold() in recent), None)
        if len(self._kept) > 2 * _KEPT:
            del self._kept[_KEPT:-_KEPT]
            self._cut = True
