"""How an environment's database stands against a revision, from a preset's inspection and the store's records."""

import asyncio
import time
from pathlib import Path
from tempfile import NamedTemporaryFile

from temporalio import activity

from activities.checks import prechecks, squawk
from activities.commands import process
from twiceshy_core.config.fields import Command
from twiceshy_core.config.prechecks import SQUAWK
from twiceshy_core.config.presets.migrations import inspection
from twiceshy_core.model import Model
from twiceshy_core.runs.migrations import Inspection, Migration, Recorded, Schema
from twiceshy_core.runs.target import Target
from twiceshy_core.runs.verdicts import Outlook
from twiceshy_core.store.schemas import MigrationLog
from twiceshy_core.workspace import Workspace

_READ_SECONDS = 60


class SchemaQuestion(Model):
    playbook: str
    environment: str
    argv: Command
    live_argv: Command | None = None
    """The inspection with the live revision's files, which may show what lies below an unrecorded Alembic head."""
    turned_off: tuple[str, ...] = ()
    """Of the prechecks."""

    @classmethod
    def about(cls, target: Target, live: str | None = None) -> "SchemaQuestion | None":
        """None unless `migrate` uses a preset. `live` is what `deploy`'s `current` printed."""
        if not (command := inspection(target.playbook.migrate)):
            return None
        ticket = target.ticket
        argv = target.argv(command)
        live_argv = target.argv(command, revision=live) if live else argv
        return cls(
            playbook=ticket.playbook,
            environment=ticket.environment,
            argv=argv,
            live_argv=live_argv if live_argv != argv else None,
            turned_off=tuple(name for name, each in target.playbook.prechecks.items() if not each.enabled),
        )


class MigrationNews(Model):
    playbook: str
    environment: str
    kept: tuple[Migration, ...] = ()
    """Just before `migrate`: `Schema.pending`. They count as left by a failed trial until they are settled."""
    forgotten: tuple[str, ...] = ()
    """After `migrate` failed: the names of those still pending. A record of one that is not applied does no harm."""
    half_applied: tuple[Migration, ...] = ()
    """After `migrate` failed: those that it may have left partly done."""
    settled: tuple[str, ...] = ()
    """Once a trial has passed: the names in `Schema.pending` and `Schema.kept`. Settling also clears `changed`."""


class Schemas:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    @activity.defn
    async def read_schema(self, question: SchemaQuestion) -> Schema:
        """Changes nothing, takes up to a minute, and can also be awaited outside Temporal.

        If the inspection fails or runs out of time, the answer is `unreadable`. It raises only if the store does.
        Do not run `migrate` while there is a `problem`: behind a head that it lacks, Alembic's preset does nothing.
        """
        deadline = time.monotonic() + _READ_SECONDS
        found = await self._inspect(question.argv, deadline)
        outlook = await self._outlook(found, question.turned_off)
        if found.unreadable:
            awaits_files = any(each.result == "failed" for each in outlook.prechecks)
            return Schema(unreadable=found.unreadable, awaits_files=awaits_files, outlook=outlook)
        log = MigrationLog(self._workspace.database, question.playbook, question.environment)
        records = await asyncio.to_thread(log.read)
        if found.with_records(records).caveat and question.live_argv:
            live = await self._inspect(question.live_argv, deadline)
            # Only their order is taken: nothing says that these files are the ones that ran.
            bare = (Migration(name=each.name, parents=each.parents) for each in live.applied)
            records = {each.name: Recorded(migration=each) for each in bare} | records
        return found.with_records(records).but(outlook=outlook)

    @activity.defn(no_thread_cancel_exception=True)
    def record_migrations(self, news: MigrationNews) -> None:
        """Only writes to the store, and can be repeated."""
        log = MigrationLog(self._workspace.database, news.playbook, news.environment)
        log.write(news.kept, news.settled, news.forgotten)
        log.mark_half_applied(news.half_applied)

    async def _outlook(self, found: Inspection, turned_off: tuple[str, ...]) -> Outlook:
        verdicts = prechecks.redacted(
            (each for each in found.prechecks if each.name not in turned_off), self._workspace.redact
        )
        if not found.sql or SQUAWK in turned_off:
            return Outlook(prechecks=verdicts)
        return Outlook(prechecks=verdicts, squawk=await squawk.read(found.sql, self._workspace))

    async def _inspect(self, argv: Command, deadline: float) -> Inspection:
        workspace = self._workspace
        with NamedTemporaryFile(prefix="twiceshy-") as file:  # a long answer would be cut, as output
            argv = (*argv, f"--into={file.name}")
            ended = await process.run(
                argv, workspace.folder, workspace.command_environment, deadline - time.monotonic()
            )
            answer = Path(file.name).read_text()
        if ended.code is None:
            return Inspection(unreadable=f"reading the migrations did not finish within {_READ_SECONDS}s")
        found = Inspection.model_validate_json(answer or "{}")
        if ended.code:
            return found.but(unreadable=workspace.redact(ended.output)[-500:] or f"exited with code {ended.code}")
        return found
