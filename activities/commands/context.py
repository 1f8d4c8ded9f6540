"""Read-only commands: facts, each step's current value, and logs."""

import asyncio

from pydantic import Field
from temporalio import activity
from temporalio.exceptions import ApplicationError

from activities.commands import process
from twiceshy_core.config.fields import Command
from twiceshy_core.config.steps import DEPLOY
from twiceshy_core.learning.rules import LABEL
from twiceshy_core.model import Model
from twiceshy_core.runs import readings
from twiceshy_core.runs.target import Target
from twiceshy_core.text.redaction import MARK
from twiceshy_core.workspace import Workspace

READ_SECONDS = 60
_ATTEMPTS = 3
_AT_ONCE = 150  # so that 300 targets that all hang are given up on within the activity's limit
_MAX_VALUE = 2000


class Questions(Model):
    current: dict[str, Command] = Field(default={})
    facts: dict[str, Command] = Field(default={})
    known: dict[str, str] = Field(default={})
    """Facts that need no command."""

    @classmethod
    def about(cls, target: Target) -> "Questions":
        playbook = target.playbook
        ticket = target.ticket
        hosts = {name: target.on(name) for name in target.environment.targets}
        current: dict[str, Command] = {}
        for name, step in playbook.commands.items():
            if step.current and hosts and playbook.runs_on_each_target(name):
                current |= {readings.key(name, each): host.argv(step.current) for each, host in hosts.items()}
            elif step.current:
                current[name] = target.argv(step.current)
        return cls(
            current=current,
            facts={name: target.argv(command) for name, command in playbook.facts.items()},
            known={"environment": ticket.environment} | {LABEL + label.casefold(): "yes" for label in ticket.labels},
        )


class Context(Model):
    current: dict[str, str] = Field(default={})
    facts: dict[str, str] = Field(default={})
    problems: tuple[str, ...] = ()
    """What could not be read."""
    down: dict[str, str] = Field(default={})
    """Why each target that cannot be read cannot, as long as some other can."""
    stderr: dict[str, str] = Field(default={})
    """Of each `current` that printed nothing else."""

    @property
    def unread(self) -> tuple[str, ...]:
        """For a reader who cannot go on without a target."""
        return tuple(dict.fromkeys((*self.problems, *(f"{name} {why}" for name, why in self.down.items()))))

    @property
    def live_revision(self) -> str | None:
        return self.current.get(DEPLOY)


class Logs(Model):
    argv: Command
    text: str = ""


class RevisionComparison(Model):
    argv: Command
    is_older: bool = False
    problem: str | None = None


class Observer:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    @activity.defn
    async def fetch_context(self, questions: Questions) -> Context:
        return await self._insist(questions)

    @activity.defn
    async def read_current(self, questions: Questions) -> Context:
        return await self._insist(questions)

    @activity.defn
    async def read_logs(self, logs: Logs) -> Logs:
        return logs.but(text=self._workspace.redact((await self._run(logs.argv)).output))

    @activity.defn
    async def compare_revisions(self, comparison: RevisionComparison) -> RevisionComparison:
        ended = await self._run(comparison.argv)
        return comparison.but(is_older=ended.code == 0, problem=None if ended.code in (0, 1) else self._problem(ended))

    async def observe(self, questions: Questions) -> Context:
        problems: list[str] = []
        down: dict[str, str] = {}
        slots = asyncio.Semaphore(_AT_ONCE)

        async def read(argv: Command) -> process.Exit:
            async with slots:
                return await self._run(argv)

        async def ask(commands: dict[str, Command], kind: str) -> tuple[dict[str, str], dict[str, str]]:
            values = {}
            stderr = {}
            for name, ended in zip(commands, await asyncio.gather(*map(read, commands.values())), strict=True):
                problem = self._problem(ended)
                if problem and (host := readings.target_of(name)):
                    down[host] = f"cannot be read, because {kind} {name.split()[0]} {problem}"
                elif problem:
                    problems.append(f"{kind} {name} {problem}")
                else:
                    values[name] = self._workspace.redact(ended.stdout)
                    if not values[name] and (said := self._workspace.redact(ended.stderr)):
                        stderr[name] = said[-_MAX_VALUE:]
            return values, stderr

        asked = ask(questions.current, "`current` of"), ask(questions.facts, "the fact")
        (current, stderr), (facts, _) = await asyncio.gather(*asked)
        if down and readings.by_target(current).keys() <= down.keys():
            problems += [f"{host} {why}" for host, why in list(down.items())[:3]]
        found = Context(current=readings.with_commonest(current), facts=facts | questions.known, stderr=stderr)
        return found.but(problems=tuple(problems), down=down)

    async def _insist(self, questions: Questions) -> Context:
        context = await self.observe(questions)
        if context.unread and activity.info().attempt < _ATTEMPTS:
            raise ApplicationError(context.unread[0])
        return context

    async def _run(self, argv: Command) -> process.Exit:
        return await process.run(argv, self._workspace.folder, self._workspace.command_environment, READ_SECONDS)

    def _problem(self, ended: process.Exit) -> str | None:
        redact = self._workspace.redact
        if ended.code is None:
            return f"did not finish within {READ_SECONDS}s"
        if ended.code:
            return f"exited with code {ended.code}: {redact(ended.output)[-500:]}"
        if len(ended.stdout) > _MAX_VALUE:
            return f"printed more than {_MAX_VALUE} characters, where one short value is wanted"
        # An undo aimed at "[redacted]" would do harm.
        return "printed a secret" if MARK in redact(ended.stdout) else None
