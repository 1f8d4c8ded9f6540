"""`lock` and `unlock`."""

from contextlib import suppress
from pathlib import Path

from twiceshy.cli import running
from twiceshy.cli.output import print_json
from twiceshy.engine.binary import EngineError
from twiceshy.services.environments import AlreadyLocked
from twiceshy.services.local import open_services
from twiceshy.services.run_json import lock_json
from twiceshy.services.whoami import whoami
from twiceshy_core.runs.locks import Lock
from twiceshy_core.runs.renames import Place


def lock(config: Path, playbook: str, environment: str, note: str, until: str | None, json: bool) -> int:
    services = open_services(config)
    try:
        change = services.environments.lock(playbook, environment, whoami(), note, until)
    except AlreadyLocked as error:
        _print(error.lock, error.lock, str(error), json)
        return 1
    warnings = [
        f"{run.ticket.id} is under way, and a trial that has made a change goes on. `twiceshy takeover` stops it."
        for run in change.open_runs
        if run.status == "running"
    ]
    _print(change.place, change.after, "\n".join([str(change.after), *warnings]), json)
    if change.before and any(run.hold for run in change.open_runs):
        with suppress(EngineError):  # they look again by themselves, in a while
            running.wake_runs(services, change.before)
    return 0


def unlock(config: Path, playbook: str, environment: str, json: bool) -> int:
    services = open_services(config)
    change = services.environments.unlock(playbook, environment)
    place = change.place
    name = f"{place.playbook} {place.environment}"
    if change.after:
        _print(place, change.after, f"{name} is still held, because {change.after.as_met_in(place)}", json)
        return 1
    if not (lifted := change.before):
        _print(place, None, f"{name} was not locked.", json)
        return 0
    _print(place, None, f"{name} is unlocked. {lifted.by} had locked it: {lifted.why}", json)
    return running.wake_runs(services, lifted) if change.open_runs else 0


def _print(place: Place, lock: Lock | None, text: str, json: bool) -> None:
    if json:
        print_json({"playbook": place.playbook, "environment": place.environment, "lock": lock_json(lock)})
    else:
        print(text, flush=True)
