"""What a `DeployWorkflow` is started with."""

from temporalio.workflow import Info

from activities.playbooks import Snapshot
from twiceshy_core.intake.origin import Origin
from twiceshy_core.model import Model
from twiceshy_core.runs.records import Promotion, Run
from twiceshy_core.runs.ticket import Ticket
from workflows.deploy.state import Carried

_OF_THE_RUN = ("ticket", "lock", "requester", "origin", "promotion")


class Request(Model):
    ticket: Ticket
    lock: str
    snapshot: Snapshot
    requester: str = ""
    origin: Origin | None = None
    promotion: Promotion | None = None
    has_slack: bool = True
    carried: Carried | None = None

    @classmethod
    def of(cls, run: Run, snapshot: Snapshot, *, has_slack: bool) -> "Request":
        return cls(snapshot=snapshot, has_slack=has_slack, **{name: getattr(run, name) for name in _OF_THE_RUN})

    def run(self, info: Info) -> Run:
        known = {name: getattr(self, name) for name in _OF_THE_RUN}
        return Run(id=info.workflow_id, execution=info.run_id, task_queue=info.task_queue, **known)
