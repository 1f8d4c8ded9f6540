"""Real components for the heavy tests. The scripts in `.ci/install` put them in place."""

import os
import socket
from pathlib import Path

COMPONENTS = Path(os.environ.get("COMPONENTS") or Path.home() / ".cache/twiceshy-tests")


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return int(server.getsockname()[1])
