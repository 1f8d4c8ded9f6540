"""The reflection's tools that read a release itself: its migrations and its commits."""

import asyncio
import json
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Self

from temporalio import activity

from activities.brain.claude.lookups import Found
from activities.commands import process
from twiceshy_core.brains.situation import Situation
from twiceshy_core.config.playbook import Playbook
from twiceshy_core.config.presets.calls import Call
from twiceshy_core.config.presets.migrations import inspection
from twiceshy_core.config.steps import DEPLOY
from twiceshy_core.model import Model
from twiceshy_core.runs.probe_results import bounded
from twiceshy_core.runs.target import Target
from twiceshy_core.runs.ticket import Ticket
from twiceshy_core.workspace import Workspace

_SIZE = 8000  # characters in one answer
_MIGRATIONS = 10
_COMMITS = 30
_PRESET_SECONDS = 60
_GIT_SECONDS = 10


class Release(Model):
    run_id: str
    ticket: Ticket
    playbook: Playbook
    applied: tuple[str, ...] = ()
    """The migrations that this run has left applied, and that are therefore no longer pending."""

    @classmethod
    def of(cls, situation: Situation) -> Self:
        trials = (*situation.before_resume, *situation.trials)
        applied = tuple(each.name for trial in trials for each in trial.migrations)
        return cls(run_id=situation.run_id, ticket=situation.ticket, playbook=situation.playbook, applied=applied)

    @property
    def target(self) -> Target:
        return Target(self.ticket, self.playbook)

    def in_git(self, revision: str) -> tuple[str, list[str]]:
        """The repository's folder and the names that the revision may have there, by a preset's `git` if any has it."""
        for command in filter(None, (inspection(self.playbook.migrate), self.playbook.deploy.run)):
            if (call := Call.of(self.target.argv(command, revision=revision))) and call["git"]:
                return call["folder"] or ".", [call["git"]]
        return ".", [revision, f"v{revision}"]


class Releases:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    @activity.defn
    async def read_migrations(self, release: Release) -> Found:
        if not (command := inspection(release.playbook.migrate)):
            return await self._log(release, "--patch", "--no-ext-diff", "--no-textconv", paths=":(top,icase)*migrat*")
        call = Call.of(release.target.argv(command))
        assert call
        with NamedTemporaryFile(prefix="twiceshy-") as file:  # a long answer would be cut, as output
            options = (*call.options, *(("also", name) for name in release.applied), ("into", file.name))
            ended = await self._run(Call(call.program, "sources", options).argv, _PRESET_SECONDS)
            answer = Path(file.name).read_text()
        if ended.code != 0:
            return self._found(f"The migrations could not be read: {ended.output or 'time ran out'}")
        texts = [f"{name}:\n{text or '(no source was found)'}" for name, text in json.loads(answer).items()]
        if more := len(texts[_MIGRATIONS:]):
            texts[_MIGRATIONS:] = [f"{more} more are not shown."]
        return self._found(*texts or ["No migration is pending."])

    @activity.defn
    async def read_commits(self, release: Release) -> Found:
        return await self._log(release, "--name-status")

    async def _log(self, release: Release, *options: str, paths: str = ":/") -> Found:
        """It never fetches, so the team's checkout stays as it is."""
        revision = release.ticket.revision
        folder, _ = release.in_git(revision)
        if not (new := await self._commit(release, revision)):
            return self._found(f"The playbook's folder has no Git repository that knows {revision}.")
        run = await asyncio.to_thread(self._workspace.runs.get, release.run_id)
        live = run and (run.live | run.before).get(DEPLOY)
        old = live and await self._commit(release, live)
        heading = f"Since {live}, which was live" if old else "Git does not know what was live, so some may be old"
        log = ("log", f"--max-count={_COMMITS}", "--no-color", "--no-show-signature", "--format=commit %h %B", *options)
        ended = await self._run(("git", "-C", folder, *log, f"{old}..{new}" if old else new, "--", paths), _GIT_SECONDS)
        said = "Git ran out of time." if ended.code is None else ended.output or "None."
        return self._found(f"{heading}. At most {_COMMITS} commits, newest first:\n{said}")

    async def _commit(self, release: Release, revision: str) -> str | None:
        folder, names = release.in_git(revision)
        for name in names:
            argv = ("git", "-C", folder, "rev-parse", "--verify", "--end-of-options", f"{name}^{{commit}}")
            if (ended := await self._run(argv, _GIT_SECONDS)).code == 0:
                return ended.stdout.strip()
        return None

    async def _run(self, argv: tuple[str, ...], seconds: int) -> process.Exit:
        return await process.run(argv, self._workspace.folder, self._workspace.command_environment, seconds)

    def _found(self, *texts: str) -> Found:
        return Found(items=tuple(bounded(self._workspace.redact(each), _SIZE // len(texts)) for each in texts))
