"""A playbook's steps: commands that change things, and commands that are polled."""

import asyncio
import json
import socket
import time
from datetime import timedelta
from hashlib import sha256
from pathlib import Path
from uuid import uuid4

from temporalio import activity

from activities.commands import process
from activities.commands.launcher import Launcher
from activities.lookout import Glance, Lookout, Sighted
from activities.sandbox import bubblewrap
from twiceshy_core.failures import Failure, Outcome
from twiceshy_core.fields import Command, spoken
from twiceshy_core.locks import lock
from twiceshy_core.model import Model
from twiceshy_core.playbook import Scripts
from twiceshy_core.store.claims import Claims
from twiceshy_core.workspace import Workspace


class Mutation(Model):
    step: str
    argv: Command
    timeout: timedelta
    sandbox: Scripts | None = None
    """Set for a drafted script, which never runs outside one."""
    stop_on: tuple[str, ...] = ()
    then: Glance | None = None
    lock: str = ""
    """The lease under which it runs."""


class Poll(Model):
    step: str
    argv: Command
    every: timedelta
    timeout: timedelta


class Steps:
    """`migrate`, `deploy`, `run_step` and `undo` differ only in the name that the Temporal UI shows."""

    def __init__(self, workspace: Workspace, launcher: Launcher, lookout: Lookout) -> None:
        self._workspace, self._launcher, self._lookout = workspace, launcher, lookout

    @activity.defn
    async def migrate(self, mutation: Mutation) -> Sighted:
        return await self._change(mutation)

    @activity.defn
    async def deploy(self, mutation: Mutation) -> Sighted:
        return await self._change(mutation)

    @activity.defn
    async def run_step(self, mutation: Mutation) -> Sighted:
        return await self._change(mutation)

    @activity.defn
    async def undo(self, mutation: Mutation) -> Sighted:
        return await self._change(mutation)

    @activity.defn
    async def wait_until(self, poll: Poll) -> Outcome:
        workspace, said = self._workspace, ""
        deadline = time.monotonic() + poll.timeout.total_seconds()
        while (left := deadline - time.monotonic()) > 0:
            ended = await process.run(poll.argv, workspace.folder, workspace.command_environment, left)
            if ended.code == 0:
                return Outcome()
            said = ended.output or said
            await asyncio.sleep(min(poll.every.total_seconds(), deadline - time.monotonic()))
        return _outcome(poll, None, workspace.redact(said))

    async def _change(self, mutation: Mutation) -> Sighted:
        outcome = await self._once(mutation)
        return await self._lookout.after(outcome, None if outcome.failure else mutation.then)

    async def _once(self, mutation: Mutation) -> Outcome:
        """Every attempt at this activity names the same record, so a retry joins the command and never repeats it."""
        record = self._record(mutation)
        if not record.exists() and (elsewhere := await asyncio.to_thread(self._started_elsewhere, record)):
            return _unknown(mutation, f"its record is out of this worker's sight, in {elsewhere}").but(unseen=True)
        await self._supervise(mutation, record)
        found = json.loads(record.read_text())
        if "ended_at" not in found:
            command = f" of process {found['command_pid']}" if "command_pid" in found else ""
            return _unknown(mutation, f"the supervisor{command} on {socket.gethostname()} died")
        outcome = _outcome(mutation, found["code"], found["output"])
        if outcome.failure and (heard := found.get("heard")):
            headline = f"{outcome.failure.headline}, saying {heard!r}"
            return Outcome(failure=outcome.failure.but(kind="half_applied", headline=headline))
        return outcome

    def _started_elsewhere(self, record: Path) -> str | None:
        """Claim the command for this home. Its name is kept beside its records, so one that lost them gets another."""
        name = self._workspace.home / "commands" / "name"
        with lock(name.with_suffix(".lock")):
            if not (name.exists() and name.read_text()):
                name.write_text(f"{socket.gethostname()}:{name.parent} ({uuid4().hex[:8]})")
            mine = name.read_text()
        first = Claims(self._workspace.database).claim(f"{record.parent.name}/{record.stem}", mine)
        return first if first != mine else None

    def _record(self, mutation: Mutation) -> Path:
        info = activity.info()
        run = sha256(f"{info.workflow_id} {info.workflow_run_id}".encode()).hexdigest()[:16]
        return self._workspace.home / "commands" / run / f"{info.activity_id}-{info.activity_type}-{mutation.step}.json"

    async def _supervise(self, mutation: Mutation, record: Path) -> None:
        argv, environment = list(mutation.argv), self._workspace.command_environment
        if mutation.sandbox:
            argv, environment = bubblewrap.confined(argv, mutation.sandbox, self._workspace)
        job = {
            "argv": argv,
            "folder": str(self._workspace.folder),
            "environment": environment,
            "seconds": mutation.timeout.total_seconds(),
            "stop_on": mutation.stop_on,
        }
        await self._launcher.supervise(record, job)


def _unknown(mutation: Mutation, why: str) -> Outcome:
    headline = f"{why}, so the command may have ended or may still run"
    return Outcome(failure=Failure(step=mutation.step, kind="unknown", headline=headline))


def _outcome(asked: Mutation | Poll, code: int | None, output: str) -> Outcome:
    if code == 0:
        return Outcome(output=output[-2000:])
    if code is None:
        headline = f"did not finish within {spoken(asked.timeout)}"
        return Outcome(failure=Failure(step=asked.step, kind="timeout", headline=headline, output=output))
    return Outcome(failure=Failure(step=asked.step, headline=f"exited with code {code}", output=output, code=code))
