"""The further commands of a migration preset, which follow from its step."""

from twiceshy_core.config.fields import Command
from twiceshy_core.config.presets import catalog
from twiceshy_core.config.presets.calls import Call
from twiceshy_core.config.steps import MIGRATE, StepFields


def inspection(step: StepFields | None) -> Command | None:
    """The read-only command that prints a `Schema` as JSON, with its placeholders. None for a team's own step."""
    call = _call_of(step)
    return Call(call.program, "inspect", call.options).argv if call else None


def reversal(step: StepFields | None) -> Command | None:
    """The command that takes the schema back to `{previous}`, whatever data that loses. None for a team's own step."""
    call = _call_of(step)
    return Call(call.program, "downgrade", (*call.options, ("to", "{previous}"))).argv if call else None


def is_migration_preset(command: Command) -> bool:
    call = Call.of(command)
    return call is not None and catalog.step_of(call.program) == MIGRATE


def is_reversal(command: Command | None) -> bool:
    """Whether this is a preset's downgrade, filled in or not. Runs that began with 0.3.0 have one as their `undo`."""
    call = Call.of(command) if command else None
    return bool(call and is_migration_preset(call.argv) and call.verb == "downgrade")


def _call_of(step: StepFields | None) -> Call | None:
    """A team may have replaced either of the two commands."""
    calls = [Call.of(each) for each in (step.run, step.current) if each] if step else []
    return next((call for call in calls if call and is_migration_preset(call.argv)), None)
