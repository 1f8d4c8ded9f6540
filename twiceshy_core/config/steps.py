"""The names of the built-in steps, and the fields of a step, which a preset takes too."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Annotated

from twiceshy_core.config.fields import Command, Limit, Section, Text, shaped

MIGRATE = "migrate"
DEPLOY = "deploy"
FLAGS = "flags"
SMOKE = "smoke"
WATCH = "watch"
BUILT_IN_STEPS = (MIGRATE, DEPLOY, FLAGS, SMOKE)


def before_migrate(steps: Sequence[str]) -> Sequence[str]:
    """The steps that run ahead of the migration. Empty if there is no migration."""
    return steps[: steps.index(MIGRATE)] if MIGRATE in steps else ()


class Placement(Section):
    before: tuple[str, ...] = ()
    """Steps that this one must run before, in any plan that has both."""
    after: tuple[str, ...] = ()
    """Steps that this one must run after, in any plan that has both."""
    movable: bool = False
    """For a step under `steps` that `plan` lists: `migrate` may go ahead of it, and so may any step if it fails."""


class StepFields(Placement):
    about: str = ""
    """What the step does, and when it helps. The brain matches errors against this."""
    run: Command | None = None
    """The command that makes the change."""
    current: Command | None = None
    """Prints the state that the step changes. Its value before the step is `{previous}`."""
    undo: Command | None = None
    """Takes the change back. A step without one stays applied."""
    is_broken: Command | None = None
    """For `deploy`: a read-only command that exits 0 and prints why, only if `{revision}` is certain to be broken.
    The smoke test then fails at once. If it fails or prints nothing, the release keeps its window."""
    until: Command | None = None
    """In place of `run`: a read-only command, polled until it exits 0."""
    every: Limit = timedelta(seconds=5)
    """The pause between polls of `until`."""
    timeout: Limit = timedelta(minutes=30)
    """How long `run`, `undo` or the polling may take."""
    temporary: bool = False
    """Undone before the smoke test, too."""
    each_target: bool = False
    """It runs once for each of the environment's `targets`, as `deploy` always does."""
    approval: bool = False
    """A plan with this step waits for `approve`."""
    stop_on: tuple[Annotated[Text, shaped(r"[^\n]{1,200}", "write up to 200 characters on one line")], ...] = ()
    """Text that, in a failed run's output, means half-applied work. Nothing is undone, and a person is asked."""
