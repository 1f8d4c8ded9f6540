"""Reading a ticket's flags, setting them and waiting for them, whoever provides them."""

import asyncio
import time

import httpx
from temporalio import activity
from temporalio.exceptions import ApplicationError

from activities import credentials
from activities.flags.command import Commands
from activities.flags.http import Http
from activities.flags.ofrep import Ofrep
from activities.flags.provider import Absence, FlagError, FlagState, Provider, WantedFlags
from activities.flags.unleash import Unleash
from activities.flags.web import WebProvider
from twiceshy_core.config.fields import spoken
from twiceshy_core.config.steps import FLAGS
from twiceshy_core.runs.failures import Failure, Outcome
from twiceshy_core.workspace import Workspace

_ATTEMPTS = 3
_WEB: dict[str, type[WebProvider]] = {"http": Http, "unleash": Unleash, "ofrep": Ofrep}


class FlagService:
    def __init__(self, http: httpx.AsyncClient, workspace: Workspace) -> None:
        self._http = http
        self._workspace = workspace

    @activity.defn
    async def read_flags(self, flags: WantedFlags) -> FlagState:
        state = await self.read(flags)
        _retry_outage(state.failure)
        return state

    @activity.defn
    async def set_flags(self, flags: WantedFlags) -> Outcome:
        """It reads first: a retry then repeats no change, and undoing one that was refused is not refused too."""
        state = await self.read(flags)
        failures = []
        for key, enabled in flags.wanted.items():
            if key in state.absent:  # setting it might create it
                failures.append(_absent(key, state.absent[key]))
            elif state.values.get(key) != enabled:
                try:
                    await self._provider(flags).set(key, enabled)
                except FlagError as trouble:  # an undo still restores the others
                    failures.append(self._told(trouble, flags))
                    _retry_outage(failures[-1])
        return Outcome(failure=next(iter(failures), None))

    @activity.defn
    async def wait_for_flags(self, flags: WantedFlags) -> Outcome:
        deadline = time.monotonic() + flags.timeout.total_seconds()
        while True:
            state = await self.read(flags)
            wrong = [key for key, wanted in flags.wanted.items() if state.values.get(key) != wanted]
            if not wrong:
                return Outcome()
            if time.monotonic() >= deadline or "archived" in state.absent.values():
                headline = f"{', '.join(wrong)} was not set by anyone within {spoken(flags.timeout)}"
                now = "\n".join(f"{key} is {state.said(key)}" for key in wrong)
                late = Failure(step=FLAGS, kind="timeout", headline=headline, output=now)
                return Outcome(failure=state.failure or late)
            await asyncio.sleep(min(2, flags.timeout.total_seconds() / 10))

    async def read(self, flags: WantedFlags) -> FlagState:
        answers = await self._provider(flags).read_all()
        values = {key: answer for key, answer in answers.items() if isinstance(answer, bool)}
        absent = {key: answer for key, answer in answers.items() if isinstance(answer, str)}
        failures = [_absent(key, how) for key, how in absent.items()]  # first, since no retry mends these
        failures += [self._told(answer, flags) for answer in answers.values() if isinstance(answer, FlagError)]
        return FlagState(values=values, absent=absent, failure=next(iter(failures), None))

    def _provider(self, flags: WantedFlags) -> Provider:
        if flags.use == "command":
            return Commands(flags, self._workspace)
        return _WEB[flags.use](flags, self._http)

    def _told(self, trouble: FlagError, flags: WantedFlags) -> Failure:
        failure = trouble.failure
        redact = self._workspace.redact
        output = redact(credentials.conceal(failure.output, flags.auth)[:100_000])
        output = output[-2000:] if flags.use == "command" else output[:2000]
        return failure.but(headline=redact(failure.headline), output=output)


def _absent(key: str, how: Absence) -> Failure:
    return Failure(step=FLAGS, headline=f"the flag {key} {'is archived' if how == 'archived' else 'does not exist'}")


def _retry_outage(failure: Failure | None) -> None:
    if failure and failure.kind == "outage" and activity.info().attempt < _ATTEMPTS:
        raise ApplicationError(failure.error)
