"""`lock` and `unlock`. A lock is kept in the store, so it can be set while Temporal is down."""

from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from twiceshy.cli import running
from twiceshy.cli.output import print_json
from twiceshy.engine.binary import EngineError
from twiceshy.services.run_json import lock_json
from twiceshy.services.whoami import whoami
from twiceshy_core.model import InputError, named
from twiceshy_core.runs.locks import Lock, end_of
from twiceshy_core.runs.places import Places
from twiceshy_core.runs.records import Run
from twiceshy_core.runs.renames import Name
from twiceshy_core.store.locks import Locks
from twiceshy_core.workspace import Workspace


class Padlock:
    def __init__(self, config: Path, playbook: str, environment: str, json: bool) -> None:
        self._workspace = Workspace(config)
        self._json = json
        self._holds = Locks(self._workspace.database)
        self._places = Places(self._workspace)
        self._playbook = playbook
        self._environment = environment
        self._hold: Lock | None = None

    def lock(self, why: str, until: str | None) -> int:
        self._find_declared()
        if not (why := " ".join(self._workspace.redact(why).split())[:500]):
            raise InputError("--note: say why, for whoever finds it locked")
        if self._hold and self._hold.by != whoami():
            self._tell(self._hold, f"{self._hold}\nThat lock was left as it is. To replace it, unlock first.")
            return 1
        now = datetime.now(UTC)
        end = end_of(until, now) if until else None
        hold = Lock(playbook=self._playbook, environment=self._environment, by=whoami(), why=why, since=now, until=end)
        self._places.remember()
        self._holds.save(hold)
        warnings = [
            f"{run.ticket.id} is under way, and a trial that has made a change goes on. `twiceshy takeover` stops it."
            for run in self._open_runs()
            if run.status == "running"
        ]
        self._tell(hold, "\n".join([str(hold), *warnings]))
        if self._hold and any(run.hold for run in self._open_runs()):
            with suppress(EngineError):  # they look again by themselves, in a while
                running.nudge(self._workspace, hold)
        return 0

    def unlock(self) -> int:
        if not self._find_locked():
            self._find_declared()
        name = f"{self._playbook} {self._environment}"
        if hold := self._hold:
            self._holds.lift(hold)
        said = f"{name} is unlocked. {hold.by} had locked it: {hold.why}" if hold else f"{name} was not locked."
        if self._is_declared() and (earlier := self._places.lock_on(self._place)):
            self._tell(earlier, f"{name} is still held, because {earlier.as_met_in(self._place)}")
            return 1
        self._tell(None, said)
        return running.nudge(self._workspace, hold) if hold and self._open_runs() else 0

    def _find_locked(self) -> bool:
        """By the name that it was locked under, which the config may no longer have."""
        self._hold = self._holds.on(self._playbook, self._environment)
        return bool(self._hold)

    def _find_declared(self) -> None:
        playbooks = self._workspace.config.playbooks
        self._playbook = named("playbook", self._playbook, playbooks)
        self._environment = named("environment", self._environment, playbooks[self._playbook].environments)
        self._find_locked()

    def _is_declared(self) -> bool:
        playbook = self._workspace.config.playbooks.get(self._playbook)
        return bool(playbook and self._environment in playbook.environments)

    @property
    def _place(self) -> Name:
        return Name(self._playbook, self._environment)

    def _open_runs(self) -> list[Run]:
        return [run for run in self._workspace.runs.open() if self._places.may_be_one(run.ticket, self._place)]

    def _tell(self, hold: Lock | None, text: str) -> None:
        if self._json:
            print_json({"playbook": self._playbook, "environment": self._environment, "lock": lock_json(hold)})
        else:
            print(text, flush=True)
