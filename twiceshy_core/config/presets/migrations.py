"""`migrate: {use: alembic}` and `migrate: {use: django}`."""

from functools import partial
from typing import Literal

from pydantic import Field

from twiceshy_core.config.fields import Command, Identifier, Text
from twiceshy_core.config.presets.calls import HALF_APPLIED, Call
from twiceshy_core.config.presets.preset import Preset, Supplies, command
from twiceshy_core.config.steps import StepFields

_TOOLS = {"alembic": ("alembic",), "django": ("python3", "manage.py")}


class MigrationPreset(Preset):
    use: Literal["alembic", "django"]
    folder: Text | None = None
    """Where the tool runs, such as `releases/{revision}`. By default, the config's folder."""
    git: Text | None = None
    """A tag or commit, such as `v{revision}`. The tool runs in a temporary copy of the folder as it was then."""
    via: Command | None = None
    """A command that runs the tool, such as `[uv, run]` or `[docker, run, --rm, "billing:{revision}"]`."""
    tool: Command | None = None
    """By default `[alembic]` or `[python3, manage.py]`."""
    env: dict[Identifier, Text] = Field(default={})
    """Variables for the tool. A value of `$NAME` is taken from the worker's variable NAME."""

    def supplies(self) -> Supplies:
        tool = self.tool or _TOOLS[self.use]
        env = [f"{name}={value}" for name, value in self.env.items()]
        call = partial(command, self.use, folder=self.folder, git=self.git, via=self.via, tool=tool, env=env)
        step = {
            "about": f"Applies the revision's {self.use.title()} migrations to the database schema",
            "run": call("upgrade"),
            "current": call("current"),
            "stop_on": (HALF_APPLIED,),
        }
        return Supplies(step, {"migration": call("kind")}, call("logs"))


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
    return call is not None and call.program in _TOOLS


def is_reversal(command: Command | None) -> bool:
    """Whether this is a preset's downgrade, filled in or not. Runs that began with 0.3.0 have one as their `undo`."""
    call = Call.of(command) if command else None
    return bool(call and call.program in _TOOLS and call.verb == "downgrade")


def _call_of(step: StepFields | None) -> Call | None:
    """A team may have replaced either of the two commands."""
    calls = [Call.of(each) for each in (step.run, step.current) if each] if step else []
    return next((call for call in calls if call and call.program in _TOOLS), None)
