"""A playbook's flag service."""

from collections.abc import Iterator
from datetime import timedelta
from fnmatch import fnmatchcase
from typing import Literal

from twiceshy_core.fields import Command, Limit, Written


class Flags(Written):
    provider: Literal["http"] = "http"
    url: str
    """`GET url` gives `{"key": true}`, and `PUT url/key` takes `{"enabled": true}`."""
    may_set: tuple[str, ...] = ()
    """Patterns of the flags that twiceshy may set. It waits for someone else to set the rest."""
    timeout: Limit = timedelta(minutes=10)
    """How long to wait for them."""

    def sets(self, key: str) -> bool:
        return any(fnmatchcase(key, pattern) for pattern in self.may_set)

    def templates(self) -> Iterator[tuple[str, Command]]:
        yield "flags.url", (self.url,)
