"""Rehearsing a ticket without deploying it."""

import asyncio
from contextlib import suppress
from hashlib import sha256
from uuid import uuid4

from temporalio.client import Client, WorkflowFailureError
from temporalio.common import WorkflowIDReusePolicy
from temporalio.exceptions import WorkflowAlreadyStartedError
from temporalio.service import RPCError, RPCStatusCode

from activities.leases import MEMO
from activities.playbooks import Snapshot
from twiceshy.engine.binary import EngineError
from twiceshy_core.config.copies import Copy
from twiceshy_core.config.environments import DEFAULT_QUEUE
from twiceshy_core.model import InputError
from twiceshy_core.runs.records import Run
from twiceshy_core.runs.rehearsals import Verdict
from twiceshy_core.runs.ticket import Ticket
from twiceshy_core.workspace import Workspace
from workflows.deploy import details
from workflows.deploy.request import Request


class RehearsalService:
    def __init__(self, workspace: Workspace, client: Client) -> None:
        self._workspace = workspace
        self._client = client

    async def start(self, ticket: Ticket, key: str | None = None) -> tuple[str, str]:
        """Its id and its task queue. The same `key` starts only one."""
        config = self._workspace.config
        playbook = await asyncio.to_thread(self._workspace.playbook, ticket.playbook)
        environment = playbook.environments[ticket.environment]
        if not environment.rehearsal:
            raise InputError(f"{ticket.playbook} has no `rehearsal` for {ticket.environment}; add one to the config")
        id = sha256(f"{key or uuid4()} {ticket}".encode()).hexdigest()[:16]
        run = Run(id=_workflow_id(id), ticket=ticket, lock="")
        with suppress(WorkflowAlreadyStartedError):
            await self._client.start_workflow(
                "TicketRehearsalWorkflow",
                Request.of(run, Snapshot(playbook=playbook, trials=config.trials), has_slack=False),
                id=run.id,
                task_queue=environment.task_queue,
                memo=MEMO,
                static_summary="A rehearsal by twiceshy. It deploys nothing.",
                static_details=details.about(ticket),
                id_reuse_policy=WorkflowIDReusePolicy.REJECT_DUPLICATE,
            )
        return id, environment.task_queue

    async def verdict(self, id: str, seconds: float) -> Verdict | None:
        """None if it has not ended within that time."""
        handle = self._client.get_workflow_handle(_workflow_id(id), result_type=Verdict)
        try:
            verdict: Verdict = await asyncio.wait_for(handle.result(), seconds)
        except TimeoutError:
            return None
        except WorkflowFailureError:
            raise EngineError("Someone ended the rehearsal's workflow in Temporal.") from None
        except RPCError as error:
            if error.status == RPCStatusCode.NOT_FOUND:
                raise InputError("There is no such rehearsal.") from None
            raise
        return verdict

    async def wait_for_copies(self) -> None:
        """Until each rehearsal on the default task queue has destroyed its copy."""
        for name, playbook in self._workspace.config.playbooks.items():
            for key, environment in playbook.environments.items():
                if environment.rehearsal and environment.task_queue == DEFAULT_QUEUE:
                    with suppress(RPCError, WorkflowFailureError):
                        await self._client.get_workflow_handle(Copy(name, playbook, key).id).result()


def _workflow_id(id: str) -> str:
    return f"rehearse:{id}"
