"""The commands that file tickets and follow their runs, and the five decisions."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

from twiceshy.api import deploying, rollbacks
from twiceshy.api.deploying import Filed
from twiceshy.api.history import show_run_view
from twiceshy.api.operation import Call, Request
from twiceshy.api.views import RunView
from twiceshy.cli.backend import Backend, Session, open_backend
from twiceshy.cli.output import console, print_json, print_run, say
from twiceshy.cli.progress import Progress
from twiceshy_core.config import documents
from twiceshy_core.model import InputError
from twiceshy_core.runs.records import OPEN, Verb
from twiceshy_core.runs.ticket import Ticket

_HOPED_FOR = {"takeover": "needs_human", "abort": "aborted", "resolve": "resolved"}
_UNSEEN = """
WARNING: NOTHING WILL DEPLOY THIS YET. It is queued only on this machine, in {home}.
Your team's server, if it has one, will never see it. To file it there, set TWICESHY_SERVER and TWICESHY_TOKEN, and \
submit it again."""
_Defer = Callable[[Call], Filed]


def run(config: Path, paths: Sequence[Path], again: bool, json: bool, hotfix: bool = False) -> int:
    backend = open_backend(config)
    return run_tickets(backend, load(backend, paths, hotfix), again, json)


def promote(
    config: Path, name: str, environment: str, again: bool, rollback: bool, json: bool, hotfix: bool = False
) -> int:
    backend = open_backend(config)
    ticket = backend.call(deploying.show_promotion(name, environment, rollback))
    return run_tickets(backend, [ticket.but(hotfix=hotfix)], again, json)


def submit(config: Path, paths: Sequence[Path], again: bool, json: bool, hotfix: bool = False) -> int:
    backend = open_backend(config)
    tickets = load(backend, paths, hotfix)

    async def body(session: Session) -> Filed:
        return await session.call(deploying.file_tickets(tickets, again))

    filed = backend.in_session(body, _deferring(tickets, again))
    say(*filed.warnings)
    _print(filed.runs, json, has_ui=filed.is_served or not filed.is_embedded)
    if filed.needs_worker:
        say("No worker is running. Start one with `twiceshy worker`.")
    if backend.private_home and (filed.needs_worker or filed.warnings):
        say(_UNSEEN.format(home=backend.private_home), style="bold yellow")
    return 0


def roll_back(config: Path, playbook: str, environment: str, to: str | None, note: str, json: bool) -> int:
    backend = open_backend(config, forgiving=True)
    preview = backend.call(rollbacks.preview_rollback(playbook, environment, to))
    say(preview.says, *preview.warnings)
    request = rollbacks.roll_back(preview.playbook, preview.environment, preview.seen, preview.revision, note)
    return start_and_follow(backend, request, json)


def load(backend: Backend, paths: Sequence[Path], hotfix: bool = False) -> list[Ticket]:
    """The files are this machine's. `InputError` says what is wrong with each of them, not only the first."""
    tickets = []
    problems = []
    for path in paths:
        place = ""
        try:
            ticket = documents.read(path, Ticket)
            place = f"{path}: "
            tickets.append(backend.call(deploying.check_ticket(ticket.but(hotfix=hotfix or ticket.hotfix))))
        except InputError as error:
            problems.append(f"{place}{error}")
    if problems:
        raise InputError("\n".join(problems))
    return tickets


def run_tickets(backend: Backend, tickets: list[Ticket], again: bool, json: bool) -> int:
    if backend.private_home and os.environ.get("TWICESHY_TOKEN"):
        say("TWICESHY_TOKEN is set but TWICESHY_SERVER is not, so this runs on this machine and not on a server.")
    return start_and_follow(backend, deploying.file_tickets(tickets, again), json, _deferring(tickets, again))


def start_and_follow(backend: Backend, request: Request[Filed], json: bool, defer: _Defer | None = None) -> int:
    """Send a request that starts runs, follow them, and give the exit code. `defer` runs if Temporal is down."""

    def report(filed: Filed, runs: Sequence[RunView], *, has_ui: bool) -> int:
        _print(runs, json, has_ui=has_ui)
        return 1 if filed.is_replaced else _exit_code(runs, "deployed")

    async def body(session: Session) -> int:
        filed = await session.call(request)
        say(*filed.warnings)
        if filed.is_deferred:
            return report(filed, filed.runs, has_ui=True)
        progress = Progress(console(stderr=True))
        for each in filed.runs:
            if each.id in filed.joined:
                progress.skip(each)
                more = "" if each.status in OPEN else " To start another, add --again."
                say(f"{each.ticket} already has a run of this revision.{more}")
        # What is said of a run that had ended before also tells what has replaced it.
        ended = {each.id: each for each in filed.runs if each.id in filed.joined and each.status not in OPEN}
        ids = list(dict.fromkeys(each.id for each in filed.runs))
        async with session.working():
            with progress.showing():
                followed = await _follow(session, ids, progress)
                was_last = await session.finish(progress, ids)
        runs = [ended.get(each.id, each) for each in followed]
        return report(filed, runs, has_ui=not (was_last and session.is_embedded))

    def offline(call: Call) -> int:
        assert defer
        filed = defer(call)
        return report(filed, filed.runs, has_ui=True)

    return backend.in_session(body, offline if defer else None)


def decide(
    config: Path,
    name: str,
    verb: Verb,
    note: str,
    keep: bool,
    json: bool,
    reverse: bool = False,
    override: bool = False,
) -> int:
    backend = open_backend(config, forgiving=True)
    seen = backend.call(show_run_view(name))
    ids = [seen.id]
    question = None if verb in ("takeover", "abort") else seen.run["question"]

    def reject(run: RunView, refusal: str) -> int:
        say(f"{verb} was rejected: {refusal}.")
        if json:
            print_json(run.run | {"accepted": False})
        return 1

    async def body(session: Session) -> int:
        progress = Progress(console(stderr=True))
        progress.skip(seen)
        async with session.working():
            say(*await session.call(deploying.list_run_warnings(seen.id)))
            decided = await session.call(deploying.decide_run(seen.id, verb, note, question, keep, reverse, override))
            runs: Sequence[RunView] = [decided.run]
            if decided.refusal:
                code = reject(decided.run, decided.refusal)
                await session.finish(progress, ids)
                return code
            say(f"{verb} was accepted.")
            with progress.showing():
                if verb == "takeover":  # the service is not theirs until the run has stopped
                    say("Waiting for it to stop. A command that is running finishes first.")
                    runs = await _follow(session, ids, progress)
                if was_last := await session.finish(progress, ids):
                    runs = await _follow(session, ids, progress)
        _print(runs, json, has_ui=not (was_last and session.is_embedded), accepted=True)
        return _exit_code(runs, _HOPED_FOR.get(verb, "deployed")) if was_last else 0

    if seen.status in OPEN or note:  # the service keeps the note of a decision that came too late
        return backend.in_session(body)
    return reject(seen, f"the run has ended ({seen.status})")


def _deferring(tickets: Sequence[Ticket], again: bool) -> _Defer:
    return lambda call: deploying.on_file(
        call.services, call.services.tickets.defer(tickets, again=again, by=call.by.name)
    )


async def _follow(session: Session, ids: list[str], progress: Progress) -> Sequence[RunView]:
    version = ""
    while True:
        followed = await session.call(deploying.follow_runs(ids, version))
        progress(followed.runs)
        if followed.is_settled:
            return followed.runs
        version = followed.version


def _print(runs: Sequence[RunView], json: bool, *, has_ui: bool, **extra: object) -> None:
    for run in runs:
        print_run(console(stderr=json), run, run.link if has_ui else None, trials=run.status == "needs_human")
        if json:
            print_json(run.run | extra)
        if run.blocked:
            say(run.blocked)
        elif run.status == "needs_human" and not has_ui:
            say(f"To answer in the Temporal UI, run `twiceshy worker` and open {run.link}")


def _exit_code(runs: Sequence[RunView], hoped_for: str) -> int:
    others = {run.status for run in runs} - {hoped_for}
    return 0 if not others else 3 if others <= {"needs_human", "queued"} else 1
