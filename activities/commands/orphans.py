"""Takes over a command whose supervisor died: reads its output, waits for it, and stops it at its timeout."""

import asyncio
import math
import os
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing
from functools import partial
from typing import Any

from activities.commands.descendants import Descendants, Process
from activities.commands.process import Exit, is_preset
from activities.commands.records import Record
from activities.commands.stream import Stream

_SLACK = 60  # seconds by which a start may lag its record, on a busy machine


async def see_out(
    record: Record, seconds: float | None, grace: float, hear: Callable[[int, bytes], None] = lambda stream, data: None
) -> Exit:
    """Only a parent learns a process's exit code, so `code` says no more than whether it ended in time."""
    found = record.read()
    deadline = found["started_at"] + (found.get("seconds") or seconds or math.inf)
    leader = _leader(found)
    descendants = Descendants(session=leader.pid if leader else None)
    descendants.mark = found.get("mark") or (leader and leader.mark) or descendants.mark
    with ExitStack() as stack:
        ends = [os.open(path, os.O_RDONLY | os.O_NONBLOCK) for path in record.pipes if path.exists()]
        streams = [
            stack.enter_context(closing(Stream(end, hear=_past_first_line(partial(hear, index)))))
            for index, end in enumerate(ends)
        ]

        def is_alive() -> bool:
            if not all(stream.ended.done() for stream in streams):
                return True  # the command, or a child that may be doing its work
            return bool(_leader(found) if "command_pid" in found else descendants.members())

        while (is_late := is_alive()) and time.time() < deadline:
            await asyncio.sleep(0.1)
        if is_late:
            is_over = "command_pid" in found and not _leader(found)  # then its daemons are left
            holding = [stream.file for stream in streams] if is_over else []
            await descendants.stop(grace, holding, interrupt=not is_preset(found["argv"]))
            await descendants.wait(holding)
        # The first line may be the second half of a secret, which would not be recognised.
        output = "\n".join(stream.text().partition("\n")[2] for stream in streams)
        return Exit(None if is_late else 0, output)


def _past_first_line(hear: Callable[[bytes], None]) -> Callable[[bytes], None]:
    is_past = False

    def hear_the_rest(data: bytes) -> None:
        nonlocal is_past
        hear(data if is_past else data.partition(b"\n")[2])
        is_past = is_past or b"\n" in data

    return hear_the_rest


def _leader(found: Mapping[str, Any]) -> Process | None:
    """The command's first process, and never a later one that was given its id."""
    if not (process := Process.of(found["command_pid"]) if "command_pid" in found else None):
        return None
    if "birth" in found:
        return process if process.birth == found["birth"] else None
    # 0.3.0 recorded only the time of day.
    age = time.clock_gettime(time.CLOCK_BOOTTIME) - process.ticks / os.sysconf("SC_CLK_TCK")
    lag = time.time() - age - found["started_at"]
    return process if process.session == process.pid and process.mark and -2 < lag < _SLACK else None
