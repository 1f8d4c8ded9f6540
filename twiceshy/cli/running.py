"""Commands that need Temporal: those that file tickets, and the five decisions."""

from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from twiceshy.cli.output import console, print_json, print_report
from twiceshy.cli.progress import Progress
from twiceshy.services.local import Services, open_services
from twiceshy.services.run_json import as_json
from twiceshy.services.run_records import ENDED, refusal_of
from twiceshy.services.whoami import whoami
from twiceshy.services.workers import TemporaryWorker, has_worker, temporary_worker
from twiceshy_core.config.environments import DEFAULT_QUEUE
from twiceshy_core.messages.summary import summarise
from twiceshy_core.runs.locks import Lock
from twiceshy_core.runs.records import OPEN, Report, Run, Verb
from twiceshy_core.runs.ticket import Ticket

if TYPE_CHECKING:
    from twiceshy.services.connected import ConnectedServices

_HOPED_FOR = {"takeover": "needs_human", "abort": "aborted", "resolve": "resolved"}


def run(config: Path, paths: Sequence[Path], again: bool, json: bool) -> int:
    services = open_services(config)
    return _run(services, services.tickets.load(paths), again, json)


def promote(config: Path, name: str, environment: str, again: bool, rollback: bool, json: bool) -> int:
    services = open_services(config)
    return _run(services, [services.tickets.promoted(name, environment, rollback=rollback)], again, json)


def _run(local: Services, tickets: Sequence[Ticket], again: bool, json: bool) -> int:
    async def body(services: "ConnectedServices") -> int:
        progress = Progress(console(stderr=True))
        runs = await _submit(services, tickets, again)
        if any(map(services.runs.is_deferred, runs)):
            return _print_deferred(services, runs, json)
        submitted = {run.id: run for run in runs}
        ids = list(submitted)
        async with temporary_worker(services.runs) as worker:
            for report in map(services.runs.report, ids):
                if report.run.status not in ("queued", "running"):
                    progress.skip(report)
                    more = "" if report.run.status in OPEN else " To start another, add --again."
                    _say(f"{report.run.ticket.id} already has a run of this revision.{more}")
            with progress.showing():
                followed = await services.runs.follow(ids, progress)
                last = await _finish(worker, progress, ids)
        reports = [services.runs.for_submitter(submitted[report.run.id], report) for report in followed]
        _print(services, reports, json, ui_stays=not last)
        return 1 if services.runs.any_replaced(runs) else _exit_code(reports, "deployed")

    def offline() -> int:
        return _print_deferred(local, local.tickets.defer(tickets, again=again, by=whoami()), json)

    return _connect(local, body, offline)


def submit(config: Path, paths: Sequence[Path], again: bool, json: bool) -> int:
    local = open_services(config)
    tickets = local.tickets.load(paths)

    async def body(services: "ConnectedServices") -> int:
        runs = await _submit(services, tickets, again)
        if any(map(services.runs.is_deferred, runs)):
            _print_deferred(services, runs, json)
            return 0
        reports = [services.runs.for_submitter(run) for run in runs]
        is_served = await has_worker(services.runs)
        _print(services, reports, json, ui_stays=is_served)
        is_queued = any(each.run.status == "queued" and each.run.task_queue == DEFAULT_QUEUE for each in reports)
        if is_queued and not is_served:
            _say("No worker is running. Start one with `twiceshy worker`.")
        return 0

    def offline() -> int:
        _print_deferred(local, local.tickets.defer(tickets, again=again, by=whoami()), json)
        return 0

    return _connect(local, body, offline)


def wake_runs(local: Services, changed: Lock) -> int:
    async def body(services: "ConnectedServices") -> int:
        progress = Progress(console(stderr=True))
        for run in services.runs.open():
            progress.skip(services.runs.report(run.id))
        async with temporary_worker(services.runs) as worker:
            await services.runs.wake(changed)
            with progress.showing():
                await _finish(worker, progress, [])
        return 0

    return _connect(local, body)


def decide(config: Path, name: str, verb: Verb, note: str, keep: bool, json: bool, reverse: bool = False) -> int:
    local = open_services(config, forgiving=True)
    run = local.runs.find(name)

    def reject(refusal: str) -> int:
        _say(f"{verb} was rejected: {refusal}.")
        if json:
            print_json(as_json(local.runs.report(run.id)) | {"accepted": False})
        return 1

    async def body(services: "ConnectedServices") -> int:
        runs = services.runs
        progress = Progress(console(stderr=True))
        progress.skip(runs.report(run.id))
        async with temporary_worker(runs) as worker:
            await _warn_of_unserved_queues(services, [run])
            if refusal := refusal_of(await runs.decide(run, verb, by=whoami(), note=note, keep=keep, reverse=reverse)):
                code = reject(refusal)
                await _finish(worker, progress, [run.id])
                return code
            _say(f"{verb} was accepted.")
            report = runs.report(run.id)
            with progress.showing():
                if verb == "takeover":  # the service is not theirs until the run has stopped
                    _say("Waiting for it to stop. A command that is running finishes first.")
                    [report] = await runs.follow([run.id], progress)
                if last := await _finish(worker, progress, [run.id]):
                    [report] = await runs.follow([run.id], progress)
        _print(services, [report], json, ui_stays=not last, accepted=True)
        return _exit_code([report], _HOPED_FOR.get(verb, "deployed")) if last else 0

    # The service would refuse it too, but this needs no Temporal.
    return _connect(local, body) if run.status in OPEN else reject(f"{ENDED} ({run.status})")


async def _submit(services: "ConnectedServices", tickets: Sequence[Ticket], again: bool) -> list[Run]:
    services.tickets.check(tickets, again=again)
    runs = [await services.runs.submit(each, again=again, by=whoami()) for each in tickets]
    await _warn_of_unserved_queues(services, [run for run in runs if not services.runs.is_deferred(run)])
    return runs


def _print_deferred(services: Services, runs: Sequence[Run], json: bool) -> int:
    reports = [services.runs.for_submitter(run) for run in runs]
    for report in reports:
        print_report(console(stderr=json), report, trials=False)
        if json:
            print_json(as_json(report))
    return 1 if services.runs.any_replaced(runs) else _exit_code(reports, "deployed")


async def _warn_of_unserved_queues(services: "ConnectedServices", runs: Sequence[Run]) -> None:
    for queue in sorted({run.task_queue for run in runs if run.status in OPEN} - {DEFAULT_QUEUE}):
        if not await has_worker(services.runs, queue):
            _say(f"No worker serves the task queue {queue}. Start one with `twiceshy worker --task-queue {queue}`.")


async def _finish(worker: TemporaryWorker, progress: Progress, mine: Sequence[str]) -> bool:
    """Whether this was the last worker. If so, it has carried on the runs that would have been left without one."""
    carried = await worker.finish(progress)
    for report in carried or ():
        if report.run.id not in mine:
            _say(f"No other worker was up, so this one also carried on {summarise(report).title}")
    return carried is not None


def _connect(
    local: Services, body: Callable[["ConnectedServices"], Awaitable[int]], offline: Callable[[], int] | None = None
) -> int:
    from twiceshy.cli.session import run_connected  # Temporal is slow to import, and bad input is refused at once

    if (code := run_connected(local, body, offline=offline)) is None:
        _say("Open runs are paused where they are, not undone. `twiceshy worker` carries them on.")
    return 1 if code is None else code


def _print(
    services: "ConnectedServices", reports: Sequence[Report], json: bool, *, ui_stays: bool, **extra: object
) -> None:
    linkable = ui_stays or not services.engine.embedded
    for report in reports:
        link = services.engine.link(report.run)
        print_report(
            console(stderr=json), report, link if linkable else None, trials=report.run.status == "needs_human"
        )
        if json:
            print_json(as_json(report) | extra)
        if blocker := services.runs.blocker(report.run):
            _say(
                f"It is queued behind {blocker.ticket.id}, which waits for {'a lock' if blocker.hold else 'a person'}."
            )
        elif report.run.question and not linkable:
            _say(f"To answer in the Temporal UI, run `twiceshy worker` and open {link}")


def _exit_code(reports: Sequence[Report], hoped_for: str) -> int:
    others = {report.run.status for report in reports} - {hoped_for}
    return 0 if not others else 3 if others <= {"needs_human", "queued"} else 1


def _say(text: str) -> None:
    console(stderr=True).print(text, soft_wrap=True)
