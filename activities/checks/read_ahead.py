"""Reads what a run needs next, at the end of the activity before, which saves a round trip through Temporal."""

import asyncio
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from pydantic import Field

from activities.commands.context import Observer, Questions
from activities.flags import FlagService, FlagState, WantedFlags
from twiceshy_core.config.fields import Command
from twiceshy_core.model import Model
from twiceshy_core.runs.failures import Outcome

_SECONDS = 20  # well inside every activity's margin
_FRESH = timedelta(seconds=10)


class NextReads(Model):
    current: dict[str, Command] = Field(default={})
    flags: WantedFlags | None = None


class Readings(Model):
    """What is missing here could not be read at once, so the run asks for it by an activity that insists."""

    current: dict[str, str] = Field(default={})
    flags: FlagState | None = None

    def answers(self, glance: NextReads) -> bool:
        return self.current.keys() == glance.current.keys() and bool(self.flags) == bool(glance.flags)


class OutcomeAndReadings(Outcome):
    sight: Readings | None = None
    at: datetime | None = None

    def seen(self, now: datetime) -> Readings | None:
        """None if the run was held up since, as by a worker's restart, for a person may have changed things."""
        return self.sight if self.at and abs(now - self.at) < _FRESH else None


class ReadAhead:
    def __init__(self, observer: Observer, flags: FlagService) -> None:
        self._observer = observer
        self._flags = flags

    async def after(self, outcome: Outcome, glance: NextReads | None) -> OutcomeAndReadings:
        sight = None
        if glance:
            with suppress(TimeoutError):
                async with asyncio.timeout(_SECONDS):
                    sight = await self._look(glance)
        return OutcomeAndReadings(**dict(outcome), sight=sight, at=datetime.now(UTC))

    async def _look(self, glance: NextReads) -> Readings:
        context, flags = await asyncio.gather(
            self._observer.observe(Questions(current=glance.current)), self._read(glance.flags)
        )
        return Readings(current=context.current, flags=flags)

    async def _read(self, wanted: WantedFlags | None) -> FlagState | None:
        state = await self._flags.read(wanted) if wanted else None
        return None if state and state.failure else state
