"""Builds the services that also need Temporal."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import timedelta
from typing import TYPE_CHECKING

from temporalio.api.workflowservice.v1 import DescribeNamespaceRequest

from twiceshy.engine.connection import Engine, connected
from twiceshy.engine.encryption import agree_on_keys
from twiceshy.services import last_config, terminations
from twiceshy.services.local import Services
from twiceshy.services.rehearsals import RehearsalService
from twiceshy.services.reviews import ReviewService
from twiceshy.services.runs import RunService
from twiceshy.services.workers import claim_home
from twiceshy_core.messages.status import RollbackPreview, Status
from twiceshy_core.runs.records import Run
from twiceshy_core.runs.renames import Name
from twiceshy_core.store.keys import Keys
from twiceshy_core.store.requests import Requests
from twiceshy_core.workspace import Workspace

if TYPE_CHECKING:
    from slack_sdk.web.async_client import AsyncWebClient

    from twiceshy.services.intake import IntakeService


class ConnectedServices(Services):
    runs: RunService
    reviews: ReviewService

    def __init__(self, workspace: Workspace, engine: Engine) -> None:
        super().__init__(workspace)
        self.engine = engine
        self.requests = Requests(workspace.database)
        self.runs = RunService(workspace, engine)
        self.rehearsals = RehearsalService(workspace, engine.client)
        self.reviews = ReviewService(workspace, engine)

    async def roll_back(
        self, place: Name, by: str, to: str | None = None, seen: str | None = None, note: str = ""
    ) -> tuple[Run, RollbackPreview]:
        proposed = await asyncio.to_thread(self.rollbacks.propose, place, by, to, seen, note)
        return await self.runs.submit(proposed.ticket, again=True, by=by, rollback=proposed.rollback), proposed.preview

    async def check_status(self, playbook: str | None = None) -> list[Status]:
        from twiceshy.services.drift import checked

        return await checked(self.runs, self.status, playbook)

    def new_intake(self) -> "IntakeService":
        from twiceshy.services.intake import IntakeService

        return IntakeService(self.runs)

    def slack_client(self) -> "AsyncWebClient | None":
        from activities.notify.announcer import slack_client

        return slack_client(self._workspace)

    async def check_health(self) -> None:
        """Raises unless both Temporal and the store answer."""
        client = self.engine.client
        # Temporal Cloud does not let a namespace's key call `check_health`.
        request = DescribeNamespaceRequest(namespace=client.namespace)
        await client.workflow_service.describe_namespace(request, timeout=timedelta(seconds=2))
        await asyncio.to_thread(self._workspace.runs.latest, 1)


@asynccontextmanager
async def connect(workspace: Workspace, *, embedded: bool, standing: bool) -> AsyncIterator[ConnectedServices]:
    claim_home(workspace)
    last_config.keep(workspace)
    async with connected(workspace, embedded=embedded) as engine:
        agree_on_keys(Keys(workspace.database), standing=standing)
        try:
            yield ConnectedServices(workspace, engine)
        finally:
            if engine.embedded:  # the server may go with this process, and then nobody can ask it
                await terminations.notice(workspace, workspace.runs.open_ids(), engine.client)
