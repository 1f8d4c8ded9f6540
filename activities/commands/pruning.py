"""Deletes old output from the store, and old records of commands from the home."""

import asyncio
import logging
import shutil
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from activities.commands.records import Record
from twiceshy_core.store.output import Outputs
from twiceshy_core.workspace import Workspace

_FIRST = 2  # seconds, so that a worker's start is left to its runs
_EVERY = 3600
_log = logging.getLogger("twiceshy")


async def keep_pruning(workspace: Workspace) -> None:
    await asyncio.sleep(_FIRST)
    while True:
        try:
            await asyncio.to_thread(prune, workspace, datetime.now(UTC))
        except Exception as error:
            _log.warning("Cannot prune old output: %s", str(error).partition("\n")[0])
        await asyncio.sleep(_EVERY)


def prune(workspace: Workspace, now: datetime) -> None:
    before = now - timedelta(days=workspace.config.keep_output_days)
    outputs = Outputs(workspace.database)
    outputs.prune(before)
    open_runs = outputs.open_runs()
    for folder in (workspace.home / "commands").glob("[0-9a-f]" * 16):
        with suppress(FileNotFoundError):  # another worker of this home is pruning too
            if _is_done_with(folder, before, open_runs):
                shutil.rmtree(folder)


def _is_done_with(folder: Path, before: datetime, open_runs: Mapping[str, datetime]) -> bool:
    """A folder holds one workflow's records, and its time is that of the last to be written."""
    written_at = datetime.fromtimestamp(folder.stat().st_mtime, UTC)
    if written_at >= before:
        return False
    records = [Record(path) for path in folder.glob("*.json")]
    try:
        if any(record.is_open for record in records):
            return False
        run_ids = {about["run_id"] for record in records if (about := record.read().get("spool"))}
    except ValueError:  # nobody knows what a damaged record's command is doing
        return False
    # The records of earlier releases name no run, so they may be those of any that was open by then.
    return run_ids.isdisjoint(open_runs) if run_ids else all(filed > written_at for filed in open_runs.values())
