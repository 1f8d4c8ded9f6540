"""What was read from a repository, and where."""

from pathlib import Path
from typing import NamedTuple

Options = dict[str, str | list[str]]


class Clue(NamedTuple):
    source: Path
    value: str


class Tooling(NamedTuple):
    """A preset, and the options that the source gives for it."""

    source: Path
    options: Options


def shown(path: Path) -> str:
    """On one line, whatever the name holds."""
    return repr(str(path))[1:-1]
