"""Asks a deploy step's `is_broken`, so that a release which cannot recover does not get its whole window."""

import asyncio
from datetime import timedelta

from activities.checks.checker import Checker
from twiceshy_core.config.fields import Command
from twiceshy_core.model import Model
from twiceshy_core.runs.probes import Probe

_FIRST_PAUSE = 1.0  # most releases have passed by then, and so cost no command
_PAUSE = 2.0
_SHOWN = 2000


class IsBroken(Model):
    argv: Command
    timeout: timedelta
    may_be_stale: bool = False
    """What it says may be about the old revision, until it has once said nothing."""

    async def ask(self, checker: Checker) -> str | None:
        """The evidence, if there is any. None if the command ran out of time."""
        reply = (await checker.check(Probe(label="is_broken", argv=self.argv), self.timeout)).reply
        return reply and (checker.redact(reply.body, ()).strip()[-_SHOWN:] if reply.code == 0 else "")

    async def until_it_is(self, checker: Checker) -> str:
        may_be_stale = self.may_be_stale
        task = asyncio.current_task()
        await asyncio.sleep(0 if may_be_stale else _FIRST_PAUSE)
        while not (evidence := await self.ask(checker)) or may_be_stale:
            if task and task.cancelling():  # a command that ends at that very moment swallows the cancellation
                return ""
            may_be_stale = may_be_stale and evidence != ""
            await asyncio.sleep(_PAUSE)
        return evidence
