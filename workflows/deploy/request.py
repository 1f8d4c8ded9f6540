"""What a `DeployWorkflow` is started with."""

from typing import Any, Self

from temporalio.workflow import Info

from activities.playbooks import Snapshot
from twiceshy_core.intake.origin import Origin
from twiceshy_core.model import Model
from twiceshy_core.runs.records import Promotion, Rollback, Run
from twiceshy_core.runs.ticket import Ticket
from workflows import compat
from workflows.brain.brain import BrainState
from workflows.deploy.state import State

_OF_THE_RUN = ("ticket", "lock", "requester", "origin", "promotion", "rollback")


class Request(Model):
    ticket: Ticket
    lock: str
    snapshot: Snapshot
    requester: str = ""
    origin: Origin | None = None
    promotion: Promotion | None = None
    rollback: Rollback | None = None
    has_slack: bool = True
    state: State | None = None
    """Of a run that has continued as new."""
    carried: dict[str, Any] | None = None
    """The same, as 0.3.0 wrote it."""

    @classmethod
    def of(cls, run: Run, snapshot: Snapshot, *, has_slack: bool) -> Self:
        return cls(snapshot=snapshot, has_slack=has_slack, **{name: getattr(run, name) for name in _OF_THE_RUN})

    @property
    def is_continued(self) -> bool:
        return bool(self.state or self.carried)

    def first_state(self, info: Info) -> State:
        state = self.state or State(snapshot=self.snapshot, has_slack=self.has_slack, **self._fields(info))
        state.update(execution=info.run_id)
        state.question = state.run.question
        return state

    def _fields(self, info: Info) -> dict[str, Any]:
        if self.carried:
            return compat.state_fields(self.carried)
        known = {name: getattr(self, name) for name in _OF_THE_RUN}
        run = Run(id=info.workflow_id, task_queue=info.task_queue, **known)
        return {"run": run, "brain": BrainState(run_id=run.id)}
