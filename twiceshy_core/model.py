"""The base of every model, and the one error that means "your input is wrong"."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import Self

from pydantic import BaseModel, ConfigDict

from twiceshy_core.text.quoting import quoted


class Model(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    def but(self, **changes: object) -> Self:
        return self.model_copy(update=changes)


class InputError(ValueError):
    """Something that a person wrote is wrong. Nothing has changed, and the message says what to mend."""


class Ambiguous(InputError):
    """A name fits more than one thing."""


def unknown(kind: str, name: str, known: Iterable[str]) -> str:
    """Say that `name` is no known `kind`, and which one was probably meant."""
    names = {each.casefold(): each for each in known}
    said = f"unknown {kind} {quoted(name)}"
    if nearest := get_close_matches(name[:80].casefold(), names, n=1):
        return f"{said}; did you mean {names[nearest[0]]!r}?"
    return f"{said}; choose from {', '.join(names.values())}" if names else f"{said}; there are none"


def named(kind: str, name: str, known: Iterable[str]) -> str:
    """The known name that `name` spells, ignoring letter case."""
    names = {each.casefold(): each for each in known}
    if found := names.get(name.strip().casefold()):
        return found
    raise InputError(unknown(kind, name, names.values()))
