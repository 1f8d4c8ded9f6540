"""One smoke test: wait for a good round, sample, and make sure that no other revision still answers."""

import asyncio
import time
from datetime import timedelta

from activities.checks.broken import IsBroken
from activities.checks.checker import Checked, Checker
from activities.checks.read_ahead import NextReads
from activities.commands.context import READ_SECONDS, Observer, Questions
from twiceshy_core.config.auth import Auth
from twiceshy_core.config.fields import spoken
from twiceshy_core.config.smoke import Smoke
from twiceshy_core.config.steps import DEPLOY, SMOKE
from twiceshy_core.model import Model
from twiceshy_core.runs.baseline import Baseline
from twiceshy_core.runs.failures import Failure, Outcome
from twiceshy_core.runs.probes import Probe
from twiceshy_core.runs.switch import Switch

_BURST = 100  # a balancer that picks at random hides one instance in 16 from it once in 600 times
_SHORT_BURST = 32  # for a command or a POST, which costs more
_BURST_SECONDS = 5
_AFTER_STALE = 3  # times as long, since each fresh start gives an old instance another chance to hide
_TOO_MANY_REQUESTS = 429
_BUSY = 503  # what nginx answers at its rate limit
_RECORDED = 20


class SmokeTest(Model):
    probes: tuple[Probe, ...]
    within: timedelta
    every: timedelta
    timeout: timedelta
    samples: int
    tolerate: int
    needs: tuple[Auth, ...] = ()
    """Of every check, even one that is left out here, so that an unset variable is found before any change."""
    switch: Switch | None = None
    is_broken: IsBroken | None = None
    baseline: Baseline | None = None
    """Set for the one round before the first change."""
    then: NextReads | None = None

    @classmethod
    def of(cls, smoke: Smoke, probes: tuple[Probe, ...]) -> "SmokeTest":
        needs = tuple(check.auth for check in smoke.checks if check.auth)
        return cls(probes=probes, needs=needs, **smoke.model_dump(exclude={"checks"}))

    @property
    def longest(self) -> timedelta:
        rounds = (2 * self.samples + 1) * (self.every + self.timeout * len(self.probes))
        burst = timedelta(seconds=_BURST_SECONDS * _AFTER_STALE) + (2 * self.samples + 1) * (self.every + self.timeout)
        return self.within + rounds + burst * len(self.probes) + timedelta(seconds=2 * READ_SECONDS)


class Sampling:
    def __init__(self, test: SmokeTest, checker: Checker, observer: Observer) -> None:
        self._test = test
        self._checker = checker
        self._observer = observer
        self._deadline = time.monotonic() + test.within.total_seconds()
        self._was_stale = False
        self._tolerated: list[str] = []

    async def run(self) -> Outcome:
        """An answer from another revision is never tolerated. It starts the test afresh, while the window is open."""
        last = Failure(
            step=SMOKE, kind="timeout", headline=f"no round of checks finished within {spoken(self._test.within)}"
        )
        while not (failure := await self._first_good_round(last)):
            checked = await self._confirm()
            if not checked.failure:
                return Outcome(tolerated=tuple(self._tolerated[-_RECORDED:]))
            if not checked.is_stale or self._seconds_left() <= self._test.every.total_seconds():
                return Outcome(failure=checked.failure)
            last = checked.failure
            self._was_stale = True
            await self._pause()
        return Outcome(failure=failure)

    async def _first_good_round(self, last: Failure) -> Failure | None:
        window = asyncio.timeout(self._seconds_left())
        asking = asyncio.create_task(self._close_once_broken(window))
        try:
            async with window:
                while (checked := await self._round()).failure:
                    # After a good round, a wrong answer alone must not read as a failure that a retry could mend.
                    last = _after_passing(checked.failure) if self._was_stale and checked.is_stale else checked.failure
                    await self._pause()
        except TimeoutError:
            return _broken(last, asking.result()) if asking.done() and asking.result() else last
        finally:
            asking.cancel()
            await asyncio.wait([asking])
        return None

    async def _close_once_broken(self, window: asyncio.Timeout) -> str:
        """It is asked beside the checks, since a dead service may leave each of them hanging."""
        task = asyncio.current_task()
        evidence = await self._test.is_broken.until_it_is(self._checker) if self._test.is_broken else ""
        if evidence and not (window.expired() or (task and task.cancelling())):
            window.reschedule(asyncio.get_running_loop().time())
        return evidence

    async def _confirm(self) -> Checked:
        if (switched := await self._read_current()).failure or not self._test.samples:
            return switched
        sampled = await self._samples()
        if sampled.is_stale:
            return sampled
        burst = await self._bursts()  # even after failed samples, which may be those of an update that is under way
        if sampled.failure and not burst.is_stale:
            return sampled
        return burst if burst.failure else await self._read_current()  # a platform may have rolled it back since

    async def _samples(self) -> Checked:
        """A failure in the last sample is followed up, since it may be the start of an outage."""
        failed = 0
        for number in range(1, 2 * self._test.samples + 1):
            await self._pause()
            checked = await self._round()
            if checked.failure:
                failed += 1
                if checked.is_stale or failed > self._test.tolerate:
                    break
                self._tolerated.append(checked.failure.brief)
            elif number >= self._test.samples:
                break
        return checked._replace(failure=checked.failure and _after_passing(checked.failure, failed))

    async def _bursts(self) -> Checked:
        for probe in self._test.probes:
            if probe.expects_revision and (checked := await self._burst(probe)).failure:
                return checked._replace(failure=_after_passing(checked.failure))
        return Checked()

    async def _burst(self, probe: Probe) -> Checked:
        """One check many times in a row. Rounds alone can fall in step with a balancer, and miss an instance."""
        test = self._test
        factor = _AFTER_STALE if self._was_stale else 1
        left = factor * (_SHORT_BURST if probe.argv or probe.method == "POST" else _BURST)
        end = time.monotonic() + factor * _BURST_SECONDS
        failed = 0
        in_a_row = 0
        while in_a_row or (left > 0 and failed < test.samples and time.monotonic() < end):
            left -= 1
            checked = await self._checker.check(probe, test.timeout)
            if not checked.failure:
                in_a_row = 0
                continue
            if checked.failure.code == _TOO_MANY_REQUESTS:
                self._tolerated.append(f"{checked.failure.headline}, so the search for another revision ended early")
                break
            failed += 1
            in_a_row += 1
            # The haste may itself cause a failure, so only one that outlasts a pause is held against the service.
            allowed = max(min(test.tolerate, test.samples), checked.failure.code == _BUSY)
            if checked.is_stale or in_a_row > allowed:
                return checked
            self._tolerated.append(checked.failure.brief)
            end += test.every.total_seconds()
            await self._pause()
        return Checked()

    async def _round(self) -> Checked:
        for probe in self._test.probes:
            if (checked := await self._checker.check(probe, self._test.timeout)).failure:
                return checked
        return Checked()

    async def _read_current(self) -> Checked:
        if not (switch := self._test.switch):
            return Checked()
        context = await self._observer.observe(Questions(current={DEPLOY: switch.current}))
        failure = switch.judge(context.current.get(DEPLOY), "".join(context.problems))
        return Checked(failure, is_stale=bool(failure))

    async def _pause(self) -> None:
        await asyncio.sleep(self._test.every.total_seconds())

    def _seconds_left(self) -> float:
        return self._deadline - time.monotonic()


def _broken(failure: Failure, evidence: str) -> Failure:
    broken = Failure(step=SMOKE, headline="the release is broken", output=evidence)
    if failure.kind == "timeout":  # it was not given its time
        return broken
    headline = f"{failure.headline}, and the release is broken ({broken.gist[:300]})"
    output = evidence if failure.code is None else f"{failure.output}\n{evidence}".strip()
    return broken.but(headline=headline, output=output, code=failure.code)


def _after_passing(failure: Failure, rounds: int = 1) -> Failure:
    if failure.kind == "old_revision":
        return failure
    failed = f"failed {rounds} rounds" if rounds > 1 else "failed"
    return failure.but(kind="flapping", headline=f"passed at first, then {failed}: {failure.headline}")
