"""Runs a mutating command at most once, in a process that outlives the worker.

The record is written before the command starts and again when it ends. A second supervisor for the same record
waits for the first one's lock, finds the record, and runs nothing. If that has no end, it takes the command over.
"""

import asyncio
import json
import os
import signal
import socket
import sys
import time
from pathlib import Path
from typing import Any

from activities.commands import orphans, process
from activities.commands.descendants import Descendants, Process
from activities.commands.records import Latest, Record
from activities.commands.spool import Spool, ending
from twiceshy_core.config.presets.calls import cut_short
from twiceshy_core.file_locks import lock
from twiceshy_core.runs import half_applied
from twiceshy_core.text.redaction import Redactor

_GRACE = 10  # seconds in which a command that is out of time can end its work on a server


def _fork_on_request(worker: socket.socket, redact: Redactor) -> None:
    """Until the worker goes. Each request is a socket, on which its supervisor takes jobs one at a time."""
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # so that ended supervisors leave no zombies
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # a worker in a shell's background ignores it, and commands would too
    redact("")  # compiles the patterns, once for all
    while requests := socket.recv_fds(worker, 1, 1)[1]:
        with socket.socket(fileno=requests[0]) as line:
            if os.fork() == 0:
                try:
                    worker.close()
                    os.setsid()
                    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                    for job in line.makefile("rb"):
                        _supervise(json.loads(job), redact)
                        line.sendall(b".")
                finally:
                    os._exit(0)


def _supervise(job: dict[str, Any], redact: Redactor) -> None:
    record = Record(Path(job["record"]))
    redact.secrets = job["secrets"]
    with lock(record.path.with_suffix(".lock")):
        if record.is_open:
            _take_over(record, job, redact)
        elif "argv" in job and not record.read() and (descendants := _begin(record, job)):
            _run(record, job, descendants, redact)
        for pipe in record.pipes:
            pipe.unlink(missing_ok=True)


def _take_over(record: Record, job: dict[str, Any], redact: Redactor) -> None:
    record.add(pid=os.getpid(), orphaned=True)
    about = record.read().get("spool")
    heading = about and f"{about['heading']}, whose supervisor died, so that some lines may be missing"
    spool = Spool(about and about | {"heading": heading}, redact)
    ended = asyncio.run(orphans.see_out(record, job.get("seconds"), _GRACE, spool.hear))
    spool.end(ending(None) if ended.code is None else "ended with an unknown code")
    record.add(ended_at=time.time(), code=None, output=redact(ended.output), stopped=ended.code is None)


def _begin(record: Record, job: dict[str, Any]) -> Descendants | None:
    """None if another command of the environment may be alive."""
    latest = Latest(Path(job["latest"]))
    with lock(latest.path.with_suffix(".lock")):
        if latest.open_record():
            return None
        descendants = Descendants()
        latest.point_to(record)
        given = {name: job[name] for name in ("argv", "seconds", "spool")}
        record.add(**given, pid=os.getpid(), started_at=time.time(), mark=descendants.mark)
        return descendants


def _run(record: Record, job: dict[str, Any], descendants: Descendants, redact: Redactor) -> None:
    def started(pid: int) -> None:
        leader = Process.of(pid)
        record.add(command_pid=pid, birth=leader and leader.birth)

    argv = job["argv"]
    folder = Path(job["folder"])
    is_own = not process.is_preset(argv)  # a preset asks the database itself
    listen_for = [*job["stop_on"], *(half_applied.PHRASES if is_own else ())]
    supervision = process.Supervision(descendants, record.pipes, started, _GRACE)
    spool = Spool(job["spool"], redact)
    running = process.run(argv, folder, job["environment"], job["seconds"], listen_for, supervision, spool.hear)
    ended = asyncio.run(running)
    spool.end(ending(ended.code))
    if ended.code is None:
        asyncio.run(descendants.wait())  # for any that could not be killed, such as another user's
    shown = f"{ended.output}\n{ended.interrupted}"
    sign = half_applied.sign(job["step"], argv, folder, shown) if is_own and ended.code != 0 else None
    sign = sign or cut_short(argv, ended.code, ended.output)
    record.add(ended_at=time.time(), code=ended.code, output=redact(ended.output), heard=ended.heard, sign=sign)


if __name__ == "__main__":
    _fork_on_request(socket.socket(fileno=int(sys.argv[1])), Redactor(json.load(sys.stdin)))
