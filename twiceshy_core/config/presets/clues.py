"""What was read from a repository, and where."""

from pathlib import Path
from typing import NamedTuple

Options = dict[str, str | list[str]]


class Clue(NamedTuple):
    source: Path
    value: str


class Guess(NamedTuple):
    """An option that the repository does not give. Its value may hold placeholders."""

    name: str
    value: str | list[str]
    why: str
    is_left_out: bool = False
    """It is written as a comment."""


class Tooling(NamedTuple):
    """A preset, and the options that the source gives for it."""

    source: Path
    options: Options
    guesses: tuple[Guess, ...] = ()
    rank: int = 0
    """Of the presets that fit a repository, the highest is drafted. A container has 10, and a Deployment 30."""


class Service(NamedTuple):
    """What `init` knows before it asks the presets."""

    name: str
    port: str
    workload: Tooling | None
    """The Deployment, or else the container, that seems to be the service. Its options may give its `image`."""

    @property
    def image(self) -> Guess:
        known = self.workload.options.get("image") if self.workload else None
        why = f"{'' if known else 'its name, and '}that its tag is the revision"
        return Guess("image", f"{known or self.name}:{{revision}}", why)


def shown(path: Path) -> str:
    """On one line, whatever the name holds."""
    return repr(str(path))[1:-1]
