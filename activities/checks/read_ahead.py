"""Reads what a run needs next, at the end of the activity before, which saves a round trip through Temporal."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Self

from pydantic import Field

from activities.commands.context import Observer, Questions
from activities.flags import FlagService, FlagState, WantedFlags
from twiceshy_core.config.fields import Command
from twiceshy_core.config.steps import FLAGS
from twiceshy_core.model import Model
from twiceshy_core.runs.failures import Outcome
from twiceshy_core.runs.target import Target

_SECONDS = 20  # well inside every activity's margin
_FRESH = timedelta(seconds=10)


class NextReads(Model):
    current: dict[str, Command] = Field(default={})
    flags: WantedFlags | None = None

    @classmethod
    def of(cls, target: Target, steps: Sequence[str]) -> Self:
        current = {name: argv for name, argv in Questions.about(target).current.items() if name in steps}
        wanted = target.ticket.flags if FLAGS in steps else None
        return cls(current=current, flags=WantedFlags.of(target, wanted) if wanted else None)

    @classmethod
    def everything(cls, target: Target) -> Self:
        return cls.of(target, (*target.playbook.commands, FLAGS))


class Readings(Model):
    """What is missing here could not be read at once, so the run asks for it by an activity that insists."""

    current: dict[str, str] = Field(default={})
    flags: FlagState | None = None

    def answers(self, reads: NextReads) -> bool:
        return self.current.keys() == reads.current.keys() and bool(self.flags) == bool(reads.flags)


class OutcomeAndReadings(Outcome):
    sight: Readings | None = None
    """The readings. Workflow histories store them under this name."""
    at: datetime | None = None

    def seen(self, now: datetime) -> Readings | None:
        """None if the run was held up since, as by a worker's restart, for a person may have changed things."""
        return self.sight if self.at and abs(now - self.at) < _FRESH else None


class ReadAhead:
    def __init__(self, observer: Observer, flags: FlagService) -> None:
        self._observer = observer
        self._flags = flags

    async def after(self, outcome: Outcome, reads: NextReads | None) -> OutcomeAndReadings:
        readings = None
        if reads:
            with suppress(TimeoutError):
                async with asyncio.timeout(_SECONDS):
                    readings = await self._read_all(reads)
        return OutcomeAndReadings(**dict(outcome), sight=readings, at=datetime.now(UTC))

    async def _read_all(self, reads: NextReads) -> Readings:
        context, flags = await asyncio.gather(
            self._observer.observe(Questions(current=reads.current)), self._read_flags(reads.flags)
        )
        return Readings(current=context.current, flags=flags)

    async def _read_flags(self, wanted: WantedFlags | None) -> FlagState | None:
        state = await self._flags.read(wanted) if wanted else None
        return None if state and state.failure else state
