"""Which lease, lock and doubts an environment has, under its present name or an earlier one."""

from functools import cached_property

from twiceshy_core.model import InputError
from twiceshy_core.runs.doubts import Doubt
from twiceshy_core.runs.locks import Lock
from twiceshy_core.runs.records import Run
from twiceshy_core.runs.renames import Name, Names, Place, differ_in, is_same
from twiceshy_core.store.doubts import Doubts
from twiceshy_core.store.locks import Locks
from twiceshy_core.store.names import KnownNames
from twiceshy_core.workspace import Workspace


class Places:
    """It reads the locks and the earlier names once, so make one for each question."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._database = workspace.database
        self._playbooks = workspace.config.playbooks
        self._names = {name: sorted(playbook.environments) for name, playbook in self._playbooks.items()}

    def remember(self) -> None:
        KnownNames(self._database).add(self._names)

    def may_be_one(self, one: Place, other: Place) -> bool:
        if is_same(one, other):
            return True
        return not differ_in(self._names, one, other) and not any(differ_in(then, one, other) for then in self._earlier)

    def lock_on(self, place: Place) -> Lock | None:
        locks = [lock for lock in self._locks if self.may_be_one(place, lock)]
        return min(locks, key=lambda lock: not is_same(place, lock), default=None)

    def doubts_about(self, run: Run) -> list[Doubt]:
        doubts = Doubts(self._database).all()
        return [doubt for doubt in doubts if doubt.lock == run.lock or self.share_a_lease(run.ticket, doubt)]

    def lock_for(self, place: Place) -> str:
        """The lease for a new run. After a rename that is the old one, for as long as unfinished work has it."""
        own = self._declared_locks[Name(place.playbook, place.environment)]
        unfinished = self._workspace.runs.leases_in_use()
        taken = {each.lock: each.run_id for each in unfinished if each.lock == own or self.share_a_lease(place, each)}
        if len(taken) > 1:
            raise InputError(
                f"{place.playbook} {place.environment} has been renamed or given another `lock`, and may now overlap "
                f"with {' and '.join(taken.values())}. Let them end, or `twiceshy abort` them, and file it again."
            )
        in_doubt = [doubt.lock for doubt in Doubts(self._database).all() if self.share_a_lease(place, doubt)]
        return next(iter([*taken, *in_doubt]), own)

    def share_a_lease(self, place: Place, other: Place) -> bool:
        lock = self._declared_locks.get(Name(place.playbook, place.environment))
        return any(self.may_be_one(each, other) for each in (place, *self._by_lock.get(lock, ())))

    @cached_property
    def _declared_locks(self) -> dict[Name, str]:
        return {
            Name(name, key): environment.lock or f"{name}/{key}"
            for name, playbook in self._playbooks.items()
            for key, environment in playbook.environments.items()
        }

    @cached_property
    def _by_lock(self) -> dict[str | None, list[Name]]:
        sharing: dict[str | None, list[Name]] = {}
        for place, lock in self._declared_locks.items():
            sharing.setdefault(lock, []).append(place)
        return sharing

    @cached_property
    def _locks(self) -> list[Lock]:
        return Locks(self._database).in_force()

    @cached_property
    def _earlier(self) -> list[Names]:
        return KnownNames(self._database).all()
