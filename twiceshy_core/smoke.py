"""A playbook's smoke test."""

from collections.abc import Iterator
from datetime import timedelta
from typing import Self

from pydantic import Field, model_validator

from twiceshy_core.fields import Command, Duration, Limit, Text, Written


class Check(Written):
    get: str | None = None
    """A path under the environment's `url`, or a whole URL. It must answer 200."""
    run: Command | None = None
    """In place of `get`: a command that must exit 0."""
    contains: Text | None = None
    """Text that the body or output must hold."""

    @model_validator(mode="after")
    def _has_one_probe(self) -> Self:
        if bool(self.get) == bool(self.run):
            raise ValueError("give either `get` or `run`")
        return self

    @property
    def address(self) -> str:
        path = self.get or ""
        return path if not path or path.startswith(("http://", "https://", "{")) else "{url}/" + path.lstrip("/")


class Smoke(Written):
    checks: tuple[Check, ...] = Field(min_length=1)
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
        for index, check in enumerate(self.checks):
            yield f"smoke.checks.{index}.{'run' if check.run else 'get'}", check.run or (check.address,)
            yield f"smoke.checks.{index}.contains", (check.contains or "",)
