"""Runs a precheck's command, and reads its verdicts."""

import asyncio
import shlex
import time

from temporalio import activity

from activities.commands import process
from activities.commands.context import READ_SECONDS
from twiceshy_core.model import Model
from twiceshy_core.runs.prechecks import PrecheckCommand
from twiceshy_core.runs.verdicts import Verdict
from twiceshy_core.workspace import Workspace

_PAUSE = 1  # seconds between tries
_OUTPUT = 4000


class Verdicts(Model):
    each: tuple[Verdict, ...]


class Prechecks:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    @activity.defn
    async def precheck(self, command: PrecheckCommand) -> Verdicts:
        return Verdicts(each=(await self._ask_own(command),))

    async def _ask_own(self, command: PrecheckCommand) -> Verdict:
        """A team's check may be a guard, so only exit code 0 lets the trial go on."""
        [name] = command.names
        deadline = time.monotonic() + command.wait.total_seconds()
        while (ended := await self._run(command, READ_SECONDS)).code != 0 and time.monotonic() < deadline:
            await asyncio.sleep(_PAUSE)
        if ended.code == 0:
            return Verdict(name=name, result="passed")
        how = f"exited with code {ended.code}" if ended.code else f"did not finish within {READ_SECONDS}s"
        redact = self._workspace.redact
        return Verdict(
            name=name,
            result="failed",
            cause=f"{name} ({command.about}) {how}" if command.about else f"{name} {how}",
            output=redact(ended.output)[-_OUTPUT:],
            advice=redact(f"Mend what it reports, until `{shlex.join(command.argv)}` exits 0."),
        )

    async def _run(self, command: PrecheckCommand, seconds: float) -> process.Exit:
        return await process.run(command.argv, self._workspace.folder, self._workspace.command_environment, seconds)
