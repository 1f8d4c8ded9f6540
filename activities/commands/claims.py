"""Which home may start a mutating command. Its record can be read only there, so no other may start it again.

The claim is kept in the activity's heartbeat and not in the store, so that an undo needs no store.
"""

import asyncio
import socket
from uuid import uuid4

from temporalio import activity

from activities.commands.records import Record
from activities.interceptor import tell_next_attempt
from twiceshy_core.file_locks import lock
from twiceshy_core.store.claims import Claims
from twiceshy_core.workspace import Workspace


async def claim(record: Record, workspace: Workspace, *, from_0_3: bool) -> str | None:
    """Claim the command for this home, or name the one that an earlier attempt claimed it for."""
    info = activity.info()
    mine = _name(workspace)
    first: str | None = next(iter(info.heartbeat_details), None)
    if not first and from_0_3 and info.attempt > 1:
        command = f"{record.path.parent.name}/{record.path.stem}"
        first = await asyncio.to_thread(Claims(workspace.database).home_of, command)
    if first and first != mine:
        return first
    await tell_next_attempt(mine)
    return None


def _name(workspace: Workspace) -> str:
    """It is kept beside the home's records, so a home that has lost them gets another."""
    name = workspace.home / "commands" / "name"
    with lock(name.with_suffix(".lock")):
        if not (name.exists() and name.read_text()):
            name.write_text(f"{socket.gethostname()}:{name.parent} ({uuid4().hex[:8]})")
        return name.read_text()
