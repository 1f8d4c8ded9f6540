"""The options that every migration preset takes, and what it supplies."""

import shlex
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import ClassVar

from twiceshy_core.config.presets.calls import HALF_APPLIED, Call
from twiceshy_core.config.presets.clues import Options, Tooling
from twiceshy_core.config.presets.options import Command, Identifier, Text
from twiceshy_core.config.presets.preset import Preset, Supplies, command

_RUNNERS = {"uv.lock": "uv", "poetry.lock": "poetry", "Pipfile.lock": "pipenv"}


class MigrationOptions(Preset):
    use: str
    folder: Text | None = None
    """Where the tool runs, such as `releases/{revision}`. By default, the config's folder."""
    git: Text | None = None
    """A tag or commit, such as `v{revision}`. The tool runs in a temporary copy of the folder as it was then."""
    via: Command | None = None
    """A command that runs the tool, such as `[uv, run]` or `[docker, run, --rm, "billing:{revision}"]`."""
    tool: Command | None = None
    """The tool's command, if it is not the usual one."""
    env: Mapping[Identifier, Text] = {}
    """Variables for the tool. A value of `$NAME` is taken from the worker's variable NAME."""

    prechecks: ClassVar[tuple[str, ...]] = ("revision", "migrations", "indexes", "locks")
    probe: ClassVar[tuple[str, str]] = ("database", "Transactions that hold tables, and indexes that are not valid")
    usual_tool: ClassVar[Command]
    upgrade: ClassVar[str]
    """The tool's own words for applying the migrations."""

    def supplies(self) -> Supplies:
        tool = self.tool or self.usual_tool
        env = [f"{name}={value}" for name, value in self.env.items()]
        call = partial(command, self.use, folder=self.folder, git=self.git, via=self.via, tool=tool, env=env)
        step = {
            "about": f"Applies the revision's {self.use.title()} migrations to the database schema",
            "run": call("upgrade"),
            "current": call("current"),
            "stop_on": (HALF_APPLIED,),
        }
        return Supplies(step, {"migration": call("kind")}, call("logs"))

    @classmethod
    def sentence(cls, call: Call) -> str:
        source = f"in {call['folder'] or 'this folder'}" + (f", as of {call['git']} in Git" if call["git"] else "")
        return f"`{shlex.join(call.tool)} {cls.upgrade}` {source}"


def in_python(root: Path, folder: Path, program: list[str], found: Tooling) -> Tooling:
    """The draft of a Python tool, with its folder and the nearest lock file or virtual environment at or above that."""
    place: Options = {"folder": str(folder)} if folder.parts else {}
    return found._replace(options=found.options | place | _runner(root, folder, program))


def _runner(root: Path, folder: Path, program: list[str]) -> Options:
    for levels, place in enumerate((folder, *folder.parents)):
        if runner := next((name for lock, name in _RUNNERS.items() if (root / place / lock).exists()), None):
            return {"via": [runner, "run"]}
        for tool in (f"{venv}/bin/{program[0]}" for venv in (".venv", "venv")):
            if (root / place / tool).exists():
                return {"tool": ["../" * levels + tool, *program[1:]]}
    return {}
