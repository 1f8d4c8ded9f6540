"""Sets the demo's billing service up in a scratch folder, with revision 1.0 live."""

import shlex
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from twiceshy_core.workspace import Workspace

_SOURCE = Path(__file__).with_name("billing")


@contextmanager
def billing(brain: str) -> Iterator[Workspace]:
    """The service stops when its folder is removed."""
    with TemporaryDirectory(prefix="twiceshy-demo-", ignore_cleanup_errors=True) as name, ExitStack() as sockets:
        folder = Path(name)
        config = (_SOURCE / "twiceshy.yaml").read_text().replace("BRAIN", brain)
        for place in ("real", "copy"):
            # Bound but not listening, it keeps the port from others while the service restarts.
            held = sockets.enter_context(socket.socket())
            held.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            held.bind(("127.0.0.1", 0))
            port = str(held.getsockname()[1])
            (folder / f"{place}.port").write_text(port)
            config = config.replace(f"{place.upper()}_PORT", port)
        (folder / "twiceshy.yaml").write_text(config)
        ops = shlex.join([sys.executable, "-IS", str(_SOURCE / "ops.py")])
        (folder / "ops").write_text(f'#!/bin/sh\ncd "$(dirname "$0")" && exec {ops} "$@"\n')
        (folder / "ops").chmod(0o755)
        for words in (["create"], ["deploy", "1.0"]):
            subprocess.run([folder / "ops", "real", *words], check=True)
        yield Workspace(folder / "twiceshy.yaml", folder / ".twiceshy")
