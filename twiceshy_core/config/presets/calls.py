"""A preset's command: `twiceshy:PROGRAM VERB --option=value ...`, with a list as a repeated option.

Runs keep these commands, so a later release must understand them. Every one of them imports this module, which
therefore imports only the standard library.
"""

from collections.abc import Sequence
from dataclasses import dataclass

PREFIX = "twiceshy:"
HALF_APPLIED = "may be half applied"
NOTHING_LEFT = "twiceshy: no migration was left unfinished."
NEXT_IN_LINE = "twiceshy: next in line:"
STOPPED = "twiceshy stopped the rehearsal:"
MARKER = "twiceshy_marker_"
ANY_DATABASE = "any"


@dataclass(frozen=True)
class Call:
    program: str
    verb: str
    options: tuple[tuple[str, str], ...] = ()

    @classmethod
    def of(cls, argv: Sequence[str]) -> "Call | None":
        """None for an ordinary command."""
        if not argv[0].startswith(PREFIX) or len(argv) < 2:
            return None
        pairs = (word.removeprefix("--").partition("=")[::2] for word in argv[2:])
        return cls(argv[0].removeprefix(PREFIX), argv[1], tuple(pairs))

    @property
    def argv(self) -> tuple[str, ...]:
        return (PREFIX + self.program, self.verb, *(f"--{name}={value}" for name, value in self.options))

    @property
    def tool(self) -> list[str]:
        """The team's own command, which the preset drives."""
        return [*self.all("via"), *self.all("tool")]

    def all(self, name: str) -> list[str]:
        return [value for each, value in self.options if each == name]

    def __getitem__(self, name: str) -> str:
        return "".join(self.all(name))


def cut_short(argv: Sequence[str], code: int | None, output: str) -> str | None:
    """Why a preset's migration is in doubt, if the preset itself was ended before it could judge."""
    call = Call.of(argv)
    if call and call.verb == "upgrade" and (code is None or code < 0) and NOTHING_LEFT not in output:
        return "before its preset could tell what it had changed"
    return None


def only_with_marker(marker: str) -> str:
    """Options with which PostgreSQL refuses a connection to any database that lacks the marker.

    That is why the marker is a text search configuration: any role may make one, and the server looks for it at once.
    """
    return f"-c default_text_search_config=public.{marker}"
