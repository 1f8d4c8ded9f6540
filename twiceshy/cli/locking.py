"""`lock` and `unlock`."""

from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from twiceshy.api import locks
from twiceshy.api.operation import Failed
from twiceshy.cli.backend import open_backend
from twiceshy.cli.output import print_json
from twiceshy.services.run_json import lock_json
from twiceshy_core.runs.locks import end_of


def lock(config: Path, playbook: str, environment: str, note: str, until: str | None, json: bool) -> int:
    backend = open_backend(config)
    if until and "-" in until:  # a time is in the zone of whoever typed it, which may not be the server's
        until = end_of(until, datetime.now(UTC)).isoformat()
    code = _print(backend.call(locks.lock(playbook, environment, note, until)), json)
    with suppress(Failed):  # the runs that wait look again by themselves, in a while
        backend.catch_up()
    return code


def unlock(config: Path, playbook: str, environment: str, json: bool) -> int:
    backend = open_backend(config)
    code = _print(backend.call(locks.unlock(playbook, environment)), json)
    backend.catch_up()
    return code


def _print(state: locks.LockState, json: bool) -> int:
    if json:
        print_json({"playbook": state.playbook, "environment": state.environment, "lock": lock_json(state.lock)})
    else:
        print(state.detail, flush=True)
    return 0 if state.accepted else 1
