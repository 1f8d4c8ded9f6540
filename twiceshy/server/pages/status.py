"""The front page, which says what is live where, and each environment's page, with its buttons."""

import asyncio
from itertools import groupby
from operator import attrgetter

from fastapi import Response

from twiceshy.server.pages.visit import Visit
from twiceshy_core.model import InputError
from twiceshy_core.runs.renames import Name


def index(visit: Visit) -> Response:
    if filters := visit.request.query_params:
        return visit.redirect(f"{visit.link('/runs')}?{filters}")
    statuses = visit.services.status.all()
    playbooks = {name: list(own) for name, own in groupby(statuses, attrgetter("playbook"))}
    return visit.render("status", playbooks=playbooks, statuses=statuses)


def show(visit: Visit) -> Response:
    place = _place(visit)
    status = visit.services.status.one(place)
    rollback = None
    no_rollback = ""
    try:
        rollback = visit.services.rollbacks.propose(place, visit.person.name).preview
    except InputError as error:
        no_rollback = str(error)
    return visit.render("environment", status=status, rollback=rollback, why_not=no_rollback)


async def act(visit: Visit) -> Response:
    """Each form says what its page showed. A second click joins the run of the first, or changes nothing."""
    services = visit.services
    place = _place(visit)
    by = visit.person.name
    form = visit.form
    match visit.action("promote", "rollback", "lock", "unlock"):
        case "promote":
            ticket = await asyncio.to_thread(services.status.promotion, place, form.get("source", ""))
            run = await services.runs.submit(ticket, again=True, by=by)
            return visit.redirect(visit.link("/runs", run.id), "It is filed, and will wait for someone to approve it.")
        case "rollback":
            run, preview = await services.roll_back(place, by, form.get("to"), form.get("seen") or "none", visit.note)
            return visit.redirect(visit.link("/runs", run.id), preview.says)
        case "lock":
            notice = await _lock(visit, place)
        case _:
            notice = await _unlock(visit, place)
    return visit.redirect(visit.link("/environments", visit.id), notice)


async def _lock(visit: Visit, place: Name) -> str:
    why = visit.form.get("why", "")
    if not why.strip():
        raise InputError("say why you lock it, for whoever finds it locked")
    until = visit.form.get("until") or None
    change = await asyncio.to_thread(visit.services.environments.lock, *place, visit.person.name, why, until)
    under_way = [run.ticket.id for run in change.open_runs if run.status == "running"]
    return "It is locked." + "".join(
        f" {each} is under way, and goes on if it has made a change." for each in under_way
    )


async def _unlock(visit: Visit, place: Name) -> str:
    services = visit.services
    lock = await asyncio.to_thread(services.environments.lock_on, place)
    if not lock:
        return "It is not locked."
    if lock.since.isoformat() != visit.form.get("since"):
        raise InputError(f"it has been locked anew since you looked, and stays so: {lock}")
    await asyncio.to_thread(services.environments.unlock, lock.playbook, lock.environment)
    await services.runs.wake(lock)
    return "It is unlocked."


def _place(visit: Visit) -> Name:
    playbook, _, environment = visit.id.partition("/")
    return visit.services.environments.declared(playbook, environment)
