"""The evaluator. It is code, and it gives no second go."""

import asyncio
from datetime import timedelta
from http.cookiejar import CookieJar, DefaultCookiePolicy

import httpx
from temporalio import activity

from activities import credentials
from activities.commands import process
from activities.lookout import Glance, Lookout, Sighted
from twiceshy_core.auth import Auth
from twiceshy_core.failures import Failure, Outcome
from twiceshy_core.fields import spoken
from twiceshy_core.model import Model
from twiceshy_core.playbook import SMOKE
from twiceshy_core.probes import Probe, Reply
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
    needs: tuple[Auth, ...] = ()
    """Of every check, even one that is left out here, so that an unset variable is found before any change."""
    then: Glance | None = None

    @classmethod
    def of(cls, smoke: Smoke, probes: tuple[Probe, ...]) -> "SmokeTest":
        needs = tuple(check.auth for check in smoke.checks if check.auth)
        return cls(probes=probes, needs=needs, **smoke.model_dump(exclude={"checks"}))

    @property
    def longest(self) -> timedelta:
        return self.within + (self.samples + 1) * (self.every + self.timeout * len(self.probes))


class Evaluator:
    def __init__(self, http: httpx.AsyncClient, workspace: Workspace, lookout: Lookout) -> None:
        self._http, self._workspace, self._lookout = http, workspace, lookout

    @activity.defn
    async def smoke_test(self, test: SmokeTest) -> Sighted:
        failure = _unequipped(test) or await self._first_good_round(test) or await self._samples(test)
        return await self._lookout.after(Outcome(failure=failure), None if failure else test.then)

    @activity.defn
    async def check_health(self, test: SmokeTest) -> Sighted:
        """One good round, within the window if there is one."""
        attempt = self._first_good_round if test.within else self._round
        return await self._lookout.after(Outcome(failure=_unequipped(test) or await attempt(test)), test.then)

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
                output = self._workspace.redact(credentials.conceal(failure.output, probe.auth)[:50_000])
                output = output[-_SHOWN:] if probe.argv else output[:_SHOWN]
                return failure.but(output=output, headline=self._workspace.redact(failure.headline))
        return None

    async def _check(self, probe: Probe, timeout: timedelta) -> Failure | None:
        try:
            return probe.judge(await self._ask(probe, timeout.total_seconds()))
        except TimeoutError:
            return Failure(step=SMOKE, kind="timeout", headline=f"{probe.label} got no answer within {spoken(timeout)}")
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            return Failure(step=SMOKE, headline=f"{probe.label} got no answer", output=_root_cause(error))

    async def _ask(self, probe: Probe, seconds: float) -> Reply:
        if probe.argv:
            ended = await process.run(probe.argv, self._workspace.folder, self._workspace.command_environment, seconds)
            if ended.code is None:
                raise TimeoutError
            return Reply(ended.code, ended.stdout, output=ended.output)
        # A connection that is kept alive would sample one instance of the fleet, again and again.
        headers = httpx.Headers({"connection": "close"} | probe.headers, encoding="utf-8")
        headers.update(credentials.headers(probe.auth))
        request = self._http.stream(probe.method, probe.url or "", headers=headers, content=probe.body, timeout=None)
        async with asyncio.timeout(seconds), request as response:
            body = ""
            async for text in response.aiter_text():
                if len(body := body + text) > _MAX_BODY:
                    break
            return Reply(response.status_code, body, response.headers)


def _unequipped(test: SmokeTest) -> Failure | None:
    """It is twiceshy's own trouble, so no window is waited out and nothing is learnt."""
    problem = next(filter(None, map(credentials.problem, test.needs)), None)
    return Failure(step=SMOKE, kind="outage", headline=problem) if problem else None


def _root_cause(error: BaseException) -> str:
    """httpx says only "All connection attempts failed"; the cause says why."""
    while cause := error.__cause__ or error.__context__:
        error = cause
    return f"{type(error).__name__}: {error}"
