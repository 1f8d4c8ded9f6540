"""A smoke check with its placeholders filled, and the verdict on an answer to it."""

import json
import re
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from pydantic import Field

from twiceshy_core.config.auth import Auth
from twiceshy_core.config.fields import Command
from twiceshy_core.config.steps import SMOKE
from twiceshy_core.model import Model
from twiceshy_core.runs.failures import Failure
from twiceshy_core.text.output import clean


class ProbeReply(NamedTuple):
    code: int
    body: str
    """A response's body, or a command's standard output."""
    headers: Mapping[str, str] = {}
    """By their names in lower case."""
    output: str = ""
    """All that a command printed."""


class Match(Model):
    expects: str = ""
    pattern: str = ""
    old_pattern: str | None = None
    """Matches an answer from the revision that was live before."""
    around: tuple[str, ...] = ()
    """If it expects the revision: the texts before and after that."""

    def accepts(self, text: str | None) -> bool:
        return text is not None and bool(re.search(self.pattern, text))

    def is_old(self, text: str | None) -> bool:
        return bool(text and self.old_pattern and not self.accepts(text) and re.search(self.old_pattern, text))


class Part(Match):
    """What one header or JSON field must be."""

    kind: Literal["header", "field"]
    name: str

    def find(self, reply: ProbeReply) -> str | None:
        if self.kind == "header":
            return reply.headers.get(self.name.lower())
        try:  # numbers stay as they were written, so that 1.10 is not 1.1
            found = _at(self.name, json.loads(reply.body.removeprefix("\ufeff"), parse_float=str, parse_int=str))
            return clean(found) if isinstance(found, str) else json.dumps(found, ensure_ascii=False)
        except (ValueError, LookupError, RecursionError):
            return None


class Probe(Match):
    """One smoke check, ready to run. It is itself the match for the body."""

    label: str
    url: str | None = None
    argv: Command | None = None
    method: Literal["GET", "POST"] = "GET"
    headers: dict[str, str] = Field(default={})
    body: str = ""
    auth: Auth | None = None
    status: int = 200
    parts: tuple[Part, ...] = ()
    old_name: str = "the previous revision"

    @property
    def expects_revision(self) -> bool:
        return any(match.around for match in (self, *self.parts))

    def has_status(self, reply: ProbeReply) -> bool:
        return reply.code == (0 if self.argv else self.status)

    def unmet(self, reply: ProbeReply) -> list[tuple[Match, str | None]]:
        """Each match that fails, with what stands in its place."""
        found = [(self, reply.output or reply.body), *((part, part.find(reply)) for part in self.parts)]
        return [(match, text) for match, text in found if not match.accepts(text)]

    def lacks_revision(self, reply: ProbeReply) -> bool:
        """Whether the answer is as it should be, but for its revision."""
        unmet = self.unmet(reply)
        return self.has_status(reply) and bool(unmet) and all(match.around for match, _ in unmet)

    def judge(self, reply: ProbeReply) -> Failure | None:
        text = reply.output or reply.body
        headline = f"{self.label} {'exited with code' if self.argv else 'answered'} {reply.code}"
        failure = Failure(step=SMOKE, headline=headline, output=text, code=reply.code)
        found = [(part, part.find(reply)) for part in self.parts]
        wrong = [(part, value) for part, value in found if not part.accepts(value)]
        seen = [f"{part.name}: {value}" for part, value in wrong if value is not None]
        told = failure.but(output="\n".join([*seen, text]))
        if self.is_old(text) or any(part.is_old(value) for part, value in wrong):
            return told.but(kind="old_revision", headline=f"{headline}, from {self.old_name}")
        if not self.has_status(reply):
            return failure if self.status == 200 else failure.but(headline=f"{headline}, not {self.status}")
        lacking = [] if self.accepts(text) else [repr(self.expects)]
        lacking += [f"{part.expects!r} in the {part.kind} {part.name}" for part, _ in wrong]
        return told.but(headline=f"{headline}, without {' or '.join(lacking)}") if lacking else None


def _at(path: str, value: Any) -> Any:
    """A key may itself hold dots, as in Kubernetes' labels, so the longest that fits is taken."""
    children = {str(index): each for index, each in enumerate(value)} if isinstance(value, list) else value
    keys = [key for key in children if f"{path}.".startswith(f"{key}.")] if isinstance(children, dict) else []
    if not keys:
        raise LookupError(path)
    key = max(keys, key=len)
    return children[key] if key == path else _at(path[len(key) + 1 :], children[key])
