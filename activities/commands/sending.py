"""Moves commands' output from the home to the store, where any machine can read it."""

import asyncio
import logging
from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from activities.commands import spool
from twiceshy_core.runs.output import Piece
from twiceshy_core.store.output import Outputs
from twiceshy_core.workspace import Workspace

_PAUSE = 0.15  # seconds
_BATCH = 200
_log = logging.getLogger("twiceshy")


async def keep_sending(workspace: Workspace) -> None:
    is_behind = False
    while True:
        try:
            if _unsent(workspace):
                await asyncio.to_thread(send, workspace)
            is_behind = False
        except Exception as error:
            if not is_behind:
                _log.warning("Commands' output waits in %s: %s", workspace.home, str(error).partition("\n")[0])
            is_behind = True
        await asyncio.sleep(0.5 if is_behind else _PAUSE)


def send(workspace: Workspace) -> None:
    """All that has been written so far, in order. Several callers may be at it at once."""
    if not (listed := _unsent(workspace)):
        return
    # A listing may skip a file that is made meanwhile and show a later one. A second has all up to the first's last.
    paths = [path for path in _unsent(workspace) if path <= listed[-1]]
    for start in range(0, len(paths), _BATCH):
        batch = paths[start : start + _BATCH]
        Outputs(workspace.database).add([piece for path in batch if (piece := _read(path))])
        for path in batch:
            path.unlink(missing_ok=True)


def _unsent(workspace: Workspace) -> list[Path]:
    return sorted(spool.folder_in(workspace.home).glob("*.json"))


def _read(path: Path) -> Piece | None:
    with suppress(FileNotFoundError, ValidationError):  # another worker has sent it, or a power cut emptied it
        return Piece.model_validate_json(path.read_bytes())
    return None
