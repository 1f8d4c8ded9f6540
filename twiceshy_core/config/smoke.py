"""A playbook's smoke test."""

import json
import re
from collections.abc import Iterator
from datetime import timedelta
from typing import Annotated, Self

from pydantic import BeforeValidator, Field, WithJsonSchema, model_validator

from twiceshy_core.config.auth import Auth, HeaderName
from twiceshy_core.config.fields import Command, Duration, Limit, Section, Text, shaped

_IN_QUOTES = """write the JSON in single quotes, as in '{"count": 1, "revision": "{revision}"}'"""
_UNTYPED = re.compile(r'(?:: |, |\[)"(true|false|-?\d+(?:\.\d+)?(?:e[+-]?\d+)?)"(?!:)', re.IGNORECASE)


def _json_text(value: object) -> str:
    """The config is read as text, so only JSON's own syntax can say that something is a number."""
    if not isinstance(value, str):
        if untyped := _UNTYPED.search(text := json.dumps(value)):
            raise ValueError(f"{untyped[1][:40]} may or may not be meant as text; {_IN_QUOTES}")
        return text
    try:
        json.loads(value)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"is not JSON ({error}); {_IN_QUOTES}") from None
    return value


_Json = Annotated[str, BeforeValidator(_json_text), WithJsonSchema({"type": ["string", "object", "array"]})]
_Headers = dict[HeaderName, Annotated[Text, shaped(r"[^\x00-\x1f]+", "write a header's value on one line")]]
_Scalar = Annotated[Text, BeforeValidator(lambda it: json.dumps(it) if it is None or isinstance(it, bool) else it)]


class Check(Section):
    get: str | None = None
    """A path under the environment's `url`, or a whole URL."""
    post: str | None = None
    """In place of `get`. It is sent in every round, and to the old revision too."""
    run: Command | None = None
    """In place of `get`: a command that must exit 0."""
    contains: Text | None = None
    """Text that the body or output must hold."""
    status: int = Field(default=200, ge=200, le=599)
    """The status that the answer must have."""
    has_headers: _Headers = Field(default={})
    """Headers that the answer must have, with their values."""
    has_json: dict[str, _Scalar] = Field(default={})
    """Fields that the body or output must have, by paths such as `build.sha`, with their values."""
    send_headers: _Headers = Field(default={})
    send_json: _Json | None = None
    """The body of a POST, as JSON."""
    send_body: Text | None = None
    """The body of a POST, as text."""
    auth: Auth | None = None

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if sum(map(bool, (self.get, self.post, self.run))) != 1:
            raise ValueError("give either `get`, `post` or `run`")
        given = self.model_dump(exclude_defaults=True).keys()
        if self.run and (stray := given - {"run", "contains", "has_json"}):
            raise ValueError(f"`{min(stray)}` goes with `get` or `post`, not with `run`")
        bodies = given & {"send_json", "send_body"}
        if bodies and self.get:
            raise ValueError(f"`{min(bodies)}` goes with `post`, not with `get`")
        if len(bodies) > 1:
            raise ValueError("give either `send_json` or `send_body`")
        sent = {name.lower() for name in self.send_headers}
        if "authorization" in sent:
            raise ValueError("send_headers: Authorization holds a secret; name its variable in `auth`")
        if framing := sent & {"content-length", "transfer-encoding"}:
            raise ValueError(f"send_headers: leave out {min(framing)}, which follows from the body")
        return self

    @property
    def address(self) -> str:
        path = self.get or self.post or ""
        return path if not path or path.startswith(("http://", "https://", "{")) else "{url}/" + path.lstrip("/")

    @property
    def body(self) -> str:
        return self.send_json or self.send_body or ""

    @property
    def request(self) -> Command:
        """The templates of all that it sends or runs."""
        return self.run or (self.address, self.body, *self.send_headers.values())

    def templates(self) -> Iterator[tuple[str, Command]]:
        yield ("run", self.run) if self.run else ("get" if self.get else "post", (self.address,))
        yield "contains", (self.contains or "",)
        for field in ("has_headers", "has_json"):
            yield from ((f"{field}.{name}", (text,)) for name, text in getattr(self, field).items())
        # What is sent reads as name=value, the form in which a pasted secret is noticed.
        yield from ((f"send_headers.{name}", (f"{name}={text}",)) for name, text in self.send_headers.items())
        if self.body:
            yield "send_json" if self.send_json else "send_body", (re.sub(r'"\s*:\s*"', "=", self.body),)


class Smoke(Section):
    checks: tuple[Check, ...] = Field(min_length=1)
    wave_checks: tuple[Check, ...] = ()
    """In place of `checks` on each target after its wave, where those need steps that come after the last wave."""
    within: Limit = timedelta(seconds=120)
    """A round in which every check passes must come within this time."""
    every: Duration = timedelta(seconds=1)
    """The pause between rounds."""
    timeout: Limit = timedelta(seconds=10)
    """How long one check may take."""
    samples: int = Field(default=10, ge=0, le=1000)
    """Rounds that follow the first good one."""
    tolerate: int = Field(default=1, ge=0)
    """How many of those may fail."""

    def templates(self) -> Iterator[tuple[str, Command]]:
        for field, checks in (("checks", self.checks), ("wave_checks", self.wave_checks)):
            for index, check in enumerate(checks):
                yield from ((f"smoke.{field}.{index}.{place}", words) for place, words in check.templates())
