"""What is asked of a flag provider, and what it answers."""

import asyncio
from abc import ABC, abstractmethod
from datetime import timedelta
from typing import Literal, Self

from pydantic import Field

from twiceshy_core.config import flags
from twiceshy_core.config.auth import Auth
from twiceshy_core.config.fields import Command
from twiceshy_core.config.steps import FLAGS
from twiceshy_core.model import Model
from twiceshy_core.runs.failures import Failure
from twiceshy_core.runs.target import Target

Absence = Literal["missing", "archived"]
SECONDS = 60  # for reading all of a ticket's flags, and for setting one
_AT_ONCE = 8


class WantedFlags(Model):
    """It holds all that is needed to reach the provider, so an undo keeps to the playbook as it was."""

    url: str
    wanted: dict[str, bool]
    timeout: timedelta = timedelta()
    use: flags.Provider = "http"
    auth: Auth | None = None
    project: str = ""
    environment: str = ""
    context: dict[str, str] = Field(default={})
    commands: dict[str, dict[str, Command]] = Field(default={})
    """For each flag: `read`, `enable` and `disable`."""

    @classmethod
    def of(cls, target: Target, wanted: dict[str, bool]) -> Self:
        settings = target.playbook.flags
        assert settings, "a ticket with flags is admitted only by a playbook that has them"
        return cls(
            url=target.url(settings.url or ""),
            wanted=wanted,
            use=settings.use,
            auth=settings.auth,
            project=target.text(settings.project),
            environment=target.text(settings.environment),
            context={name: target.text(value) for name, value in settings.context.items()},
            commands={
                key: {name: target.argv(command, flag=key) for name, command in settings.commands.items()}
                for key in wanted
            },
        )


class FlagState(Model):
    values: dict[str, bool] = Field(default={})
    absent: dict[str, Absence] = Field(default={})
    """Neither is the same as off. A flag that is in neither this nor `values` could not be read."""
    failure: Failure | None = None
    """Why some flag has no value."""

    def said(self, key: str) -> str:
        return ("off", "on")[self.values[key]] if key in self.values else self.absent.get(key, "unreadable")


class FlagError(Exception):
    """A provider did not do as it was asked. Unless it refused, that is an outage, which teaches nothing."""

    def __init__(self, headline: str, output: str = "", code: int | None = None, *, refused: bool = False) -> None:
        failure = Failure(step=FLAGS, headline=headline, output=output, code=code)
        self.failure = failure if refused else failure.but(kind="outage")


Answer = bool | Absence | FlagError


class Provider(ABC):
    def __init__(self, flags: WantedFlags) -> None:
        self.flags = flags

    @abstractmethod
    async def read(self, key: str) -> bool | Absence:
        """Or raise `FlagError`."""

    async def set(self, key: str, enabled: bool) -> None:
        raise FlagError(f"{self.flags.use} cannot set flags")

    async def read_all(self) -> dict[str, Answer]:
        slots = asyncio.Semaphore(_AT_ONCE)

        async def answer(key: str) -> Answer:
            try:
                async with asyncio.timeout(SECONDS), slots:
                    return await self.read(key)
            except TimeoutError:
                return FlagError(f"the flag service gave no answer within {SECONDS}s")
            except FlagError as trouble:
                return trouble

        return dict(zip(self.flags.wanted, await asyncio.gather(*map(answer, self.flags.wanted)), strict=True))
