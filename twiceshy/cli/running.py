"""Commands that need Temporal: those that file tickets, and the five decisions."""

from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from twiceshy.cli.output import console, print_json, print_report
from twiceshy.cli.progress import Progress
from twiceshy.services.last_config import forgiving
from twiceshy.services.run_json import as_json
from twiceshy.services.whoami import whoami
from twiceshy.services.workers import Shift, covering, is_staffed
from twiceshy_core.config.environments import DEFAULT_QUEUE
from twiceshy_core.messages.summary import summarise
from twiceshy_core.model import InputError
from twiceshy_core.runs import admission, ticket
from twiceshy_core.runs.locks import Lock
from twiceshy_core.runs.records import OPEN, Report, Run, Verb
from twiceshy_core.runs.ticket import Ticket
from twiceshy_core.workspace import Workspace

if TYPE_CHECKING:
    from twiceshy.services.runs import RunService

_HOPED_FOR = {"takeover": "needs_human", "abort": "aborted", "resolve": "resolved"}


def run(config: Path, paths: Sequence[Path], again: bool, json: bool) -> int:
    workspace = Workspace(config)
    return _run(workspace, _read(workspace, paths), again, json)


def _run(workspace: Workspace, tickets: Sequence[Ticket], again: bool, json: bool) -> int:
    async def body(desk: "RunService") -> int:
        progress = Progress(console(stderr=True))
        runs = await _submit(desk, tickets, again)
        if any(workspace.runs.unstarted(run.id) for run in runs):
            return _print_deferred(workspace, runs, json)
        ids = list(dict.fromkeys(run.id for run in runs))
        async with covering(desk) as shift:
            for report in map(workspace.runs.report, ids):
                if report.run.status not in ("queued", "running"):
                    progress.skip(report)
                    more = "" if report.run.status in OPEN else " To start another, add --again."
                    _say(f"{report.run.ticket.id} already has a run of this revision.{more}")
            with progress.showing():
                reports = await desk.follow(ids, progress)
                last = await _leave(shift, progress, ids)
        _print(desk, _as_of_now(workspace, runs, reports), json, ui_stays=not last)
        return 1 if _has_stale(workspace, runs) else _exit_code(reports, "deployed")

    return _carry(workspace, body, lambda: _print_deferred(workspace, _defer(workspace, tickets, again), json))


def submit(config: Path, paths: Sequence[Path], again: bool, json: bool) -> int:
    workspace = Workspace(config)
    tickets = _read(workspace, paths)

    def put_off(runs: Sequence[Run]) -> int:
        _print_deferred(workspace, runs, json)
        return 0

    async def body(desk: "RunService") -> int:
        runs = await _submit(desk, tickets, again)
        if any(workspace.runs.unstarted(run.id) for run in runs):
            return put_off(runs)
        reports = _as_of_now(workspace, runs, [workspace.runs.report(run.id) for run in runs])
        _print(desk, reports, json, ui_stays=(staffed := await is_staffed(desk)))
        if not staffed and any(
            each.run.status == "queued" and each.run.task_queue == DEFAULT_QUEUE for each in reports
        ):
            _say("No worker is running. Start one with `twiceshy worker`.")
        return 0

    return _carry(workspace, body, lambda: put_off(_defer(workspace, tickets, again)))


def promote(config: Path, name: str, environment: str, again: bool, rollback: bool, json: bool) -> int:
    workspace = Workspace(config)
    promoted = admission.promoted(workspace, name, environment).but(rollback=rollback)
    return _run(workspace, [promoted], again, json)


def nudge(workspace: Workspace, changed: Lock) -> int:
    async def body(desk: "RunService") -> int:
        progress = Progress(console(stderr=True))
        for run in workspace.runs.open():
            progress.skip(workspace.runs.report(run.id))
        async with covering(desk) as shift:
            await desk.nudge(changed)
            with progress.showing():
                await _leave(shift, progress, [])
        return 0

    return _carry(workspace, body)


def decide(config: Path, name: str, verb: Verb, note: str, keep: bool, json: bool, reverse: bool = False) -> int:
    workspace = forgiving(config)
    asked = workspace.runs.find(name)

    def answer(refusal: str | None) -> Report:
        _say(f"{verb} was rejected: {refusal}." if refusal else f"{verb} was accepted.")
        return workspace.runs.report(asked.id)

    def reject(refusal: str) -> int:
        report = answer(refusal)
        if json:
            print_json(as_json(report) | {"accepted": False})
        return 1

    async def body(desk: "RunService") -> int:
        progress = Progress(console(stderr=True))
        progress.skip(workspace.runs.report(asked.id))
        async with covering(desk) as shift:
            await _mind_queues(desk, [asked])
            decision = await desk.decide(asked, verb, by=whoami(), note=note, keep=keep, reverse=reverse)
            if not decision or decision.refusal:
                code = reject((decision and decision.refusal) or "the run has ended")
                await _leave(shift, progress, [asked.id])
                return code
            report = answer(None)
            with progress.showing():
                if verb == "takeover":  # the service is not theirs until the run has stopped
                    _say("Waiting for it to stop. A command that is running finishes first.")
                    [report] = await desk.follow([asked.id], progress)
                if last := await _leave(shift, progress, [asked.id]):
                    [report] = await desk.follow([asked.id], progress)
        _print(desk, [report], json, ui_stays=not last, accepted=True)
        return _exit_code([report], _HOPED_FOR.get(verb, "deployed")) if last else 0

    return _carry(workspace, body) if asked.status in OPEN else reject(f"the run has ended ({asked.status})")


async def _submit(desk: "RunService", tickets: Sequence[Ticket], again: bool) -> list[Run]:
    for each in tickets:  # so that one refusal starts none of them
        admission.vet(desk.workspace, each, again)
    runs = [await desk.submit(each, again=again, by=whoami()) for each in tickets]
    await _mind_queues(desk, [run for run in runs if not desk.workspace.runs.unstarted(run.id)])
    return runs


def _defer(workspace: Workspace, tickets: Sequence[Ticket], again: bool) -> list[Run]:
    from twiceshy.services.starting import defer

    for each in tickets:
        admission.vet(workspace, each, again)
    admitted = [admission.admit(workspace, each, again, whoami(), None) for each in tickets]
    return [run if started else defer(workspace, run) for run, started in admitted]


def _print_deferred(workspace: Workspace, runs: Sequence[Run], json: bool) -> int:
    reports = _as_of_now(workspace, runs, [workspace.runs.report(run.id) for run in runs])
    for report in reports:
        print_report(console(stderr=json), report, trials=False)
        if json:
            print_json(as_json(report))
    return 1 if _has_stale(workspace, runs) else _exit_code(reports, "deployed")


def _as_of_now(workspace: Workspace, filed: Sequence[Run], reports: Sequence[Report]) -> list[Report]:
    """A run that ended under this command's eyes is reported as it ended."""
    old = {run.id for run in filed if run.status not in OPEN}
    return [admission.as_of_now(workspace, report) if report.run.id in old else report for report in reports]


def _has_stale(workspace: Workspace, filed: Sequence[Run]) -> bool:
    """Whether a ticket had been deployed, but has been replaced since by one that was not filed with it."""
    later = (workspace.runs.replacement(run) for run in filed if run.status == "deployed")
    return any(each and each.id not in [run.id for run in filed] for each in later)


async def _mind_queues(desk: "RunService", runs: Sequence[Run]) -> None:
    for queue in sorted({run.task_queue for run in runs if run.status in OPEN} - {DEFAULT_QUEUE}):
        if not await is_staffed(desk, queue):
            _say(f"No worker serves the task queue {queue}. Start one with `twiceshy worker --task-queue {queue}`.")


async def _leave(shift: Shift, progress: Progress, mine: Sequence[str]) -> bool:
    """Whether this was the last worker. If so, it has carried on the runs that would have been left without one."""
    carried = await shift.hand_off(progress)
    for report in carried or ():
        if report.run.id not in mine:
            _say(f"No other worker was up, so this one also carried on {summarise(report).title}")
    return carried is not None


def _read(workspace: Workspace, paths: Sequence[Path]) -> list[Ticket]:
    """Every ticket is checked before any is started."""
    tickets = []
    problems = []
    for path in paths:
        try:
            tickets.append(ticket.load(path, workspace.config, workspace.redact))
        except InputError as error:
            problems.append(str(error))
    if problems:
        raise InputError("\n".join(problems))
    return tickets


def _carry(
    workspace: Workspace, body: Callable[["RunService"], Awaitable[int]], offline: Callable[[], int] | None = None
) -> int:
    """`offline` stands in for the body if Temporal cannot be reached at all."""
    from twiceshy.cli.session import at_desk  # Temporal is slow to import, and bad input is refused at once

    if (code := at_desk(workspace, body, offline=offline)) is None:
        _say("Open runs are paused where they are, not undone. `twiceshy worker` carries them on.")
    return 1 if code is None else code


def _print(desk: "RunService", reports: Sequence[Report], json: bool, *, ui_stays: bool, **extra: object) -> None:
    linkable = ui_stays or not desk.engine.embedded
    for report in reports:
        link = desk.engine.link(report.run) if linkable else None
        print_report(console(stderr=json), report, link, trials=report.run.status == "needs_human")
        if json:
            print_json(as_json(report) | extra)
        if blocker := desk.blocker(report.run):
            _say(
                f"It is queued behind {blocker.ticket.id}, which waits for {'a lock' if blocker.hold else 'a person'}."
            )
        elif report.run.question and not linkable:
            _say(f"To answer in the Temporal UI, run `twiceshy worker` and open {desk.engine.link(report.run)}")


def _exit_code(reports: Sequence[Report], hoped_for: str) -> int:
    others = {report.run.status for report in reports} - {hoped_for}
    return 0 if not others else 3 if others <= {"needs_human", "queued"} else 1


def _say(text: str) -> None:
    console(stderr=True).print(text, soft_wrap=True)
