"""The evaluator. It is code, and it gives no second go."""

import asyncio
import re
from datetime import timedelta
from http.cookiejar import CookieJar, DefaultCookiePolicy

import httpx
from temporalio import activity

from activities.commands import process
from twiceshy_core.commands import Probe
from twiceshy_core.failures import Failure, Outcome
from twiceshy_core.fields import spoken
from twiceshy_core.model import Model
from twiceshy_core.playbook import SMOKE
from twiceshy_core.smoke import Smoke
from twiceshy_core.workspace import Workspace

_MAX_BODY = 1_000_000
_SHOWN = 4000


def http_client() -> httpx.AsyncClient:
    """It keeps no cookie, with which a load balancer would pin every sample to one instance."""
    return httpx.AsyncClient(timeout=10, cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])))


class SmokeTest(Model):
    probes: tuple[Probe, ...]
    within: timedelta
    every: timedelta
    timeout: timedelta
    samples: int
    tolerate: int

    @classmethod
    def of(cls, smoke: Smoke, probes: tuple[Probe, ...]) -> "SmokeTest":
        return cls(probes=probes, **smoke.model_dump(exclude={"checks"}))

    @property
    def longest(self) -> timedelta:
        return self.within + (self.samples + 1) * (self.every + self.timeout * len(self.probes))


class Evaluator:
    def __init__(self, http: httpx.AsyncClient, workspace: Workspace) -> None:
        self._http, self._workspace = http, workspace

    @activity.defn
    async def smoke_test(self, test: SmokeTest) -> Outcome:
        return Outcome(failure=await self._first_good_round(test) or await self._samples(test))

    @activity.defn
    async def check_health(self, test: SmokeTest) -> Outcome:
        """One good round, within the window if there is one."""
        return Outcome(failure=await (self._first_good_round(test) if test.within else self._round(test)))

    async def _first_good_round(self, test: SmokeTest) -> Failure | None:
        failure: Failure | None = Failure(
            step=SMOKE, kind="timeout", headline=f"no round of checks finished within {spoken(test.within)}"
        )
        try:
            async with asyncio.timeout(test.within.total_seconds()):
                while failure := await self._round(test):
                    await asyncio.sleep(test.every.total_seconds())
        except TimeoutError:
            pass
        return failure

    async def _samples(self, test: SmokeTest) -> Failure | None:
        failed = 0
        for _ in range(test.samples):
            await asyncio.sleep(test.every.total_seconds())
            if (failure := await self._round(test)) and (failed := failed + 1) > test.tolerate:
                headline = f"passed at first, then failed {failed} rounds: {failure.headline}"
                return failure.but(
                    headline=headline, kind="flapping" if failure.kind != "old_revision" else failure.kind
                )
        return None

    async def _round(self, test: SmokeTest) -> Failure | None:
        for probe in test.probes:
            if failure := await self._check(probe, test.timeout):
                output = self._workspace.redact(failure.output[:50_000])
                output = output[-_SHOWN:] if probe.argv else output[:_SHOWN]
                return failure.but(output=output, headline=self._workspace.redact(failure.headline))
        return None

    async def _check(self, probe: Probe, timeout: timedelta) -> Failure | None:
        try:
            code, text = await self._ask(probe, timeout.total_seconds())
        except TimeoutError:
            return Failure(step=SMOKE, kind="timeout", headline=f"{probe.label} got no answer within {spoken(timeout)}")
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            return Failure(step=SMOKE, headline=f"{probe.label} got no answer", output=_root_cause(error))
        headline = f"{probe.label} {'exited with code' if probe.argv else 'answered'} {code}"
        failure = Failure(step=SMOKE, headline=headline, output=text, code=code)
        is_new = re.search(probe.pattern, text)
        if not is_new and probe.old_pattern and re.search(probe.old_pattern, text):
            return failure.but(kind="old_revision", headline=f"{headline}, from the previous revision")
        if code != (0 if probe.argv else 200):
            return failure
        return None if is_new else failure.but(headline=f"{headline}, without {probe.expects!r}")

    async def _ask(self, probe: Probe, seconds: float) -> tuple[int, str]:
        if probe.argv:
            ended = await process.run(probe.argv, self._workspace.folder, self._workspace.command_environment, seconds)
            if ended.code is None:
                raise TimeoutError
            return ended.code, ended.output
        # A connection that is kept alive would sample one instance of the fleet, again and again.
        request = self._http.stream("GET", probe.url or "", headers={"Connection": "close"}, timeout=None)
        async with asyncio.timeout(seconds), request as response:
            body = ""
            async for text in response.aiter_text():
                if len(body := body + text) > _MAX_BODY:
                    break
            return response.status_code, body


def _root_cause(error: BaseException) -> str:
    """httpx says only "All connection attempts failed"; the cause says why."""
    while cause := error.__cause__ or error.__context__:
        error = cause
    return f"{type(error).__name__}: {error}"
