"""Runs one command: no shell, no stdin, bounded time and bounded output."""

import asyncio
import os
import signal
import sys
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

PRESET = "twiceshy:"
_KEPT = 48_000  # bytes from each end of a stream: more than survives redaction's cap
_GRACE = 5  # seconds between SIGTERM and SIGKILL


@dataclass(frozen=True)
class Exit:
    """Nothing here has been redacted."""

    code: int | None
    """None if the command ran out of time."""
    stdout: str = ""
    stderr: str = ""

    @property
    def output(self) -> str:
        return f"{self.stdout.rstrip()}\n{self.stderr}".strip()


async def run(argv: Sequence[str], folder: Path, environment: Mapping[str, str], seconds: float) -> Exit:
    if argv[0].startswith(PRESET):  # by name, since each worker has its Python in a place of its own
        argv = (sys.executable, "-P", "-m", f"activities.presets.{argv[0].removeprefix(PRESET)}", *argv[1:])
    with closing(_Stream()) as out, closing(_Stream()) as err:
        try:
            process = await asyncio.create_subprocess_exec(
                *argv,
                cwd=folder,
                env=environment,
                stdin=asyncio.subprocess.DEVNULL,
                stdout=out.write_end,
                stderr=err.write_end,
                start_new_session=True,
            )
        except OSError as error:
            return Exit(127, stderr=f"cannot run {argv[0]}: {error.strerror}")  # the code that a shell gives
        code = None
        try:
            with suppress(TimeoutError):
                code = await asyncio.wait_for(process.wait(), seconds)
        finally:
            if code is None:
                await _stop(process)
        return Exit(code, out.text(), err.text())


async def _stop(process: asyncio.subprocess.Process) -> None:
    with suppress(ProcessLookupError, TimeoutError):
        os.killpg(process.pid, signal.SIGTERM)
        await asyncio.wait_for(process.wait(), _GRACE)
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    await process.wait()


class _Stream:
    """A pipe whose start and end are kept. It never waits for EOF, which a daemonised child would hold back."""

    def __init__(self) -> None:
        self._read_end, self.write_end = os.pipe()
        self._kept, self._cut = bytearray(), False
        os.set_blocking(self._read_end, False)
        asyncio.get_running_loop().add_reader(self._read_end, self._read)

    def text(self) -> str:
        self._read()
        parts = [self._kept]
        if self._cut:  # drop the words at the cut: half a secret would not be recognised
            parts = [*self._kept[:_KEPT].rsplit(None, 1)[:1], *self._kept[_KEPT:].split(None, 1)[-1:]]
        return b"\n".join(parts).decode(errors="replace")

    def close(self) -> None:
        asyncio.get_running_loop().remove_reader(self._read_end)
        os.close(self._read_end)
        os.close(self.write_end)

    def _read(self) -> None:
        with suppress(BlockingIOError):
            self._kept += os.read(self._read_end, 1 << 20)
        if len(self._kept) > 2 * _KEPT:
            del self._kept[_KEPT:-_KEPT]
            self._cut = True
