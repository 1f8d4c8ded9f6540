"""File locks. The system drops one when its process dies, so a lock also says who is alive."""

import fcntl
from pathlib import Path
from typing import BinaryIO


def lock(path: Path, *, shared: bool = False) -> BinaryIO:
    """Wait for the lock. Closing the file releases it."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    file = path.open("ab")
    fcntl.flock(file, fcntl.LOCK_SH if shared else fcntl.LOCK_EX)
    return file


def try_lock(file: BinaryIO) -> bool:
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def is_held(path: Path) -> bool:
    with path.open("ab") as file:
        return not try_lock(file)
