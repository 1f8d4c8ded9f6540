"""Which prechecks a plan has, when each of them runs, and what their verdicts come to."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import timedelta

from twiceshy_core.config.fields import Command
from twiceshy_core.config.playbook import Playbook
from twiceshy_core.config.prechecks import LOCKS, Precheck
from twiceshy_core.config.presets import investigations
from twiceshy_core.config.presets.calls import Call
from twiceshy_core.config.steps import DEPLOY, FLAGS, MIGRATE
from twiceshy_core.model import Model
from twiceshy_core.runs.failures import Failure
from twiceshy_core.runs.risk import is_backup
from twiceshy_core.runs.target import Target
from twiceshy_core.runs.verdicts import Verdict

NO_STEP = "precheck"
"""What has failed, if the precheck is for no step in particular."""
_LOCK_WAIT = timedelta(seconds=10)


class PrecheckCommand(Model):
    names: tuple[str, ...]
    """One of the team's own, or all that one start of a preset's tool can answer."""
    argv: Command
    step: str = NO_STEP
    """The step that needs them."""
    wait: timedelta = timedelta()

    @property
    def is_preset(self) -> bool:
        return Call.of(self.argv) is not None


def due(target: Target, steps: Sequence[str], ahead_of: str | None = None) -> list[PrecheckCommand]:
    """Those that run just ahead of this one of a plan's steps or, without one, before any change.

    Each runs as early as it can without failing on what a step of the plan would have mended.
    """
    found = []
    for command in _commands(target):
        if command.step in (*steps, NO_STEP):
            earlier = steps[: steps.index(command.step)] if command.step in steps else ()
            menders = [index for index, name in enumerate(earlier) if _may_mend(name, command, target.playbook)]
            if ahead_of == (steps[menders[-1] + 1] if menders else None):
                found.append(command)
    return found


def first_failure(answers: Iterable[tuple[PrecheckCommand, Iterable[Verdict]]], ahead_of: str | None) -> Failure | None:
    for command, verdicts in answers:
        for verdict in verdicts:
            if verdict.result == "failed":
                return Failure(
                    step=command.step,
                    precheck=verdict.name,
                    checked_ahead_of=ahead_of,
                    headline=verdict.cause,
                    output=verdict.output,
                    advice=verdict.advice,
                )
    return None


def _commands(target: Target) -> Iterator[PrecheckCommand]:
    playbook = target.playbook
    for step, names, argv in investigations.prechecks(playbook):
        wait = playbook.prechecks.get(LOCKS, Precheck()).wait if LOCKS in names else timedelta()
        yield PrecheckCommand(names=names, argv=target.argv(argv), step=step, wait=_LOCK_WAIT if wait is None else wait)
    for name, own in playbook.prechecks.items():
        if own.run and own.enabled:
            step = own.before or NO_STEP
            yield PrecheckCommand(names=(name,), argv=target.argv(own.run), step=step, wait=own.wait or timedelta())


def _may_mend(name: str, command: PrecheckCommand, playbook: Playbook) -> bool:
    """twiceshy cannot tell what a team's step does. But a backup only reads, and migrating builds nothing."""
    if name in (MIGRATE, FLAGS, *playbook.drains) and command.is_preset and command.step == DEPLOY:
        return False
    step = playbook.steps.get(name)
    return not (step and step.run and not step.temporary and name in playbook.safeguards and is_backup(name, step))
