"""Runs a mutating command at most once, in a process that outlives the worker.

The record is written before the command starts and again when it ends. A second supervisor for the same record
waits for the first one's lock, finds the record, and runs nothing. A record with no end is an unknown outcome.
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

from activities.commands import process
from twiceshy_core.locks import lock
from twiceshy_core.redaction import Redactor


def _fork_on_request(worker: socket.socket, redact: Redactor) -> None:
    """Until the worker goes. Each request is a socket, on which its supervisor takes jobs one at a time."""
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # so that ended supervisors leave no zombies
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
    record = Path(job["record"])
    with lock(record.with_suffix(".lock")):
        if record.exists():
            return
        start = {"argv": job["argv"], "pid": os.getpid(), "started_at": time.time()}
        _write(record, start)

        def started(pid: int) -> None:
            _write(record, start | {"command_pid": pid})

        asked = (job["argv"], Path(job["folder"]), job["environment"], job["seconds"], job["stop_on"])
        ended = asyncio.run(process.run(*asked, on_start=started))
        output = redact(ended.output)
        _write(record, start | {"ended_at": time.time(), "code": ended.code, "output": output, "heard": ended.heard})


def _write(record: Path, content: dict[str, Any]) -> None:
    draft = record.with_suffix(".draft")
    with draft.open("w") as file:
        json.dump(content, file, indent=1)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(record)
    folder = os.open(record.parent, os.O_RDONLY)
    os.fsync(folder)  # or a power cut could lose the record of a command that has started
    os.close(folder)


if __name__ == "__main__":
    _fork_on_request(socket.socket(fileno=int(sys.argv[1])), Redactor(tuple(json.load(sys.stdin))))
