"""The `http` flag provider: `GET url` gives every flag, and `PUT url/key` sets one."""

import asyncio
import time
from datetime import timedelta
from urllib.parse import quote

import httpx
from pydantic import Field
from temporalio import activity
from temporalio.exceptions import ApplicationError

from twiceshy_core.failures import Failure, Outcome
from twiceshy_core.fields import spoken
from twiceshy_core.model import Model
from twiceshy_core.workspace import Workspace

_ATTEMPTS = 3


class WantedFlags(Model):
    url: str
    wanted: dict[str, bool]
    timeout: timedelta = timedelta()


class FlagState(Model):
    values: dict[str, bool] = Field(default={})
    """A flag that does not exist is absent, which is not the same as off."""
    failure: Failure | None = None


class FlagService:
    def __init__(self, http: httpx.AsyncClient, workspace: Workspace) -> None:
        self._http, self._redact = http, workspace.redact

    @activity.defn
    async def read_flags(self, flags: WantedFlags) -> FlagState:
        state = await self.read(flags)
        return state.but(failure=_after_retries(state.failure))

    @activity.defn
    async def set_flags(self, flags: WantedFlags) -> Outcome:
        now = (await self.read(flags)).values  # undoing a change that was refused must not be refused too
        try:
            for key, enabled in flags.wanted.items() - now.items():
                url = httpx.URL(flags.url)
                url = url.copy_with(path=f"{url.path.rstrip('/')}/{quote(key, safe='')}")
                (await self._http.put(url, json={"enabled": enabled})).raise_for_status()
        except httpx.HTTPError as error:
            return Outcome(failure=_after_retries(self._failure(error)))
        return Outcome()

    @activity.defn
    async def wait_for_flags(self, flags: WantedFlags) -> Outcome:
        deadline = time.monotonic() + flags.timeout.total_seconds()
        while True:
            state = await self.read(flags)
            wrong = [key for key, wanted in flags.wanted.items() if state.values.get(key) != wanted]
            if not wrong:
                return Outcome()
            if time.monotonic() >= deadline:
                headline = f"{', '.join(wrong)} was not set by anyone within {spoken(flags.timeout)}"
                return Outcome(failure=state.failure or Failure(step="flags", kind="timeout", headline=headline))
            await asyncio.sleep(min(2, flags.timeout.total_seconds() / 10))

    async def read(self, flags: WantedFlags) -> FlagState:
        try:
            found = (await self._http.get(flags.url)).raise_for_status().json()
            if not isinstance(found, dict):
                raise ValueError('the answer is not an object such as {"key": true}')
        except (httpx.HTTPError, httpx.InvalidURL, ValueError) as error:
            return FlagState(failure=self._failure(error))
        return FlagState(values={key: found[key] for key in flags.wanted if isinstance(found.get(key), bool)})

    def _failure(self, error: Exception) -> Failure:
        if not isinstance(error, httpx.HTTPStatusError):
            output = self._redact(f"{type(error).__name__}: {error}")
            return Failure(
                step="flags", kind="outage", headline="the flag service gave no usable answer", output=output
            )
        status = error.response.status_code
        return Failure(
            step="flags",
            kind="outage" if status == 429 or status >= 500 else "error",
            headline=f"the flag service answered {error.request.method} with {status}",
            output=self._redact(error.response.text[:20_000])[:2000],
            code=status,
        )


def _after_retries(failure: Failure | None) -> Failure | None:
    if failure and failure.kind == "outage" and activity.info().attempt < _ATTEMPTS:
        raise ApplicationError(failure.error)
    return failure
