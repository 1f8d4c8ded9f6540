"""People's locks on environments. A lock is kept in the store, so it can be set while Temporal is down."""

from datetime import UTC, datetime

from twiceshy_core.model import InputError, Model, named
from twiceshy_core.runs.doubts import Doubt
from twiceshy_core.runs.locks import Lock, end_of
from twiceshy_core.runs.places import Places
from twiceshy_core.runs.records import Run
from twiceshy_core.runs.renames import Name
from twiceshy_core.store.doubts import Doubts
from twiceshy_core.store.locks import Locks
from twiceshy_core.workspace import Workspace


class LockChange(Model):
    place: Name
    before: Lock | None
    after: Lock | None
    """After an unlock, it is one that was set under what may be the environment's earlier name."""
    open_runs: tuple[Run, ...]


class AlreadyLocked(InputError):
    def __init__(self, lock: Lock) -> None:
        super().__init__(f"{lock}\nThat lock was left as it is. To replace it, unlock first.")
        self.lock = lock


class EnvironmentService:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._locks = Locks(workspace.database)

    def locks(self) -> list[Lock]:
        return self._locks.in_force()

    def lock_on(self, place: Name) -> Lock | None:
        return Places(self._workspace).lock_on(place)

    def doubts(self) -> list[Doubt]:
        return Doubts(self._workspace.database).all()

    def lock(self, playbook: str, environment: str, by: str, note: str, until: str | None = None) -> LockChange:
        """It replaces the same person's lock, but nobody else's."""
        place = self.declared(playbook, environment)
        why = " ".join(self._workspace.redact(note).split())[:500]
        if not why:
            raise InputError("--note: say why, for whoever finds it locked")
        before = self._locks.on(*place)
        if before and before.by != by:
            raise AlreadyLocked(before)
        now = datetime.now(UTC)
        end = end_of(until, now) if until else None
        lock = Lock(playbook=place.playbook, environment=place.environment, by=by, why=why, since=now, until=end)
        Places(self._workspace).remember()
        self._locks.save(lock)
        return LockChange(place=place, before=before, after=lock, open_runs=self._open_runs(place))

    def unlock(self, playbook: str, environment: str) -> LockChange:
        """It also takes the name that it was locked under, which the config may no longer have."""
        place = Name(playbook, environment)
        if not self._locks.on(*place):
            place = self.declared(playbook, environment)
        if before := self._locks.on(*place):
            self._locks.lift(before)
        declared = self._workspace.config.playbooks.get(place.playbook)
        is_declared = declared and place.environment in declared.environments
        after = Places(self._workspace).lock_on(place) if is_declared else None
        return LockChange(place=place, before=before, after=after, open_runs=self._open_runs(place))

    def declared(self, playbook: str, environment: str) -> Name:
        playbooks = self._workspace.config.playbooks
        playbook = named("playbook", playbook, playbooks)
        return Name(playbook, named("environment", environment, playbooks[playbook].environments))

    def _open_runs(self, place: Name) -> tuple[Run, ...]:
        places = Places(self._workspace)
        return tuple(run for run in self._workspace.runs.open() if places.may_be_one(run.ticket, place))
