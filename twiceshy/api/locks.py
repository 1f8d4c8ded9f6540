"""People's locks on environments."""

from twiceshy.api.operation import Call, Limit, Offset, operation
from twiceshy_core.model import Model
from twiceshy_core.runs.locks import Lock


class LockState(Model):
    playbook: str
    environment: str
    lock: Lock | None
    """The lock that holds the environment now."""
    accepted: bool
    """False if someone else's lock stays in place."""
    detail: str


@operation("GET /locks", "viewer", stable=True)
def list_locks(call: Call, limit: Limit = 50, offset: Offset = 0) -> list[Lock]:
    """The locks that are in force."""
    return call.services.environments.locks()[offset : offset + limit]


@operation("PUT /locks/{playbook}/{environment}", "editor", stable=True, repeatable=True)
def lock(call: Call, playbook: str, environment: str, note: str, until: str | None = None) -> LockState:
    """Keep runs from changing an environment. `until` is a duration, such as 2h, or a time with its offset."""
    from twiceshy.services.environments import AlreadyLocked

    try:
        change = call.services.environments.lock(playbook, environment, call.by.name, note, until)
    except AlreadyLocked as error:
        held = error.lock
        return LockState(
            playbook=held.playbook, environment=held.environment, lock=held, accepted=False, detail=str(error)
        )
    warnings = [
        f"{run.ticket.id} is under way, and a trial that has made a change goes on. `twiceshy takeover` stops it."
        for run in change.open_runs
        if run.status == "running"
    ]
    if (replaced := change.before) and any(run.hold for run in change.open_runs):
        call.later.append(lambda services: services.runs.wake(replaced))
    detail = "\n".join([str(change.after), *warnings])
    return LockState(**change.place._asdict(), lock=change.after, accepted=True, detail=detail)


@operation("DELETE /locks/{playbook}/{environment}", "editor", stable=True)
def unlock(call: Call, playbook: str, environment: str) -> LockState:
    """Lift an environment's lock, and let the runs that wait for it go on."""
    change = call.services.environments.unlock(playbook, environment)
    place = change.place
    name = f"{place.playbook} {place.environment}"
    if change.after:
        detail = f"{name} is still held, because {change.after.as_met_in(place)}"
    elif lifted := change.before:
        detail = f"{name} is unlocked. {lifted.by} had locked it: {lifted.why}"
        if change.open_runs:
            call.later.append(lambda services: services.runs.wake(lifted))
    else:
        detail = f"{name} was not locked."
    return LockState(**place._asdict(), lock=change.after, accepted=not change.after, detail=detail)
