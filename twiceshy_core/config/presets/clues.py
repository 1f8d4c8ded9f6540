"""What was read from a repository, and where."""

import re
from pathlib import Path
from typing import NamedTuple

Options = dict[str, str | list[str]]
_STORES = {"postgres", "postgresql", "mysql", "mariadb", "redis", "valkey", "memcached", "mongo", "mongodb", "rabbitmq"}
_STORES |= {"kafka", "zookeeper", "elasticsearch", "opensearch", "minio", "pgbouncer"}


class Clue(NamedTuple):
    source: Path
    value: str


class Guess(NamedTuple):
    """An option that the repository does not give. Its value may hold placeholders."""

    name: str
    value: str | list[str] | dict[str, str]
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


def is_store(called: str, service: str) -> bool:
    """Whether the name is that of a database or a queue, unless the service itself is named after it."""
    return bool(words(called) & _STORES - words(service))


def words(text: str) -> set[str]:
    return set(re.findall(r"[a-z]+", text.lower()))


def shown(path: Path) -> str:
    """On one line, whatever the name holds."""
    return repr(str(path))[1:-1]
