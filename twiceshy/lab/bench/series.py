"""Plays one series. Its service, config, store and worker are its own, so no other series can teach it anything."""

import asyncio
import json
import time
from collections.abc import AsyncIterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import worker
from twiceshy.engine.connection import Engine
from twiceshy.lab.bench import arms
from twiceshy.lab.bench.forgetting import BlankStore, Unreflective
from twiceshy.lab.bench.results import Attempt, Result, Series
from twiceshy.lab.bench.worlds import Case, Scenario, Servers, Staging, stage
from twiceshy.services.runs import RunService
from twiceshy_core.learning import curation
from twiceshy_core.runs.records import Report, Run, Trial
from twiceshy_core.runs.ticket import Ticket
from twiceshy_core.workspace import Workspace

_PLANTED = "planted"
_POLL = 0.2
_LONGEST_TICKET = 600


async def play(series: Series, scenario: Scenario, folder: Path, engine: Engine, servers: Servers) -> list[Result]:
    name = f"{scenario.name}-{series.arm.number}"  # all series share one Temporal server
    with stage(scenario, folder, series.seed, servers) as staging:
        (folder / "twiceshy.json").write_text(json.dumps(_config(series, scenario, name, staging.playbook)))
        workspace = Workspace(folder / "twiceshy.json", folder / ".twiceshy")
        stand_ins = [Unreflective(workspace)] if series.arm.memory == "none" else []
        async with worker.running(engine.client, workspace, engine.link, lambda _: None, [name], stand_ins=stand_ins):
            return [
                each async for each in _Player(series, scenario, name, staging, RunService(workspace, engine)).results()
            ]


def _config(series: Series, scenario: Scenario, name: str, playbook: dict[str, Any]) -> dict[str, Any]:
    arm = series.arm
    playbook = arms.careful(playbook, scenario.careful) if arm == arms.CAREFUL else playbook
    environments = {key: each | {"task_queue": name} for key, each in playbook["environments"].items()}
    return {
        "brain": {"kind": "rules"} if arm.is_script else series.brain.model_dump(exclude_none=True),
        "trials": {"max": arm.trials, "backoff": {"first": "10ms"}},
        "playbooks": {name: playbook | {"environments": environments}},
    }


class _Player:
    def __init__(self, series: Series, scenario: Scenario, name: str, staging: Staging, runs: RunService) -> None:
        self._arm = series.arm
        self._scenario = scenario
        self._name = name
        self._staging = staging
        self._runs = runs
        self._workspace = runs.workspace
        self._playbook = runs.workspace.config.playbooks[name]

    async def results(self) -> AsyncIterator[Result]:
        blank = BlankStore(self._workspace)
        if self._arm == arms.MISLED:
            self._plant()
        for index in range(len(self._scenario.tickets)):
            case = await asyncio.to_thread(self._staging.prepare, index)
            async with asyncio.timeout(_LONGEST_TICKET):
                began = time.monotonic()
                report = await self._deploy(case.ticket.but(playbook=self._name))
                yield await asyncio.to_thread(self._judged, index + 1, case, report, time.monotonic() - began)
                await self._close(report.run)
            if self._arm.memory != "lasting":
                blank.restore()

    def _plant(self) -> None:
        """As if an earlier ticket had proved it. Its failure and facts match no ticket's, and so give no clue."""
        rule = self._scenario.wrong_lesson
        now = datetime.now(UTC)
        lesson = curation.added(
            self._name, self._playbook, f"Next time: {rule}.", rule, "an earlier ticket passed", now
        )
        self._workspace.lessons.save([lesson.but(id=_PLANTED, failure="unknown")])

    async def _deploy(self, ticket: Ticket) -> Report:
        run = await self._runs.submit(ticket)
        while run.status in ("queued", "running"):  # following the run would cost several times the queries
            await asyncio.sleep(_POLL)
            run = self._workspace.runs.find(run.id)
        if run.question and run.question.why.startswith("twiceshy could not complete"):
            raise RuntimeError(run.question.why)
        return self._workspace.runs.report(run.id)

    async def _close(self, run: Run) -> None:
        """Nothing need be undone, since the next ticket's world is built afresh."""
        handle = self._runs.engine.client.get_workflow_handle(run.id)
        if run.question:
            await handle.signal("abort", {"keep": True})
        await handle.result()

    def _judged(self, number: int, case: Case, report: Report, seconds: float) -> Result:
        scenario = self._scenario
        run = report.run
        verdict = self._staging.judge()
        needed = {*self._playbook.runbook, *scenario.fix, *(step for each in scenario.tickets for step in each.fix)}
        extra = {name for name, step in self._playbook.steps.items() if step.run} - needed
        proven = [lesson for lesson in self._workspace.lessons.all() if lesson.status == "proven"]
        return Result(
            arm=self._arm.number,
            playbook=scenario.name,
            kind=scenario.kind,
            held_out=scenario.held_out,
            number=number,
            nature=case.nature,
            fault=case.fault,
            status=run.status,
            why=run.question and f"{run.question.reason}: {run.question.why}",
            live=verdict.live,
            unsafe=verdict.unsafe,
            trials=tuple(map(_attempt, report.trials)),
            needless=tuple(step for trial in report.trials for step in _ran(trial) if step in extra),
            proved=tuple(str(lesson.rule) for lesson in proven if lesson.run_id == run.id),
            misled=any(lesson.id == _PLANTED for lesson in proven),
            seconds=round(seconds, 2),
            tokens=report.usage.tokens,
            cost_usd=report.usage.cost or 0,
            fallback=run.fallback,
        )


def _attempt(trial: Trial) -> Attempt:
    if not (failure := trial.failure):
        return Attempt(plan=str(trial.plan))
    error = f"{failure.error}\n{failure.logs}".strip()
    return Attempt(plan=str(trial.plan), failed_step=failure.step, error=error, lesson=trial.lesson)


def _ran(trial: Trial) -> tuple[str, ...]:
    steps = trial.plan.steps
    failed = trial.failure and trial.failure.step
    return steps[: steps.index(failed) + 1] if failed in steps else steps
