"""Finds the presets. Each is a file in `activities/presets/STEP/`, which is imported only when something names it."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from twiceshy_core.config.presets.calls import Call
from twiceshy_core.config.presets.preset import Preset

_PACKAGE = "activities.presets"
_FOLDER = Path(__file__).parents[3].joinpath(*_PACKAGE.split("."))
_STEPS = {path.stem: path.parent.name for step in ("migrate", "deploy") for path in _FOLDER.glob(f"{step}/[!_]*.py")}
_SHARED = {"container": ("docker", "podman")}


def names(step: str) -> dict[str, str]:
    """What `use` may say in this step, and the program of each."""
    programs = (program for program, its in _STEPS.items() if its == step)
    return dict(sorted((name, program) for program in programs for name in _SHARED.get(program, (program,))))


def step_of(program: str) -> str | None:
    """None for a program that is no step's preset, such as one that copies a database."""
    return _STEPS.get(program)


def module(program: str) -> str:
    return ".".join(filter(None, [_PACKAGE, step_of(program), program]))


def preset(program: str) -> type[Preset]:
    # Unlike `import_module`, this passes through Temporal's sandbox.
    found: type[Preset] = __import__(module(program), fromlist=["Options"]).Options
    return found


def presets(step: str) -> list[type[Preset]]:
    return [preset(program) for program in dict.fromkeys(names(step).values())]


def describe(argv: Sequence[str]) -> str:
    """A command, for a person to read."""
    call = Call.of(argv)
    if call and step_of(call.program) and call.verb in ("deploy", "upgrade"):
        return preset(call.program).sentence(call)
    return shlex.join(argv)
