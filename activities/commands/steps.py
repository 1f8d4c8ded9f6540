"""A playbook's steps: commands that change things, and commands that are polled."""

import asyncio
import socket
import time
from datetime import timedelta
from hashlib import sha256

from temporalio import activity

from activities.checks.read_ahead import NextReads, OutcomeAndReadings, ReadAhead
from activities.commands import claims, guards, process, spool
from activities.commands.launcher import Launcher
from activities.commands.records import Latest, Record
from activities.commands.spool import Spool
from activities.sandbox import bubblewrap
from twiceshy_core.config.fields import Command, spoken
from twiceshy_core.config.playbook import Scripts
from twiceshy_core.config.presets.catalog import describe
from twiceshy_core.model import Model
from twiceshy_core.runs import half_applied
from twiceshy_core.runs.failures import Failure, Outcome
from twiceshy_core.runs.guards import why_stopped
from twiceshy_core.runs.output import Label
from twiceshy_core.workspace import Workspace


class Mutation(Model):
    step: str
    argv: Command
    timeout: timedelta
    sandbox: Scripts | None = None
    """Set for a drafted script, which never runs outside one."""
    stop_on: tuple[str, ...] = ()
    then: NextReads | None = None
    lock: str = ""
    """The lease under which it runs."""
    label: Label | None = None
    only: tuple[str, ...] = ()
    """In a rehearsal: the marker or the identities of the only databases that it may use."""


class Poll(Model):
    step: str
    argv: Command
    every: timedelta
    timeout: timedelta
    label: Label | None = None


class Steps:
    """`migrate`, `deploy`, `run_step` and `undo` differ only in the name that the Temporal UI shows."""

    def __init__(self, workspace: Workspace, launcher: Launcher, read_ahead: ReadAhead) -> None:
        self._workspace = workspace
        self._launcher = launcher
        self._read_ahead = read_ahead
        self._commands = workspace.home / "commands"

    @activity.defn
    async def migrate(self, mutation: Mutation) -> OutcomeAndReadings:
        return await self._change(mutation)

    @activity.defn
    async def deploy(self, mutation: Mutation) -> OutcomeAndReadings:
        return await self._change(mutation)

    @activity.defn
    async def run_step(self, mutation: Mutation) -> OutcomeAndReadings:
        return await self._change(mutation)

    @activity.defn
    async def undo(self, mutation: Mutation) -> OutcomeAndReadings:
        return await self._change(mutation)

    @activity.defn
    async def wait_until(self, poll: Poll) -> Outcome:
        output = Spool(self._spool(poll), self._workspace.redact)
        how = "was interrupted"
        try:
            outcome = await self._poll(poll, output)
            how = spool.ending(None if outcome.failure else 0)
            return outcome
        finally:
            output.end(how)

    async def _poll(self, poll: Poll, output: Spool) -> Outcome:
        workspace = self._workspace
        said = ""
        deadline = time.monotonic() + poll.timeout.total_seconds()
        while (left := deadline - time.monotonic()) > 0:
            ended = await process.run(poll.argv, workspace.folder, self._environment, left, hear=output.hear)
            output.flush()
            if ended.code == 0:
                return Outcome()
            said = ended.output or said
            await asyncio.sleep(min(poll.every.total_seconds(), deadline - time.monotonic()))
        return _outcome(poll, None, workspace.redact(said))

    @activity.defn
    async def find_command(self, lock: str) -> str | None:
        """The environment's command that may be alive, for a person to read."""
        if not (records := Latest.open_records(self._commands, lock)):
            return None
        found = records[0].read()
        return self._workspace.redact(f"{describe(found['argv'])[:200]} (process {found.get('command_pid', '?')})")

    @activity.defn
    async def wait_for_command(self, lock: str) -> None:
        for record in Latest.open_records(self._commands, lock):
            await self._launcher.supervise(record, {})

    async def _change(self, mutation: Mutation) -> OutcomeAndReadings:
        outcome = await self._once(mutation)
        if mutation.only:
            outcome = outcome.but(measured=guards.measured(self._record(mutation)))
        return await self._read_ahead.after(outcome, None if outcome.failure else mutation.then)

    async def _once(self, mutation: Mutation) -> Outcome:
        """Every attempt at this activity names the same record, so a retry joins the command and never repeats it."""
        record = self._record(mutation)
        if not record.read() and (home := await claims.claim(record, self._workspace, from_0_3=not mutation.lock)):
            why = f"its record is out of this worker's sight, in {home}, so the command may have ended or may still run"
            return Outcome(failure=Failure(step=mutation.step, kind="unknown", headline=why), unseen=True)
        target = mutation.label.target if mutation.label else None
        place = (self._commands, mutation.lock or record.path.parent.name, target)
        while "ended_at" not in record.read():
            if not record.read():
                await self._wait_for_others(Latest.open_records(*place), record)
            await self._launcher.supervise(record, self._job(mutation, Latest.of(*place)))
        return _ending(mutation, record)

    async def _wait_for_others(self, linked: list[Record], record: Record) -> None:
        for other in (*linked, *record.of_same_run()):  # 0.3.0 linked to none of its records
            if other.is_open:
                activity.logger.warning("Waiting for the command of %s to end", other.path)
                await self._launcher.supervise(other, {})

    def _record(self, mutation: Mutation) -> Record:
        info = activity.info()
        run = sha256(f"{info.workflow_id} {info.workflow_run_id}".encode()).hexdigest()[:16]
        return Record(self._commands / run / f"{info.activity_id}-{info.activity_type}-{mutation.step}.json")

    def _job(self, mutation: Mutation, latest: Latest) -> dict[str, object]:
        argv = list(mutation.argv)
        environment = self._environment
        if mutation.only:
            environment = guards.guarded(environment, argv, mutation.only, self._record(mutation))
        if mutation.sandbox:
            argv, environment = bubblewrap.confined(argv, mutation.sandbox, self._workspace)
        return {
            "step": mutation.step,
            "argv": argv,
            "folder": str(self._workspace.folder),
            "environment": environment,
            "seconds": mutation.timeout.total_seconds(),
            "stop_on": mutation.stop_on,
            "latest": str(latest.path),
            "spool": self._spool(mutation),
        }

    @property
    def _environment(self) -> dict[str, str]:
        """Into a pipe, Python would hold its output back until it ended."""
        return {"PYTHONUNBUFFERED": "1"} | self._workspace.command_environment

    def _spool(self, asked: Mutation | Poll) -> dict[str, str] | None:
        if not asked.label:
            return None
        what = f"undo {asked.step}" if activity.info().activity_type == "undo" else asked.step
        what += f" on {asked.label.target}" * bool(asked.label.target)
        folder = str(spool.folder_in(self._workspace.home))
        return {"folder": folder, "run_id": asked.label.run_id, "heading": f"{asked.label.trial}: {what}"}


def _ending(mutation: Mutation, record: Record) -> Outcome:
    found = record.read()
    output = found["output"]
    if found.get("orphaned"):
        how = f"was stopped after {spoken(mutation.timeout)}" if found["stopped"] else "is no longer running"
        headline = f"its supervisor on {socket.gethostname()} died, and the command {how}"
        return Outcome(failure=Failure(step=mutation.step, kind="unknown", headline=headline, output=output))
    if mutation.only and why_stopped(output):  # even if a script went on, and exited 0
        return Outcome(failure=Failure(step=mutation.step, headline="was stopped", output=output))
    outcome = _outcome(mutation, found["code"], output)
    if failure := outcome.failure:
        if shown := f"saying {found['heard']!r}" if found.get("heard") else found.get("sign"):
            return Outcome(failure=failure.but(kind="half_applied", headline=f"{failure.headline}, {shown}"))
    elif index := half_applied.skipped_index(output, _failed_output(record)):
        headline = f"skipped the index {index}, which its failed run may have left invalid"
        return Outcome(failure=Failure(step=mutation.step, kind="half_applied", headline=headline, output=output))
    return outcome


def _failed_output(record: Record) -> str | None:
    """What this step printed the time before, if it failed then."""
    kind = record.path.name.partition("-")[2]
    earlier = [each.read() for each in record.of_same_run() if each.path.name.partition("-")[2] == kind]
    last = max(earlier, key=lambda found: found["started_at"], default={})
    return last["output"] if last.get("code", 0) != 0 else None


def _outcome(asked: Mutation | Poll, code: int | None, output: str) -> Outcome:
    if code == 0:
        return Outcome(output=output[-2000:])
    if code is None:
        headline = f"did not finish within {spoken(asked.timeout)}"
        return Outcome(failure=Failure(step=asked.step, kind="timeout", headline=headline, output=output))
    return Outcome(failure=Failure(step=asked.step, headline=f"exited with code {code}", output=output, code=code))
