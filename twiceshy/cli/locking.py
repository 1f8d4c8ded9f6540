"""`lock` and `unlock`. A lock is kept in the store, so it can be set while Temporal is down."""

from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from twiceshy.cli import running
from twiceshy.cli.output import print_json
from twiceshy.engine.binary import EngineError
from twiceshy.server.run_json import lock_json
from twiceshy.whoami import whoami
from twiceshy_core.holds import Hold, end_of
from twiceshy_core.model import InputError, named
from twiceshy_core.runs import Run
from twiceshy_core.store.holds import Holds
from twiceshy_core.workspace import Workspace


class Padlock:
    def __init__(self, config: Path, playbook: str, environment: str, json: bool) -> None:
        self._workspace, self._json = Workspace(config), json
        self._playbook = named("playbook", playbook, self._workspace.config.playbooks)
        self._environment = named(
            "environment", environment, self._workspace.config.playbooks[self._playbook].environments
        )
        self._holds = Holds(self._workspace.database)
        self._hold = self._holds.on(self._playbook, self._environment)

    def lock(self, why: str, until: str | None) -> int:
        if not (why := " ".join(self._workspace.redact(why).split())[:500]):
            raise InputError("--note: say why, for whoever finds it locked")
        if self._hold and self._hold.by != whoami():
            self._tell(self._hold, f"{self._hold}\nThat lock was left as it is. To replace it, unlock first.")
            return 1
        now = datetime.now(UTC)
        end = end_of(until, now) if until else None
        hold = Hold(playbook=self._playbook, environment=self._environment, by=whoami(), why=why, since=now, until=end)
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
        name = f"{self._playbook} {self._environment}"
        if not (hold := self._hold):
            self._tell(None, f"{name} was not locked.")
            return 0
        self._holds.lift(hold)
        self._tell(None, f"{name} is unlocked. {hold.by} had locked it: {hold.why}")
        return running.nudge(self._workspace, hold) if self._open_runs() else 0

    def _open_runs(self) -> list[Run]:
        here = (self._playbook, self._environment)
        return [run for run in self._workspace.runs.open() if (run.ticket.playbook, run.ticket.environment) == here]

    def _tell(self, hold: Hold | None, text: str) -> None:
        if self._json:
            print_json({"playbook": self._playbook, "environment": self._environment, "lock": lock_json(hold)})
        else:
            print(text, flush=True)
