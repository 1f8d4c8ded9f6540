"""Real components for the heavy tests. The scripts in `.ci/install` put them in place."""

import os
import random
import socket
from contextlib import suppress
from pathlib import Path

COMPONENTS = Path(os.environ.get("COMPONENTS") or Path.home() / ".cache/twiceshy-tests")
_PORTS = range(12_000, 20_000)  # below the embedded server's, and below those that the system hands out
_reserved = []


def free_port() -> int:
    """It stays free until the caller binds it: a UDP socket of that number keeps it from the other test processes."""
    while True:
        port = random.SystemRandom().choice(_PORTS)
        reservation = socket.socket(type=socket.SOCK_DGRAM)
        with suppress(OSError):
            reservation.bind(("127.0.0.1", port))
            socket.create_server(("127.0.0.1", port)).close()
            _reserved.append(reservation)
            return port
        reservation.close()
