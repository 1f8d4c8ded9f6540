"""The detached process that runs the embedded server for as long as anyone holds the clients' lock."""

import fcntl
import os
import signal
import subprocess
import sys
import time
from pathlib import Path
from typing import BinaryIO

from twiceshy_core.file_locks import try_lock

_LINGER = 8  # seconds without a client, so that commands in a row share one server
_STARTED = 5  # a server that dies sooner never started, and restarting it would not help


def _keep(clients: BinaryIO, alive: int, command: list[str]) -> None:
    # The server holds the `alive` lock too, so that nobody starts a second one on its database if this process dies.
    server = subprocess.Popen(command, pass_fds=[alive])
    started = time.monotonic()
    wanted = started
    try:
        while True:
            time.sleep(0.25)
            if not try_lock(clients):
                wanted = time.monotonic()
            elif time.monotonic() - wanted > _LINGER:
                return  # with the lock, so that a new client waits until the server has gone
            else:
                fcntl.flock(clients, fcntl.LOCK_UN)
            if server.poll() is not None:
                if time.monotonic() - started < _STARTED:
                    return
                server = subprocess.Popen(command, pass_fds=[alive])
                started = time.monotonic()
    finally:
        server.terminate()
        try:
            server.wait(10)
        except subprocess.TimeoutExpired:
            server.kill()
            server.wait()
        os.close(alive)


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    with Path(sys.argv[1]).open("ab") as clients_lock:
        _keep(clients_lock, int(sys.argv[2]), sys.argv[3:])
