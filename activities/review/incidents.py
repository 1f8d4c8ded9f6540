"""Tries an incident's paths on whichever revision is live: the bad one, or a good one. It only reads."""

import asyncio
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from activities import credentials
from activities.checks.checker import Checker
from activities.checks.smoke import http_client
from activities.commands.context import Logs, Observer, Questions
from twiceshy_core.config.environments import DEFAULT_QUEUE
from twiceshy_core.config.steps import DEPLOY
from twiceshy_core.learning.bad_revisions import are_one
from twiceshy_core.review.incidents import Answer, IncidentReadings, paths_in_logs, paths_in_note
from twiceshy_core.runs.probes import Probe
from twiceshy_core.runs.records import Run
from twiceshy_core.runs.target import Target
from twiceshy_core.store.incidents import Incidents
from twiceshy_core.workspace import Workspace

_SECONDS = 20  # for one environment. Whoever marks an incident is waiting, and has other things to do
_TIMEOUT = timedelta(seconds=5)
_FOLLOWED_FOR = timedelta(days=14)
_MOST_FOLLOWED = 5
_RECENT_RUNS = 20


async def follow_up(workspace: Workspace) -> None:
    """For a review: a good revision may be back since each playbook's latest incidents were marked."""
    stored = await asyncio.to_thread(Incidents(workspace.database).all)
    stale = {id for id, each in stored.items() if each.since < datetime.now(UTC) - _FOLLOWED_FOR}
    marked = []
    for playbook in workspace.config.playbooks:
        marked += await asyncio.to_thread(workspace.known.incidents, playbook, _MOST_FOLLOWED)
    await asyncio.gather(*(read(workspace, run) for run in marked if run.id not in stale and has_leads(workspace, run)))


def has_leads(workspace: Workspace, incident: Run) -> bool:
    """Whether its note names a path, or the logs might."""
    playbook = workspace.config.playbooks.get(incident.ticket.playbook)
    return playbook is not None and bool(playbook.logs or paths_in_note(incident.incident or "", playbook))


async def read(workspace: Workspace, incident: Run) -> list[Answer]:
    """In each environment of the default task queue. Returns the new answers, which are also stored."""
    playbook = workspace.config.playbooks[incident.ticket.playbook]
    store = Incidents(workspace.database)
    fresh = IncidentReadings(run_id=incident.id, since=datetime.now(UTC))
    readings = (await asyncio.to_thread(store.all)).get(incident.id, fresh)
    readings = readings.with_paths((*paths_in_note(incident.incident or "", playbook), *readings.paths))
    targets = [
        Target(incident.ticket.but(environment=name), playbook)
        for name, environment in playbook.environments.items()
        if environment.url and environment.task_queue == DEFAULT_QUEUE
    ]
    async with http_client() as http:
        checker = Checker(http, workspace)
        found = await asyncio.gather(*(_Environment(workspace, checker, each).ask(readings) for each in targets))
    answers = [answer for some in found for answer in some]
    readings = readings.with_paths((*readings.paths, *(answer.path for answer in answers)))
    await asyncio.to_thread(store.save, readings.with_answers(answers))
    return answers


class _Environment:
    def __init__(self, workspace: Workspace, checker: Checker, target: Target) -> None:
        self._workspace = workspace
        self._checker = checker
        self._observer = Observer(workspace)
        self._target = target

    async def ask(self, readings: IncidentReadings) -> list[Answer]:
        """An answer counts only if the same revision is known to be live before it and after it."""
        with suppress(TimeoutError):
            async with asyncio.timeout(_SECONDS):
                if revision := await self._live_revision():
                    answers = await self._ask(revision, readings)
                    return answers if answers and await self._live_revision() == revision else []
        return []

    async def _ask(self, revision: str, readings: IncidentReadings) -> list[Answer]:
        target = self._target
        ticket = target.ticket
        is_bad = are_one(revision, ticket.revision)
        known_bad = await asyncio.to_thread(self._workspace.known.bad_revision, ticket.playbook, revision)
        if known_bad and not is_bad:  # it is no good revision either
            return []
        if is_bad and target.playbook.logs:
            logs = await self._observer.read_logs(Logs(argv=target.argv(target.playbook.logs)))
            readings = readings.with_paths((*readings.paths, *paths_in_logs(logs.text)))
        probes = (Probe(label=f"GET {path}", url=target.url("{url}") + path) for path in readings.paths)
        checked = await asyncio.gather(*(self._checker.check(probe, _TIMEOUT) for probe in probes))
        known = {"environment": ticket.environment, "revision": revision, "is_bad": is_bad, "at": datetime.now(UTC)}
        replies = zip(readings.paths, (each.reply for each in checked), strict=True)
        return [Answer.model_validate(known | {"path": path, "status": reply.code}) for path, reply in replies if reply]

    async def _live_revision(self) -> str | None:
        """One that twiceshy deployed or replaced here, if `current` and the smoke checks leave no doubt of it."""
        target = self._target
        current = target.playbook.deploy.current
        questions = Questions(current={DEPLOY: target.argv(current)} if current else {})
        context = await self._observer.observe(questions)
        if context.problems:
            return None
        for revision, printed in await asyncio.to_thread(self._recent_revisions):
            if (not current or printed == context.live_revision) and await self._may_serve(
                revision, surely=not current
            ):
                return revision
        return None

    def _recent_revisions(self) -> list[tuple[str, str | None]]:
        """Newest first, each with what `current` printed while it was live."""
        ticket = self._target.ticket
        ended = self._workspace.runs.ended(ticket.playbook, ticket.environment, _RECENT_RUNS)
        passed = [run for run in ended if run.status in ("deployed", "resolved")]
        replaced = [(was, was) for run in passed if (was := run.before.get(DEPLOY))]
        return [*((run.ticket.revision, run.live.get(DEPLOY)) for run in passed), *replaced]

    async def _may_serve(self, revision: str, *, surely: bool) -> bool:
        """A broken revision may fail its checks outright. It is ruled out only by one that shows another."""
        probes = [each for each in self._target.probes(revision) if each.expects_revision and each.method == "GET"]
        usable = [each for each in probes if not credentials.problem(each.auth)]
        checked = [await self._checker.check(probe, _TIMEOUT) for probe in usable]
        return not any(each.is_stale for each in checked) and (not surely or any(not each.failure for each in checked))
