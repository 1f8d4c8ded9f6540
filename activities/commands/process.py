"""Runs one command: no shell, no stdin, bounded time and bounded output."""

import asyncio
import re
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from activities.commands.descendants import MARK, Descendants
from activities.commands.stream import Stream, pipe
from twiceshy_core.config.presets import catalog
from twiceshy_core.config.presets.calls import PREFIX
from twiceshy_core.config.presets.copy_addresses import with_copies

_LAST_WORDS = 2  # seconds for a child to finish writing, or to redirect its output
# Python's answer to our own SIGINT says nothing about why the command was slow.
_INTERRUPTED = re.compile(r"^Traceback \(most recent call last\):\n(?:[ \t].*\n)+KeyboardInterrupt$", re.MULTILINE)


@dataclass(frozen=True)
class Exit:
    """The output has been cleaned of terminal controls, but not redacted."""

    code: int | None
    """None if the command ran out of time."""
    stdout: str = ""
    stderr: str = ""
    heard: str | None = None
    """A text that was listened for and occurred, even in the part that was not kept."""
    interrupted: str = ""
    """Where a Python program was when it was stopped. It is left out of `stderr`."""

    @property
    def output(self) -> str:
        return f"{self.stdout.rstrip()}\n{self.stderr}".strip()


@dataclass(frozen=True)
class Supervision:
    """What lets another process take the command over."""

    descendants: Descendants
    pipes: tuple[Path | None, Path | None] = (None, None)
    on_start: Callable[[int], None] = lambda pid: None
    grace: float = 5


async def run(
    argv: Sequence[str],
    folder: Path,
    environment: Mapping[str, str],
    seconds: float,
    listen_for: Sequence[str] = (),
    supervision: Supervision | None = None,
    hear: Callable[[int, bytes], None] = lambda stream, data: None,
) -> Exit:
    """A child that still holds the command's output ends with it. One that does not is a daemon, and is left.

    `hear` is given the output as it comes, with 0 for stdout and 1 for stderr.
    """
    supervision = supervision or Supervision(Descendants())
    descendants = supervision.descendants
    (out_end, stdout), (err_end, stderr) = map(pipe, supervision.pipes)
    code = None
    with (
        closing(Stream(out_end, listen_for, partial(hear, 0))) as out,
        closing(Stream(err_end, listen_for, partial(hear, 1))) as err,
    ):
        try:
            with stdout, stderr:
                process = await asyncio.create_subprocess_exec(
                    *_resolved(argv),
                    cwd=folder,
                    env=with_copies(argv, environment) | {MARK: descendants.mark},
                    stdin=asyncio.subprocess.DEVNULL,
                    stdout=stdout,
                    stderr=stderr,
                    start_new_session=True,
                )
        except OSError as error:
            why = f"cannot run {argv[0]}: {error.strerror}"
            hear(1, why.encode(errors="replace"))
            return Exit(127, stderr=why)  # the code that a shell gives
        descendants.session = process.pid
        try:
            supervision.on_start(process.pid)
            with suppress(TimeoutError):
                code = await asyncio.wait_for(process.wait(), seconds)
            if code is not None:
                await asyncio.wait([out.ended, err.ended], timeout=_LAST_WORDS)
        finally:
            if code is None:
                await descendants.stop(supervision.grace, interrupt=not is_preset(argv))
                with suppress(OSError):
                    process.kill()  # in case /proc does not show it
                await process.wait()
            elif held := [stream.file for stream in (out, err) if not stream.ended.done()]:
                await descendants.stop(_LAST_WORDS, holding=held)
        complaints = err.text()
        interrupted = found[0] if code is None and (found := _INTERRUPTED.search(complaints)) else ""
        return Exit(code, out.text(), complaints.replace(interrupted, ""), out.heard or err.heard, interrupted)


def is_preset(argv: Sequence[str]) -> bool:
    return argv[0].startswith(PREFIX)


def _resolved(argv: Sequence[str]) -> Sequence[str]:
    """A preset goes by name, since each worker has its Python in a place of its own."""
    if is_preset(argv):
        return (sys.executable, "-P", "-m", catalog.module(argv[0].removeprefix(PREFIX)), *argv[1:])
    return argv
