"""Writes a proposal's change, or takes it back."""

from temporalio import activity

from twiceshy_core.model import InputError, Model
from twiceshy_core.review.proposals import Event
from twiceshy_core.workspace import Workspace


class Order(Model):
    proposal_id: str
    event: Event


class Result(Model):
    refusal: str | None = None


class Changes:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    @activity.defn(no_thread_cancel_exception=True)
    def write_change(self, order: Order) -> Result:
        try:
            self._workspace.proposals.change(order.proposal_id, order.event, self._workspace.playbooks_now())
        except InputError as error:
            return Result(refusal=self._workspace.redact(str(error)))
        return Result()
