"""The evaluator. It is code, and it gives no second go."""

import asyncio
from contextlib import suppress
from functools import partial
from http.cookiejar import CookieJar, DefaultCookiePolicy

import httpx
from pydantic import Field
from sqlalchemy.exc import SQLAlchemyError
from temporalio import activity

from activities import credentials
from activities.checks.broken import IsBroken
from activities.checks.checker import Checker
from activities.checks.read_ahead import OutcomeAndReadings, ReadAhead
from activities.checks.sampling import Sampling
from activities.checks.sampling import SmokeTest as SmokeTest
from activities.commands.context import Observer
from twiceshy_core.config.steps import SMOKE
from twiceshy_core.runs.failures import Failure, Outcome
from twiceshy_core.runs.switch import Switch
from twiceshy_core.workspace import Workspace


def http_client() -> httpx.AsyncClient:
    """It keeps no cookie, with which a load balancer would pin every sample to one instance."""
    return httpx.AsyncClient(timeout=10, cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])))


class Health(OutcomeAndReadings):
    served: str | None = None
    """The revision that answers, if that is not what `current` prints."""
    is_well: bool = False
    """The checks pass, but for the revision that they expect."""
    checks: dict[str, bool] = Field(default={})
    """Whether each one does. Empty if nothing is live yet."""
    answered: bool = False
    """It is up or has yet to be deployed, even if it is not well."""


class Evaluator:
    def __init__(self, http: httpx.AsyncClient, workspace: Workspace, read_ahead: ReadAhead) -> None:
        self._checker = Checker(http, workspace)
        self._observer = Observer(workspace)
        self._workspace = workspace
        self._read_ahead = read_ahead

    @activity.defn
    async def smoke_test(self, test: SmokeTest) -> OutcomeAndReadings:
        if test.switch and test.switch.is_only_evidence and await asyncio.to_thread(self._is_a_redeploy, test.switch):
            test = test.but(switch=None)
        outcome = _unequipped(test) or await Sampling(test, self._checker, self._observer).run()
        return await self._read_ahead.after(outcome, None if outcome.failure else test.then)

    @activity.defn
    async def check_health(self, test: SmokeTest) -> Health:
        """Of the old revision: the whole test after an undo, and with no window one round."""
        if test.within or _unequipped(test):
            return Health(**dict(await self.smoke_test(test)))
        round = [(probe, await self._checker.check(probe, test.timeout)) for probe in test.probes]
        failure = next((checked.failure for _, checked in round if checked.failure), None)
        outcome = await self._read_ahead.after(Outcome(failure=failure), test.then)
        if not test.baseline:
            return Health(**dict(outcome))
        answers = [(probe, checked.reply) for probe, checked in round]
        redact = partial(self._checker.redact, auths=test.needs)
        served = test.baseline.served(answers)
        if served and redact(served) != served:  # a key can look like a SHA
            served = None
        failing = {
            probe.label
            for probe, each in round
            if each.failure and not (each.reply and probe.lacks_revision(each.reply))
        }
        checks = {
            redact(probe.label): probe.label not in failing for probe in test.probes if not test.baseline.is_first
        }
        doubt = test.baseline.doubt(answers, redact)
        answered = test.baseline.is_first or not answers or any(reply for _, reply in answers)
        health = Health(**dict(outcome), served=served, is_well=not failing, checks=checks, answered=answered)
        return health.but(doubt=doubt)

    @activity.defn
    async def ask_if_broken(self, question: IsBroken) -> str:
        return await question.ask(self._checker) or ""

    def _is_a_redeploy(self, switch: Switch) -> bool:
        """Where `current` prints no revision and no check expects one, only earlier runs can tell."""
        with suppress(SQLAlchemyError):
            return switch.was_made_by(self._workspace.runs.ended(switch.ticket.playbook, switch.ticket.environment, 20))
        return False


def _unequipped(test: SmokeTest) -> Outcome | None:
    """It is twiceshy's own trouble, so no window is waited out and nothing is learnt."""
    problem = next(filter(None, map(credentials.problem, test.needs)), None)
    return Outcome(failure=Failure(step=SMOKE, kind="outage", headline=problem)) if problem else None
