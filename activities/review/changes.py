"""Writes a proposal's change, or takes it back."""

from temporalio import activity

from twiceshy_core.model import InputError, Model
from twiceshy_core.review.proposals import StatusChange
from twiceshy_core.workspace import Workspace


class ChangeRequest(Model):
    proposal_id: str
    event: StatusChange


class ChangeResult(Model):
    refusal: str | None = None


class Changes:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    @activity.defn(no_thread_cancel_exception=True)
    def write_change(self, order: ChangeRequest) -> ChangeResult:
        try:
            self._workspace.proposals.change(order.proposal_id, order.event, self._workspace.playbooks_now())
        except InputError as error:
            return ChangeResult(refusal=self._workspace.redact(str(error)))
        return ChangeResult()
