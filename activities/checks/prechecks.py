"""Runs a precheck's command, and reads its verdicts."""

import asyncio
import shlex
import time
from collections.abc import Callable, Iterable

from pydantic import TypeAdapter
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
        found = await self._ask_preset(command) if command.is_preset else [await self._ask_own(command)]
        return Verdicts(each=redacted(found, self._workspace.redact))

    async def _ask_preset(self, command: PrecheckCommand) -> list[Verdict]:
        wait = command.wait.total_seconds()
        ended = await self._run(command.but(argv=(*command.argv, f"--wait={wait}")), wait + READ_SECONDS)
        if ended.code == 0:
            return TypeAdapter(list[Verdict]).validate_json(ended.stdout)
        why = (ended.output.splitlines() or ["it failed"])[-1] if ended.code else "time ran out"
        return [Verdict(name=name, result="unknown", cause=why) for name in command.names]

    async def _ask_own(self, command: PrecheckCommand) -> Verdict:
        """A team's check may be a guard, so only exit code 0 lets the trial go on."""
        [name] = command.names
        deadline = time.monotonic() + command.wait.total_seconds()
        while (ended := await self._run(command, READ_SECONDS)).code != 0 and time.monotonic() < deadline:
            await asyncio.sleep(_PAUSE)
        if ended.code == 0:
            return Verdict(name=name, result="passed")
        how = f"exited with code {ended.code}" if ended.code else f"did not finish within {READ_SECONDS}s"
        return Verdict(
            name=name,
            result="failed",
            cause=f"{name} {how}",
            output=ended.output,
            advice=f"Mend what it reports, until `{shlex.join(command.argv)}` exits 0.",
        )

    async def _run(self, command: PrecheckCommand, seconds: float) -> process.Exit:
        return await process.run(command.argv, self._workspace.folder, self._workspace.command_environment, seconds)


def redacted(verdicts: Iterable[Verdict], redact: Callable[[str], str]) -> tuple[Verdict, ...]:
    return tuple(
        each.but(cause=redact(each.cause)[:300], output=redact(each.output)[-_OUTPUT:], advice=redact(each.advice))
        for each in verdicts
    )
