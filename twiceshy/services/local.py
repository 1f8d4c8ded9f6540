"""Builds the services that need only the store, so that they work while Temporal is down.

What is slow to import is imported when it is asked for, so that bad input is refused at once.
"""

from contextlib import AbstractAsyncContextManager
from pathlib import Path
from typing import TYPE_CHECKING

from twiceshy.services import last_config
from twiceshy.services.bindings import BindingService
from twiceshy.services.environments import EnvironmentService
from twiceshy.services.known import KnownService
from twiceshy.services.lessons import LessonService
from twiceshy.services.output import OutputService
from twiceshy.services.reports import ReportService
from twiceshy.services.review_records import ReviewRecords
from twiceshy.services.rollbacks import RollbackService
from twiceshy.services.run_records import RunRecords
from twiceshy.services.status import StatusService
from twiceshy.services.tickets import TicketService
from twiceshy_core.config.settings import Config
from twiceshy_core.runs.ticket import Ticket
from twiceshy_core.text.redaction import Redactor
from twiceshy_core.workspace import Workspace

if TYPE_CHECKING:
    from twiceshy.services.checkup import CheckResult
    from twiceshy.services.connected import ConnectedServices
    from twiceshy.services.preview import Preview


class Services:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self.tickets = TicketService(workspace)
        self.runs = RunRecords(workspace)
        self.environments = EnvironmentService(workspace)
        self.status = StatusService(workspace, lambda: self.runs.notice_terminated())
        self.rollbacks = RollbackService(workspace)
        self.lessons = LessonService(workspace)
        self.bindings = BindingService(workspace)
        self.known = KnownService(workspace)
        self.reviews = ReviewRecords(workspace)
        self.output = OutputService(workspace)
        self.reports = ReportService(workspace)

    @property
    def config(self) -> Config:
        return self._workspace.config

    @property
    def redact(self) -> Redactor:
        return self._workspace.redact

    def preview(self, ticket: Ticket) -> "Preview":
        from twiceshy.services.preview import preview

        return preview(self._workspace, ticket)

    def doctor(self) -> list["CheckResult"]:
        from twiceshy.services.doctor import check_all

        return check_all(self._workspace)

    def connect(
        self, *, embedded: bool = False, standing: bool = False
    ) -> AbstractAsyncContextManager["ConnectedServices"]:
        from twiceshy.services.connected import connect

        return connect(self._workspace, embedded=embedded, standing=standing)


def open_services(config: Path, *, forgiving: bool = False) -> Services:
    """`forgiving`: if the config no longer loads, go on with the last one that was used."""
    return Services(last_config.forgiving(config) if forgiving else Workspace(config))
