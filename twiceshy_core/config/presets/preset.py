"""What each preset's file declares in its class `Options`. CONTRIBUTING.md says how to write one."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple

from twiceshy_core.config.presets.calls import Call
from twiceshy_core.config.presets.clues import Service, Tooling
from twiceshy_core.config.presets.options import REVISION, Command
from twiceshy_core.config.presets.repository import Repository


class Supplies(NamedTuple):
    step: dict[str, Any]
    facts: dict[str, Command]
    logs: Command | None


class Preset(ABC):
    """A subclass's annotated attributes are its options, which are read together with the fields of any step."""

    prechecks: ClassVar[tuple[str, ...]]
    """The verdicts that the verb `precheck` gives."""
    probe: ClassVar[tuple[str, str]]
    """The name of what the verb `probe` prints, and what that shows."""

    @abstractmethod
    def supplies(self) -> Supplies:
        """Raises ValueError if the options do not go together."""

    @classmethod
    @abstractmethod
    def sentence(cls, call: Call) -> str:
        """What the step's command does, for `twiceshy plan`."""

    @staticmethod
    @abstractmethod
    def draft(repository: Repository, service: Service) -> Tooling | None:
        """What `twiceshy init` writes, if the repository uses this tool."""


def for_previous(words: Command) -> Command:
    """The command with `{previous}` wherever it has `{revision}`, for an undo."""
    return tuple(REVISION.sub("{previous}", word) for word in words)


def command(program: str, verb: str, /, **options: str | Sequence[str] | None) -> Command:
    lists = {name: [value] if isinstance(value, str) else value or [] for name, value in options.items()}
    return Call(program, verb, tuple((name, word) for name, words in lists.items() for word in words)).argv
